"""Describes how one output differs from its reference, in words and as data."""

from typing import NamedTuple

import numpy as np

from layercheck.core import dtypes
from layercheck.core.model import Array, Shape
from layercheck.core.verdict import Answer, Kind, Size

WORST_SHOWN = 4
LONGEST_VALUE = 60
LARGEST_ERROR = 1e30
TELLING_INTEGERS = 4
"""With fewer distinct integers than this, another fault gives zeros or the negation by chance too often."""


class Difference(NamedTuple):
    kind: Kind
    message: str
    detail: str = ""
    size: Size | None = None


def format_shape(shape: Shape) -> str:
    return "unknown rank" if shape is None else f"[{','.join('?' if size is None else str(size) for size in shape)}]"


def rank_detail(actual: Shape, expected: Shape) -> str:
    if actual is None or expected is None:
        return "unknown rank" if actual is None else "known rank"
    return f"rank {len(actual) - len(expected):+}" if len(actual) != len(expected) else "same rank"


def layout_differences(expected: Array, actual: Array) -> list[Difference]:
    found = []
    want, got = dtypes.name_of(expected.dtype), dtypes.name_of(actual.dtype)
    if want != got:
        found.append(Difference(Kind.DTYPE, f"dtype is {got}, expected {want}", f"{got} for {want}"))
    if expected.shape != actual.shape:
        message = f"shape is {format_shape(actual.shape)}, expected {format_shape(expected.shape)}"
        found.append(
            Difference(Kind.SHAPE, message, rank_detail(actual.shape, expected.shape), _strangers(expected, actual))
        )
    return found


def _strangers(expected: Array, actual: Array) -> Size | None:
    """Elements of two shapes can't be paired. But most wrong shapes come from selecting wrongly among right values."""
    if expected.dtype != actual.dtype or expected.dtype == object:
        return None
    with np.errstate(all="ignore"):
        want, got = dtypes.widened(expected), dtypes.widened(actual)
        strangers = int((~np.isin(got, want) & ~np.isnan(got)).sum())
    return Size(0.0, strangers, got.size, "zeros" if got.size and not got.any() else None)


def element_difference(kind: Kind, expected: Array, got: Array, places: Array, advice: str) -> Difference:
    """`got` is flat, and `places` are its wrong elements."""
    errors = _relative_errors(expected, got, places) if kind is Kind.VALUES else np.zeros(len(places))
    worst = np.argpartition(-errors, WORST_SHOWN)[:WORST_SHOWN] if len(places) > WORST_SHOWN else range(len(places))
    lines = [f"{len(places)} of {expected.size} elements differ"]
    for rank in sorted(worst, key=lambda rank: (-errors[rank], rank)):
        index = format_shape(tuple(map(int, np.unravel_index(places[rank], expected.shape))))
        lines.append(f"  at {index}: expected {_show(expected.flat[places[rank]])}, got {_show(got[places[rank]])}")
    size = Size(float(errors.max()), len(places), expected.size, plain_answer(expected.ravel(), got))
    return Difference(kind, "\n".join([*lines, advice]), size=size)


def plain_answer(want: Array, got: Array) -> Answer | None:
    """For a wrong output: whether it is nothing but zeros, or the right one negated."""
    dtype = dtypes.name_of(want.dtype)
    if dtype == "string" or (dtype not in dtypes.INEXACT and len(np.unique(want)) < TELLING_INTEGERS):
        return None
    if not got.any():
        return "zeros"
    near = min(1.0, dtypes.magnitude(want)) / 100
    return "negated" if np.allclose(dtypes.widened(got), -dtypes.widened(want), 0.01, near, equal_nan=True) else None


def _relative_errors(expected: Array, got: Array, places: Array) -> Array:
    """Measured as the default tolerance is, so that an element near zero doesn't make a small error look large."""
    if dtypes.name_of(expected.dtype) == "string":
        return np.ones(len(places))
    want, scale = dtypes.widened(expected.ravel()[places]), min(1.0, dtypes.magnitude(expected)) or 1.0
    errors = np.abs(dtypes.widened(got[places]) - want) / (np.abs(want) + scale)
    # Integers past 2^53 can differ by less than f64 shows.
    return np.asarray(np.fmax(np.fmin(errors, LARGEST_ERROR), np.finfo(np.float64).eps))


def _show(value: object) -> str:
    return str(value)[:LONGEST_VALUE]
