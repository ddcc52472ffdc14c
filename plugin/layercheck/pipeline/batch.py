"""Runs many cases as one model, and judges each as if it had run alone."""

from collections.abc import Sequence

from layercheck.core.case import Case
from layercheck.core.verdict import BrokenTestError, Failure
from layercheck.graphs import batching
from layercheck.graphs.oracle import TensorFlowOracle
from layercheck.pipeline.procedure import Procedure
from layercheck.pipeline.result import CheckResult
from layercheck.pipeline.runner import check, judge
from layercheck.worker.client import Worker


def check_together(
    cases: Sequence[Case], worker: Worker, procedures: Sequence[Procedure]
) -> list[CheckResult] | Failure:
    """A result for each case, or the failure of the model as a whole. There are none if TensorFlow rejects a case."""
    as_one = Procedure(procedures[0].device, retried=(), own_comparison=lambda actual, expected: True)
    try:
        whole = check(batching.fuse(cases), worker, as_one)
    except BrokenTestError:
        return []
    if whole.execution.failures:
        return whole.execution.failures[0]
    expected, executions = (
        batching.split_outputs(cases, whole.expected),
        batching.split_execution(cases, whole.execution),
    )
    results = []
    for case, outputs, execution, procedure in zip(cases, expected, executions, procedures, strict=True):
        # Only a miss needs TensorFlow again, so most cases never get a session of their own.
        with TensorFlowOracle(case, outputs) as oracle:
            results.append(judge(case, oracle, execution, procedure))
    return results
