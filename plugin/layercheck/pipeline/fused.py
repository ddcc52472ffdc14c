"""Runs many cases as one model, and judges each as if it had run alone."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from functools import cache

from layercheck.core.case import Case
from layercheck.core.execution import Execution
from layercheck.core.judge import Judge
from layercheck.core.model import Tensors
from layercheck.core.verdict import BrokenTestError, Failure
from layercheck.graphs import fusing
from layercheck.graphs.reference import Reference
from layercheck.pipeline.runner import Checked, make_judge
from layercheck.worker.client import Worker
from layercheck.worker.messages import Job


def check_together(cases: Sequence[Case], worker: Worker, device: str) -> dict[str, Checked] | Failure:
    """The checks by case name, or the failure of the model as a whole. None are made if TensorFlow rejects a case."""
    fused = fusing.fuse(cases)
    job = Job(fused.model, device, fused.input_sets)
    worker.submit(fused.name, job)
    try:
        with ExitStack() as stack:
            expected = fusing.split_outputs(cases, make_judge(fused, stack).expected)
    except BrokenTestError:
        return {}
    whole = worker.collect(job, fused.timeout, fused.timeout)
    if whole.failures:
        return whole.failures[0]
    parts = zip(cases, expected, fusing.split_execution(cases, whole), strict=True)
    return {part[0].name: _judge(*part) for part in parts}


def _judge(case: Case, expected: Mapping[str, Tensors], execution: Execution) -> Checked:
    with ExitStack() as stack:
        # Only a miss needs TensorFlow again, so most cases never get a session of their own.
        reference = cache(lambda: stack.enter_context(closing(Reference.of(case))))
        verdict = Judge(case, expected, lambda feeds: reference()(feeds)).verdict(execution)
    return Checked(case, verdict, expected, execution)
