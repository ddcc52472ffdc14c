"""Sends a model and its pieces through the pipeline, and measures how far off each tensor is."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from layercheck.core import dtypes
from layercheck.core.case import ORDINARY
from layercheck.core.differences import layout_differences
from layercheck.core.execution import Execution
from layercheck.core.model import Array, Tensors
from layercheck.core.signature import Signature
from layercheck.core.target import Target
from layercheck.core.tolerance import Accuracy
from layercheck.core.verdict import Failure, Outcome
from layercheck.graphs.cases import Draft, build_case, draft_of
from layercheck.graphs.graph import canonical
from layercheck.graphs.oracle import TensorFlowOracle
from layercheck.pipeline import runner
from layercheck.pipeline.procedure import Procedure
from layercheck.pipeline.result import CheckResult
from layercheck.worker.client import Worker


@dataclass(frozen=True)
class Trial:
    """A checked draft. Its views are keyed by the model's own tensor names, which all pieces share."""

    draft: Draft
    checked: CheckResult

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

    def showing(self, symptom: Failure) -> "Trial":
        """The trial in which the symptom happened: this one, or its follow-up with other outputs or inputs."""
        part = self.checked.part_with(symptom)
        if part.case is self.checked.case:
            return Trial(self.draft, part)
        # A flat tolerance is for the model's outputs, and would swallow small inner values.
        has_own_outputs = symptom.output in self.tensors
        return Trial(
            replace(draft_of(part.case), accuracy=self.draft.accuracy if has_own_outputs else Accuracy()), part
        )

    def fails_like(self, symptom: Failure) -> bool:
        return any(
            Signature.of(failure).can_lead_to(Signature.of(symptom)) for failure in self.checked.verdict.failures
        )

    def error(self, tensors: Iterable[str] | None = None) -> float:
        """The largest among these tensors. By default, among the wrong ones, or among all if none is wrong."""
        chosen = (self.wrong or self.expected) if tensors is None else tensors
        return max((relative_error(self.expected[each], self.actual.get(each)) for each in chosen), default=0.0)

    def _by_tensor(self, sets: Mapping[str, Tensors]) -> Tensors:
        values, checks = sets.get(ORDINARY, {}), self.checked.case.checks
        return {self.tensors[check.label]: values[name] for name, check in checks.items() if name in values}


def relative_error(expected: Array, actual: Array | None) -> float:
    """The largest difference over the largest magnitude. Infinite where no number measures it."""
    if actual is None or layout_differences(expected, actual):
        return math.inf
    if dtypes.name_of(expected.dtype) == "string":
        return 0.0 if np.array_equal(expected, dtypes.as_array(actual, "string")) else math.inf
    want, got = dtypes.widened(expected), dtypes.widened(actual)
    with np.errstate(all="ignore"):
        differs = (want != got) & ~(np.isnan(want) & np.isnan(got))
        gap = float(np.abs(want - got).max(where=differs, initial=0))
    return gap / (dtypes.magnitude(want) or 1.0) if math.isfinite(gap) else math.inf


@dataclass
class Bench:
    """Where one model is tried on one target."""

    name: str
    target: Target
    worker: Worker
    announce: Callable[[str], None] = lambda activity: None
    conversions: int = 0

    def whole(self, draft: Draft) -> Trial:
        return self._check("the whole model", draft, Procedure(self.target.device))

    def attempt(self, activity: str, draft: Draft) -> Trial:
        """Most pieces are meant to fail. Only what a damaged heap usually causes is worth a second conversion."""
        trial = self._check(activity, draft, Procedure(self.target.device, retried=(Outcome.CRASH,), follows_up=False))
        return Trial(draft, trial.checked.repeatable_part())

    def judge(self, draft: Draft, actual: Tensors) -> Trial:
        """Holds outputs that the backend gave earlier against TensorFlow's for this draft, with no conversion."""
        case = build_case(self.name, draft, self.target.precision)
        execution = Execution(outputs={ORDINARY: {name: actual[check.label] for name, check in case.checks.items()}})
        with TensorFlowOracle(case) as oracle:
            return Trial(draft, runner.judge(case, oracle, execution))

    def _check(self, activity: str, draft: Draft, procedure: Procedure) -> Trial:
        self.conversions += 1
        self.announce(f"{self.target}, conversion {self.conversions}: {activity}")
        return Trial(draft, runner.check(build_case(self.name, draft, self.target.precision), self.worker, procedure))
