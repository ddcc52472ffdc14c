"""Keras models in the class style."""

import numpy as np
import tensorflow as tf
from common.tf2_layer_test_class import CommonTF2LayerTest

keras = tf.keras


class TestKeras(CommonTF2LayerTest):
    def test_sequential(self, ie_device, precision, ir_version, temp_dir):
        model = keras.Sequential([keras.Input([4]), keras.layers.Dropout(0.5), keras.layers.Dense(3)])
        self._test(model, None, ie_device, precision, temp_dir=temp_dir, ir_version=ir_version, units=3)

    def test_recurrent(self, ie_device, precision):
        x = keras.Input([5, 3], name="x")
        model = keras.Model([x], keras.layers.LSTM(4, return_state=True, dropout=0.2)(x))
        self._test(model, None, ie_device, precision, input_names=["x"], input_shapes=[[2, 5, 3]])

    def test_without_weights(self, ie_device, precision):
        x = keras.Input([5], name="x", dtype="int32")
        self._test(keras.Model(x, keras.layers.RepeatVector(2)(x)), None, ie_device, precision, input_shapes=[[4, 5]])


class TestNamed(CommonTF2LayerTest):
    def _prepare_input(self, inputs_info):
        assert dict(inputs_info) == {"Left": [2, 3], "right": [2, 3]}
        return {"Left": np.full([2, 3], 5), "right:0": np.full([2, 3], 2)}

    def compare_ie_results_with_framework(self, infer_res, framework_res, framework_eps):
        return [(name, infer_res[name][0, 0]) for name in framework_res] == [("sum", 7), ("difference", 3)]

    def check(self, as_dicts, ie_device, precision):
        left, right = keras.Input([3], name="Left"), keras.Input([3], name="right")
        inputs, outputs = {"right": right, "Left": left}, {"sum": left + right, "difference": left - right}
        model = keras.Model(inputs, outputs) if as_dicts else keras.Model([*inputs.values()], [*outputs.values()])
        names = {"input_names": ["Left", "right"], "output_names": ["sum", "difference"]}
        self._test(model, None, ie_device, precision, input_shapes=[[2, 3]] * 2, **names)

    def test_lists(self, ie_device, precision):
        self.check(False, ie_device, precision)

    def test_dicts(self, ie_device, precision):
        self.check(True, ie_device, precision)
