"""The built-in backends, on graphs that each gets right on any CPU."""

from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf

from layercheck.core import dtypes
from layercheck.core.case import Requirements
from layercheck.core.inputs import default_values
from layercheck.core.model import TensorSpec
from layercheck.core.tolerance import Accuracy
from layercheck.graphs.cases import Draft, build_case
from layercheck.graphs.edits import with_shapes
from layercheck.graphs.graph import Graph
from layercheck.graphs.tracing import trace
from layercheck.pipeline.runner import check
from layercheck.worker.messages import Job

pytestmark = pytest.mark.parametrize("backend", ["openvino", "onnxruntime", "litert"])

RNG = np.random.default_rng(0)
X, WEIGHTS = default_values(RNG, "float32", [4, 64]), default_values(RNG, "float32", [64, 64])


def case_for(function, *values, shape=..., precision="FP32", **options):
    specs = [
        TensorSpec("", dtypes.name_of(value.dtype), value.shape if shape is ... else shape) for value in values[:1]
    ]
    graph, inputs, outputs = trace(function, specs)
    input_sets = {f"set{index}": dict.fromkeys(inputs, value) for index, value in enumerate(values or [None])}
    return build_case("case", Draft(graph, input_sets, dict(zip(outputs, outputs, strict=True)), **options), precision)


def failures(worker, *arguments, **options):
    return check(case_for(*arguments, **options), worker).verdict.failures


def test_fp32_is_real_f32_arithmetic(workers, backend):
    assert not failures(workers[backend], lambda x: x @ WEIGHTS, X, accuracy=Accuracy(rtol=1e-6))


def test_fp16_takes_the_half_precision_path(workers, backend):
    sizes = {}
    for precision in ("FP32", "FP16"):
        case = case_for(lambda x: x @ WEIGHTS, X, precision=precision)
        assert not check(case, workers[backend]).verdict.failures
        job = Job(case.model, "CPU", None, send_files=True)
        files = workers[backend].run("files", job, lambda *step: 60).files
        sizes[precision] = sum(len(content) for name, content in files.items() if name.startswith("model"))
    assert sizes["FP32"] - sizes["FP16"] > 0.8 * WEIGHTS.nbytes / 2


def test_fp16_rounding_of_a_constant_is_no_false_alarm(workers, backend):
    assert not failures(workers[backend], lambda x: tf.cast(x * 1.0004, tf.int32), np.float32([2600]), precision="FP16")


def test_every_port_comes_back_under_its_own_name(workers, backend):
    assert not failures(workers[backend], lambda x: [*reversed(tf.split(x, 4)), x, x, -x], X)


def test_one_model_takes_several_shapes(workers, backend):
    assert not failures(workers[backend], tf.tanh, X, X[:1], X, shape=(None, 64), shapes=[(None, 64)])


def test_scalars_and_empty_outputs(workers, backend):
    assert not failures(workers[backend], tf.negative, np.float32(1.5), shapes=[()])
    assert not failures(workers[backend], lambda x: tf.where(x > 9), X)


@pytest.mark.parametrize("value", [X, dtypes.as_array("text", "string"), dtypes.as_array(["", "é "], "string")])
def test_an_input_can_be_an_output(workers, backend, value):
    assert not failures(workers[backend], tf.identity, value)


def test_a_kernels_error_is_not_swallowed(workers, backend):
    case = case_for(lambda x: tf.reshape(x, [-1, 64]) + X, X, shape=(None, 64))
    job = Job(case.model, "CPU", {"fits": case.input_sets["set0"], "does not": {"input_0": X[:3]}})
    execution = workers[backend].run("bad input", job, lambda *step: 60)
    assert (list(execution.outputs), [failure.input_set for failure in execution.failures]) == (["fits"], ["does not"])


def test_a_graph_without_inputs_folds(workers, backend):
    assert not failures(workers[backend], lambda: tf.constant([1.5, 2]) * 2, requirements=Requirements(folded=True))


def test_a_missing_op_is_unsupported_and_not_run_by_tensorflow(workers, backend):
    (failure,) = failures(workers[backend], tf.math.digamma, X)
    assert (failure.outcome, failure.stage) == ("unsupported", "convert")
    assert "Digamma" in failure.message


@pytest.mark.parametrize("shape", [(2, 64), (2, None)])
def test_the_converter_itself_gets_a_graph_that_tensorflow_refuses(workers, backend, shape):
    case = case_for(lambda x: tf.split(x, 4), X, requirements=Requirements(refused=True))
    graph = with_shapes(Graph(tf.compat.v1.GraphDef.FromString(case.model.graph)), [TensorSpec("input_0", "", shape)])
    model = replace(case.model, graph=graph.definition.SerializeToString(), inputs=tuple(graph.placeholders))
    execution = workers[backend].run("invalid", Job(model, "CPU", None), lambda *step: 60)
    assert execution.refused
    # The TFLite converter's own wording, which TensorFlow's import doesn't have.
    assert backend != "litert" or "error: loc(" in execution.failures[0].message
