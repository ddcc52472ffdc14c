"""Expands an op's entry into its cases, without building any graph."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import Any

from layercheck.catalogue import registry
from layercheck.catalogue.edges import EDGES
from layercheck.catalogue.entries import Op, Sample
from layercheck.catalogue.operands import Data, Operand, Values

MAIN_DTYPES = ("float32", "int32")


@dataclass(frozen=True, eq=False)
class Variant:
    op: Op
    dtype: str
    label: str
    arguments: dict[str, Any]
    edges: frozenset[str]
    precommit: bool = False

    @property
    def name(self) -> str:
        return f"{self.op.name}-{self.dtype}-{self.label}"

    @property
    def precisions(self) -> tuple[str, ...]:
        """The converters' half-precision paths turn f32 into f16, so other dtypes have nothing to add there."""
        return ("FP32", "FP16") if self.dtype == "float32" else ("FP32",)


def variants_of(op: Op) -> list[Variant]:
    """Every dtype runs the first sample. The others, and the constant-or-fed flips, run in the main dtype."""
    dtypes = op.dtypes or registry.cpu_dtypes(op.name, op.type_attr)
    if not dtypes:
        raise ValueError(f"TensorFlow has no CPU kernel for {op.name}; give its `dtypes`")
    main = next((dtype for dtype in MAIN_DTYPES if dtype in dtypes), dtypes[0])
    samples = {dtype: list(op.samples(dtype) if callable(op.samples) else op.samples) for dtype in dtypes}
    for sample in (sample for each in samples.values() for sample in each):
        if sample.on not in (None, "all") and samples.keys().isdisjoint(sample.on):
            raise ValueError(
                f"{op.name}: sample '{sample.name}' would never run: the op's dtypes are {', '.join(dtypes)}"
            )
    variants = [
        variant
        for dtype in dtypes
        for index, sample in enumerate(samples[dtype])
        for variant in _expand(op, sample, dtype, is_first=index == 0, is_main=dtype == main)
    ]
    names = [variant.name for variant in variants]
    if len(set(names)) < len(names):
        raise ValueError(f"two cases are named {next(name for name in names if names.count(name) > 1)}")
    return variants


def _expand(op: Op, sample: Sample, dtype: str, *, is_first: bool, is_main: bool) -> Iterator[Variant]:
    if not ((is_first or is_main) if sample.on is None else sample.on == "all" or dtype in sample.on):
        return
    if unknown := {*(sample.sets or ()), *op.without} - set(EDGES):
        raise ValueError(f"{op.name}: unknown edge set '{min(unknown)}'; choose from {', '.join(EDGES)}")
    edges = frozenset((EDGES if is_first else ()) if sample.sets is None else sample.sets) - set(op.without)
    precommit = (is_first and is_main) or (sample.precommit and (is_main or sample.on not in (None, "all")))
    yield Variant(op, dtype, sample.name, sample.arguments, edges, precommit)
    flips_here = is_main if sample.on in (None, "all") or sample.flips is None else True
    if flips_here and (is_first if sample.flips is None else sample.flips):
        for label, arguments in _flips(op, sample.arguments, dtype):
            yield Variant(op, dtype, label if is_first else f"{sample.name}_{label}", arguments, edges)


def _flips(op: Op, arguments: dict[str, Any], dtype: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The sample with one operand changed from fed to constant or back, as long as something is still fed."""
    plain = {} if op.build else registry.plain_input_dtypes(op.name, op.type_attr, dtype, arguments)
    for name, value in arguments.items():
        held = operands_in(value)
        if held:
            flipped = _with_const(held[-1], const=not held[-1].const)
            changed = {**arguments, name: flipped if isinstance(value, Operand) else [*value[:-1], flipped]}
            if any(not operand.const for each in changed.values() for operand in operands_in(each)):
                yield f"{'const' if flipped.const else 'fed'}_{name}", changed
        elif name in plain:
            yield f"fed_{name}", {**arguments, name: Values(value, dtype=plain[name])}


def operands_in(argument: Any) -> list[Data | Values]:
    items = argument if isinstance(argument, list | tuple) else [argument]
    return [item for item in items if isinstance(item, Operand)]


def _with_const(operand: Data | Values, *, const: bool) -> Data | Values:
    changed = copy(operand)
    vars(changed)["const"] = const
    return changed
