"""Known failures as a pytest run meets them: markers, files and --layer-update."""

import tomllib

import pytest

from layercheck.cli.main import main
from layercheck.core import machine
from layercheck.pytest_plugin.running import layer_test

TESTS = """
    import os
    import pytest
    import tensorflow as tf
    from layercheck import CommonTFLayerTest

    class TestOps(CommonTFLayerTest):
        @pytest.mark.parametrize("name", ["a", "b", "c"])
        def test_op(self, name, ie_device, precision):
            with tf.Graph().as_default() as graph:
                tf.tanh(tf.compat.v1.placeholder(tf.float32, [3], "fault__" + os.environ.get("FAULT_" + name, "none")))
            self._test(graph, None, ie_device, precision)
"""
CASE = "test_ops.py::TestOps::test_op"


@pytest.fixture
def suite(pytester, run, monkeypatch):
    """Runs three cases on the faulty backend, each with the fault that its keyword names."""
    pytester.makepyfile(test_ops=TESTS)

    def run_suite(*arguments, spawn=False, **faults):
        for name in "abc":
            monkeypatch.setenv(f"FAULT_{name}", faults.get(name, "none"))
        return run("--layer-backend=faulty", *arguments, spawn=spawn)

    return run_suite


@pytest.fixture
def known(pytester):
    (pytester.path / "known_failures").mkdir()
    return pytester.path / "known_failures/faulty.toml"


def entry(cases, outcome="mismatch", more=""):
    return f'[[failure]]\nreason = "why"\noutcome = "{outcome}"\n{more}\ncases = ["{CASE}[{cases}]"]\n'


def test_an_entry_covers_its_own_kind_of_failure_only(suite, known):
    known.write_text(entry("{a,b,c}"))
    result = suite(a="zeros", b="error_in_run").expect(xfailed=1, failed=2)
    assert [case["known"] for case in result.cases.values()] == [True, False, False]
    result.result.stdout.fnmatch_lines(["It is known to fail in another way*entry 1*", "*no longer happens*"])


def test_a_fix_on_other_versions_is_reported_but_not_red(suite, known):
    recorded = f'recorded = {{versions = "faulty-backend 0.9", platform = "{machine.this_platform()}"}}'
    known.write_text(
        entry("a", more=recorded) + entry("b", more="unstable = true") + entry("c", more="cpu_dependent = true")
    )
    result = suite().expect(passed=3)
    assert result.text.count("fixed on these versions") == 1


def test_markers_share_the_matcher(run, pytester, monkeypatch):
    monkeypatch.setenv("LAYERCHECK_FAULT", "zeros")
    monkeypatch.setattr("platform.machine", lambda: "arm64")
    pytester.makepyfile(f"""
        import pytest

        def known(**fields):
            return pytest.mark.known_failure(**{{"outcome": "mismatch", "reason": "why", **fields}})

        APPLY = [known(), known(arch="aarch64"), known(arch="ARM64", os="{machine.this_os()}"), known(versions=">=1"),
                 known(kind="Values", checks=1, max_error=0.6, answer="zeros", folder=".")]
        DONT = [known(backend="litert"), known(device="GPU"), known(precision="FP16"), known(arch="x86_64"),
                known(versions="<1"), known(stage="load"), known(outcome="crash"), known(inputs="nan"),
                known(outputs="out1"), known(message="dtype is"), known(kind="shape"), known(checks=2),
                known(max_error=9), known(folder="elsewhere")]

        @pytest.mark.parametrize("x", [pytest.param(1.5, marks=mark) for mark in APPLY])
        def test_covered(layer_check, x):
            layer_check(lambda x: -x, x)

        @pytest.mark.parametrize("x", [pytest.param(1.5, marks=mark) for mark in DONT])
        def test_not_covered(layer_check, x):
            layer_check(lambda x: -x, x)

        @known()
        def test_a_known_failure_hides_no_later_assertion(layer_check):
            layer_check(lambda x: -x, 1.5)
            assert False

        @pytest.mark.xfail(raises=AssertionError, strict=True)
        def test_plain_xfail(layer_check):
            layer_check(lambda x: -x, 1.5)
    """)
    cases = run("--layer-backend=faulty").expect(xfailed=6, failed=15).cases
    marked = {name: case["known"] for name, case in cases.items() if "covered" in name}
    assert marked == {name: name.startswith("test_covered") for name in marked}
    assert len(marked) == 19


