"""A second case, made from the first, that checks what the first one's outputs can't show."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from layercheck.core.case import Case
from layercheck.core.judge import Oracle
from layercheck.core.verdict import Failure, Kind, Outcome, Verdict
from layercheck.graphs.draws import with_same_draws
from layercheck.graphs.inner_tensors import with_inner_tensors
from layercheck.pipeline.result import CheckResult

MASK_SIZE = 1e4
"""Models mask with huge or infinite values, and converters clamp those to no effect."""


class FollowUp(NamedTuple):
    case: Case
    subject: str
    circumstance: str
    counts: Callable[[Failure, CheckResult], bool] = lambda mismatch, result: True
    only_after_a_pass: bool = False


def follow_up_for(first: Case, oracle: Oracle) -> FollowUp | None:
    if case := with_same_draws(first):
        return FollowUp(case, "the values around its random ops", "This is with the same draws given to both sides.")
    if case := with_inner_tensors(first, oracle):
        why = "This is an inner tensor. They are compared because the outputs hardly depend on the inputs."
        return FollowUp(case, "its inner tensors", why, _is_wrong_inner_value, only_after_a_pass=True)
    return None


def joined(result: CheckResult, follow_up: FollowUp, later: CheckResult) -> CheckResult:
    """The follow-up's graph is ours and not the user's, so a backend that can't take it is not blamed for that."""
    wrong = tuple(
        replace(each, circumstance=" ".join(filter(None, (follow_up.circumstance, each.circumstance))))
        for each in later.verdict.failures
        if each.outcome is Outcome.MISMATCH and follow_up.counts(each, later)
    )
    stopped = next((each for each in later.verdict.failures if each.outcome is not Outcome.MISMATCH), None)
    unchecked = f"{result.case.name}: {follow_up.subject} were not compared"
    return replace(
        result,
        verdict=Verdict(result.verdict.failures + wrong, max(result.verdict.error, later.verdict.error)),
        note=f"{unchecked}: {stopped.outcome} at {stopped.stage}" if stopped else None,
        follow_up=replace(later, verdict=replace(later.verdict, failures=wrong)),
    )


def _is_wrong_inner_value(mismatch: Failure, result: CheckResult) -> bool:
    """A converter may hold an inner tensor in another dtype or shape, as tf2onnx does with an RNN's last output."""
    if mismatch.kind not in (Kind.VALUES, Kind.NON_FINITE) or mismatch.input_set is None:
        return False
    name = next(name for name, check in result.case.checks.items() if check.label == mismatch.output)
    return bool((np.abs(result.expected[mismatch.input_set][name]) < MASK_SIZE).all())
