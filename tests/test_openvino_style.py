"""The habits of test files that were written for OpenVINO's own harness."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from layercheck.compat import utilities

STYLE = Path(__file__).with_name("openvino_style")
OWN_HARNESS = {
    "conftest": """
        import pytest

        def pytest_addoption(parser):
            parser.addoption("--ir_version", default=10)
            parser.addoption("--use_legacy_frontend", action="store_true")

        @pytest.fixture
        def ir_version(request):
            return request.config.getoption("ir_version")
    """,
    "common/__init__": "",
    "common/constants": "SIZE = 3",
    "common/tf_layer_test_class": """
        class CommonTFLayerTest:
            def _test(self, *args, **kwargs):
                print("their harness", args[2:])
    """,
    "tensorflow_tests/conftest": """
        def pytest_generate_tests(metafunc):
            metafunc.parametrize(["ie_device", "precision"], [("CPU", "FP16")])
    """,
    "tensorflow_tests/test_neg": """
        import tensorflow as tf
        from common.constants import SIZE
        from common.tf_layer_test_class import CommonTFLayerTest

        class TestNeg(CommonTFLayerTest):
            def test_neg(self, ie_device, precision, ir_version):
                with tf.Graph().as_default() as graph:
                    tf.negative(tf.compat.v1.placeholder(tf.float32, [SIZE], "x"))
                self._test(graph, None, ie_device, precision, ir_version)
    """,
}


def copy(pytester, name):
    shutil.copy(STYLE / f"{name}.py", pytester.path / f"test_{name}.py")


@pytest.mark.parametrize(("name", "passed"), [("graphs", 21), ("inputs", 13), ("keras_models", 5)])
def test_files_run_unchanged(run, pytester, name, passed):
    copy(pytester, name)
    run().expect(passed=passed)


def test_the_same_files_run_on_another_backend(run, pytester):
    copy(pytester, "keras_models")
    run("--layer-backend=onnxruntime", "-k", "not recurrent").expect(passed=4)


def test_fixtures_markers_and_ids(run, pytester):
    copy(pytester, "pytest_habits")
    result = run("--ir_version", "11", "--use_new_frontend", "-v", "-W", "error::pytest.PytestUnknownMarkWarning")
    result.expect(passed=5, xfailed=2, skipped=1)
    assert "test_ids[shape=(2,3),op=neg,dtype=float32,value=int8(2),kind=int32-openvino-CPU-FP32]" in result.text


@pytest.mark.parametrize(
    ("option", "advice"), [("--tflite", "--layer-backend=litert"), ("--use_legacy_frontend", "drop")]
)
def test_retired_options_are_refused_with_advice(run, option, advice):
    refused = run(option)
    assert refused.result.ret == pytest.ExitCode.USAGE_ERROR
    assert advice in refused.text


def test_random_data_depends_on_the_case_and_seed_alone(run, pytester):
    copy(pytester, "randomness")

    def drawn(*arguments, spawn=False):
        shutil.rmtree(pytester.path / "drawn", ignore_errors=True)
        assert run(*arguments, spawn=spawn).result.ret == 0
        return {path.name: path.read_text().splitlines() for path in (pytester.path / "drawn").iterdir()}

    together = drawn()
    assert all(first != second for first, second in zip(together["first"], together["second"], strict=True))
    assert drawn("-k", "second", "--layer-backend=faulty", "--layer-precision=FP16") == {"second": together["second"]}
    assert drawn("-n", "2", "--random-order", spawn=True) == together
    reseeded = drawn("--layer-seed=1")["first"]
    assert all(first != second for first, second in zip(together["first"], reseeded, strict=True))


def test_a_checkout_keeps_its_own_harness_until_asked(run, pytester):
    pytester.makepyfile(**OWN_HARNESS)
    theirs = run("tensorflow_tests", "-s", "--ir_version=12", "--use_legacy_frontend").expect(passed=1)
    assert "their harness ('CPU', 'FP16', '12')" in theirs.text
    assert not theirs.cases
    ours = run("tensorflow_tests", "--noconftest", "--layer-replace-common", "--ir_version=11", spawn=True)
    assert ours.expect(passed=1).outcomes == {"test_neg": "pass"}


def test_a_late_conftest_may_define_the_options_and_choose_the_targets(run, pytester):
    pytester.makepyfile(
        **{
            "deep/er/conftest": """
                from common.layer_test_class import get_params

                def pytest_addoption(parser):
                    parser.addoption("--ir_version")

                def pytest_generate_tests(metafunc):
                    metafunc.parametrize(["ie_device", "precision"], get_params())
            """,
            "deep/er/test_neg": OWN_HARNESS["tensorflow_tests/test_neg"].replace(
                "from common.constants import SIZE", "SIZE = 3"
            ),
        }
    )
    lines = run("--ir_version=11", "--layer-precision=FP32,FP16").expect(passed=2).lines
    assert [line["precision"] for line in lines[1:-1]] == ["FP32", "FP16"]


def test_someone_elses_common_is_left_alone(run, pytester):
    copy(pytester, "inputs")
    pytester.makepyfile(
        **{"z/common": "MINE = True", "z/test_mine": "import common\ndef test_mine():\n    assert common.MINE"}
    )
    run("test_inputs.py", "z", "-k", "mine or default_inputs").expect(passed=2)


def test_allclose():
    assert utilities.allclose(np.float32([1.05, np.nan]), np.float64([1, np.nan]), 0.1, 0) is True
    assert utilities.allclose([1.2], [1.0], 0.1, 0) is False
    assert utilities.allclose([1.0], [1.0, 1.0], 1, 1) is False
    assert utilities.allclose(np.array(["a"]), np.array([b"a"], object), 0, 0) is True


def test_mixing():
    rng, ones = np.random.default_rng(0), np.ones([40, 30], np.float32)
    mixed = utilities.mix_array_with_value(ones, np.nan)
    assert mixed.dtype == ones.dtype
    assert 0.4 < np.isnan(mixed).mean() < 0.6
    assert np.array_equal(utilities.mix_array_with_several_values(ones, [], rng), ones)
    assert set(utilities.mix_array_with_several_values(ones, [5, np.full(30, 7)], rng).flat) == {1, 5, 7}
    first, second = utilities.mix_two_arrays_with_several_values(ones, 2 * ones, [[3, 4], [5, 6]], rng)
    assert set(zip(first.flat, second.flat, strict=True)) == {(1, 2), (3, 4), (5, 6)}


def test_small_helpers(monkeypatch):
    bounds = [(None, None), (11, None), (None, 11), (10, 12), (12, None)]
    assert [utilities.check_ir_version(*each, "11") for each in bounds] == [True, True, False, True, False]
    assert (
        utilities.permute_nchw_to_nhwc([1, 2, 3, 4], True)
        == utilities.permute_nhwc_to_nchw([1, 2, 3, 4])
        == [1, 2, 3, 4]
    )
    assert utilities.permute_axis(-1, [0, 3, 1, 2]) == 2
    monkeypatch.setenv("JENKINS_URL", "set")
    assert utilities.run_in_jenkins()