def test_a_bad_marker_is_a_usage_error(run, pytester):
    pytester.makepyfile("""
        import pytest

        @pytest.mark.known_failure(outcome="mismatch", reason="why", plattform="linux")
        def test_marked(layer_check): ...
    """)
    run().result.stderr.fnmatch_lines(["ERROR: *test_marked*unknown field `plattform`; the keys are *"])


def test_update_records_groups_and_drops(suite, pytester):
    suite("--layer-update", a="zeros", b="zeros", c="crash_in_load").expect(xfailed=3)
    path = pytester.path / "known_failures/faulty/test_ops.toml"
    wrong, crash = tomllib.loads(path.read_text())["failure"]
    assert (wrong["reason"], wrong["cases"][0]["inputs"], crash["outcome"]) == ("", "ordinary", "crash")
    suite(a="zeros", b="zeros", c="crash_in_load").expect(xfailed=3)

    path.write_text(
        path.read_text().replace('[[failure]]\nreason = ""', '# Looked into.\n[[failure]]\nreason = "mine"')
    )
    suite("--layer-update", "--deselect", f"{CASE}[b", a="none", c="none").expect(passed=2)
    text = path.read_text()
    assert (text.count("# Looked into."), text.count('"mine"'), "crash" in text) == (1, 1, False)
    suite(b="zeros").expect(passed=2, xfailed=1)


