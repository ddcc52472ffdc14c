"""Runs a case on TensorFlow and on a backend at the same time, and judges the two."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from layercheck.core.case import Case
from layercheck.core.execution import Execution
from layercheck.core.judge import Judge, Oracle
from layercheck.core.signature import Signature
from layercheck.core.verdict import Failure, Outcome, Stage, Verdict
from layercheck.graphs.oracle import TensorFlowOracle
from layercheck.pipeline.follow_ups import follow_up_for, joined
from layercheck.pipeline.procedure import DEFAULT_PROCEDURE, Procedure
from layercheck.pipeline.result import CheckResult
from layercheck.pipeline.second_opinion import second_opinion
from layercheck.worker.client import Worker
from layercheck.worker.messages import Job


def check(case: Case, worker: Worker, procedure: Procedure = DEFAULT_PROCEDURE) -> CheckResult:
    with TensorFlowOracle(case) as oracle:
        follows_up = procedure.follows_up and case.requirements.runs and not procedure.own_comparison
        planned = cache(lambda: follow_up_for(case, oracle) if follows_up else None)
        earlier = list(worker.history)
        result = _run_and_judge(case, worker, oracle, procedure, meanwhile=planned)
        unknown = [failure for failure in result.verdict.failures if not procedure.is_known(failure)]
        if earlier and (suspects := [failure for failure in unknown if failure.outcome in procedure.retried]):
            worker.replace()
            afresh = procedure._replace(dirty_memory=True, shorter_wait=DEFAULT_PROCEDURE.shorter_wait)
            return _with_retry(result, _run_and_judge(case, worker, oracle, afresh, planned), suspects, earlier)
    follow_up = planned()
    if not (follow_up and result.execution.outputs) or (follow_up.only_after_a_pass and result.verdict.failures):
        return result
    return joined(result, follow_up, check(follow_up.case, worker, procedure._replace(follows_up=False)))


def _run_and_judge(
    case: Case, worker: Worker, oracle: Oracle, procedure: Procedure, meanwhile: Callable[[], object]
) -> CheckResult:
    def timeout(stage: Stage, input_set: str | None) -> float:
        return min(case.timeout, procedure.shorter_wait(stage, input_set) or case.timeout)

    input_sets = case.input_sets if case.requirements.runs else None
    job = Job(case.model, procedure.device, input_sets, dirty_memory=procedure.dirty_memory)
    execution = worker.run(case.name, job, timeout, meanwhile=lambda: (oracle.expected, meanwhile()))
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
