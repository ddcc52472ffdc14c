import re
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from small_models import chain, dense_model, graph_of

from layercheck.models import request


class TwoSignatures(tf.Module):
    def __init__(self):
        self.scale = tf.Variable([1.0, 2.0, 3.0])

    @tf.function(input_signature=[tf.TensorSpec((None, 3), name="b"), tf.TensorSpec((), tf.int32, name="a")])
    def scaled(self, b, a):
        return {"z": b * self.scale, "y": a + 1}

    @tf.function(input_signature=[tf.TensorSpec((2,), name="x")])
    def plain(self, x):
        return {"y": tf.tanh(x)}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    graph = graph_of(lambda x: chain(x, 3), (None, 4))
    (folder / "good.pb").write_bytes(graph.SerializeToString())
    (folder / "good.pbtxt").write_text(str(graph))
    dense_model().save(folder / "good.keras")
    module = TwoSignatures()
    tf.saved_model.save(module, str(folder / "saved"), {"serving_default": module.scaled, "plain": module.plain})
    return folder


def write(name, graph):
    Path(name).write_bytes(graph.SerializeToString())
    return name


def assert_refused(outcome, cause):
    status, out, err = outcome
    assert (status, out) == (2, "")
    assert len(err.splitlines()) == 1
    assert cause in err


@pytest.mark.parametrize(
    ("arguments", "inputs"),
    [
        ("good.pb", "float32[3,4]"),
        ("good.pbtxt --shape 5,4", "float32[5,4]"),
        ("good.keras --shape features=1,4 --precision fp32,FP16", "float32[1,4]"),
        ("saved --shape b=7,?", "float32[7,3]"),
        ("saved --signature plain", "float32[2]"),
    ],
)
def test_each_format_agrees_and_leaves_nothing(command, files, arguments, inputs):
    name, *options = arguments.split()
    status, out, _ = command(files / name, *options)
    assert status == 0
    assert out.count("agrees with TensorFlow") == out.count(inputs) == 1 + ("FP16" in arguments)
    assert not list(Path().iterdir())


def test_values_reach_the_inputs_that_they_name(files):
    from layercheck.graphs.reference import Reference
    from layercheck.models.loading import draft_of

    draft = draft_of(files / "saved", request.Request(inputs={"a": 4, "b:0": [[1, 1, 2]]}))
    values = Reference(draft.graph.definition, draft.outputs.values())(draft.input_sets["ordinary"])
    assert {label: values[tensor].tolist() for label, tensor in draft.outputs.items()} == {"y": 5, "z": [[1, 2, 6]]}


def test_a_mismatch_names_the_node_and_writes_its_bundle_and_page(command):
    model = write("<b>&.pb", graph_of(lambda x: chain(x, 6, {4: "fault__negated"})))
    status, out, err = command(model, "--backend", "openvino,faulty", "--html", "page.html")
    assert status == 1
    assert "openvino-CPU-FP32: agrees" in out
    assert "First node at fault: 'fault__negated' (Mul)" in out
    assert "conversion 2" in err
    bundle = Path(re.search("Bundle: (.*)", out)[1])
    graph = tf.compat.v1.GraphDef.FromString((bundle / "graph.pb").read_bytes())
    assert [node.name for node in graph.node if node.op == "Mul"] == ["fault__negated"]
    page = Path("page.html").read_text()
    assert "&lt;b&gt;&amp;.pb" in page
    assert page.count("<svg") == 2
    assert not re.search(r"<script|<b>|src=|href=|url\(", page)


def test_the_profile_tells_a_layers_own_error_from_what_it_carries(bench):
    from layercheck.models.diagnosis import prober_for
    from layercheck.models.loading import draft_of
    from layercheck.models.profile import measure_layers

    whole = bench.attempt("", draft_of(graph_of(lambda x: chain(x, 3, {1: "wrong"})), request.Request()))
    layers = measure_layers(prober_for(bench, whole), ["wrong"])
    assert [layer.carried for layer in layers] == pytest.approx([0, 0.5, 0.5], abs=1e-6)
    assert [layer.own for layer in layers] == pytest.approx([0, 0.5, 0], abs=1e-6)
    assert [layer.at_fault for layer in layers] == [False, True, False]


def test_agreement_on_zeros_gets_a_warning(command, files):
    np.savez("zeros.npz", x=np.zeros((1, 4)))
    status, out, _ = command(files / "good.pb", "--inputs", "zeros.npz")
    assert status == 0
    assert "holds only zeros" in out


