"""What a layer test finds as it runs, and the exception that ends it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pytest

from layercheck.core.target import Target
from layercheck.core.verdict import Failure
from layercheck.pipeline.result import CheckResult
from layercheck.results.records import CaseResult, NoVerdict


class LayerFailure(pytest.fail.Exception, AssertionError):  # type: ignore[name-defined,misc]
    """Shown without a traceback, like pytest.fail, and caught like any failed assertion."""

    __module__ = "builtins"

    def __init__(self, message: str, *, is_verdict: bool = True) -> None:
        pytest.fail.Exception.__init__(self, message, pytrace=False)
        self.is_verdict = is_verdict


class FailedCheck(NamedTuple):
    result: CaseResult
    checked: CheckResult
    unexpected: list[Failure]
    target: Target


@dataclass
class Progress:
    """What one run of a test has found so far."""

    checks: int = 0
    input_sets: set[str] = field(default_factory=set)
    failures: list[Failure] = field(default_factory=list)
    results: list[CaseResult] = field(default_factory=list)
    failed_checks: list[FailedCheck] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    cut_short: list[NoVerdict] = field(default_factory=list)
    """The subtests that were broken or skipped."""
    has_failed_subtest: bool = False
    is_in_body: bool = False