@pytest.mark.parametrize(
    ("recorded", "others"),
    [
        ("slightly_off", ["zeros", "negated", "garbage", "tenth_off", "nan", "wider_dtype", "extra_axis"]),
        ("zeros", ["negated", "reversed"]),
        ("reversed", ["zeros", "negated"]),
        ("wider_dtype", ["wider_and_reversed", "garbage"]),
        ("extra_axis", ["first_only"]),
        ("error_in_convert", ["stumble_in_convert", "error_in_load"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_recorded_failure_covers_only_itself(suite, pytester, recorded, others):
    def keep_results(name):
        return str((pytester.path / "results.jsonl").rename(pytester.path / name))

    suite("--layer-update", a=recorded)
    suite("--layer-seed=5", a=recorded).expect(passed=2, xfailed=1)
    old = keep_results("old.jsonl")
    for other in others:
        assert not suite(a=other).expect(passed=2, failed=1).cases["test_op[a]"]["known"], other
        assert main(["diff", old, keep_results("new.jsonl")]) == 1, other


def test_a_failure_that_outgrew_its_entry_says_so(suite):
    suite("--layer-update", a="slightly_off")
    suite(a="tenth_off").result.stdout.fnmatch_lines(["It is more wrong than is known (an error of 0.05*entry 1"])


SEVERAL = """
    import os
    import tensorflow as tf

    def test_two(layer_check):
        for variable in ("FIRST", "SECOND"):
            layer_check(lambda x: tf.tanh(x, name="fault__" + os.environ.get(variable, "none")), [1.0, 2.0])
"""


def test_an_entry_stays_with_its_check(run, pytester, monkeypatch):
    pytester.makepyfile(SEVERAL)
    monkeypatch.setenv("FIRST", "zeros")
    run("--layer-backend=faulty", "--layer-update")
    monkeypatch.setenv("SECOND", "zeros")
    cases = run("--layer-backend=faulty").expect(failed=1).cases
    assert {name: case["known"] for name, case in cases.items()} == {"test_two": True, "test_two#2": False}
    run("--layer-backend=faulty", "--layer-update")
    monkeypatch.delenv("SECOND")
    run("--layer-backend=faulty").expect(failed=1).result.stdout.fnmatch_lines(["*no longer happens:", "*check 2*"])


def test_an_entry_stays_in_its_folder(run, pytester, monkeypatch):
    pytester.makeini("[pytest]\naddopts = --import-mode=importlib --layer-backend=faulty")
    pytester.makepyfile(**{"conv/test_ops": SEVERAL, "pool/test_ops": SEVERAL})
    monkeypatch.setenv("FIRST", "zeros")
    run("conv", "--layer-update")
    run("pool").expect(failed=1)
    monkeypatch.delenv("FIRST")
    run("pool", "--layer-update").expect(passed=1)
    monkeypatch.setenv("FIRST", "zeros")
    monkeypatch.chdir("conv")
    run().expect(xfailed=1)


INPUT_SETS = """
    import os
    import tensorflow as tf
    from layercheck.catalogue import Op, Sample, Values, catalogue

    test_op = catalogue(Op(
        "Tanh", [Sample("base", x=Values([1, 2], nan=[float("nan"), 2]))], dtypes=["float32"], timeout=4,
        build=lambda x: tf.tanh(x, name="fault__" + os.environ["FAULT"]),
    ))
"""


def test_one_fixed_input_set_is_noticed(run, pytester, monkeypatch):
    pytester.makepyfile(INPUT_SETS)
    monkeypatch.setenv("FAULT", "zeros")
    run("--layer-backend=faulty", "--layer-update")
    monkeypatch.setenv("FAULT", "nan_set_zeros")
    fixed = run("--layer-backend=faulty").expect(failed=1)
    fixed.result.stdout.fnmatch_lines(["*no longer happens:", "*values, inputs 'ordinary', output 'out0'"])
    run("--layer-backend=faulty", "--layer-update")
    run("--layer-backend=faulty").expect(xfailed=1)


def test_a_known_hang_shortens_the_wait_only_for_its_own_input_set(run, pytester, known, monkeypatch):
    monkeypatch.setattr(layer_test, "KNOWN_HANG_SECONDS", 0.5)
    known.write_text('[[failure]]\noutcome = "timeout"\ninputs = "nan"\ncases = "Tanh-*"')
    pytester.makepyfile(INPUT_SETS)
    monkeypatch.setenv("FAULT", "hang_on_nan")
    (case,) = run("--layer-backend=faulty").expect(xfailed=1).cases.values()
    assert case["failing"] == ["timeout run nan"]
    assert "no answer in 0.5 s" in case["message"]


def test_a_known_hang_that_became_a_slow_wrong_answer_is_seen(suite, known):
    known.write_text(entry("a", outcome="timeout"))
    assert suite(a="slow_zeros").expect(passed=2, failed=1).outcomes["test_op[a]"] == "mismatch"


def test_update_works_under_xdist(suite, known):
    known.write_text(entry("a"))
    suite("--layer-update", "-n", "2", spawn=True, b="zeros", c="zeros").expect(passed=1, xfailed=2)
    suite(b="zeros", c="zeros").expect(passed=1, xfailed=2)


def test_an_entry_that_matches_no_case_is_named_after_a_whole_run(suite, known):
    known.write_text(entry("gone"))
    assert f"faulty.toml, entry 1 (\"why\"): '{CASE}[gone]' matches no case" in suite().text
    assert "matches no case" not in suite("test_ops.py").text


@pytest.mark.parametrize("arguments", [[], ["-n", "1"]], ids=["alone", "xdist"])
def test_a_bad_file_stops_the_run(suite, known, arguments):
    known.write_text(entry("a") + entry("b", outcome="missmatch"))
    stopped = suite(*arguments, spawn=bool(arguments))
    assert stopped.result.ret == pytest.ExitCode.USAGE_ERROR
    assert "faulty.toml, entry 2" in stopped.text
    assert "choose from unsupported, error" in stopped.text
