from pathlib import Path

import tensorflow as tf
from small_models import chain, dense_model, graph_of

from layercheck.graphs.cases import Draft, build_case
from layercheck.graphs.graph import Graph


def write_models(pytester):
    dense_model().save(pytester.path / "good.keras")
    Path("bad.pb").write_bytes(graph_of(lambda x: chain(x, 6, {4: "fault__negated"})).SerializeToString())


def test_a_model_fans_out_and_its_failure_names_the_node(pytester, run):
    write_models(pytester)
    pytester.makepyfile("""
        import keras

        def test_missing(layer_check):
            layer_check.model("absent.pb")

        def test_keras(layer_check):
            layer_check.model(keras.saving.load_model("good.keras"), input_shapes={"features": (1, 4)})

        def test_path(layer_check):
            layer_check.model("bad.pb")
    """)
    done = run("--layer-backend=openvino,faulty").expect(passed=3, failed=3)
    assert "absent.pb: no such file" in done.text
    assert "First node at fault: 'fault__negated' (Mul)" in done.text
    (failed,) = (line for line in done.lines if line.get("outcome") == "mismatch")
    assert failed["backend"] == "faulty"
    assert failed["message"].startswith("First node at fault: 'fault__negated'")
    bundled = tf.compat.v1.GraphDef.FromString(Path(failed["bundle"], "graph.pb").read_bytes())
    assert [node.name for node in bundled.node if node.op == "Mul"] == ["fault__negated"]


def test_a_known_failure_is_expected_and_not_searched(pytester, run):
    write_models(pytester)
    pytester.makepyfile("def test_path(layer_check): layer_check.model('bad.pb')")
    run("--layer-backend=faulty", "--layer-update")
    done = run("--layer-backend=faulty").expect(xfailed=1)
    (line,) = done.cases.values()
    assert line["known"]
    assert "at fault" not in line["message"]


def test_building_a_case_walks_the_graph_no_more_often_for_more_outputs(monkeypatch):
    graph = Graph(graph_of(lambda x: [x := tf.tanh(x) for _ in range(50)]))
    tensors = [f"{name}:0" for name in graph.nodes]
    walks, ancestors = [], Graph.ancestors
    monkeypatch.setattr(Graph, "ancestors", lambda *arguments: walks.append(1) or ancestors(*arguments))
    build_case("all", Draft(graph, {}, {tensor: tensor for tensor in tensors}), "FP32")
    assert len(walks) <= 3
