"""Builds a catalogue case's graph and input sets."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import tensorflow as tf

from layercheck.catalogue.edges import BEYOND_HALF, EDGES
from layercheck.catalogue.operands import AGAIN, RESHAPED, Data, Draw, Operand, Values
from layercheck.catalogue.variants import Variant, operands_in
from layercheck.core import dtypes
from layercheck.core.case import ORDINARY, Case
from layercheck.core.inputs import seed_for
from layercheck.core.model import Array
from layercheck.core.target import PRECISIONS
from layercheck.core.tolerance import Accuracy
from layercheck.graphs.cases import Draft, build_case
from layercheck.graphs.graph import Graph
from layercheck.graphs.reference import rejection_breaks_the_test


@dataclass(frozen=True)
class _Slot:
    name: str
    operand: Data | Values
    dtype: str


@lru_cache(maxsize=len(PRECISIONS))
def case_for(variant: Variant, seed: int, precision: str) -> Case:
    """A case's targets run one after another, and share it."""
    case = build_case(variant.name, draft_for(variant, seed, precision), precision)
    is_seeded = any(isinstance(slot.operand, Data) and not slot.operand.const for slot in _slots(variant))
    return replace(case, fixed_sets=frozenset(case.input_sets).difference((ORDINARY, RESHAPED, AGAIN) * is_seeded))


def draft_for(variant: Variant, seed: int, precision: str) -> Draft:
    slots = list(_slots(variant))
    values = {name: _draw_set(variant, slots, name, seed) for name in _set_names(variant, slots, precision)}
    if RESHAPED in values:
        values[AGAIN] = values[ORDINARY]
    feeds: dict[str, dict[str, Array]] = {name: {} for name in values}
    with rejection_breaks_the_test(), tf.Graph().as_default() as graph:
        tensors = iter(
            [_tensor(slot, {name: drawn[slot.name] for name, drawn in values.items()}, feeds) for slot in slots]
        )
        arguments = {name: _substitute(value, tensors) for name, value in variant.arguments.items()}
        outputs = _outputs((variant.op.build or getattr(tf.raw_ops, variant.op.name))(**arguments))
    return Draft(
        Graph(graph.as_graph_def()),
        feeds,
        outputs,
        Accuracy(rtol=variant.op.rtol),
        timeout=variant.op.timeout,
        op=None if variant.op.pattern else variant.op.name,
        dtype=variant.dtype,
    )


def _slots(variant: Variant) -> Iterator[_Slot]:
    for name, argument in variant.arguments.items():
        for index, operand in enumerate(operands_in(argument)):
            yield _Slot(
                name if isinstance(argument, Operand) else f"{name}{index}", operand, operand.dtype or variant.dtype
            )


def _set_names(variant: Variant, slots: list[_Slot], precision: str) -> list[str]:
    fed = [slot for slot in slots if not slot.operand.const]
    wanted = variant.edges - (BEYOND_HALF if precision == "FP16" else frozenset())
    generated = [slot for slot in fed if isinstance(slot.operand, Data) and np.prod(slot.operand.shape)]
    offered = {name for slot in generated for name in slot.operand.set_names(slot.dtype)}
    names = [ORDINARY, *(name for name in EDGES if name in wanted & offered)]
    names += [name for slot in fed if isinstance(slot.operand, Values) for name in slot.operand.sets]
    names += [RESHAPED for slot in fed if isinstance(slot.operand, Data) and slot.operand.then is not None]
    # The second shape comes last, so that the first can follow it once more.
    return sorted(dict.fromkeys(names), key=lambda name: name == RESHAPED)


def _draw_set(variant: Variant, slots: list[_Slot], set_name: str, seed: int) -> dict[str, Array]:
    # Only the ordinary sets follow the run's seed. An edge set is the same in every run, and so are its failures.
    rng = np.random.default_rng(seed if set_name in (ORDINARY, RESHAPED) else seed_for(0, f"{variant.name}:{set_name}"))
    drawn, stride = {}, 1
    for slot in slots:
        operand = slot.operand
        if operand.const and set_name != ORDINARY:
            drawn[slot.name] = np.empty(0)
            continue
        # A constant is part of every set, so it doesn't follow the seed either.
        source = np.random.default_rng(seed_for(0, f"{variant.name}:{slot.name}")) if operand.const else rng
        name = (
            set_name if isinstance(operand, Values) or set_name in variant.edges or set_name == RESHAPED else ORDINARY
        )
        drawn[slot.name] = operand.value(Draw(name, slot.dtype, source, stride if variant.op.elementwise else None))
        if isinstance(operand, Data):
            stride *= len(operand.palette(name, slot.dtype)) or 1
    return drawn


def _tensor(slot: _Slot, values: Mapping[str, Array], feeds: dict[str, dict[str, Array]]) -> Any:
    if slot.operand.const:
        return tf.constant(values[ORDINARY], slot.dtype, name=slot.name)
    if slot.dtype not in dtypes.COMPLEX:
        return _placeholder(slot.name, values, feeds)
    # No converter takes a complex input or output, so models carry the two parts.
    real, imag = (
        _placeholder(f"{slot.name}_{part}", {name: getattr(value, part) for name, value in values.items()}, feeds)
        for part in ("real", "imag")
    )
    return tf.raw_ops.Complex(real=real, imag=imag, Tout=slot.dtype)


def _placeholder(name: str, values: Mapping[str, Array], feeds: dict[str, dict[str, Array]]) -> Any:
    """A size that differs between the sets is unknown, and so is a rank that does."""
    shapes = {value.shape for value in values.values()}
    same_rank = len({len(shape) for shape in shapes}) == 1
    shape = [sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*shapes, strict=True)] if same_rank else None
    placeholder = tf.compat.v1.placeholder(dtypes.name_of(values[ORDINARY].dtype), shape, name)
    for set_name, value in values.items():
        feeds[set_name][placeholder.op.name] = value
    return placeholder


def _substitute(argument: Any, tensors: Iterator[Any]) -> Any:
    if isinstance(argument, Operand):
        return next(tensors)
    return [_substitute(item, tensors) for item in argument] if operands_in(argument) else argument


def _outputs(result: Any) -> dict[str, str]:
    outputs = {}
    for index, tensor in enumerate(tf.nest.flatten(result)):
        if tensor.dtype.is_complex:
            outputs[f"out{index}.real"], outputs[f"out{index}.imag"] = (
                tf.math.real(tensor).name,
                tf.math.imag(tensor).name,
            )
        else:
            outputs[f"out{index}"] = tensor.name
    return outputs
