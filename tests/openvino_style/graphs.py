"""The kinds of graph that such files build. Each states the outputs that must be compared."""

import numpy as np
import pytest
import tensorflow as tf
from common.tf_layer_test_class import CommonTFLayerTest
from common.utils.common_utils import allclose
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from layercheck.graphs.graph import Graph

v1, ops = tf.compat.v1, tf.raw_ops


def placeholder(shape=(3,), dtype=tf.float32, name="x"):
    return v1.placeholder(dtype, shape, name)


def only_placeholders():
    placeholder(), placeholder(name="y")
    return ["x:0", "y:0"]


def all_ports():
    tf.split(placeholder(), 3, name="parts")
    return ["parts:0", "parts:1", "parts:2"]


def never_outputs():
    x = placeholder()
    placeholder(None, name="unused")
    tf.constant(1)
    ops.Assert(condition=True, data=[x])
    with tf.control_dependencies([tf.abs(x)]):
        tf.negative(x, "y")
    return ["y:0"]


def scratch_ports():
    ones = np.ones(2, np.float32)
    x = placeholder([2, 3, 3, 2])
    ops.FusedBatchNormV3(x=x, scale=ones, offset=ones, mean=[], variance=[], is_training=True, name="norm")
    return ["norm:0", "norm:1", "norm:2"]


def dead_branch():
    x = placeholder()
    untaken, _ = ops.Switch(data=x, pred=tf.reduce_max(x) < 9)
    tf.square(untaken, "dead"), tf.negative(x, "live")
    return ["live:0"]


def conditional():
    x = placeholder()
    tf.identity(tf.cond(x[0] > 0, lambda: x + 1, lambda: x * 2), "y")
    return ["y:0"]


def loop():
    x = placeholder()
    count, total = tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, y + x), (0, x), name="loop")
    tf.identity(total * tf.cast(count, tf.float32), "y")


def with_v1_control_flow(build):
    def lowered():
        v1.disable_control_flow_v2()
        try:
            return build()
        finally:
            v1.enable_control_flow_v2()

    lowered.__name__ = f"v1_{build.__name__}"
    return lowered


def tensor_array():
    handle, flow = ops.TensorArrayV3(size=2, dtype=tf.float32, element_shape=[3])
    flow = ops.TensorArrayScatterV3(handle=handle, indices=[0, 1], value=placeholder([2, 3]), flow_in=flow)
    ops.TensorArrayReadV3(handle=handle, index=1, flow_in=flow, dtype=tf.float32, name="y")
    return ["y:0"]


def tensor_list():
    items = ops.TensorListFromTensor(tensor=placeholder([2, 3]), element_shape=[3])
    ops.TensorListGetItem(input_handle=items, index=1, element_shape=[3], element_dtype=tf.float32, name="y")
    ops.TensorListResize(input_handle=items, size=4)
    return ["y:0"]


def assigned_variable():
    handle = ops.VarHandleOp(dtype=tf.float32, shape=[3], shared_name="v")
    with tf.control_dependencies([ops.AssignVariableOp(resource=handle, value=placeholder())]):
        ops.ReadVariableOp(resource=handle, dtype=tf.float32, name="y")
    return ["y:0"]


def initialized_variable():
    tf.add(placeholder(), tf.Variable([1.5, 2.5, 3.5]), "y")
    return ["y:0"]


def lookup_table():
    table = ops.HashTableV2(key_dtype=tf.int32, value_dtype=tf.float32)
    with tf.control_dependencies([ops.LookupTableImportV2(table_handle=table, keys=[1, 2], values=[0.5, 1.5])]):
        ops.LookupTableFindV2(table_handle=table, keys=placeholder([9], tf.int32), default_value=-1.0, name="y")
    return ["y:0"]


def complex_numbers():
    z = tf.complex(placeholder(), placeholder(name="imaginary"))
    tf.math.real(z * z, name="y")
    return ["y:0"]


def strings():
    tf.identity(placeholder([2, 4], tf.string), "y")
    return ["y:0"]


def seeded_random():
    tf.add(placeholder(), ops.RandomUniform(shape=[3], dtype=tf.float32, seed=3, seed2=4), "y")
    return ["y:0"]


BUILDERS = [
    *(only_placeholders, all_ports, never_outputs, dead_branch, conditional, loop, tensor_array, tensor_list),
    *(assigned_variable, initialized_variable, lookup_table, complex_numbers, strings, seeded_random),
    *map(with_v1_control_flow, [conditional, loop]),
]


class TestGraphs(CommonTFLayerTest):
    def compare_ie_results_with_framework(self, infer_res, framework_res, framework_eps):
        assert self.outputs is None or list(framework_res) == self.outputs
        return all(allclose(infer_res[name], framework_res[name], framework_eps, framework_eps) for name in infer_res)

    @pytest.mark.parametrize("build", BUILDERS)
    def test_graph(self, build, ie_device, precision, ir_version, temp_dir):
        with tf.Graph().as_default(), v1.Session() as session:
            self.outputs = build()
            v1.global_variables_initializer()
            graph = session.graph_def
        self._test(graph, None, ie_device, precision, ir_version, temp_dir)


class TestFrozenFunctions(CommonTFLayerTest):
    def _prepare_input(self, inputs_info):
        return {"x:0": np.random.uniform(-2, 2, inputs_info["x:0"]), "count": np.int64(3)}

    @pytest.mark.parametrize("lowered", [False, True])
    @pytest.mark.parametrize(
        "function",
        [
            lambda x, count: tf.while_loop(lambda i, _: i < count, lambda i, y: (i + 1, y + x), (0, x))[1],
            lambda x, count: tf.cond(count > 2, lambda: (x + 1, x), lambda: (x * 2, -x)),
        ],
        ids=["while", "if"],
    )
    def test_frozen(self, function, lowered, ie_device, precision):
        concrete = tf.function(function).get_concrete_function(tf.TensorSpec([2, 3]), tf.TensorSpec([], tf.int32))
        frozen = convert_variables_to_constants_v2(concrete, lower_control_flow=lowered)
        self._test(frozen.graph.as_graph_def(add_shapes=True), None, ie_device, precision)


def test_scratch_ports_are_not_outputs():
    with tf.Graph().as_default() as graph:
        outputs = scratch_ports()
    assert Graph(graph.as_graph_def()).terminal_tensors() == outputs
