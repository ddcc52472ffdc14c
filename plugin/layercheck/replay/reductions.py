"""The ways to make a case smaller. Each offers candidates, the boldest first; some won't be valid graphs."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
import tensorflow as tf

from layercheck.core.case import Case
from layercheck.core.model import Array, TensorSpec
from layercheck.graphs import edits
from layercheck.graphs.cases import Draft, draft_of
from layercheck.graphs.graph import Graph, NodeDef, canonical
from layercheck.models.pieces import Cutter
from layercheck.models.steps import Step

T = TypeVar("T")
Candidate = Callable[[], Draft]
"""Made only when its turn comes, as making it may run TensorFlow."""
Axes = Mapping[str, int]
"""The axis to cut, by placeholder or constant."""


def editable_draft(case: Case) -> Draft:
    draft = draft_of(case)
    for node in draft.graph.nodes.values():
        # These would describe shapes and nodes that are about to go.
        node.attr.pop("_output_shapes", None)
        node.attr.pop("_class", None)
    outputs = {f"{name}:0": f"{name}:0" for name in case.checks}
    return replace(draft, outputs=outputs, requirements=case.requirements, dtype=None)


def fewer_input_sets(draft: Draft) -> Iterator[Candidate]:
    for kept in _parts(list(draft.input_sets)):
        yield partial(replace, draft, input_sets={name: draft.input_sets[name] for name in kept})


def fewer_outputs(draft: Draft) -> Iterator[Candidate]:
    for kept in _parts(list(draft.outputs or ())):
        yield partial(replace, draft, outputs={tensor: tensor for tensor in kept})


def fewer_steps(draft: Draft) -> Iterator[Candidate]:
    """What the dropped steps gave is fed in, with TensorFlow's values."""
    is_static = all(spec.shape is not None and None not in spec.shape for spec in draft.graph.placeholders)
    feeds = _first_set(draft) if draft.input_sets else None
    cutter = Cutter(draft, draft.outputs or (), feeds, pins_shapes=is_static)

    def piece(steps: Sequence[Step]) -> Draft:
        cut = cutter.together(steps)
        return replace(cut, input_sets=dict(zip(draft.input_sets, cut.input_sets.values(), strict=False)))

    return (partial(piece, kept) for kept in _parts(cutter.layout.steps))


def bypassed_nodes(draft: Draft) -> Iterator[Candidate]:
    """Joins the two sides of a node, for a fault that needs both but nothing in between."""
    graph = draft.graph
    names = [name for name in graph.nodes if f"{name}:0" not in (draft.outputs or ()) and _stand_in(graph, name)]
    for dropped in [names, *_runs(names)]:
        yield partial(_bypass, draft, set(dropped))


def smaller_tensors(draft: Draft) -> Iterator[Candidate]:
    if len({tuple(map(np.shape, feeds.values())) for feeds in draft.input_sets.values()}) > 1:
        return  # The sets have no axes in common.
    shapes = _shapes(draft)
    for size, axes in _axis_groups(shapes, set(_first_set(draft))):
        half = size // 2
        for start, stop in dict.fromkeys([(0, 1), (0, half), (half, size), (1, size), (0, size - 1)]):
            yield partial(_sliced, draft, axes, slice(start, stop))
    if leading := {name: 0 for name, shape in shapes.items() if len(shape) > 1 and shape[0] == 1}:
        yield partial(_sliced, draft, leading, 0)


REDUCTIONS = (fewer_input_sets, fewer_outputs, fewer_steps, bypassed_nodes, smaller_tensors)


