"""Runs a case on TensorFlow and on a backend at the same time, and judges the two."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass

from layercheck.core.case import Case
from layercheck.core.execution import Execution
from layercheck.core.judge import Judge, OwnComparison
from layercheck.core.model import Tensors
from layercheck.core.verdict import Failure, Outcome, Verdict
from layercheck.graphs.reference import Reference
from layercheck.worker.client import Worker
from layercheck.worker.messages import Job


@dataclass(frozen=True)
class Checked:
    case: Case
    verdict: Verdict
    expected: Mapping[str, Tensors]
    """TensorFlow's outputs by input set."""
    execution: Execution
    note: str | None = None
    """Something that the user should hear, though the verdict doesn't show it."""


def check(
    case: Case,
    worker: Worker,
    device: str = "CPU",
    *,
    is_surprising: Callable[[Failure], bool] = lambda failure: True,
    own_comparison: OwnComparison | None = None,
    run_timeout: float | None = None,
) -> Checked:
    """A surprising failure in a worker that ran other cases is tried again in a new one, whose verdict stands.

    An earlier case may have damaged the heap, and this case must not take the blame.
    """
    job = Job(case.model, device, None if case.expect.refused or case.expect.convert_only else case.input_sets)
    worker.submit(case.name, job)
    earlier = list(worker.history)[:-1]
    with ExitStack() as stack:
        judge = make_judge(case, stack, own_comparison)
        execution = worker.collect(job, case.timeout, run_timeout or case.timeout)
        verdict, note = judge.verdict(execution), None
        suspects = [
            each for each in verdict.failures if each.outcome is not Outcome.UNSUPPORTED and is_surprising(each)
        ]
        if suspects and earlier:
            worker.replace()
            worker.submit(case.name, job._replace(dirty_memory=True))
            execution = worker.collect(job, case.timeout, case.timeout)
            verdict = judge.verdict(execution)
            if suspects[0].outcome not in {failure.outcome for failure in verdict.failures}:
                note = (
                    f"{case.name} gave '{suspects[0].outcome}' in a used worker but not in a new one. Either it is "
                    f"unstable, or an earlier case damaged the process. The last were: {', '.join(earlier)}"
                )
    return Checked(case, verdict, judge.expected, execution, note)


def make_judge(case: Case, stack: ExitStack, own_comparison: OwnComparison | None = None) -> Judge:
    """Runs the reference. The judge may run it again until `stack` closes."""
    if case.expect.refused:
        return Judge(case, {}, lambda feeds: {})
    reference = stack.enter_context(closing(Reference.of(case)))

    def run_all() -> dict[str, Tensors]:
        return {name: reference(feeds) for name, feeds in case.input_sets.items()}

    # If TensorFlow takes the process down, the stack that faulthandler prints is all that can name the case.
    run_all.__code__ = run_all.__code__.replace(co_name=f"TensorFlow running {case.name}")
    return Judge(case, run_all(), reference, own_comparison)
