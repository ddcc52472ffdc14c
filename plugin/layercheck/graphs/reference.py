"""Runs a graph on TensorFlow's own CPU kernels."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, Self, TypeVar

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import config_pb2

from layercheck.core.case import DEFAULT_TIMEOUT, Case
from layercheck.core.model import Array, Tensors
from layercheck.core.verdict import BrokenTestError
from layercheck.graphs.deadline import Deadline
from layercheck.graphs.graph import SWITCHES, GraphDef

T = TypeVar("T")

LOOPS = frozenset({"While", "StatelessWhile", "NextIteration"})
LEAST_TIMEOUT = 10.0
"""A test's short timeout is meant for the backend, and TensorFlow's first run in a process is slow."""
# The stack at which a node was made: here, that is only our own import of the graph.
STACK_TRACE = re.compile(
    r"(Graph execution error:\s*)?Detected at node.*?\nNode: '[^']*'\s*|\n+Original stack trace.*", re.DOTALL
)


@cache
def _config(*, has_loop: bool) -> Any:
    config = tf.compat.v1.ConfigProto(device_count={"GPU": 0}, allow_soft_placement=True)
    # The reference is the graph as written, so neither Grappler nor the older optimizer may rewrite it.
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    if not has_loop:
        config.inter_op_parallelism_threads = -1  # In the caller's thread: faster, but a loop would fill its stack.
    return config


@contextmanager
def rejection_breaks_the_test() -> Iterator[None]:
    try:
        yield
    except (tf.errors.OpError, ValueError, TypeError) as error:
        message = STACK_TRACE.sub("", getattr(error, "message", str(error))).strip()
        raise BrokenTestError(f"TensorFlow rejects it: {message[:2000]}") from None


class Reference:
    def __init__(self, graph: GraphDef, fetches: Iterable[str], timeout: float = DEFAULT_TIMEOUT) -> None:
        """`fetches` are nodes or tensors, and key the outputs as they are spelt here."""
        ops = {node.op for body in (graph.node, *(each.node_def for each in graph.library.function)) for node in body}
        with rejection_breaks_the_test(), tf.Graph().as_default() as imported:
            tf.import_graph_def(graph, name="")
            self.session = tf.compat.v1.Session(graph=imported, config=_config(has_loop=not LOOPS.isdisjoint(ops)))
        self._fetches = {name: name if ":" in name else f"{name}:0" for name in fetches}
        self._has_switch = not ops.isdisjoint(SWITCHES)
        # Closing a session ends its loops and waits, though not a kernel that is busy.
        self._deadline = Deadline(max(timeout, LEAST_TIMEOUT), cancel=self.session.close)
        self._runs: dict[tuple[str, ...], tuple[tuple[str, ...], Any]] = {}

    @classmethod
    def of(cls, case: Case, graph: GraphDef | None = None) -> Self:
        """`graph` stands in for the case's own."""
        operands = [check.operand for check in case.checks.values() if check.operand]
        return cls(graph or tf.compat.v1.GraphDef.FromString(case.model.graph), [*case.checks, *operands], case.timeout)

    def __call__(self, feeds: Tensors) -> Tensors:
        return self.in_time(lambda: self.run_unguarded(feeds))

    def in_time(self, work: Callable[[], T]) -> T:
        if not self._deadline.was_missed:
            with suppress(TimeoutError):
                return self._deadline.run(work)
        raise BrokenTestError(f"TensorFlow itself gave no answer in {self._deadline.seconds:g} s")

    def run_unguarded(self, feeds: Tensors) -> Tensors:
        fed = tuple(f"{name}:0" for name in feeds)
        with rejection_breaks_the_test():
            if fed not in self._runs:
                self._runs[fed] = self._prepare(fed)
            fetched, run = self._runs[fed]
            values = dict(zip(fed + fetched, (*feeds.values(), *run(*feeds.values())), strict=True))
        return {name: _as_array(values[tensor]) for name, tensor in self._fetches.items()}

    def _prepare(self, fed: tuple[str, ...]) -> tuple[tuple[str, ...], Any]:
        """Session.run looks up every tensor in Python each time, which costs more than a small graph's kernels."""
        fetched = tuple(tensor for tensor in dict.fromkeys(self._fetches.values()) if tensor not in fed)
        # A callable gives an empty tensor for a dead branch, where Session.run raises.
        if self._has_switch or not fetched:
            return fetched, lambda *values: self.session.run(fetched, dict(zip(fed, values, strict=True)))
        return fetched, self.session._make_callable_from_options(config_pb2.CallableOptions(feed=fed, fetch=fetched))

    def close(self) -> None:
        if not self._deadline.was_missed:
            self._runs.clear()
            self.session.close()


def _as_array(value: Any) -> Array:
    """A copy: an output may share a variable's buffer, which the next run overwrites."""
    return np.array(value, dtype=object if isinstance(value, bytes) else None)
