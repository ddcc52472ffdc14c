"""Builds a Case from a graph and its inputs. Every way of writing a test ends here."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from layercheck.core import dtypes
from layercheck.core.case import DEFAULT_TIMEOUT, Case, Requirements
from layercheck.core.compare import admits
from layercheck.core.differences import format_shape
from layercheck.core.model import Array, Model, Shape, Tensors, TensorSpec
from layercheck.core.tolerance import Accuracy
from layercheck.core.verdict import BrokenTestError
from layercheck.graphs import edits, output_checks
from layercheck.graphs.graph import SWITCHES, Graph

T = TypeVar("T")


@dataclass(frozen=True)
class Draft:
    """A case as a test states it, for any precision. Golden values and shapes follow the order of the outputs."""

    graph: Graph
    input_sets: Mapping[str, Mapping[str, ArrayLike]]
    """By name of the set, then by placeholder."""
    outputs: Mapping[str, str] | None = None
    """Tensors by label. The default is every port of every terminal node."""
    accuracy: Accuracy = field(default_factory=Accuracy)
    golden: Sequence[ArrayLike] | None = None
    shapes: Sequence[Shape] | None = None
    requirements: Requirements = field(default_factory=Requirements)
    timeout: float = DEFAULT_TIMEOUT
    op: str | None = None
    dtype: str | None = None


def build_case(name: str, draft: Draft, precision: str) -> Case:
    _refuse_unchecked_requirements(draft)
    outputs = _terminal_outputs(draft) if draft.outputs is None else draft.outputs
    if not outputs:
        raise BrokenTestError("the graph has no output to compare")
    tensors = list(outputs.values())
    graph = edits.with_variables_frozen(draft.graph, tensors)
    definition, names = edits.exposing(graph, tensors)
    if precision == "FP16":
        edits.round_constants_to_half(definition)
    inputs = tuple(Graph(definition).placeholders)
    specs = tuple(TensorSpec(node, graph.dtype_of(tensor)) for node, tensor in zip(names, tensors, strict=True))
    if strange := next((spec for spec in inputs + specs if spec.dtype not in dtypes.ALL), None):
        raise BrokenTestError(f"an input or output has dtype {strange.dtype}, which can't be fed or compared")
    nodes = list(graph.with_called(graph.ancestors(tensors)))
    ops = tuple(sorted({node.op for node in nodes} - graph.functions.keys()))
    if draft.op and draft.op not in ops:
        raise BrokenTestError(f"it tests {draft.op}, but its outputs depend only on {', '.join(ops)}")
    golden = _by_output("golden values", specs, draft.golden)
    shapes = {spec.name: shape for spec, shape in _by_output("shapes", specs, draft.shapes).items()}
    return Case(
        name,
        Model(definition.SerializeToString(deterministic=True), inputs, specs, precision),
        {set_name: _feeds(inputs, values, precision) for set_name, values in draft.input_sets.items()},
        output_checks.checks_for(graph, outputs, names, draft.accuracy, precision),
        ops,
        op=draft.op,
        dtype=draft.dtype or (inputs or specs)[0].dtype,
        golden={spec.name: _golden_array(value, spec.dtype) for spec, value in golden.items()},
        requirements=replace(draft.requirements, shapes=shapes),
        timeout=draft.timeout,
        stateful=output_checks.is_stateful(nodes),
    )


def draft_of(case: Case) -> Draft:
    """For making other cases from this one. Its outputs keep their labels, but not their tolerances."""
    graph = Graph(tf.compat.v1.GraphDef.FromString(case.model.graph))
    outputs = {check.label: f"{name}:0" for name, check in case.checks.items()}
    return Draft(graph, case.input_sets, outputs, timeout=case.timeout, dtype=case.dtype)


def _refuse_unchecked_requirements(draft: Draft) -> None:
    wanted, eps = draft.requirements, draft.accuracy.eps
    if draft.golden is not None and (wanted.convert_only or wanted.refused):
        raise BrokenTestError("it gives golden values, but with `convert_only` or `refused` the backend never runs")
    if wanted.refused and (wanted.folded or draft.shapes is not None):
        raise BrokenTestError("a graph that must be refused has no converted model to hold to `shapes` or `folded`")
    if eps is not None and not 0 <= eps < math.inf:
        raise BrokenTestError(f"a tolerance must be a finite number, and not negative; it is {eps}")


def _terminal_outputs(draft: Draft) -> dict[str, str]:
    graph = draft.graph
    tensors = graph.terminal_tensors()
    tensors = [tensor for tensor in tensors if not edits.is_initializer_probe(graph, tensor)] or tensors
    if draft.input_sets and any(node.op in SWITCHES for node in graph.nodes.values()):
        needed = {node.name for node in graph.ancestors(tensors)}
        inputs = [spec for spec in graph.placeholders if spec.name in needed]
        tensors = edits.live_tensors(graph, tensors, _feeds(inputs, next(iter(draft.input_sets.values())), "FP32"))
    return {tensor: tensor for tensor in tensors}


def _feeds(inputs: Sequence[TensorSpec], values: Mapping[str, ArrayLike], precision: str) -> Tensors:
    feeds = {}
    for spec in inputs:
        if spec.name not in values:
            raise BrokenTestError(f"input '{spec.name}' was given no value")
        try:
            array = dtypes.as_array(values[spec.name], spec.dtype)
        except (TypeError, ValueError) as error:
            raise BrokenTestError(f"input '{spec.name}' can't be read as {spec.dtype}: {error}") from None
        if not admits(spec.shape, array.shape):
            given, declared = format_shape(array.shape), format_shape(spec.shape)
            raise BrokenTestError(f"input '{spec.name}' is declared as {declared}, but was given {given}")
        feeds[spec.name] = dtypes.round_to_half(array) if precision == "FP16" else array
    return feeds


def _by_output(what: str, specs: Sequence[TensorSpec], values: Sequence[T] | None) -> dict[TensorSpec, T]:
    if values is None:
        return {}
    if len(values) != len(specs):
        raise BrokenTestError(f"it gives {what} for {len(values)} outputs, but the graph has {len(specs)}")
    return dict(zip(specs, values, strict=True))


def _golden_array(value: ArrayLike, dtype: str) -> Array:
    """An array states its dtype. Python numbers don't, so they take the output's if it can hold them."""
    array = np.asarray(value)
    if dtypes.name_of(array.dtype) == "string":
        return dtypes.as_array(value, "string")
    if hasattr(value, "dtype"):
        return array
    typed = dtypes.as_array(array, dtype)
    return typed if dtype in dtypes.INEXACT or np.array_equal(typed, array) else array
