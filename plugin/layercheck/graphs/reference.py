"""Runs a graph on TensorFlow's own CPU kernels."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Self

import numpy as np
import tensorflow as tf

from layercheck.core.case import Case
from layercheck.core.model import Tensors
from layercheck.core.verdict import BrokenTestError
from layercheck.graphs.graph import GraphDef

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

    @classmethod
    def of(cls, case: Case) -> Self:
        operands = [check.operand for check in case.checks.values() if check.operand]
        timeout = None if LOOPS.isdisjoint(case.ops) else max(case.timeout, 30)
        return cls(tf.compat.v1.GraphDef.FromString(case.model.graph), [*case.checks, *operands], timeout)

    def __call__(self, feeds: Tensors) -> Tensors:
        with rejection_breaks_the_test():
            values = self.session.run(list(self._fetches.values()), {f"{name}:0": feeds[name] for name in feeds})
        return {
            name: np.asarray(value, dtype=object if isinstance(value, bytes) else None)
            for name, value in zip(self._fetches, values, strict=True)
        }

    def close(self) -> None:
        self.session.close()