def _runs(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Halves, then quarters, down to single items."""
    length = len(items)
    while length > 1:
        length = (length + 1) // 2
        yield from (items[start : start + length] for start in range(0, len(items), length))


def _parts(items: Sequence[T]) -> Iterator[list[T]]:
    """Each run on its own, and all but that run."""
    for run in _runs(range(len(items))):
        yield [items[index] for index in run]
        yield [item for index, item in enumerate(items) if index not in run]


def _first_set(draft: Draft) -> Mapping[str, Array]:
    return {name: np.asarray(value) for name, value in next(iter(draft.input_sets.values()), {}).items()}


def _stand_in(graph: Graph, name: str) -> str | None:
    """An operand that can take the place of the node's only output."""
    node = graph.nodes[name]
    ports = [dtype for _, dtype in graph.ports(node)]
    operands = [tensor for tensor in node.input if not tensor.startswith("^") and [graph.dtype_of(tensor)] == ports]
    return min(operands, key=lambda tensor: graph.node_of(tensor).op == "Const", default=None)


def _bypass(draft: Draft, dropped: Collection[str]) -> Draft:
    stand_ins = {f"{name}:0": _stand_in(draft.graph, name) or name for name in dropped}

    def resolve(tensor: str) -> str:
        for _ in stand_ins:  # Bounded, because a v1 loop is a cycle.
            if tensor.startswith("^") or canonical(tensor) not in stand_ins:
                break
            tensor = stand_ins[canonical(tensor)]
        return tensor

    graph = Graph(deepcopy(draft.graph.definition))
    for node in graph.nodes.values():
        node.input[:] = map(resolve, list(node.input))
    return replace(draft, graph=graph)


def _shapes(draft: Draft) -> dict[str, tuple[int, ...]]:
    constants = {name: constant_shape(node) for name, node in draft.graph.nodes.items() if node.op == "Const"}
    return {name: value.shape for name, value in _first_set(draft).items()} | constants


def constant_shape(node: NodeDef) -> tuple[int, ...]:
    return tuple(dim.size for dim in node.attr["value"].tensor.tensor_shape.dim)


def _axis_groups(shapes: Mapping[str, tuple[int, ...]], inputs: set[str]) -> list[tuple[int, Axes]]:
    """Axes that may have to shrink together: those that broadcasting aligns, those of one size, or one alone."""
    groups: dict[tuple[int, object], dict[str, int]] = defaultdict(dict)
    for name, shape in shapes.items():
        for axis, size in enumerate(shape):
            if size > 1:
                kinds = [("aligned", axis - len(shape)), "last of its size", ("alone", name, axis)]
                for kind in kinds + [("inputs aligned", axis - len(shape))] * (name in inputs):
                    groups[size, kind][name] = axis
                groups[size, "first of its size"].setdefault(name, axis)
                # A matrix product pairs the last axis of its input with the first of its weights.
                if axis == (len(shape) - 1 if name in inputs else max(0, len(shape) - 2)):
                    groups[size, "contracted"][name] = axis
    unique = {(size, tuple(axes.items())): axes for (size, _), axes in groups.items()}
    return sorted(((size, axes) for (size, _), axes in unique.items()), key=lambda group: (-len(group[1]), -group[0]))


def _sliced(draft: Draft, axes: Axes, part: slice | int) -> Draft:
    def cut(name: str, value: Array) -> Array:
        return value[(slice(None),) * axes[name] + (part,)] if name in axes else value

    sets = {
        set_name: {name: cut(name, np.asarray(value)) for name, value in feeds.items()}
        for set_name, feeds in draft.input_sets.items()
    }
    first = next(iter(sets.values()), {})
    graph = edits.with_shapes(
        draft.graph, [_refit(spec, first[spec.name]) for spec in draft.graph.placeholders if spec.name in axes]
    )
    for name in axes.keys() - first.keys():
        tensor = graph.nodes[name].attr["value"].tensor
        tensor.CopyFrom(tf.make_tensor_proto(cut(name, tf.make_ndarray(tensor)), tensor.dtype))
    return replace(draft, graph=graph, input_sets=sets)


def _refit(spec: TensorSpec, value: Array) -> TensorSpec:
    """Unknown sizes stay unknown: the fault may need that."""
    if spec.shape is None:
        return spec
    declared = spec.shape[len(spec.shape) - value.ndim :]
    return replace(
        spec, shape=tuple(None if old is None else new for old, new in zip(declared, value.shape, strict=True))
    )
