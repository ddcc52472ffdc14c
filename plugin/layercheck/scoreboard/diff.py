"""Finds what changed between two runs."""

from dataclasses import dataclass
from enum import Enum

from layercheck.core.verdict import Outcome
from layercheck.results.reading import SEVERITY, Run
from layercheck.results.records import CaseResult, NoVerdict

SHARP_GROWTH = 10
EPSILON = {"float16": 2**-10, "bfloat16": 2**-7, "float64": 2**-52, "complex128": 2**-52}
FLOAT32_EPSILON = 2**-23


class Kind(Enum):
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
    changes: dict[Kind, list[Change]]
    newly_broken: list[NoVerdict]
    environment: dict[str, tuple[str, str]]
    problems: list[str]

    @property
    def is_clean(self) -> bool:
        """A case that was not compared could hide a regression, so it counts as one."""
        return not (self.changes[Kind.REGRESSION] or self.changes[Kind.MISSING] or self.newly_broken or self.problems)


def diff_runs(old: Run, new: Run) -> Diff:
    changes: dict[Kind, list[Change]] = {kind: [] for kind in Kind}
    changes[Kind.MISSING] = [Change(result) for key, result in old.cases.items() if key not in new.cases]
    for key, result in new.cases.items():
        before = old.cases.get(key)
        if kind := _classify(before, result) if before else Kind.ADDED:
            changes[kind].append(Change(result, before))
    already_broken = {each.test for each in old.broken}
    return Diff(
        changes,
        [each for each in new.broken if each.test not in already_broken],
        _changed_values(old.environment, new.environment),
        [f"{name} run: {problem}" for name, run in (("old", old), ("new", new)) for problem in run.problems],
    )


def _classify(old: CaseResult, new: CaseResult) -> Kind | None:
    if new.outcome == Outcome.PASS:
        if old.outcome != Outcome.PASS:
            return Kind.FIX
        return Kind.GROWTH if _error_grew(old, new) else None
    if (old.outcome, old.stage, set(old.failing)) == (new.outcome, new.stage, set(new.failing)):
        return None
    return Kind.REGRESSION if _fails_worse(old, new) else Kind.CHANGED


def _fails_worse(old: CaseResult, new: CaseResult) -> bool:
    if SEVERITY[new.outcome] > SEVERITY[old.outcome] or (old.known and not new.known):
        return True
    return new.outcome == old.outcome and set(new.failing) > set(old.failing)


def _error_grew(old: CaseResult, new: CaseResult) -> bool:
    # Without the floor, going from exact to one rounding would be infinite growth.
    return new.error > SHARP_GROWTH * max(old.error, EPSILON.get(new.dtype or "", FLOAT32_EPSILON))


def _changed_values(old: dict[str, str], new: dict[str, str]) -> dict[str, tuple[str, str]]:
    pairs = {name: (old.get(name, "none"), new.get(name, "none")) for name in old | new}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
