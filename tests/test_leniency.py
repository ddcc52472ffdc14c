"""Allowances go where rounding, chance or TensorFlow itself leave the answer open, and nowhere else."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from layercheck.core import dtypes
from layercheck.core.model import TensorSpec
from layercheck.core.seeding import seeded
from layercheck.graphs import tracing
from layercheck.graphs.cases import Draft, build_case
from layercheck.graphs.graph import Graph
from layercheck.models.loading import draft_of
from layercheck.models.request import Request
from layercheck.pipeline.runner import check

f32 = np.float32
RNG = np.random.default_rng(4)
WEIGHTS, OTHER, BATCH = RNG.uniform(-7, 7, [3, 24, 24]).astype(f32)
LOGITS = f32([[12, *RNG.uniform(-2, 0, 500)]])


@pytest.fixture(autouse=True)
def no_global_seed():
    """Another test may have set one, and then TensorFlow gives every random op a seed."""
    tf.random.set_seed(None)


def case_of(function, values, fault="none"):
    specs = [TensorSpec("", dtypes.name_of(value.dtype), value.shape) for value in values]
    traced = tracing.trace(lambda x, *rest: function(tf.identity(x, f"fault__{fault}"), *rest), specs)
    input_sets = {"only": dict(zip(traced.inputs, values, strict=True))}
    return build_case("case", Draft(traced.graph, input_sets, {each: each for each in traced.outputs}), "FP32")


def verdict(workers, function, values, fault="none", backend="faulty"):
    return check(case_of(function, values, fault), workers[backend]).verdict


def noisy(scale):
    return lambda x: x @ WEIGHTS + scale * tf.random.uniform(x.shape)


def dropout_in_a_branch(x, training):
    return tf.cond(training, lambda: tf.nn.dropout(x, 0.5), lambda: x)


LARGE = [f32([3e7 + 6, 4e6 + 1]), f32([3e7, 4e6])]
ON, OFF = np.array(True), np.array(False)
PLANTED = {
    "one subtraction": (tf.subtract, LARGE, "zeros negated"),
    "a subtraction and a product": (lambda a, b: (a - b) * 3, LARGE, "zeros negated tenth_off"),
    "a product and a subtraction": (lambda a, b: 2 * a - b, [f32([5e6 + 4]), f32([1e7])], "zeros negated"),
    "a sum of two": (lambda a, b: tf.add_n([a, -b]), LARGE, "zeros"),
    "a subtraction in a branch": (lambda a, b: tf.cond(a[0] > 0, lambda: a - b, lambda: a), LARGE, "zeros"),
    "a softmax spelt out": (lambda x: tf.exp(x) / tf.reduce_sum(tf.exp(x)), [LOGITS * f32(1.5)], "only_largest"),
    "a sine": (tf.sin, [f32([6e5, 9e5])], "zeros tenth_off"),
    "a bf16 square": (tf.square, [dtypes.as_array(BATCH[0] / 3, "bfloat16")], "tenth_off"),
    "two bf16 products": (lambda x: tf.square(x) * x, [dtypes.as_array(BATCH[0] / 3, "bfloat16")], "tenth_off"),
    "a softmax's tail": (tf.nn.softmax, [LOGITS], "only_largest"),
    "a softmax's tail after a sum": (lambda x: tf.nn.softmax(x @ np.eye(501, dtype=f32)), [LOGITS * 2], "only_largest"),
    "a small square": (tf.square, [f32([1e-5, 2])], "only_largest"),
    "faint noise": (noisy(1e-6), [BATCH], "negated reversed slightly_off"),
    "noise": (noisy(1), [BATCH], "zeros reversed slightly_off"),
    "a shared draw": (lambda x: x + tf.random.uniform([1]), [BATCH], "slightly_off"),
    "dropout": (lambda x: tf.nn.dropout(x, 0.2) @ WEIGHTS, [BATCH], "slightly_off"),
    "dropout that is off": (
        lambda x, on: tf.where(on, tf.nn.dropout(x, 0.5), x),
        [BATCH, OFF],
        "reversed last_element",
    ),
    "a branch without dropout": (dropout_in_a_branch, [BATCH, OFF], "reversed"),
    "a branch with dropout": (dropout_in_a_branch, [BATCH, ON], "slightly_off"),
    "the logits of a draw": (lambda x: tf.random.categorical(tf.tanh(x), 50), [BATCH], "slightly_off_floats"),
    "an output of zeros": (lambda x: tf.nn.relu(x @ np.abs(WEIGHTS)), [-np.abs(BATCH)], "last_element echo"),
}


@pytest.mark.parametrize("name", PLANTED)
def test_the_right_answer_passes_and_no_wrong_one_does(workers, name):
    function, values, faults = PLANTED[name]
    assert not verdict(workers, function, values).failures
    outcomes = {fault: verdict(workers, function, values, fault).outcome for fault in faults.split()}
    assert outcomes == dict.fromkeys(outcomes, "mismatch")


def test_the_error_after_a_random_op_is_measured(workers):
    assert 0 < verdict(workers, lambda x: tf.tanh(noisy(1)(x) / 99), [BATCH]).error < 1e-5


def test_a_draw_in_a_v1_branch_is_shared_too(workers):
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, BATCH.shape, "fault__slightly_off")
        _, taken = tf.raw_ops.Switch(data=x, pred=tf.reduce_max(x) > 0)
        tf.raw_ops.Merge(inputs=[taken + tf.random.uniform(tf.raw_ops.Shape(input=taken)), -_], name="y")
    draft = Draft(Graph(graph.as_graph_def()), {"only": {x.op.name: BATCH}}, {"y": "y:0"})
    result = check(build_case("case", draft, "FP32"), workers["faulty"])
    assert "RandomUniform" not in result.follow_up.case.ops
    assert [failure.kind for failure in result.verdict.failures] == ["values"]


CENTRED = RNG.uniform(-80, 80, [6, 3000]).astype(f32)
OPEN = {
    "zeros within a range": (lambda x: tf.quantization.fake_quant_with_min_max_args(x, -300, 0), [f32([2, 7])]),
    "nothing but rounding": (lambda x: x @ WEIGHTS @ OTHER - x @ (WEIGHTS @ OTHER), [BATCH]),
    "a sum that cancels": (lambda x: tf.reduce_sum(x, 1), [CENTRED - CENTRED.mean(1, keepdims=True) + f32(1e-3)]),
    "a softmax of NaN": (tf.nn.softmax, [f32([[3, np.nan, 1]])]),
    "a sigmoid's tail": (tf.sigmoid, [np.linspace(-40, 9, 99, dtype=f32)]),
}


@pytest.mark.parametrize("backend", ["openvino", "onnxruntime", "litert"])
@pytest.mark.parametrize("name", OPEN)
def test_no_backend_is_blamed_for_what_tensorflow_does_not_settle(workers, name, backend):
    assert not verdict(workers, *OPEN[name], backend=backend).failures


def test_what_both_sets_of_kernels_agree_on_is_still_checked(workers):
    assert verdict(workers, tf.nn.softmax, [f32([[3, np.nan, 1], [1, 2, 3]])], "last_element").outcome == "mismatch"


def fresh_model(fault):
    small = keras.initializers.RandomNormal(0, 0.01, seed=1)
    layers = [keras.layers.Dense(6, "tanh", kernel_initializer=small) for _ in range(7)]
    marked = keras.layers.Activation("tanh", name=f"fault__{fault}")
    return keras.Sequential([keras.Input([6], 2), marked, *layers, keras.layers.Dense(4, "softmax")])


def test_a_model_that_hardly_depends_on_its_input_has_its_inner_tensors_compared(run, pytester, monkeypatch):
    monkeypatch.syspath_prepend(__file__.rpartition("test_leniency")[0])
    pytester.makepyfile("""
        import pytest
        from test_leniency import fresh_model

        @pytest.mark.parametrize("fault", ["none", "blind"])
        def test_whole(layer_check, fault):
            layer_check.model(fresh_model(fault))

        def test_layer(layer_check):
            layer_check(fresh_model("blind"), tolerance=1e-3)
    """)
    done = run("--layer-backend=faulty").expect(passed=1, failed=2)
    assert done.outcomes == {"test_whole[none]": "pass", "test_whole[blind]": "mismatch", "test_layer": "mismatch"}
    done.result.stdout.fnmatch_lines(["First node at fault: *fault__blind*", "This is an inner tensor.*", "Bundle: *"])


@pytest.mark.parametrize("precision", ["FP32", "FP16"])
def test_inner_tensors_that_underflow_or_change_shape_are_no_false_alarm(workers, precision):
    with seeded(0):
        model = keras.Sequential([keras.Input([5, 6], 1), keras.layers.LSTM(6), *fresh_model("none").layers])
    result = check(build_case("case", draft_of(model, Request()), precision), workers["onnxruntime"])
    assert result.follow_up.execution.outputs
    assert not result.verdict.failures


def test_a_model_that_follows_its_input_is_converted_once(workers):
    assert check(case_of(lambda x: tf.tanh(x @ WEIGHTS / 99) @ OTHER, [BATCH]), workers["faulty"]).follow_up is None
