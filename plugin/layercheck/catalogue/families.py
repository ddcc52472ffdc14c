"""Families of ops that share their samples, so that a plain op takes one line."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from layercheck.catalogue.edges import EDGES
from layercheck.catalogue.entries import Op, Sample
from layercheck.catalogue.operands import Data
from layercheck.catalogue.registry import definition

LENGTH = 67
"""Room for every pair of edge values, and a tail after any vector width."""
BOTH = ("float32", "int32")

Range = tuple[float, float] | None
Domain = Callable[[Any], bool] | None


def input_names(op: str) -> list[str]:
    return [argument.name for argument in definition(op).input_arg]


def unary(
    name: str,
    *,
    between: Range = None,
    where: Domain = None,
    attrs: dict[str, Any] | None = None,
    more: Sequence[Sample] = (),
    **options: Any,
) -> Op:
    """An elementwise op of one operand. `attrs` go to every sample; `options` go to Op."""

    def samples(dtype: str) -> Iterable[Sample]:
        data = partial(Data, between=between, where=where)
        shapes = {"base": data([LENGTH]), "scalar": data([]), "empty": data([2, 0]), "rank5": data([2, 1, 3, 4, 5])}
        for label, operand in {**shapes, "dynamic": data([2, 5], then=[3, 17])}.items():
            yield Sample(label, **{input_names(name)[0]: operand, **(attrs or {})})
        yield from more

    return Op(name, samples, elementwise=True, **options)


def binary(
    name: str,
    *,
    between: tuple[Range, Range] = (None, None),
    where: tuple[Domain, Domain] = (None, None),
    attrs: dict[str, Any] | None = None,
    more: Sequence[Sample] = (),
    **options: Any,
) -> Op:
    """An elementwise op of two operands that broadcast. `between` and `where` have an item for each."""

    def samples(dtype: str) -> Iterable[Sample]:
        x, y = (partial(Data, between=between[side], where=where[side]) for side in (0, 1))

        def sample(label: str, first: Data, second: Data, **how: Any) -> Sample:
            return Sample(label, **dict(zip(input_names(name), (first, second), strict=False)), **how, **(attrs or {}))

        yield sample("base", x([LENGTH]), y([LENGTH]))
        yield sample("broadcast", x([2, 1, 5]), y([3, 1]), on=BOTH if dtype in BOTH else None)
        # Converters rewrite an op with a constant scalar, a division into a product for example.
        yield sample("const_scalar", x([LENGTH]), y([], const=True), sets=EDGES, on=BOTH if dtype in BOTH else None)
        yield sample("scalars", x([]), y([]))
        yield sample("empty", x([0, 3]), y([1, 3]))
        yield sample("dynamic", x([2, 5], then=[3, 1]), y([1, 5], then=[3, 17]))
        yield from more

    return Op(name, samples, elementwise=True, **options)


def reduction(name: str, *, between: Range = None, more: Sequence[Sample] = (), **options: Any) -> Op:
    """An op that takes `input`, `axis` and `keep_dims`."""

    def samples(dtype: str) -> Iterable[Sample]:
        data = partial(Data, between=between)
        both = BOTH if dtype in BOTH else None
        yield Sample("base", input=data([11, 3, 4]), axis=[1])
        yield Sample("last_axis", input=data([3, 37]), axis=-1, sets=EDGES, on=both)
        yield Sample("keep_dims", input=data([2, 3, 4, 5]), axis=[-1, 1], keep_dims=True)
        yield Sample("all_axes", input=data([3, 1, 5]), axis=[0, 1, 2])
        yield Sample("no_axes", input=data([3, 5]), axis=np.int32([]))
        yield Sample("int64_axis", input=data([3, 5]), axis=np.int64([0]))
        yield Sample("scalar", input=data([]), axis=np.int32([]))
        yield Sample("empty_axis", input=data([0, 2]), axis=[0], on=both)
        yield Sample("empty_result", input=data([0, 2]), axis=[1])
        yield Sample("dynamic", input=data([2, 5], then=[3, 17]), axis=[1])
        yield from more

    return Op(name, samples, **options)
