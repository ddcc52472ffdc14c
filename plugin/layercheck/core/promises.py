"""Comparisons for outputs whose exact values TensorFlow leaves open."""

import math
from collections import Counter
from collections.abc import Callable

import numpy as np

from layercheck.core.case import Check, Promise
from layercheck.core.compare import Comparison, compare, layout_problem
from layercheck.core.model import Array, Tensors

FALSE_ALARM_RATE = 1e-9
REFERENCE_SAMPLE = 20_000
DRAWS = range(8, 200)
# 13 distinct slices keep their order less than once in a billion shuffles.
SHUFFLE_MUST_MOVE = 13


def compare_promised(
    check: Check, name: str, reference: Tensors, actual: Array, redraw: Callable[[], Array]
) -> Comparison:
    expected = reference[name]
    if problem := layout_problem(expected, actual):
        return Comparison(problem)
    if expected.size == 0:
        return Comparison()
    if check.promise is Promise.UNORDERED:
        return compare(np.sort(expected), np.sort(actual), check.tolerance)
    if check.promise is Promise.DISTRIBUTION:
        draws = min(max(REFERENCE_SAMPLE // expected.size, DRAWS.start), DRAWS.stop)
        return Comparison(_distribution_problem(np.stack([redraw() for _ in range(draws)]), actual, check.bounds))
    assert check.operand is not None
    if check.promise is Promise.SHUFFLED:
        return Comparison(_shuffle_problem(reference[check.operand], actual))
    whole, limits = np.trunc(reference[check.operand].real.astype(np.float64)), np.iinfo(expected.dtype)
    fits = (whole >= limits.min) & (whole < float(limits.max + 1))
    return compare(expected, np.where(fits, actual, expected), check.tolerance)


def _shuffle_problem(operand: Array, actual: Array) -> str | None:
    before, after = ([repr(row) for row in np.atleast_1d(array).tolist()] for array in (operand, actual))
    if lost := (Counter(before) - Counter(after)).total():
        return f"not a shuffle of its input: {lost} of {len(before)} slices are missing"
    if before == after and len(set(before)) >= SHUFFLE_MUST_MOVE:
        return "not shuffled: every slice kept its place"
    return None


def _distribution_problem(draws: Array, actual: Array, bounds: tuple[float, float] | None) -> str | None:
    theirs, ours = (np.sort(array.real.astype(np.float64), axis=None) for array in (draws, actual))
    if np.isfinite(theirs).all() and not np.isfinite(ours).all():
        return "a random sample holds NaN or an infinity"
    # Unknown bounds are estimated from TensorFlow's sample, with room for a tail that it didn't reach.
    width = theirs[-1] - theirs[0]
    low, high = bounds or (theirs[0] - width, np.nextafter(theirs[-1] + width, np.inf))
    if ours[0] < low or ours[-1] >= high:
        return f"a random sample spans {ours[0]:.6g} to {ours[-1]:.6g}, outside [{low:.6g}, {high:.6g})"
    if ours[0] == ours[-1] and _chance_of_constant(theirs, ours[0], len(ours)) < FALSE_ALARM_RATE:
        return f"a random sample is {ours[0]:.6g} throughout"
    gap, limit = _kolmogorov_smirnov(theirs, ours)
    if gap > limit:
        return f"a random sample has another distribution: Kolmogorov-Smirnov distance {gap:.3f}, limit {limit:.3f}"
    return None


def _chance_of_constant(sample: Array, value: float, count: int) -> float:
    return float(((sample == value).mean() * 0.9 + 0.1) ** count)


def _kolmogorov_smirnov(first: Array, second: Array) -> tuple[float, float]:
    """For two sorted samples: their distance, and the distance that chance exceeds at FALSE_ALARM_RATE."""
    points = np.concatenate([first, second])
    below_first, below_second = (np.searchsorted(sample, points, "right") / len(sample) for sample in (first, second))
    limit = math.sqrt(-math.log(FALSE_ALARM_RATE / 2) / 2 * (1 / len(first) + 1 / len(second)))
    return float(np.abs(below_first - below_second).max()), limit
