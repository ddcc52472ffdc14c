"""Families of ops that share their samples, so that a plain op takes one line."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from layercheck.catalogue.edges import EDGES
from layercheck.catalogue.entries import Op, Sample
from layercheck.catalogue.operands import Data, Draw, Operand, Values
from layercheck.catalogue.registry import definition
from layercheck.core import dtypes
from layercheck.core.model import Array

LENGTH = 67
"""Room for every pair of edge values, and a tail after any vector width."""
BOTH = ("float32", "int32")

Range = tuple[float, float] | None
Domain = Callable[[Any], bool] | None


def input_names(op: str) -> list[str]:
    return [argument.name for argument in definition(op).input_arg]


def is_divisor(value: Any) -> bool:
    """TensorFlow refuses an integer zero, and leaves open which parts of a quotient by a complex zero are NaN."""
    return value != 0 or isinstance(value, float)


def unary(
    name: str,
    *,
    between: Range = None,
    where: Domain = None,
    attrs: dict[str, Any] | None = None,
    scalars: Sequence[Any] = (1.7, -0.6),
    telling: Collection[str] = (),
    more: Sequence[Sample] = (),
    **options: Any,
) -> Op:
    """An elementwise op of one operand. `attrs` go to every sample; `options` go to Op.

    scalars: what the scalar case is fed in turn. One random value would too often be mapped to zero or to itself.
    telling: edge sets for the other shapes, if ordinary values all give the same answer.
    """

    def sample(label: str, operand: Operand, **how: Any) -> Sample:
        return _sample(name, label, [operand], {**how, **(attrs or {})})

    def samples(dtype: str) -> Iterable[Sample]:
        data = partial(Data, between=between, where=where)
        allowed = [value for value in scalars if _admits(value, between, where)]
        yield sample("base", data([LENGTH]))
        yield sample("scalar", _in_turn(allowed) if allowed else data([]))
        yield sample("empty", data([2, 0]))
        yield sample("rank5", data([2, 1, 3, 4, 5]), sets=telling)
        yield sample("dynamic", data([2, 5], then=[3, 17]), sets=telling)
        yield from more

    return Op(name, samples, elementwise=True, **options)


def binary(
    name: str,
    *,
    between: tuple[Range, Range] = (None, None),
    where: tuple[Domain, Domain] = (None, None),
    attrs: dict[str, Any] | None = None,
    scalars: Sequence[tuple[Any, Any]] = ((7, 3), (2, 3), (3, 3)),
    telling: Collection[str] = (),
    step: float | None = None,
    more: Sequence[Sample] = (),
    **options: Any,
) -> Op:
    """An elementwise op of two operands that broadcast. `between` and `where` have an item for each.

    scalars, telling: as for `unary`. The first pair also gives the constant scalar.
    step: the distance between ordinary floats, for an op with jumps that rounding could carry a random value across.
    """

    def sample(label: str, first: Operand, second: Operand, **how: Any) -> Sample:
        return _sample(name, label, [first, second], {**how, **(attrs or {})})

    def samples(dtype: str) -> Iterable[Sample]:
        x, y = (partial(_Spaced, between=between[side], where=where[side], step=step) for side in (0, 1))
        pairs = [pair for pair in scalars if all(map(_admits, pair, between, where))]
        both = BOTH if dtype in BOTH else None
        yield sample("base", x([LENGTH]), y([LENGTH]))
        yield sample("broadcast", x([2, 1, 5]), y([3, 1]), sets=telling, on=both)
        # Converters rewrite an op with a constant scalar, a division into a product for example.
        constant = Values(pairs[0][1], const=True) if pairs else y([], const=True)
        yield sample("const_scalar", x([LENGTH]), constant, sets=EDGES, on=both)
        yield sample("scalars", *(map(_in_turn, zip(*pairs, strict=True)) if pairs else (x([]), y([]))))
        yield sample("empty", x([0, 3]), y([1, 3]))
        yield sample("dynamic", x([2, 5], then=[3, 1]), y([1, 5], then=[3, 17]), sets=telling)
        yield from more

    return Op(name, samples, elementwise=True, **options)


@dataclass(frozen=True)
class _Spaced(Data):
    """Data whose ordinary floats lie midway between the multiples of `step`, so that none is zero."""

    step: float | None = None

    def value(self, draw: Draw) -> Array:
        values = super().value(draw)
        if self.step is None or draw.dtype not in dtypes.FLOATS or self.palette(draw.set_name, draw.dtype):
            return values
        return dtypes.as_array((np.floor(values / self.step) + 0.5) * self.step, draw.dtype)


def _sample(op: str, label: str, operands: Sequence[Operand], keywords: dict[str, Any]) -> Sample:
    arguments: dict[str, Any] = dict(zip(input_names(op), operands, strict=False))
    return Sample(label, **arguments, **keywords)


def _admits(value: Any, between: Range, where: Domain) -> bool:
    return (between is None or between[0] <= value < between[1]) and (where is None or where(value))


def _in_turn(values: Sequence[Any]) -> Values:
    later: dict[str, Any] = {f"value{number}": value for number, value in enumerate(values[1:], 2)}
    return Values(values[0], **later)


def reduction(name: str, *, between: Range = None, more: Sequence[Sample] = (), **options: Any) -> Op:
    """An op that takes `input`, `axis` and `keep_dims`."""

    def samples(dtype: str) -> Iterable[Sample]:
        data = partial(Data, between=between)
        both = BOTH if dtype in BOTH else None
        yield Sample("base", input=data([11, 3, 4]), axis=[1])
        yield Sample("last_axis", input=data([3, 37]), axis=-1, sets=EDGES, on=both)
        yield Sample("keep_dims", input=data([2, 3, 4, 5]), axis=[-1, 1], keep_dims=True)
        yield Sample("all_axes", input=data([3, 1, 5]), axis=[0, 1, 2])
        yield Sample("no_axes", input=data([3, 5]), axis=np.array([], np.int32))
        yield Sample("int64_axis", input=data([3, 5]), axis=np.array([0], np.int64))
        yield Sample("scalar", input=data([]), axis=np.array([], np.int32))
        yield Sample("empty_axis", input=data([0, 2]), axis=[0], on=both)
        yield Sample("empty_result", input=data([0, 2]), axis=[1])
        yield Sample("dynamic", input=data([2, 5], then=[3, 17]), axis=[1])
        yield from more

    return Op(name, samples, **options)
