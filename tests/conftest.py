import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import pytest
from _pytest.pytester import SysModulesSnapshot
from hypothesis import settings

FAULTY = Path(__file__).with_name("faulty")
sys.path.insert(0, str(FAULTY))
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@dataclass
class Run:
    result: pytest.RunResult
    lines: list

    @property
    def text(self):
        return f"{self.result.stdout}\n{self.result.stderr}"

    @property
    def cases(self):
        """The results by case name without its file, for a run on one target."""
        return {line["case"].rpartition("::")[2]: line for line in self.lines if line["type"] == "case"}

    @property
    def outcomes(self):
        return {name: line["outcome"] for name, line in self.cases.items()}

    def expect(self, **counts):
        __tracebackhide__ = True
        self.result.assert_outcomes(**counts)
        return self


@pytest.fixture
def run(pytester, monkeypatch):
    """Runs pytest in pytester's folder. In this process unless `spawn`, which saves importing TensorFlow each time."""
    monkeypatch.setenv("PYTHONPATH", str(FAULTY), prepend=os.pathsep)
    for name in ("TEST_DEVICE", "TEST_PRECISION", "PYTEST_XDIST_WORKER"):
        monkeypatch.delenv(name, raising=False)

    def run_pytest(*arguments, spawn=False):
        results = pytester.path / "results.jsonl"
        results.unlink(missing_ok=True)
        arguments = (f"--layer-results={results}", "-p", "no:hypothesispytest", *arguments)
        result = pytester.runpytest_subprocess(*arguments, timeout=300) if spawn else pytester.runpytest(*arguments)
        lines = results.read_text().splitlines() if results.exists() else []
        return Run(result, [json.loads(line) for line in lines])

    return run_pytest


@pytest.fixture
def pytester(pytester, monkeypatch):
    """pytester forgets every module that a run imports, but TensorFlow can't be imported twice."""

    def forget_the_tests_own_modules(snapshot):
        for name, module in list(sys.modules.items()):
            spec = vars(module).get("__spec__") if isinstance(module, ModuleType) else None
            if spec and str(pytester.path) in f"{spec.origin}{spec.submodule_search_locations}":
                del sys.modules[name]

    monkeypatch.setattr(SysModulesSnapshot, "restore", forget_the_tests_own_modules)
    yield pytester
    pytester._sys_modules_snapshot.restore = lambda: forget_the_tests_own_modules(None)


@pytest.fixture(scope="session")
def workers():
    from layercheck.worker.pool import Workers

    pool = Workers()
    yield pool
    pool.close()
