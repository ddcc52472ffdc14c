"""A test that is green has checked something, and all that it asked for."""

from pathlib import Path

BROKEN = """
    import numpy as np
    import pytest
    import tensorflow as tf
    from layercheck import CommonTFLayerTest, Input

    X = np.float32([1, 2])

    def graph():
        with tf.Graph().as_default() as made:
            tf.sin(tf.compat.v1.placeholder(tf.float32, [2], "x"))
        return made

    def test_no_check(layer_check):
        tf.sin(X)

    @pytest.mark.parametrize("stop", ["convert_only", "refused"])
    def test_golden(layer_check, stop):
        layer_check(tf.negative, X, golden=[-X], **{stop: True})

    def test_shapes_of_a_refusal(layer_check):
        layer_check(tf.negative, X, shapes=[[2]], refused=True)

    def test_boundless_tolerance(layer_check):
        layer_check(tf.negative, X, tolerance=float("inf"))

    def test_ignored_shape(layer_check):
        layer_check(graph(), Input(X, [None]))

    def test_sound_shape(layer_check):
        layer_check(graph(), Input(X, [2]))

    def test_sound_without_our_fixture(ie_device):
        assert ie_device == "CPU"

    class TestClass(CommonTFLayerTest):
        def test_no_check(self, ie_device, precision):
            graph()

        def test_precision(self, ie_device):
            self._test(graph(), None, ie_device, "FP8")

        def test_device(self, precision):
            self._test(graph(), None, "TPU", precision)

        def test_sound_spelling(self):
            self._test(graph(), None, "cpu", "fp16")
"""


def test_what_would_go_unchecked_breaks_the_test(run, pytester):
    pytester.makepyfile(test_all=BROKEN)
    done = run().expect(failed=9, passed=3)
    broken = [line for line in done.lines if line["type"] == "no_verdict"]
    assert [line["status"] for line in broken if "sound" not in line["test"]] == ["broken"] * 9
    assert {name: case["precision"] for name, case in done.cases.items()} == {
        "test_sound_shape": "FP32",
        "test_sound_spelling": "FP16",
    }
    done.result.stdout.fnmatch_lines(
        [
            "*it checks nothing*",
            "*the backend never runs",
            "*declares 'x' as [[]2]*",
            "*precision 'FP8'*",
            "*no device 'TPU'*",
        ]
    )


def test_subtests_have_results_and_known_failures_of_their_own(run, pytester):
    pytester.makepyfile("""
        import tensorflow as tf

        def test_several(layer_check, subtests):
            for fault in ("none", "zeros", "none", "negated"):
                with subtests.test(fault):
                    layer_check(lambda x: tf.tanh(x, name="fault__" + fault), [1.0, 2.0])
    """)
    first = run("--layer-backend=faulty")
    assert first.result.ret == 1
    outcomes = {
        "test_several": "pass",
        "test_several#2": "mismatch",
        "test_several#3": "pass",
        "test_several#4": "mismatch",
    }
    assert first.outcomes == outcomes
    assert len({case["id"] for case in first.cases.values()}) == len(first.lines) - 2
    assert len({case["bundle"] for case in first.cases.values() if case["bundle"]}) == 2
    run("--layer-backend=faulty", "--layer-update")
    again = run("--layer-backend=faulty")
    assert (again.result.ret, [case["known"] for case in again.cases.values()]) == (0, [False, True, False, True])


def test_a_wrong_answer_in_a_used_worker_reaches_the_verdict_results_and_bundle(run, pytester):
    pytester.makepyfile("""
        import pytest
        import tensorflow as tf

        @pytest.mark.parametrize("turn", range(3))
        def test_worn(layer_check, turn):
            layer_check(lambda x: tf.tanh(x, name="fault__worn"), [1.0, 2.0])
    """)
    _, *later = run("--layer-backend=faulty").expect(passed=1, failed=2).cases.values()
    for case in later:
        assert case["outcome"] == "mismatch"
        assert "in a used worker, but not in a new one" in case["message"]
        assert Path(case["bundle"], "actual.npz").exists()


def test_a_subclassed_keras_model_takes_the_inputs_that_it_is_given(run, pytester):
    pytester.makepyfile("""
        import keras

        class Gated(keras.Model):
            def __init__(self):
                super().__init__()
                self.dense = keras.layers.Dense(3)

            def call(self, inputs):
                return self.dense(inputs[0]) * inputs[1]

        def test_given(layer_check):
            layer_check(Gated(), [[3.0], [4.0]], [[1.0, 2.0, 3.0]])

        def test_not_given(layer_check):
            layer_check(Gated())
    """)
    assert "Broken test, not counted against a backend: the Keras model declares no inputs" in (
        run().expect(passed=1, failed=1).text
    )
