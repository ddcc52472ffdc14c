"""Sends a model and its pieces through the pipeline, and measures how far off each tensor is."""

import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from layercheck.core import dtypes
from layercheck.core.case import ORDINARY
from layercheck.core.compare import layout_problem
from layercheck.core.execution import Execution
from layercheck.core.model import Array, Tensors
from layercheck.core.target import Target
from layercheck.core.verdict import Failure, Outcome
from layercheck.graphs.cases import Draft, build_case
from layercheck.models.steps import canonical
from layercheck.pipeline import runner
from layercheck.pipeline.runner import Checked
from layercheck.worker.client import Worker


@dataclass(frozen=True)
class Trial:
    """A checked draft. Its views are keyed by the model's own tensor names, which all pieces share."""

    draft: Draft
    checked: Checked

    @property
    def passed(self) -> bool:
        return not self.checked.verdict.failures

    @property
    def ran(self) -> bool:
        return ORDINARY in self.checked.execution.outputs

    @cached_property
    def tensors(self) -> dict[str, str]:
        """By label."""
        labels = [check.label for check in self.checked.case.checks.values()]
        return {label: canonical((self.draft.outputs or {}).get(label, label)) for label in labels}

    @cached_property
    def expected(self) -> Tensors:
        return self._by_tensor(self.checked.expected)

    @cached_property
    def actual(self) -> Tensors:
        return self._by_tensor(self.checked.execution.outputs)

    @cached_property
    def wrong(self) -> set[str]:
        return {self.tensors[failure.output] for failure in self.checked.verdict.failures if failure.output}

    def fails_like(self, symptom: Failure) -> bool:
        failures = self.checked.verdict.failures
        return any((failure.outcome, failure.stage) == (symptom.outcome, symptom.stage) for failure in failures)

    def error(self, tensors: Iterable[str] | None = None) -> float:
        """The largest among these tensors. By default, among the wrong ones, or among all if none is wrong."""
        chosen = (self.wrong or self.expected) if tensors is None else tensors
        return max((relative_error(self.expected[each], self.actual.get(each)) for each in chosen), default=0.0)

    def _by_tensor(self, sets: Mapping[str, Tensors]) -> Tensors:
        values, checks = sets.get(ORDINARY, {}), self.checked.case.checks
        return {self.tensors[check.label]: values[name] for name, check in checks.items() if name in values}


def relative_error(expected: Array, actual: Array | None) -> float:
    """The largest difference over the largest magnitude. Infinite where no number measures it."""
    if actual is None or layout_problem(expected, actual):
        return math.inf
    if dtypes.name_of(expected.dtype) == "string":
        return 0.0 if np.array_equal(expected, dtypes.as_array(actual, "string")) else math.inf
    want, got = (array.astype(np.complex128 if np.iscomplexobj(array) else np.float64) for array in (expected, actual))
    with np.errstate(all="ignore"):
        differs = (want != got) & ~(np.isnan(want) & np.isnan(got))
        gap = float(np.abs(want - got).max(where=differs, initial=0))
    magnitude = float(np.abs(want).max(where=np.isfinite(want), initial=0))
    return gap / (magnitude or 1.0) if math.isfinite(gap) else math.inf


def _is_crash(failure: Failure) -> bool:
    """Most pieces are meant to fail. Only what a damaged heap usually causes is worth a second conversion."""
    return failure.outcome is Outcome.CRASH


@dataclass
class Bench:
    """Where one model is tried on one target."""

    name: str
    target: Target
    worker: Worker
    announce: Callable[[str], None] = lambda activity: None
    conversions: int = 0

    def attempt(self, activity: str, draft: Draft, is_surprising: Callable[[Failure], bool] = _is_crash) -> Trial:
        self.conversions += 1
        self.announce(f"{self.target}, conversion {self.conversions}: {activity}")
        case = build_case(self.name, draft, self.target.precision)
        return Trial(draft, runner.check(case, self.worker, self.target.device, is_surprising=is_surprising))

    def judge(self, draft: Draft, actual: Tensors) -> Trial:
        """Holds outputs that the backend gave earlier against TensorFlow's for this draft, with no conversion."""
        case = build_case(self.name, draft, self.target.precision)
        execution = Execution(outputs={ORDINARY: {name: actual[check.label] for name, check in case.checks.items()}})
        with ExitStack() as stack:
            judge = runner.make_judge(case, stack)
            return Trial(draft, Checked(case, judge.verdict(execution), judge.expected, execution))