@pytest.mark.parametrize("name", ["good.pb", "good.pbtxt", "good.keras", "saved/saved_model.pb"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_truncated_file(command, files, name, kept):
    content = (files / name).read_bytes()
    Path(Path(name).name).write_bytes(content[: int(len(content) * kept)])
    assert_refused(command(Path(name).name), "truncated")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.pb", "no such file"),
        ("saved/variables", "has no saved_model.pb"),
        ("saved/variables/variables.index", "not a SavedModel folder"),
        ("saved --signature other", "no signature 'other'; it has: "),
        ("saved --shape 1,3", "name the input"),
        ("saved --output w", "its outputs are: y, z"),
        ("good.pb --signature plain", "only a SavedModel"),
        ("good.pb --output absent", "no node 'absent'"),
        ("good.pb --shape y=1,4", "no input 'y'; its inputs are: x"),
        ("good.pb --shape 1,5", "has shape [?,4], but the shape given is [1,5]"),
        ("good.pb --shape one", "--shape takes"),
        ("good.pb --inputs absent.npz", "no such file"),
        ("good.pb --tolerance nan", "--tolerance takes"),
        ("good.pb --backend other", "unknown backend"),
        ("good.pb --precision INT8", "unknown precision"),
        ("good.pb --device abacus", "no device 'ABACUS'"),
        ("good.pb --html good.pb", "not a name for the page"),
    ],
)
def test_a_bad_argument(command, files, arguments, cause):
    name, *options = arguments.split()
    assert_refused(command(files / name, *options), cause)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"a": 1}, "no values are given for input 'b'"),
        ({"a": 1, "b": np.ones((1, 3)), "c": 1}, "no input 'c'"),
        ({"a": 1, "b": np.ones(3)}, "the shape of its values is [3]"),
        ({"a": 1.5, "b": np.ones((1, 3))}, "can't hold the float64 values"),
        ({"a": np.array({}), "b": np.ones((1, 3))}, "allow_pickle"),
    ],
)
def test_bad_values(command, files, arrays, cause):
    np.savez("in.npz", **arrays)
    assert_refused(command(files / "saved", "--inputs", "in.npz"), cause)


def test_a_saved_model_without_its_weights(command, files):
    Path("saved_model.pb").write_bytes((files / "saved/saved_model.pb").read_bytes())
    assert_refused(command("."), "TensorFlow can't load it")


def test_a_graph_that_is_not_frozen(command):
    assert_refused(command(write("m.pb", graph_of(lambda x: x * tf.Variable(2.0)))), "not frozen")


def test_inputs_that_tensorflow_rejects(command):
    assert_refused(command(write("m.pb", graph_of(lambda x: tf.reshape(x, [5]), [None]))), "see --shape and --inputs")


def test_a_file_past_the_graph_limit(command):
    with open("huge.pb", "wb") as sparse:
        sparse.truncate(2**31)
    assert_refused(command("huge.pb"), "2 GB limit")


@pytest.mark.parametrize("name", ["good.keras", "saved"])
def test_weights_past_the_graph_limit(command, files, monkeypatch, name):
    monkeypatch.setattr(request, "GRAPH_LIMIT", 8)
    monkeypatch.setattr(request, "require_fit", lambda what, size: None)  # Only the loaders' own check is left.
    assert_refused(command(files / name), "the model's weights")


def test_a_keras_lambda_is_not_run(command):
    dense_model(keras.layers.Lambda(lambda x: (open("ran", "w").close(), x)[1], output_shape=(5,))).save("m.keras")
    Path("ran").unlink(missing_ok=True)
    assert_refused(command("m.keras"), "safe mode")
    assert not Path("ran").exists()


def writing(x):
    with tf.control_dependencies([tf.io.write_file("ran", "text")]):
        return tf.tanh(x)


def test_a_graph_that_writes_a_file_is_not_run(command):
    assert_refused(command(write("m.pb", graph_of(writing))), "WriteFile")
    assert not Path("ran").exists()


def test_a_saved_model_that_writes_a_file_as_it_loads_is_not_loaded(command):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        x = tf.compat.v1.placeholder(tf.float32, (2,))
        signature = tf.compat.v1.saved_model.predict_signature_def({"x": x}, {"y": tf.tanh(x)})
        builder = tf.compat.v1.saved_model.Builder("saved")
        on_load = tf.io.write_file("ran", "text")
        builder.add_meta_graph_and_variables(session, ["serve"], {"serving_default": signature}, main_op=on_load)
        builder.save()
    assert_refused(command("saved"), "WriteFile")
    assert not Path("ran").exists()


def layercheck(*arguments, options=()):
    words = [sys.executable, *options, "-m", "layercheck", "model", *arguments]
    return subprocess.run(words, capture_output=True, text=True, timeout=300)


def test_tensorflows_noise_stays_off_the_terminal(tmp_path, monkeypatch):
    monkeypatch.setenv("TF_CPP_MIN_LOG_LEVEL", "0")
    (tmp_path / "m.pb").write_text("no graph")
    done = layercheck(tmp_path / "m.pb")
    assert_refused((done.returncode, done.stdout, done.stderr), "not a GraphDef")


def test_help_does_not_import_tensorflow():
    done = layercheck("--help", options=["-X", "importtime"])
    assert "--signature" in done.stdout
    assert "layercheck.models.request" in done.stderr
    assert "tensorflow" not in done.stderr
