"""Options, fan-out, reports and the results file."""

import os
import re
import shlex

import pytest

NEGATE = """
    import pytest
    import tensorflow as tf

    @pytest.mark.precommit
    def test_negate(layer_check):
        layer_check(tf.negative, tf.TensorSpec([40, 50]))
"""


@pytest.fixture
def negate(pytester):
    pytester.makepyfile(test_negate=NEGATE)


def collected(run, *arguments):
    return re.findall(r"test_negate\[(.*)\]", run("--collect-only", "-q", *arguments).text)


@pytest.mark.usefixtures("negate")
class TestSettings:
    def test_defaults(self, run):
        assert collected(run) == ["openvino-CPU-FP32"]

    def test_lists_fan_out_in_any_letter_case(self, run):
        assert collected(run, "--layer-backend=OpenVINO, faulty", "--layer-precision=fp16,FP32,fp16") == [
            f"{backend}-CPU-{precision}" for backend in ("openvino", "faulty") for precision in ("FP16", "FP32")
        ]

    def test_the_environment_sits_between_option_and_ini(self, run, pytester, monkeypatch):
        pytester.makeini("[pytest]\nlayer_precision = FP16")
        assert collected(run) == ["openvino-CPU-FP16"]
        monkeypatch.setenv("TEST_PRECISION", "FP32;FP16")
        assert collected(run) == ["openvino-CPU-FP32", "openvino-CPU-FP16"]
        assert collected(run, "--layer-precision=FP32") == ["openvino-CPU-FP32"]

    @pytest.mark.parametrize(
        ("option", "message"),
        [
            ("--layer-backend=onnx", "unknown backend 'onnx'; choose from *onnxruntime, openvino*"),
            ("--layer-precision=INT8", "unknown precision 'INT8'; choose from FP32, FP16"),
            ("--layer-device=TPU", "unknown openvino device 'TPU'; choose from CPU*"),
            ("--layer-backend=absent", "the absent backend is not installed; run: pip install no-such-runtime"),
            ("--layer-seed=often", "the seed must be a whole number*"),
            ("--layer-known-failures=nowhere", "the known-failures folder *nowhere doesn't exist"),
        ],
    )
    def test_a_bad_setting_is_a_usage_error(self, run, option, message):
        result = run(option).result
        assert result.ret == pytest.ExitCode.USAGE_ERROR
        result.stderr.fnmatch_lines([f"ERROR: {message}"])

    def test_a_runtime_that_does_not_start_fails_the_run(self, run):
        assert "libruntime.so is missing" in run("--layer-backend=unstartable").expect(failed=1).text

    def test_each_precommit_marker_implies_the_other(self, run):
        assert collected(run, "-m", "precommit_tf_fe") == ["openvino-CPU-FP32"]


@pytest.mark.usefixtures("negate")
def test_a_failure_is_short_and_its_command_reruns_it(run, monkeypatch):
    monkeypatch.setenv("LAYERCHECK_FAULT", "slightly_off")
    failed = run("--layer-backend=faulty", "--layer-seed=random").expect(failed=1)
    failed.result.stdout.fnmatch_lines(
        [
            "layercheck: seed *",
            "faulty-CPU-FP32: mismatch at run, inputs 'ordinary', output 'out0': 2000 of 2000 elements differ",
            "  at [[]*,*]: expected *, got *",
            "Tolerance: exact. A flat tolerance of * would pass these elements.",
            "faulty: 1 mismatch",
        ]
    )
    assert "layercheck/" not in failed.text.replace(".layercheck/", "")
    assert len(failed.result.outlines) < 45
    (case,) = failed.cases.values()
    assert run(*shlex.split(case["rerun"])[1:]).lines[1]["message"] == case["message"]


@pytest.mark.usefixtures("negate")
def test_the_results_file(run):
    start, case, end = run().expect(passed=1).lines
    assert (start["format"], start["seed"], set(start["versions"])) == (2, 0, {"openvino", "tensorflow"})
    wanted = {
        "id": "test_negate.py::test_negate[openvino-CPU-FP32]",
        "case": "test_negate.py::test_negate",
        "backend": "openvino",
        "precision": "FP32",
        "op": None,
        "ops": ["Identity", "Neg", "Placeholder"],
        "dtype": "float32",
        "known": False,
        "outcome": "pass",
    }
    assert {key: case[key] for key in wanted} == wanted
    assert end == {"type": "end", "complete": True}


