"""Reduces a failing case until no single reduction leaves it failing in the same way."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import tensorflow as tf

from layercheck.core.case import Case, OutputCheck
from layercheck.core.tolerance import EXACT
from layercheck.core.verdict import BrokenTestError, Failure, Kind, Outcome, Stage, Verdict
from layercheck.graphs.cases import build_case
from layercheck.pipeline import runner
from layercheck.pipeline.procedure import Procedure
from layercheck.pipeline.result import CheckResult
from layercheck.replay import reductions
from layercheck.replay.reductions import Candidate
from layercheck.replay.replaying import Replayer, find_alike, is_alike

HANG_SECONDS = 2.0
"""How long a candidate may run before it counts as hanging. The result is confirmed with the case's own limit."""


class CaseSize(NamedTuple):
    """In order of importance."""

    nodes: int
    outputs: int
    elements: int
    """Of all input sets and constants."""
    input_sets: int
    axes: int

    def __str__(self) -> str:
        return f"{self.nodes} nodes, {self.elements} input and constant elements"


def size_of(case: Case) -> CaseSize:
    nodes = tf.compat.v1.GraphDef.FromString(case.model.graph).node
    shapes = [reductions.constant_shape(node) for node in nodes if node.op == "Const"]
    shapes += [value.shape for feeds in case.input_sets.values() for value in feeds.values()]
    return CaseSize(
        len(nodes), len(case.checks), sum(map(math.prod, shapes)), len(case.input_sets), sum(map(len, shapes))
    )


def obstacle(case: Case, fault: Failure) -> str | None:
    """Why a case can't be shrunk: only its test knows what is right for another graph."""
    is_about_conversion = (fault.outcome, fault.stage) == (Outcome.MISMATCH, Stage.CONVERT)
    if case.requirements.refused or (is_about_conversion and (case.requirements.shapes or case.requirements.folded)):
        return "what its test requires of the converter holds only for this graph"
    return "its test's own comparison is not in the bundle" if fault.kind is Kind.OWN_COMPARISON else None


class Shrinker:
    def __init__(self, replayer: Replayer, failed: CheckResult, fault: Failure, seconds: float) -> None:
        self._replayer = replayer
        self._fault = fault
        self._deadline = time.monotonic() + seconds
        self._steps = [failed]
        self._tried: set[int] = set()
        self._model = failed.case.model
        self._check = next((each for each in failed.case.checks.items() if each[1].label == fault.output), None)
        self.trials = 0
        self.ran_out_of_time = False

    def shrink(self, on_progress: Callable[[CaseSize], None]) -> CheckResult:
        """The smallest case that also fails in a new worker, with only its failures of that kind."""
        known = 0
        while known < len(self._steps):
            known = len(self._steps)
            for reduction in reductions.REDUCTIONS:
                while self._advance(reduction(reductions.editable_draft(self._steps[-1].case))):
                    on_progress(size_of(self._steps[-1].case))
        replays = (self._replayer.replay(step.case) for step in reversed(self._steps[1:]))
        best = next((checked for checked in replays if find_alike(self._fault, checked)), self._steps[0])
        alike = tuple(failure for failure in best.verdict.failures if is_alike(self._fault, failure))
        return replace(best, verdict=Verdict(alike))

    def _advance(self, candidates: Iterable[Candidate]) -> bool:
        size = size_of(self._steps[-1].case)
        for candidate in candidates:
            if time.monotonic() > self._deadline:
                self.ran_out_of_time = True
                break
            try:
                case = self._build(candidate)
                checked = self._try(case) if size_of(case) < size and self._is_new(case) else None
            except BrokenTestError:
                continue  # TensorFlow rejects the smaller graph.
            if checked and find_alike(self._fault, checked):
                self._steps.append(checked)
                return True
        return False

    def _build(self, candidate: Candidate) -> Case:
        current = self._steps[-1].case
        draft = candidate()
        case = build_case(
            current.name, replace(draft, requirements=replace(draft.requirements, folded=False)), self._model.precision
        )
        checks = {spec.name: self._inherit(case.checks[spec.name], spec.dtype) for spec in case.model.outputs}
        return replace(case, checks=checks, op=current.op if current.op in case.ops else None)

    def _inherit(self, check: OutputCheck, dtype: str) -> OutputCheck:
        """An output keeps its label and tolerance. A new one is judged like the wrong one, if it has that dtype."""
        if kept := self._steps[-1].case.checks.get(check.label.removesuffix(":0")):
            return replace(check, label=kept.label, tolerance=kept.tolerance)
        if self._check:
            name, wrong = self._check
            if wrong.tolerance != EXACT and any(
                (spec.name, spec.dtype) == (name, dtype) for spec in self._model.outputs
            ):
                return replace(check, tolerance=wrong.tolerance)
        return check

    def _is_new(self, case: Case) -> bool:
        values = [
            (name, value.shape, value.tobytes()) for feeds in case.input_sets.values() for name, value in feeds.items()
        ]
        key, count = hash((case.model.graph, *values)), len(self._tried)
        self._tried.add(key)
        return len(self._tried) > count

    def _try(self, case: Case) -> CheckResult:
        """A crash is confirmed in a new worker at once, because an earlier candidate may have damaged the heap."""
        self.trials += 1
        procedure = Procedure(
            self._replayer.device,
            retried=(Outcome.CRASH,),
            shorter_wait=lambda stage, input_set: HANG_SECONDS if stage is Stage.RUN else None,
            follows_up=False,
        )
        return runner.check(case, self._replayer.worker, procedure).repeatable_part()
