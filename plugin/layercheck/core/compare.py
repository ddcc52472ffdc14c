"""Compares one output with its reference, element by element."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from layercheck.core import dtypes
from layercheck.core.differences import Difference, element_difference, layout_differences, plain_answer
from layercheck.core.model import Array, Shape
from layercheck.core.rounding_noise import SPREADS_ALLOWED, Noise
from layercheck.core.tolerance import EXACT, Tolerance
from layercheck.core.verdict import Kind

CLEAR_OF_NOISE = 2
"""An output that is this many times its own rounding noise is not zero, and has a sign."""


class Comparison(NamedTuple):
    differences: tuple[Difference, ...] = ()
    error: float = 0.0
    """For outputs that agree: the largest error, relative to the largest magnitude."""

    @property
    def problem(self) -> str | None:
        return "\n".join(difference.message for difference in self.differences) or None


class Rounding(NamedTuple):
    """What is known of the rounding behind an output. Both are costly, so they are asked only when they could help."""

    noise: Callable[[], Noise] | None = None
    input_magnitude: Callable[[], float] = lambda: 0.0


UNKNOWN_ROUNDING = Rounding()


def admits(declared: Shape, real: tuple[int, ...]) -> bool:
    if declared is None:
        return True
    return len(declared) == len(real) and all(claim in (None, size) for claim, size in zip(declared, real, strict=True))


def compare(expected: Array, actual: Array, tolerance: Tolerance, rounding: Rounding = UNKNOWN_ROUNDING) -> Comparison:
    """Goes on past a wrong dtype or a stray axis, so that a known failure of that kind hides no wrong value."""
    layout = layout_differences(expected, actual)
    if layout and not _can_line_up(expected, actual):
        return Comparison(tuple(layout))
    with np.errstate(all="ignore"):
        elements = _compare_elements(
            expected, dtypes.as_array(actual, dtypes.name_of(expected.dtype)).ravel(), tolerance, rounding
        )
    return Comparison((*layout, *elements.differences)) if layout else elements


def _can_line_up(expected: Array, actual: Array) -> bool:
    names = [dtypes.name_of(array.dtype) for array in (expected, actual)]
    are_real = all(name in (*dtypes.FLOATS, *dtypes.INTEGERS, "bool") for name in names)
    return (names[0] == names[1] or are_real) and expected.squeeze().shape == actual.squeeze().shape


def _compare_elements(expected: Array, got: Array, tolerance: Tolerance, rounding: Rounding) -> Comparison:
    wrong, dtype = expected.ravel() != got, dtypes.name_of(expected.dtype)
    if not wrong.any():
        return Comparison()
    if dtype not in dtypes.INEXACT:
        advice = f"No tolerance would pass: {dtype} values must be equal."
        return Comparison((element_difference(Kind.VALUES, expected, got, np.flatnonzero(wrong), advice),))
    if expected.itemsize < 4:
        expected, got = expected.astype(np.float32), got.astype(np.float32)
    return _compare_floats(expected, got, tolerance, rounding)


def _compare_floats(expected: Array, got: Array, tolerance: Tolerance, rounding: Rounding) -> Comparison:
    want, magnitude = expected.ravel(), dtypes.magnitude(expected)
    absolute = tolerance.absolute(magnitude) if magnitude else tolerance.around_zeros(rounding.input_magnitude())
    error = np.abs(got - want)
    differences = []
    if not np.isfinite(error.max()):
        non_finite = ~(np.isfinite(want) & np.isfinite(got))
        error[non_finite] = 0
        if (unlike := non_finite & ~same_or_both_nan(want, got)).any():
            advice = "No tolerance would pass: NaN and infinities match only themselves."
            differences.append(element_difference(Kind.NON_FINITE, expected, got, np.flatnonzero(unlike), advice))
    if (wrong := _too_far(want, got, error, tolerance, absolute, tolerance.clear_of_zero(magnitude), rounding)).size:
        advice = _passing_tolerance(want[wrong], got[wrong], tolerance, absolute)
        differences.append(element_difference(Kind.VALUES, expected, got, wrong, advice))
    return Comparison(tuple(differences), float(error.max()) / magnitude if magnitude and not differences else 0.0)


def _too_far(
    want: Array, got: Array, errors: Array, tolerance: Tolerance, absolute: float, clear: float, rounding: Rounding
) -> Array:
    """Their places. Most elements pass on the relative part alone, so the other rules look only at the rest."""
    relative = np.abs(want)
    relative *= tolerance.rtol
    places = np.flatnonzero(errors > relative)
    size, error, allowed = np.abs(want[places]), errors[places], relative[places] + absolute
    off = error > allowed
    # The absolute part is made for the output's large elements, and must not swallow a small one whole.
    lost = (size > clear) & (error > size / 2)
    if rounding.noise is None or not (lost.any() or (tolerance.allows_cancellation and off.any())):
        return np.asarray(places[off])
    spread, allowance = (each.ravel() for each in rounding.noise())
    if tolerance.allows_cancellation and not _is_plainly_wrong(want, got, spread):
        off &= error > allowed + allowance[places]
    return np.asarray(places[off | (lost & (error > SPREADS_ALLOWED * spread[places]))])


def _is_plainly_wrong(want: Array, got: Array, spread: Array) -> bool:
    finite = np.isfinite(want)
    signal, noise = np.abs(dtypes.widened(want[finite])).sum(), spread[finite].sum()
    return bool(signal > CLEAR_OF_NOISE * noise) and plain_answer(want, got) is not None


def same_or_both_nan(first: Array, second: Array) -> Array:
    real, imag = (
        (a == b) | (np.isnan(a) & np.isnan(b)) for a, b in ((first.real, second.real), (first.imag, second.imag))
    )
    return np.asarray(real & imag)


def _passing_tolerance(want: Array, got: Array, tolerance: Tolerance, absolute: float) -> str:
    used = "exact" if tolerance == EXACT else f"rtol={tolerance.rtol:.2g}, atol={absolute:.2g}"
    error, size = np.abs(dtypes.widened(got) - dtypes.widened(want)), np.abs(dtypes.widened(want))
    if (error <= tolerance.rtol * size + absolute).any():
        used += ", but a value that is clearly not zero must be right to within half of itself"
    # The margin keeps the two printed digits from rounding down to a tolerance that fails.
    return f"Tolerance: {used}. A flat tolerance of {1.06 * (error / (1 + size)).max():.1e} would pass these elements."
