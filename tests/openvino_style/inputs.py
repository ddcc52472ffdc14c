"""What such files do with `_prepare_input` and with the keywords of `_test`."""

import numpy as np
import pytest
import tensorflow as tf
from common.layer_test_class import CommonLayerTest
from common.tf_layer_test_class import CommonTFLayerTest


def graph_of(function, *specs):
    with tf.Graph().as_default() as graph:
        tf.identity(function(*(tf.compat.v1.placeholder(*spec) for spec in specs)), "out")
    return graph


def subtraction(shape=(2, 3)):
    return graph_of(
        lambda y, _, x: x - y, (tf.float32, shape, "y"), (tf.int32, None, "unused"), (tf.float32, shape, "x")
    )


def by_either_spelling(info):
    assert all(key in info and key in info.keys() for key in ("x", "x:0"))  # noqa: SIM118
    assert [key.removesuffix(":0") for key in info] == ["y", "unused", "x"]
    return {"x": np.ones(info["x:0"]), "y:0": np.zeros(info["y"])}


def in_place(info):
    for key in info:
        info[key] = np.full([2, 3], key.startswith("x"))
    return info


def leaving_unused_ones(info):
    info["x"], info["y"] = np.ones(info["x"], np.int64), np.zeros(info["y"], np.int64)
    return info


def reading_shapes(info):
    shape = info[next(iter(info.keys()))]
    rows, columns = shape
    assert shape == [2, 3] == list(shape) and shape == (2, 3) and (shape[-1], shape[1:], shape[:1]) == (3, [3], (2,))
    return {"x": np.ones([rows, columns]), "y": np.zeros(shape)}


class TestInputs(CommonTFLayerTest):
    def _prepare_input(self, inputs_info, extra=None):
        self.extra = extra
        return self.prepare(inputs_info)

    def compare_ie_results_with_framework(self, infer_res, framework_res, framework_eps):
        self.out, self.eps = framework_res["out"], framework_eps
        return super().compare_ie_results_with_framework(infer_res, framework_res, framework_eps)

    @pytest.mark.parametrize("prepare", [by_either_spelling, in_place, leaving_unused_ones, reading_shapes])
    def test_habit(self, prepare, ie_device, precision, ir_version, temp_dir):
        self.prepare = prepare
        self.dtype = self.size = self.min = self.input_type = self.runner = self.inputs = "the test's own"
        self._test(subtraction(), "ignored", ie_device, precision, ir_version, temp_dir)
        assert (self.out.dtype, self.out.tolist()) == (np.float32, [[1, 1, 1]] * 2)

    @pytest.mark.parametrize(("value", "dtype"), [(np.array(["a", "é"]), tf.string), (np.int64(1), tf.bool)])
    def test_values_are_cast(self, value, dtype, ie_device, precision):
        self.prepare = lambda info: {"x": value}
        self._test(graph_of(tf.identity, (dtype, value.shape, "x")), None, ie_device, precision)
        assert self.out.tolist() == ([b"a", "é".encode()] if dtype == tf.string else True)

    def test_keywords(self, ie_device, precision, ir_version, temp_dir):
        self.prepare = in_place
        options = {"custom_eps": 0.25, "kwargs_to_prepare_input": {"a": 1}, "infer_timeout": 30, "anything": "else"}
        self._test(subtraction(), None, ie_device, precision, ir_version=ir_version, temp_dir=temp_dir, **options)
        assert (self.eps, self.extra) == (0.25, {"a": 1})

    @pytest.mark.parametrize("shape", [None, [None, 5]])
    def test_names_and_shapes_order_and_pin(self, shape, ie_device, precision):
        def prepare(info):
            assert list(info.items())[:2] == [("x:0", [4, 5]), ("y:0", [1, 5])]
            return {name: np.ones(info[name]) for name in "xy"}

        self.prepare = prepare
        self._test(
            subtraction(shape), None, ie_device, precision, input_names=["x", "y:0"], input_shapes=[[4, 5], [1, 5]]
        )
        assert self.out.shape == (4, 5)

    def test_an_unknown_rank_and_a_dynamic_output(self, ie_device, precision):
        self.prepare = lambda info: {"x": np.float32([0, 2, 0, 3])}
        self._test(
            graph_of(lambda x: tf.where(tf.reshape(x, [4])), (tf.float32, [None], "x")), None, ie_device, precision
        )
        assert self.out.tolist() == [[1], [3]]

    def test_an_override_can_reject(self, ie_device, precision):
        self.prepare = in_place
        self.compare_ie_results_with_framework = lambda infer_res, framework_res, framework_eps: False
        with pytest.raises(AssertionError, match="own comparison rejected"):
            self._test(subtraction(), None, ie_device, precision)


class TestDefaults(CommonLayerTest):
    def test_default_inputs(self, ie_device, precision):
        self._test(subtraction([None, 3]).as_graph_def(), None, ie_device, precision)

    def test_a_missing_input_is_named(self, ie_device, precision):
        self._prepare_input = lambda info: {"x": np.ones([2, 3])}
        with pytest.raises(Exception, match="input 'y' was given no value"):
            self._test(subtraction(), None, ie_device, precision)
