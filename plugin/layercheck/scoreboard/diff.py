"""Finds what changed between two runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from layercheck.core.signature import Bound
from layercheck.core.verdict import SEVERITY, Outcome, Stage
from layercheck.results.reading import Run
from layercheck.results.records import CaseResult, FailureRecord, NoVerdict

STOPPING = (Outcome.UNSUPPORTED, Outcome.ERROR, Outcome.TIMEOUT, Outcome.CRASH)
SHARP_GROWTH = 10
EPSILON = {"float16": 2**-10, "bfloat16": 2**-7, "float64": 2**-52, "complex128": 2**-52}
FLOAT32_EPSILON = 2**-23


class ChangeKind(Enum):
    REGRESSION = "Regressions"
    MISSING = "Missing cases"
    GROWTH = "Passing cases whose error grew sharply"
    CHANGED = "Cases that fail differently"
    FIX = "Fixes"
    ADDED = "Added cases"


@dataclass(frozen=True)
class Change:
    result: CaseResult
    """The new result, or the old one of a missing case."""
    before: CaseResult | None = None


@dataclass(frozen=True)
class Diff:
    changes: dict[ChangeKind, list[Change]]
    newly_broken: list[NoVerdict]
    environment: dict[str, tuple[str, str]]
    problems: list[str]

    @property
    def is_clean(self) -> bool:
        """A case that was not compared could hide a regression, so it counts as one."""
        return not (
            self.changes[ChangeKind.REGRESSION]
            or self.changes[ChangeKind.MISSING]
            or self.newly_broken
            or self.problems
        )


def diff_runs(old: Run, new: Run) -> Diff:
    changes: dict[ChangeKind, list[Change]] = {kind: [] for kind in ChangeKind}
    changes[ChangeKind.MISSING] = [Change(result) for key, result in old.cases.items() if key not in new.cases]
    for key, result in new.cases.items():
        before = old.cases.get(key)
        if kind := _classify(before, result) if before else ChangeKind.ADDED:
            changes[kind].append(Change(result, before))
    already_broken = {each.test for each in old.broken}
    return Diff(
        changes,
        [each for each in new.broken if each.test not in already_broken],
        _changed_values(old.environment, new.environment),
        [f"{name} run: {problem}" for name, run in (("old", old), ("new", new)) for problem in run.problems],
    )


def _classify(old: CaseResult, new: CaseResult) -> ChangeKind | None:
    if new.outcome == Outcome.PASS:
        if old.outcome != Outcome.PASS:
            return ChangeKind.FIX
        return ChangeKind.GROWTH if _error_grew(old, new) else None
    if _fails_worse(old, new):
        return ChangeKind.REGRESSION
    signatures = [{each.signature for each in result.failures} for result in (old, new)]
    is_same = (old.outcome, old.stage, set(old.failing)) == (new.outcome, new.stage, set(new.failing))
    return None if is_same and (signatures[0] == signatures[1] or not all(signatures)) else ChangeKind.CHANGED


def _fails_worse(old: CaseResult, new: CaseResult) -> bool:
    if SEVERITY[new.outcome] > SEVERITY[old.outcome] or (old.known and not new.known):
        return True
    spread = set(new.failing) - set(old.failing)
    if not all(any(_hid(before, place) for before in old.failing) for place in spread):
        return True
    return any(_is_more_wrong(old.failures, each) for each in new.failures)


def _hid(old_place: str, new_place: str) -> bool:
    """Whether a failure kept the backend from getting as far as a new one that is no worse."""
    (outcome, stage, input_set), (_, _, new_set) = ([*place.split(), "", ""][:3] for place in (old_place, new_place))
    if outcome not in STOPPING:
        return False
    has_same_outcome = new_place.startswith(outcome)
    return stage != Stage.RUN or (input_set in ("", new_set) and not has_same_outcome)


def _is_more_wrong(old: Sequence[FailureRecord], new: FailureRecord) -> bool:
    """For an output that was wrong before: whether it now is in another way, or by more than chance explains."""
    before = [each for each in old if each.place == new.place and each.signature.kind]
    return bool(before) and not any(
        each.signature == new.signature and Bound.around(each.size).for_another_seed(new.size).admits(new.size)
        for each in before
    )


def _error_grew(old: CaseResult, new: CaseResult) -> bool:
    # Without the floor, going from exact to one rounding would be infinite growth.
    return new.error > SHARP_GROWTH * max(old.error, EPSILON.get(new.dtype or "", FLOAT32_EPSILON))


def _changed_values(old: dict[str, str], new: dict[str, str]) -> dict[str, tuple[str, str]]:
    pairs = {name: (old.get(name, "none"), new.get(name, "none")) for name in old | new}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
