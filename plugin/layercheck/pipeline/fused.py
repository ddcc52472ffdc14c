"""Runs many cases as one model, and judges each as if it had run alone."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress

from layercheck.core.case import Case
from layercheck.core.judge import Judge
from layercheck.core.verdict import BrokenTestError, Failure
from layercheck.graphs import fusing
from layercheck.pipeline.runner import Checked, make_judge
from layercheck.worker.client import Worker
from layercheck.worker.messages import Job


def check_together(cases: Sequence[Case], worker: Worker, device: str) -> dict[str, Checked] | Failure:
    """The checks by case name, without those that TensorFlow rejects; or the failure of the model as a whole."""
    model, rounds = fusing.fuse(cases)
    job = Job(model, device, rounds)
    worker.submit(f"{len(cases)} fused cases from {cases[0].name}", job)
    with ExitStack() as stack:
        judges: dict[str, Judge] = {}
        for case in cases:
            with suppress(BrokenTestError):
                judges[case.name] = make_judge(case, stack)
        timeout = max(case.timeout for case in cases)
        whole = worker.collect(job, timeout, timeout)
        if whole.failures:
            return whole.failures[0]
        return {
            case.name: Checked(case, judges[case.name].verdict(part), judges[case.name].expected, part)
            for case, part in zip(cases, fusing.split(cases, whole), strict=True)
            if case.name in judges
        }
