"""The fixtures, markers and parameters of such files."""

import os

import numpy as np
import pytest
import tensorflow as tf
from common.layer_test_class import get_params
from common.tf_layer_test_class import CommonTFLayerTest

FOLDERS = []
with tf.Graph().as_default() as GRAPH:
    tf.negative(tf.compat.v1.placeholder(tf.float32, [2]))


class TestHabits(CommonTFLayerTest):
    @pytest.mark.timeout(300)
    @pytest.mark.parametrize("again", [0, 1])
    def test_fixtures(self, again, temp_dir, ir_version, use_new_frontend, use_old_api, use_legacy_frontend, tflite):
        assert (ir_version, use_new_frontend, use_old_api, use_legacy_frontend, tflite) == (
            11,
            True,
            False,
            False,
            False,
        )
        assert (self.use_new_frontend, self.use_legacy_frontend) == (True, False)
        assert isinstance(temp_dir, str) and os.listdir(temp_dir) == [] and temp_dir not in FOLDERS
        FOLDERS.append(temp_dir)
        self._test(GRAPH)

    @pytest.mark.parametrize(
        "params",
        [{"shape": [2, 3], "op": tf.negative, "dtype": tf.float32, "value": np.int8([1, 2]), "kind": np.int32}],
    )
    def test_ids(self, params, ie_device, precision):
        assert get_params() == [(ie_device, precision)] == [("CPU", "FP32")]
        assert get_params(precision=["FP16"]) == [("CPU", "FP16")]
        self._test(GRAPH)

    @pytest.mark.special_xfail(args={"ie_device": "CPU", "params": {"axis": 1}}, reason="only this one")
    @pytest.mark.parametrize("params", [{"axis": 0, "size": 2}, {"axis": 1, "size": 2}])
    def test_special_xfail(self, params, ie_device, precision):
        assert params["axis"] == 0
        self._test(GRAPH)

    @pytest.mark.parametrize("leave", [pytest.skip, pytest.xfail], ids=["skip", "xfail"])
    def test_leaving_from_a_builder(self, leave, ie_device, precision):
        self._test(leave("not here"), None, ie_device, precision)


def test_a_plain_function_gets_the_fixtures(ie_device, precision, temp_dir):
    assert (ie_device, precision, os.path.isdir(temp_dir)) == ("CPU", "FP32", True)
