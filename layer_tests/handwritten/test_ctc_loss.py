"""CTCLoss, as the probability that it stands for: values so small that a flat tolerance would pass zeros."""

import numpy as np
import pytest
import tensorflow as tf

from layercheck import CommonTFLayerTest

pytestmark = [pytest.mark.precommit_tf_fe, pytest.mark.nightly, pytest.mark.layer_op("CTCLoss")]


class TestCTCLoss(CommonTFLayerTest):
    @pytest.mark.parametrize("labels", [[[2, 0, 0, 3]], [[1, 1, 2], [3, 0]]], ids=["one", "batch"])
    @pytest.mark.parametrize("collapse", [False, True], ids=["repeats", "collapsed"])
    @pytest.mark.parametrize("merge", [False, True], ids=["apart", "merged"])
    def test_probability(self, labels, collapse, merge, ie_device, precision):
        steps, classes = 9, 5
        with tf.Graph().as_default() as graph:
            loss, _ = tf.raw_ops.CTCLoss(
                inputs=tf.compat.v1.placeholder(tf.float32, [steps, len(labels), classes], "logits"),
                labels_indices=[[row, column] for row, each in enumerate(labels) for column in range(len(each))],
                labels_values=np.concatenate(labels).astype(np.int32),
                sequence_length=[steps - row for row in range(len(labels))],
                preprocess_collapse_repeated=collapse,
                ctc_merge_repeated=merge,
            )
            tf.exp(-loss, name="probability")
        self._test(graph, None, ie_device, precision)