def test_a_run_that_stops_early_is_incomplete(run, pytester, monkeypatch):
    pytester.makepyfile(test_a=NEGATE, test_b=NEGATE)
    monkeypatch.setenv("LAYERCHECK_FAULT", "zeros")
    assert run("--layer-backend=faulty", "-x").expect(failed=1).lines[-1] == {"type": "end", "complete": False}


def test_broken_tests_are_not_counted_against_a_backend(run, pytester):
    pytester.makepyfile("""
        import pytest
        import tensorflow as tf

        @pytest.mark.known_failure(outcome=["error", "mismatch", "crash"], reason="anything")
        def test_rejected(layer_check):
            layer_check(lambda x, i: tf.gather(x, i), [1.0, 2.0], 5)

        def test_nothing_to_compare(layer_check):
            layer_check(lambda x: [], 1.0)

        def test_healthy(layer_check):
            layer_check(tf.negative, 1.5)
    """)
    broken = run().expect(failed=2, passed=1)
    assert broken.outcomes == {"test_healthy": "pass"}
    broken.result.stdout.fnmatch_lines(
        ["Broken test*TensorFlow rejects it*5 is not in*", "Broken test*no output to compare", "broken tests*: 2"]
    )


def test_golden_values_name_the_side_that_disagrees(run, pytester, monkeypatch):
    pytester.makepyfile("""
        import numpy as np
        import tensorflow as tf

        def test_right(layer_check):
            layer_check(tf.negative, [1, 2], golden=[[-1, -2]])

        def test_wrong_value(layer_check):
            layer_check(tf.negative, [1, 2], golden=[[-1, -2.5]])

        def test_wrong_dtype(layer_check):
            layer_check(tf.negative, [1, 2], golden=[np.int64([-1, -2])])
    """)
    right = run().expect(passed=1, failed=2)
    right.result.stdout.fnmatch_lines(["*TensorFlow disagrees with the golden*dtype is int32, expected int64"])
    monkeypatch.setenv("LAYERCHECK_FAULT", "zeros")
    wrong = run("--layer-backend=faulty", "-k", "right").expect(failed=1)
    assert "the backend disagrees with the golden values, TensorFlow agrees" in wrong.text


def test_it_is_inert_for_other_tests(pytester, monkeypatch):
    monkeypatch.setenv("TEST_PRECISION", "meant for another suite")
    pytester.makepyfile(
        earlier_plugin="import pytest\n@pytest.fixture\ndef temp_dir():\n    return 'theirs'",
        test_plain="""
        import importlib.util, os, sys
        import pytest

        @pytest.fixture
        def precision():
            return 3

        def test_fixtures(precision, temp_dir):
            assert (precision, temp_dir) == (3, "theirs")

        @pytest.mark.precommit
        def test_nothing_loads(request):
            assert not {"tensorflow", "openvino", "onnxruntime", "numpy", "msgspec"} & sys.modules.keys()
            assert importlib.util.find_spec("common") is None
            assert not request.node.get_closest_marker("precommit_tf_fe")

        @pytest.mark.parametrize("options", [{"a": 1}])
        def test_ids(request, options):
            assert request.node.name == "test_ids[options0]"

        def test_no_fixture_is_invented(ir_version):
            pass
        """,
    )
    pytester.runpytest_subprocess("-p", "earlier_plugin", "-p", "no:hypothesispytest").assert_outcomes(
        passed=3, errors=1
    )


def test_telemetry_is_off_in_the_run_and_in_the_worker_only(run, pytester, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    monkeypatch.delenv("CI", raising=False)
    pytester.makepyfile("""
        import os, sys
        import psutil
        from layercheck import Input

        def test_off(layer_check):
            layer_check(lambda x: -x, 1.5)
            assert os.environ["ORT_DISABLE_TELEMETRY"] == "1" and sys.modules["openvino_telemetry"] is None
            assert any(child.environ().get("ORT_DISABLE_TELEMETRY") == "1" for child in psutil.Process().children())
    """)
    run().expect(passed=1)
    assert "ORT_DISABLE_TELEMETRY" not in os.environ
