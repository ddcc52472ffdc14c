"""Comparisons for outputs whose exact values TensorFlow leaves open."""

import math
from collections import Counter
from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

import numpy as np

from layercheck.core import dtypes
from layercheck.core.case import ComparisonMode, OutputCheck
from layercheck.core.compare import Comparison, compare
from layercheck.core.differences import Difference, layout_differences
from layercheck.core.model import Array, Tensors
from layercheck.core.tolerance import Tolerance
from layercheck.core.verdict import Kind

FALSE_ALARM_RATE = 1e-9
REFERENCE_SAMPLE = 20_000
DRAWS = range(8, 200)
DRAWS_BEFORE_BLAME = 500
STRAY_SPREADS = 8
# 13 distinct slices keep their order less than once in a billion shuffles.
SHUFFLE_MUST_MOVE = 13


def compare_in_mode(
    check: OutputCheck, name: str, reference: Tensors, outputs: Tensors, redraw: Callable[[], Array]
) -> Comparison:
    expected, actual = reference[name], outputs[name]
    if layout := layout_differences(expected, actual):
        return Comparison(tuple(layout))
    if expected.size == 0:
        return Comparison()
    if check.mode is ComparisonMode.UNORDERED:
        key = check.indices or name
        key = key if key in outputs and outputs[key].shape == actual.shape else name
        want, got = (np.take_along_axis(each[name], np.argsort(each[key]), -1) for each in (reference, outputs))
        return compare(want, got, check.tolerance)
    if check.mode is ComparisonMode.DISTRIBUTION:
        with np.errstate(all="ignore"):
            return _compare_sample(check, expected, actual, redraw)
    assert check.operand is not None
    if check.mode is ComparisonMode.SHUFFLED:
        return _random(_shuffle_problem(reference[check.operand], actual))
    whole, limits = np.trunc(reference[check.operand].real.astype(np.float64)), np.iinfo(expected.dtype)
    fits = (whole >= limits.min) & (whole < float(limits.max + 1))
    return compare(expected, np.where(fits, actual, expected), check.tolerance)


def _compare_sample(check: OutputCheck, expected: Array, actual: Array, redraw: Callable[[], Array]) -> Comparison:
    draws = [redraw() for _ in range(min(max(REFERENCE_SAMPLE // expected.size, DRAWS.start), DRAWS.stop))]
    if not any(compare(expected, draw, check.tolerance).problem for draw in draws):
        # The draw makes no difference, as with a dropout that is off, unless it does so only now and then.
        by_value = compare(expected, actual, check.tolerance)
        more = (redraw() for _ in range(DRAWS_BEFORE_BLAME if by_value.problem else 0))
        return Comparison() if any(compare(expected, draw, check.tolerance).problem for draw in more) else by_value
    if expected.dtype == object:
        return Comparison()
    problem = _distribution_problem(draws, actual, check.bounds)
    return _random(problem or _stray_problem(expected, actual, check.tolerance, draws, redraw))


class _Problem(NamedTuple):
    detail: str
    message: str


def _random(problem: _Problem | None) -> Comparison:
    return Comparison((Difference(Kind.DISTRIBUTION, problem.message, problem.detail),) if problem else ())


def _shuffle_problem(operand: Array, actual: Array) -> _Problem | None:
    before, after = ([repr(row) for row in np.atleast_1d(array).tolist()] for array in (operand, actual))
    if lost := (Counter(before) - Counter(after)).total():
        return _Problem("slices lost", f"not a shuffle of its input: {lost} of {len(before)} slices are missing")
    if before == after and len(set(before)) >= SHUFFLE_MUST_MOVE:
        return _Problem("not shuffled", "not shuffled: every slice kept its place")
    return None


def _distribution_problem(draws: list[Array], actual: Array, bounds: tuple[float, float] | None) -> _Problem | None:
    ours, *samples = (np.sort(array.real.astype(np.float64), axis=None) for array in (actual, *draws))
    theirs = np.sort(np.concatenate(samples))
    if np.isfinite(theirs).all() and not np.isfinite(ours).all():
        return _Problem("not finite", "a random sample holds NaN or an infinity")
    # Elements that share one draw, such as a random offset, stray together. TensorFlow's own samples then do too.
    is_oddly_constant = ours[0] == ours[-1] and all(sample.size and sample[0] < sample[-1] for sample in samples)
    if is_oddly_constant and _chance_of_constant(theirs, ours[0], len(ours)) < FALSE_ALARM_RATE:
        return _Problem("constant", f"a random sample is {ours[0]:.6g} throughout")
    # Unknown bounds are estimated from TensorFlow's sample, with room for a tail that it didn't reach.
    width = theirs[-1] - theirs[0]
    low, high = bounds or (theirs[0] - width, np.nextafter(theirs[-1] + width, np.inf))
    if ours[0] < low or ours[-1] >= high:
        spans = f"a random sample spans {ours[0]:.6g} to {ours[-1]:.6g}, outside [{low:.6g}, {high:.6g})"
        return _Problem("out of range", spans)
    gap, limit = _kolmogorov_smirnov(theirs, ours)
    if gap > limit and gap > 2 * max(_kolmogorov_smirnov(theirs, sample)[0] for sample in samples if sample.size):
        distance = f"Kolmogorov-Smirnov distance {gap:.3f}, limit {limit:.3f}"
        return _Problem("another distribution", f"a random sample has another distribution: {distance}")
    return None


def _stray_problem(
    expected: Array, actual: Array, tolerance: Tolerance, draws: list[Array], redraw: Callable[[], Array]
) -> _Problem | None:
    """The right values in the wrong places have the right distribution. Under slight noise, they can be told."""
    want = dtypes.widened(expected)
    allowed = tolerance.per_element(expected)
    excess, spread = np.abs(dtypes.widened(actual) - want) - allowed, np.zeros(want.shape)
    for draw in chain(draws, (redraw() for _ in range(DRAWS_BEFORE_BLAME))):
        if draw.shape != want.shape:
            return None
        spread = np.fmax(spread, np.abs(dtypes.widened(draw) - want))
        if (strays := int((excess > STRAY_SPREADS * spread).sum())) <= want.size // 2:
            return None
    return _Problem("strays", f"{strays} of {want.size} elements are far from all that TensorFlow draws for them")


def _chance_of_constant(sample: Array, value: float, count: int) -> float:
    return float(((sample == value).mean() * 0.9 + 0.1) ** count)


def _kolmogorov_smirnov(first: Array, second: Array) -> tuple[float, float]:
    """For two sorted samples: their distance, and the distance that chance exceeds at FALSE_ALARM_RATE."""
    points = np.concatenate([first, second])
    below_first, below_second = (np.searchsorted(sample, points, "right") / len(sample) for sample in (first, second))
    limit = math.sqrt(-math.log(FALSE_ALARM_RATE / 2) / 2 * (1 / len(first) + 1 / len(second)))
    return float(np.abs(below_first - below_second).max()), limit
