"""Runs a case on TensorFlow and on a backend at the same time, and judges the two."""

from collections.abc import Sequence
from dataclasses import replace

from layercheck.core.case import Case
from layercheck.core.execution import Execution
from layercheck.core.judge import Judge, Oracle
from layercheck.core.signature import Signature
from layercheck.core.verdict import Failure, Outcome, Stage, Verdict
from layercheck.graphs.draws import with_same_draws
from layercheck.graphs.inner_tensors import with_inner_tensors
from layercheck.graphs.oracle import TensorFlowOracle
from layercheck.pipeline.procedure import DEFAULT_PROCEDURE, Procedure
from layercheck.pipeline.result import CheckResult
from layercheck.pipeline.second_opinion import second_opinion
from layercheck.worker.client import Worker
from layercheck.worker.messages import Job

SAME_DRAWS = "This is with the same random draws given to both sides."
INNER_TENSORS = "This is an inner tensor. They are compared because the outputs hardly depend on the inputs."


def check(case: Case, worker: Worker, procedure: Procedure = DEFAULT_PROCEDURE) -> CheckResult:
    with TensorFlowOracle(case) as oracle:
        earlier = list(worker.history)
        result = _run_and_judge(case, worker, oracle, procedure)
        unknown = [failure for failure in result.verdict.failures if not procedure.is_known(failure)]
        if earlier and (suspects := [failure for failure in unknown if failure.outcome in procedure.retried]):
            worker.replace()
            afresh = procedure._replace(dirty_memory=True, shorter_wait=DEFAULT_PROCEDURE.shorter_wait)
            return _with_retry(result, _run_and_judge(case, worker, oracle, afresh), suspects, earlier)
        if not (procedure.follows_up and result.execution.outputs) or procedure.own_comparison:
            return result
        follow_up, circumstance = with_same_draws(case), SAME_DRAWS
        if follow_up is None and not result.verdict.failures:
            follow_up, circumstance = with_inner_tensors(case, oracle), INNER_TENSORS
    if follow_up is None:
        return result
    return _with_follow_up(result, check(follow_up, worker, procedure._replace(follows_up=False)), circumstance)


def _run_and_judge(case: Case, worker: Worker, oracle: Oracle, procedure: Procedure) -> CheckResult:
    def timeout(stage: Stage, input_set: str | None) -> float:
        return min(case.timeout, procedure.shorter_wait(stage, input_set) or case.timeout)

    runs = not (case.requirements.refused or case.requirements.convert_only)
    job = Job(case.model, procedure.device, case.input_sets if runs else None, dirty_memory=procedure.dirty_memory)
    execution = worker.run(case.name, job, timeout, meanwhile=lambda: oracle.expected)
    return judge(case, oracle, execution, procedure)


def judge(case: Case, oracle: Oracle, execution: Execution, procedure: Procedure = DEFAULT_PROCEDURE) -> CheckResult:
    def verdict_of(judge: Judge) -> Verdict:
        verdict = judge.verdict(execution)
        return replace(verdict, failures=tuple(replace(each, check=procedure.number) for each in verdict.failures))

    first = Judge(case, oracle, procedure.own_comparison)
    verdict = verdict_of(first)
    if opinion := second_opinion(case, (each for each in verdict.failures if not procedure.is_known(each))):
        verdict = verdict_of(replace(first, second_opinion=opinion))
    return CheckResult(case, verdict, oracle.expected, execution)


def _with_retry(
    first: CheckResult, again: CheckResult, suspects: Sequence[Failure], earlier: Sequence[str]
) -> CheckResult:
    """Keeps all that either worker showed. The retry only tells whether this case fails on its own."""

    def identity(failure: Failure) -> tuple[object, ...]:
        return Signature.of(failure), failure.input_set, failure.output

    seen, repeated = ({identity(each) for each in result.verdict.failures} for result in (first, again))
    circumstance = (
        "This happened in a used worker, but not in a new one. Either the backend is unstable, or an earlier case "
        f"left the process damaged. The last were: {', '.join(earlier)}"
    )
    failures = [
        replace(each, repeatable=False, circumstance=circumstance)
        if each in suspects and identity(each) not in repeated
        else each
        for each in first.verdict.failures
    ]
    failures += [each for each in again.verdict.failures if identity(each) not in seen]
    wrong_at_first = {each.input_set for each in first.verdict.failures if each.outcome is Outcome.MISMATCH}
    outputs = again.execution.outputs | {
        name: values for name, values in first.execution.outputs.items() if name in wrong_at_first
    }
    execution = again.execution if first.execution.shapes is None else first.execution
    return replace(
        first, verdict=replace(first.verdict, failures=tuple(failures)), execution=replace(execution, outputs=outputs)
    )


def _with_follow_up(result: CheckResult, later: CheckResult, circumstance: str) -> CheckResult:
    """The follow-up's graph is ours and not the user's, so a backend that can't take it is not blamed for that."""
    wrong = tuple(
        replace(each, circumstance=" ".join(filter(None, (circumstance, each.circumstance))))
        for each in later.verdict.failures
        if each.outcome is Outcome.MISMATCH
    )
    stopped = next((each for each in later.verdict.failures if each.outcome is not Outcome.MISMATCH), None)
    what = "the values around its random ops" if circumstance == SAME_DRAWS else "its inner tensors"
    note = f"{result.case.name}: {what} were not compared: {stopped.outcome} at {stopped.stage}" if stopped else None
    verdict = Verdict(result.verdict.failures + wrong, max(result.verdict.error, later.verdict.error))
    return replace(
        result, verdict=verdict, note=note, follow_up=replace(later, verdict=replace(later.verdict, failures=wrong))
    )
