"""Puts independent cases side by side in one model, and takes that model's execution apart again."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import tensorflow as tf

from layercheck.core.case import Case, Requirements
from layercheck.core.execution import Execution
from layercheck.core.model import Array, Model, Tensors, TensorSpec
from layercheck.graphs.graph import GraphDef

T = TypeVar("T")

# Converters rewrite a model with these as a whole, so the cases in it would not be independent.
CONTROL_FLOW = frozenset({"If", "StatelessIf", "While", "StatelessWhile", "Switch", "Enter", "PartitionedCall"})


def can_fuse(case: Case) -> bool:
    is_plain = not case.stateful and case.requirements == Requirements() and CONTROL_FLOW.isdisjoint(case.ops)
    return is_plain and bool(case.model.inputs) and not any("Call" in op or "TensorArray" in op for op in case.ops)


def is_dynamic(case: Case) -> bool:
    """One unknown size makes a runtime treat the whole model as dynamic, so such cases keep to themselves."""
    return any(spec.shape is None or None in spec.shape for spec in case.model.inputs)


def fuse(cases: Sequence[Case]) -> Case:
    """One case whose Nth input set feeds each of these its Nth, or its first once it has no more."""
    graph = tf.compat.v1.GraphDef()
    inputs: list[TensorSpec] = []
    outputs: list[TensorSpec] = []
    checks = {}
    rounds: list[dict[str, Array]] = [{} for _ in range(max(len(case.input_sets) for case in cases))]
    for index, case in enumerate(cases):
        prefix = _prefix(index)
        _append(graph, case.model.graph, prefix)
        inputs += [replace(spec, name=prefix + spec.name) for spec in case.model.inputs]
        outputs += [replace(spec, name=prefix + spec.name) for spec in case.model.outputs]
        for name, check in case.checks.items():
            operand, indices = (each and prefix + each for each in (check.operand, check.indices))
            checks[prefix + name] = replace(check, operand=operand, indices=indices)
        sets = list(case.input_sets.values())
        for number, feeds in enumerate(rounds):
            feeds.update({prefix + name: value for name, value in sets[number if number < len(sets) else 0].items()})
    return Case(
        f"{len(cases)} fused cases from {cases[0].name}",
        Model(graph.SerializeToString(), tuple(inputs), tuple(outputs), cases[0].model.precision),
        {str(number): feeds for number, feeds in enumerate(rounds)},
        checks,
        tuple({op for case in cases for op in case.ops}),
        timeout=max(case.timeout for case in cases),
    )


def split_outputs(cases: Sequence[Case], rounds: Mapping[str, Tensors]) -> list[dict[str, Tensors]]:
    """For each case, its outputs by its own input sets."""
    by_round = [_split(outputs, len(cases)) for outputs in rounds.values()]
    return [
        {set_name: parts[index] for set_name, parts in zip(case.input_sets, by_round, strict=False)}
        for index, case in enumerate(cases)
    ]


def split_execution(cases: Sequence[Case], whole: Execution) -> list[Execution]:
    """For an execution without failures."""
    shapes = _split(whole.shapes or {}, len(cases))
    outputs = split_outputs(cases, whole.outputs)
    return [Execution(own_shapes, outputs=own) for own_shapes, own in zip(shapes, outputs, strict=True)]


def _split(by_name: Mapping[str, T], count: int) -> list[dict[str, T]]:
    """What belongs to no case goes to each, to be counted as an extra output."""
    parts: dict[str, dict[str, T]] = {_prefix(index): {} for index in range(count)}
    for name, value in by_name.items():
        owner, slash, rest = name.partition("/")
        if owner + slash in parts:
            parts[owner + slash][rest] = value
        else:
            for part in parts.values():
                part[name] = value
    return list(parts.values())


def _append(graph: GraphDef, other: bytes, prefix: str) -> None:
    start = len(graph.node)
    graph.MergeFromString(other)
    for node in graph.node[start:]:
        node.name = prefix + node.name
        node.input[:] = [f"^{prefix}{name[1:]}" if name[0] == "^" else prefix + name for name in node.input]
        node.attr.pop("_class", None)


def _prefix(index: int) -> str:
    return f"case{index}/"
