"""What TensorFlow's side gives."""

import numpy as np
import pytest
import tensorflow as tf

from layercheck.core.verdict import BrokenTestError
from layercheck.graphs.cases import Draft, build_case
from layercheck.graphs.graph import Graph
from layercheck.graphs.reference import Reference


def graph_of(function, dtype=tf.float32):
    with tf.Graph().as_default() as graph:
        tf.identity(function(tf.compat.v1.placeholder(dtype, [64], "x")), "y")
    return graph.as_graph_def()


def test_a_later_run_does_not_change_an_earlier_output():
    graph = graph_of(lambda x: tf.raw_ops.Assign(ref=tf.raw_ops.VariableV2(shape=[64], dtype=x.dtype), value=x))
    reference = Reference(graph, ["y"])
    outputs = [reference({"x": np.full(64, value, np.float32)})["y"] for value in (1, 2, 3)]
    assert [output[0] for output in outputs] == [1, 2, 3]


def test_a_dead_branch_is_no_value():
    reference = Reference(graph_of(lambda x: tf.raw_ops.Switch(data=x, pred=True)[0]), ["y"])
    with pytest.raises(BrokenTestError, match="does not have value"):
        reference({"x": np.ones(64, np.float32)})


@pytest.mark.parametrize(
    ("dtype", "size", "message"),
    [(tf.float32, 3, r"'x' is declared as \[64\], but was given \[3\]"), (tf.qint8, 64, "dtype qint8")],
)
def test_an_input_that_cannot_be_fed_breaks_the_test(dtype, size, message):
    with pytest.raises(BrokenTestError, match=message):
        build_case("case", Draft(Graph(graph_of(tf.identity, dtype)), {"only": {"x": np.ones(size)}}), "FP32")
