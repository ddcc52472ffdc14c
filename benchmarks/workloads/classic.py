"""Small graphs in the class style, which both harnesses can run."""

import numpy as np
import pytest
import tensorflow as tf
from common.tf_layer_test_class import CommonTFLayerTest

GRAPHS = {
    "argmin": lambda x: tf.argmin(x, 1),
    "avg_pool": lambda x: tf.nn.avg_pool2d(x, 2, 1, "VALID"),
    "bias_relu": lambda x: tf.nn.relu(tf.nn.bias_add(x, [0.5, -0.5, 1.0, 2.0])),
    "concat": lambda x: tf.concat([x, x], 2),
    "depthwise": lambda x: tf.nn.depthwise_conv2d(x, np.full([2, 2, 4, 1], 0.5, np.float32), [1] * 4, "SAME"),
    "matmul": lambda x: tf.reshape(x, [-1, 4]) @ np.eye(4, 3, dtype=np.float32),
    "mean": lambda x: tf.reduce_mean(tf.abs(x), 2),
    "select": lambda x: tf.where(x > 0, x, -1.0),
    "slice": lambda x: x[:, ::2, 1:],
    "softmax": tf.nn.softmax,
    "tanh": tf.tanh,
    "tile": lambda x: tf.tile(x, [2, 1, 1, 2]),
}
SIZES = range(3, 43)


def build(name, size):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.identity(GRAPHS[name](tf.compat.v1.placeholder(tf.float32, [1, size, 5, 4], "input")), "output")
        return session.graph_def


class TestClassic(CommonTFLayerTest):
    def _prepare_input(self, inputs_info):
        return {"input:0": np.random.uniform(-2, 2, inputs_info["input:0"]).astype(np.float32)}

    @pytest.mark.parametrize("size", SIZES)
    @pytest.mark.parametrize("name", GRAPHS)
    def test_graph(self, name, size, ie_device, precision, ir_version, temp_dir):
        self._test(build(name, size), None, ie_device, precision, ir_version, temp_dir)
