"""MaxPoolWithArgmax, with both of its outputs."""

import pytest
import tensorflow as tf

from layercheck import CommonTFLayerTest

pytestmark = [pytest.mark.precommit_tf_fe, pytest.mark.nightly, pytest.mark.layer_op("MaxPoolWithArgmax")]


class TestMaxPoolWithArgmax(CommonTFLayerTest):
    @pytest.mark.parametrize("strides", [(2, 3), (1, 2)], ids=["window_strides", "other_strides"])
    @pytest.mark.parametrize("padding", ["VALID", "SAME"])
    @pytest.mark.parametrize("batch_in_index", [False, True], ids=["per_image", "per_batch"])
    def test_pool(self, strides, padding, batch_in_index, ie_device, precision):
        with tf.Graph().as_default() as graph:
            tf.raw_ops.MaxPoolWithArgmax(
                input=tf.compat.v1.placeholder(tf.float32, [2, 7, 10, 3], "images"),
                ksize=[1, 2, 3, 1],
                strides=[1, *strides, 1],
                padding=padding,
                include_batch_in_index=batch_in_index,
                name="pool",
            )
        self._test(graph, None, ie_device, precision)
