"""Compares one output with its reference, element by element."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from layercheck.core import dtypes
from layercheck.core.model import Array, Shape
from layercheck.core.tolerance import EXACT, Tolerance

WORST_SHOWN = 4
LONGEST_VALUE = 60


class Comparison(NamedTuple):
    problem: str | None = None
    error: float = 0.0
    """For outputs that agree: the largest error, relative to the largest magnitude."""


def format_shape(shape: Shape) -> str:
    return "unknown rank" if shape is None else f"[{','.join('?' if size is None else str(size) for size in shape)}]"


def admits(declared: Shape, real: tuple[int, ...]) -> bool:
    if declared is None:
        return True
    return len(declared) == len(real) and all(claim in (None, size) for claim, size in zip(declared, real, strict=True))


def layout_problem(expected: Array, actual: Array) -> str | None:
    expected_dtype, actual_dtype = dtypes.name_of(expected.dtype), dtypes.name_of(actual.dtype)
    if expected_dtype != actual_dtype:
        return f"dtype is {actual_dtype}, expected {expected_dtype}"
    if expected.shape != actual.shape:
        return f"shape is {format_shape(actual.shape)}, expected {format_shape(expected.shape)}"
    return None


def compare(
    expected: Array, actual: Array, tolerance: Tolerance, slack: Callable[[], Array] | None = None
) -> Comparison:
    """`slack` gives an extra allowance per element. It is costly, so it is asked for only when it could help."""
    if problem := layout_problem(expected, actual):
        return Comparison(problem)
    dtype = dtypes.name_of(expected.dtype)
    if dtype == "string":
        actual = dtypes.as_array(actual, dtype)
    want, got = expected.ravel(), actual.ravel()
    wrong = want != got
    if not wrong.any():
        return Comparison()
    if dtype not in dtypes.INEXACT:
        return Comparison(_describe_exact(expected, got, np.flatnonzero(wrong)))
    with np.errstate(all="ignore"):
        return _compare_floats(expected, got, wrong, tolerance, slack)


def _compare_floats(
    expected: Array, got: Array, wrong: Array, tolerance: Tolerance, slack: Callable[[], Array] | None
) -> Comparison:
    want = expected.ravel()
    if want.itemsize < 4:
        want, got = want.astype(np.float32), got.astype(np.float32)
    size = np.abs(want)
    finite = np.isfinite(want)
    if not finite.all():
        wrong &= ~(_same_or_both_nan(want.real, got.real) & _same_or_both_nan(want.imag, got.imag))
    magnitude = float(size.max(where=finite, initial=0))
    error = np.abs(got - want)
    allowed = tolerance.rtol * size + tolerance.absolute(magnitude)
    comparable = finite & np.isfinite(error)
    wrong &= ~(comparable & (error <= allowed))
    if slack and tolerance.allows_cancellation and (wrong & comparable).any():
        wrong &= ~(comparable & (error <= allowed + slack().ravel()))
    if not wrong.any():
        return Comparison(error=float(error.max(where=comparable, initial=0)) / magnitude if magnitude else 0.0)
    places = np.flatnonzero(wrong)
    excess = np.where(comparable[places], error[places] / np.maximum(allowed[places], 1e-30), np.inf)
    advice = _passing_tolerance(error[places], size[places], tolerance, magnitude)
    return Comparison(f"{_describe(want.reshape(expected.shape), got, places, excess)}\n{advice}")


def _same_or_both_nan(want: Array, got: Array) -> Array:
    return np.asarray((want == got) | (np.isnan(want) & np.isnan(got)))


def _passing_tolerance(error: Array, size: Array, tolerance: Tolerance, magnitude: float) -> str:
    if not (np.isfinite(error).all() and np.isfinite(size).all()):
        return "No tolerance would pass: NaN and infinities match only themselves."
    used = "exact" if tolerance == EXACT else f"rtol={tolerance.rtol:.2g}, atol={tolerance.absolute(magnitude):.2g}"
    # The margin keeps the two printed digits from rounding down to a tolerance that fails.
    needed = 1.06 * float((error / (1 + size.astype(np.float64))).max())
    return f"Tolerance: {used}. A flat tolerance of {needed:.1e} would pass these elements."


def _describe_exact(expected: Array, got: Array, places: Array) -> str:
    distance = np.zeros(len(places))
    if expected.dtype.kind in "iu":
        distance = np.abs(expected.ravel()[places].astype(np.float64) - got[places].astype(np.float64))
    advice = f"No tolerance would pass: {dtypes.name_of(expected.dtype)} values must be equal."
    return f"{_describe(expected, got, places, distance)}\n{advice}"


def _describe(expected: Array, got: Array, places: Array, badness: Array) -> str:
    worst = np.argpartition(-badness, WORST_SHOWN)[:WORST_SHOWN] if len(places) > WORST_SHOWN else range(len(places))
    lines = [f"{len(places)} of {expected.size} elements differ"]
    for rank in sorted(worst, key=lambda rank: (-badness[rank], rank)):
        index = format_shape(tuple(map(int, np.unravel_index(places[rank], expected.shape))))
        lines.append(f"  at {index}: expected {_show(expected.flat[places[rank]])}, got {_show(got[places[rank]])}")
    return "\n".join(lines)


def _show(value: object) -> str:
    return str(value)[:LONGEST_VALUE]
