"""Excuses the elements on which TensorFlow's two sets of CPU kernels disagree with each other."""

import numpy as np

from layercheck.core import dtypes
from layercheck.core.compare import same_or_both_nan
from layercheck.core.differences import layout_differences
from layercheck.core.model import Array
from layercheck.core.tolerance import Tolerance


def with_unsettled_excused(expected: Array, second_opinion: Array, actual: Array, tolerance: Tolerance) -> Array:
    """`actual`, with the expected value wherever it is no further off than TensorFlow is from itself."""
    if layout_differences(expected, second_opinion) or layout_differences(expected, actual):
        return actual
    if dtypes.name_of(expected.dtype) not in dtypes.INEXACT:
        return np.where(actual == second_opinion, expected, actual)
    want, other, got = map(dtypes.widened, (expected, second_opinion, actual))
    with np.errstate(all="ignore"):
        finite = np.isfinite(want) & np.isfinite(other)
        allowed = tolerance.per_element(expected)
        gap = np.abs(other - want)
        as_near = (np.abs(got - want) <= 2 * gap) | ((gap > 0) & (np.abs(got - other) <= np.fmin(allowed, gap)))
    return np.where(np.where(finite, as_near, ~same_or_both_nan(want, other)), expected, actual)
