"""Asks TensorFlow's other CPU kernels, oneDNN's or the plain ones, before a backend is blamed for a wrong value."""

import atexit
from collections.abc import Iterable, Mapping
from functools import cache

from layercheck.core.case import Case
from layercheck.core.model import Tensors
from layercheck.core.verdict import Failure, Kind
from layercheck.graphs import other_kernels
from layercheck.worker.client import Worker
from layercheck.worker.messages import Job


def second_opinion(case: Case, failures: Iterable[Failure]) -> Mapping[str, Tensors]:
    """The outputs for the input sets with wrong values. A set that those kernels can't run is left out."""
    doubted = {failure.input_set for failure in failures if failure.kind in (Kind.VALUES, Kind.NON_FINITE)}
    if not doubted or case.stateful or not other_kernels.may_differ(case.ops):
        return {}
    job = Job(case.model, "CPU", {name: feeds for name, feeds in case.input_sets.items() if name in doubted})
    return _worker().run(case.name, job, lambda stage, input_set: case.timeout).outputs


@cache
def _worker() -> Worker:
    """It takes seconds to start, and a green run never needs it."""
    factory = f"{other_kernels.__name__}:{other_kernels.OtherKernels.__name__}"
    worker = Worker("TensorFlow", factory, other_kernels.environment())
    atexit.register(worker.close)
    return worker
