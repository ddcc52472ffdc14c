"""The output shapes that a converter infers for Split, SplitV and Unpack, and the invalid graphs it must refuse."""

import numpy as np
import pytest
import tensorflow as tf

from layercheck import Input

pytestmark = [pytest.mark.precommit_tf_fe, pytest.mark.nightly]

X = tf.TensorSpec([2, 12, 25, 30])
WIDE = [2, 12, 25, 44]


def values(shape):
    return np.random.uniform(-3, 3, shape).astype(np.float32)


def graph_of(function, shape):
    with tf.Graph().as_default() as graph:
        function(tf.compat.v1.placeholder(tf.float32, shape, "x"))
    return graph.as_graph_def()


def invalid(function, built_for, given):
    """TensorFlow won't build an invalid graph, so a valid one gets another input shape afterwards."""
    graph = graph_of(function, built_for)
    graph.node[0].attr["shape"].shape.CopyFrom(tf.TensorShape(given).as_proto())
    return graph


def three_of_eight(x):
    parts = tf.split(x, [3, 2, 7, 5, 6, 4, 9, 8], axis=-1)
    return parts[2], parts[5], parts[7]


@pytest.mark.layer_op("Split")
class TestSplit:
    @pytest.mark.parametrize("axis", [1, -3], ids=["axis_1", "axis_minus_3"])
    def test_constant_axis(self, layer_check, axis):
        layer_check(lambda x: tf.split(x, 3, axis), X, shapes=[[2, 4, 25, 30]] * 3)

    def test_fed_axis(self, layer_check):
        layer_check(lambda x, axis: tf.split(x, 3, axis), X, 1, shapes=[[None] * 4] * 3, convert_only=True)

    def test_unknown_rank(self, layer_check):
        layer_check(lambda x: tf.split(x, 3, 1), Input(values(X.shape), None), shapes=[None] * 3, convert_only=True)

    def test_unknown_sizes(self, layer_check):
        layer_check(lambda x: tf.split(x, 3, 1), Input(values(X.shape), [None] * 4), shapes=[[None] * 4] * 3)

    def test_uneven_is_refused(self, layer_check):
        layer_check(invalid(lambda x: tf.split(x, 3, 0), [3, 12, 25, 30], X.shape), refused=True)


@pytest.mark.layer_op("SplitV")
class TestSplitV:
    def test_sizes(self, layer_check):
        layer_check(lambda x: tf.split(x, [3, 5, 4], 1), X, shapes=[[2, size, 25, 30] for size in (3, 5, 4)])

    def test_some_ports(self, layer_check):
        layer_check(three_of_eight, tf.TensorSpec(WIDE), shapes=[[2, 12, 25, size] for size in (7, 4, 8)])

    def test_constant_input_folds(self, layer_check):
        # Whole numbers below 2048, which FP16 keeps as they are.
        x = np.random.randint(-2000, 2000, WIDE).astype(np.float32)
        layer_check(
            lambda: three_of_eight(tf.constant(x)), folded=True, golden=[x[..., 5:12], x[..., 23:27], x[..., 36:44]]
        )


@pytest.mark.layer_op("Unpack")
class TestUnpack:
    @pytest.mark.parametrize("num", [3, None], ids=["given", "inferred"])
    def test_num(self, layer_check, num):
        layer_check(lambda x: tf.unstack(x, num, 1), tf.TensorSpec([2, 3, 25, 30]), shapes=[[2, 25, 30]] * 3)

    def test_wrong_num_is_refused(self, layer_check):
        layer_check(invalid(lambda x: tf.unstack(x, 3, 1), [2, 3, 25, 30], [2, 6, 25, 30]), refused=True)
