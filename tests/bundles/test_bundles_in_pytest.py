from pathlib import Path

import pytest

from layercheck.backends import registry
from layercheck.bundles.reading import read_bundle

HEADER = """
import numpy as np, pytest, tensorflow as tf

def check(layer_check, fault, size=3):
    layer_check(lambda x: tf.negative(x, name=f"fault__{fault}"), np.linspace(1, 2, size, dtype="float32"))
"""
MIXED = f"""{HEADER}
def test_wrong(layer_check):
    check(layer_check, "zeros")

def test_right(layer_check):
    check(layer_check, "none")

@pytest.mark.xfail
def test_absorbed(layer_check):
    check(layer_check, "zeros")

@pytest.mark.known_failure(outcome="mismatch", reason="planted")
def test_known(layer_check):
    check(layer_check, "zeros")

def test_caught(layer_check):
    with pytest.raises(AssertionError):
        check(layer_check, "zeros")
"""
SERIALIZING = """
import pytest

def pytest_configure(config):
    global hook
    hook = config.hook

@pytest.hookimpl(wrapper=True)
def pytest_runtest_logreport(report):
    data = hook.pytest_report_to_serializable(config=None, report=report)
    vars(report).update(vars(hook.pytest_report_from_serializable(config=None, data=data)))
    return (yield)
"""


def bundled(result):
    return {name: Path(line["bundle"]) for name, line in result.cases.items() if line["bundle"]}


def test_only_an_unexpected_failure_leaves_a_bundle_and_its_report_names_it(pytester, run):
    pytester.makepyfile(MIXED)
    pytester.makeconftest(SERIALIZING)  # As between an xdist worker and its controller.
    result = run("--layer-backend=faulty", "--junitxml=junit.xml").expect(failed=1, passed=2, xfailed=2)
    (path,) = (path for path in (pytester.path / ".layercheck" / "bundles").iterdir() if path.is_dir())
    assert bundled(result) == {"test_wrong": path}
    assert f"Bundle: {path}" in result.text and f"Bundle: {path}" in (pytester.path / "junit.xml").read_text()
    assert read_bundle(path).manifest.headline.outcome == "mismatch"
    assert (path.parent / ".gitignore").read_text() == "*\n"


def test_known_failures_leave_bundles_on_request(pytester, run):
    pytester.makepyfile(MIXED)
    paths = bundled(run("--layer-backend=faulty", "--layer-bundle-known", "--layer-bundles=kept"))
    assert paths.keys() == {"test_wrong", "test_absorbed", "test_known"}
    assert {path.parent for path in paths.values()} == {pytester.path / "kept"}


def test_an_update_leaves_nothing(pytester, run):
    pytester.makepyfile(MIXED)
    result = run("--layer-backend=faulty", "--layer-update", "--layer-bundle-known", "-k", "wrong or right")
    result.expect(passed=1, xfailed=1)
    assert not (pytester.path / ".layercheck").exists()


def test_a_folder_that_cannot_be_written_changes_no_verdict(pytester, run):
    pytester.makepyfile(MIXED)
    (pytester.path / ".layercheck").write_text("in the way")
    result = run("--layer-backend=faulty", "--layer-bundle-known", "-k", "test_known or test_right")
    assert result.expect(passed=1, xfailed=1).result.ret == 0
    assert "a failure bundle was not written" in result.text


TWIN = """
from faulty_backend import Faulty, fault_of

class Twin(Faulty):
    def reach(self, stage, model):
        fault = fault_of(model)
        if fault == "inf":
            raise RuntimeError("not implemented")
        return {"negated": "zeros", "nan": "none"}.get(fault, fault)
"""
VOTES = f"""{HEADER}
@pytest.mark.parametrize("fault", ["zeros", "negated", "nan", "inf", "shape_lie", "none"])
def test_small(layer_check, fault):
    check(layer_check, fault)

@pytest.mark.parametrize("fault", ["zeros", "negated"])
def test_large(layer_check, fault):
    check(layer_check, fault, 100_000)

@pytest.mark.known_failure(outcome="mismatch", reason="planted")
def test_known(layer_check):
    check(layer_check, "zeros")
"""


@pytest.fixture
def twin(pytester, tmp_path, monkeypatch):
    (tmp_path / "twin_backend.py").write_text(TWIN)
    (info := tmp_path / "twin-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: twin\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[layercheck.backends]\ntwin = twin_backend:Twin\n")
    monkeypatch.syspath_prepend(tmp_path)
    registry._entry_points.cache_clear()
    yield
    registry._entry_points.cache_clear()


def test_the_summary_says_who_dissents(pytester, run, twin):
    pytester.makepyfile(VOTES)
    lines = run("--layer-backend=faulty,twin").result.outlines
    said = dict(line.partition("::")[2].split(" (CPU, FP32): ") for line in lines if " (CPU, FP32): " in line)
    assert said == {
        "test_small[zeros]": "faulty, twin all agree against TensorFlow",
        "test_large[zeros]": "faulty, twin all agree against TensorFlow",
        "test_small[negated]": "faulty, twin all differ from TensorFlow",
        "test_large[negated]": "faulty, twin all differ from TensorFlow",
        "test_small[shape_lie]": "faulty, twin all differ from TensorFlow",
        "test_small[nan]": "faulty dissents; twin agrees with TensorFlow",
        "test_small[inf]": "faulty dissents; twin gave no answer (unsupported)",
    }
