"""Runs a graph on TensorFlow's own CPU kernels."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Self

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import config_pb2

from layercheck.core.case import Case
from layercheck.core.model import Array, Tensors
from layercheck.core.verdict import BrokenTestError
from layercheck.graphs.graph import SWITCHES, GraphDef

LOOPS = frozenset({"While", "StatelessWhile", "NextIteration"})
# The stack at which a node was made: here, that is only our own import of the graph.
STACK_TRACE = re.compile(
    r"(Graph execution error:\s*)?Detected at node.*?\nNode: '[^']*'\s*|\n+Original stack trace.*", re.DOTALL
)


@cache
def _config(timeout: float | None) -> Any:
    config = tf.compat.v1.ConfigProto(device_count={"GPU": 0}, allow_soft_placement=True)
    # The reference is the graph as written, so neither Grappler nor the older optimizer may rewrite it.
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    if timeout:
        config.operation_timeout_in_ms = int(timeout * 1000)
    else:
        config.inter_op_parallelism_threads = -1  # In the caller's thread: faster, but it can't be timed out.
    return config


@contextmanager
def rejection_breaks_the_test() -> Iterator[None]:
    try:
        yield
    except (tf.errors.OpError, ValueError, TypeError) as error:
        message = STACK_TRACE.sub("", getattr(error, "message", str(error))).strip()
        raise BrokenTestError(f"TensorFlow rejects it: {message[:2000]}") from None


class Reference:
    def __init__(self, graph: GraphDef, fetches: Iterable[str], timeout: float | None = None) -> None:
        """`fetches` are nodes or tensors, and key the outputs as they are spelt here."""
        with rejection_breaks_the_test(), tf.Graph().as_default() as imported:
            tf.import_graph_def(graph, name="")
            self.session = tf.compat.v1.Session(graph=imported, config=_config(timeout))
        self._fetches = {name: name if ":" in name else f"{name}:0" for name in fetches}
        self._has_switch = any(node.op in SWITCHES for node in graph.node)
        self._runs: dict[tuple[str, ...], tuple[tuple[str, ...], Any]] = {}

    @classmethod
    def of(cls, case: Case) -> Self:
        operands = [check.operand for check in case.checks.values() if check.operand]
        timeout = None if LOOPS.isdisjoint(case.ops) else max(case.timeout, 30)
        return cls(tf.compat.v1.GraphDef.FromString(case.model.graph), [*case.checks, *operands], timeout)

    def __call__(self, feeds: Tensors) -> Tensors:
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
        self._runs.clear()
        self.session.close()


def _as_array(value: Any) -> Array:
    """A copy: an output may share a variable's buffer, which the next run overwrites."""
    return np.array(value, dtype=object if isinstance(value, bytes) else None)
