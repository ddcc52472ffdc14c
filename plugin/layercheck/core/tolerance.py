"""How far a float output may be from the reference."""

from dataclasses import dataclass

import numpy as np

from layercheck.core import dtypes
from layercheck.core.dtypes import INEXACT, float_info
from layercheck.core.model import Array

DEFAULT_RTOL = 1e-4
# Four ULP for the narrow types. The FP16 path rounds after every op, so it gets ten.
NARROW_RTOL = {"float16": 4e-3, "bfloat16": 3e-2}
FP16_PATH_RTOL = 1e-2
# A tightened f32 tolerance times this is the f64 one: far below f32's rounding, so f64 computed as f32 shows.
DOUBLE_FACTOR = 1e-5
DOUBLES = ("float64", "complex128")
FLUSH_MARGIN = 64
"""A kernel may lose a result this close to underflow, because its intermediate values are smaller still."""


@dataclass(frozen=True)
class Tolerance:
    """An element agrees if its error is at most rtol * |expected| + the absolute part."""

    rtol: float = 0.0
    atol: float = 0.0
    scaled: bool = False
    """Whether the absolute part follows the output's magnitude, with `atol` as its floor."""
    allows_cancellation: bool = False
    resolution: float | None = None
    """The share of the output's magnitude below which its ops can't tell a value from zero.

    A larger element must be right to within half of itself, whatever the absolute part allows. None turns that off.
    """

    def absolute(self, magnitude: float) -> float:
        return max(self.atol, self.rtol * min(1.0, magnitude)) if self.scaled else self.atol

    def per_element(self, expected: Array) -> Array:
        return np.asarray(self.rtol * np.abs(dtypes.widened(expected)) + self.absolute(dtypes.magnitude(expected)))

    def around_zeros(self, input_magnitude: float) -> float:
        """The absolute part for a reference of only zeros, which has no magnitude of its own."""
        if not self.resolution:
            return self.atol
        return max(self.atol, min(self.rtol, input_magnitude / 1000 or self.resolution))

    def clear_of_zero(self, magnitude: float) -> float:
        if self.resolution is None:
            return float("inf")
        return max(FLUSH_MARGIN * self.atol, self.resolution * magnitude)


EXACT = Tolerance()


@dataclass(frozen=True)
class Arithmetic:
    """What the ops behind one output do to floats."""

    only_moves: bool = False
    has_steps: bool = False
    keeps_small_values: bool = False
    """Whether each element's rounding error is relative to that element, as in a product, and not to its neighbours."""


@dataclass(frozen=True)
class Accuracy:
    """What a test asks for: a flat `eps` used as given, a tighter `rtol` stated for f32, or neither."""

    eps: float | None = None
    rtol: float | None = None

    def tolerance(self, dtype: str, precision: str, arithmetic: Arithmetic) -> Tolerance:
        if dtype not in INEXACT:
            return EXACT
        if self.eps is not None:
            return Tolerance(self.eps, self.eps)
        if precision == "FP16":
            rtol = max(FP16_PATH_RTOL, NARROW_RTOL.get(dtype, 0.0))
            floor = float_info("float16").smallest_subnormal
        elif arithmetic.only_moves or self.rtol == 0:
            return EXACT
        else:
            rtol = NARROW_RTOL.get(dtype) or self._wide_rtol(dtype)
            # CPUs flush subnormal numbers, except in f16, which they compute as f32.
            floor = float_info(dtype).smallest_subnormal if dtype == "float16" else float_info(dtype).smallest_normal
        resolution = 0.0 if arithmetic.keeps_small_values else _resolution(dtype, precision, rtol)
        return Tolerance(rtol, float(floor), True, not arithmetic.has_steps, resolution)

    def _wide_rtol(self, dtype: str) -> float:
        if self.rtol is None:
            return DEFAULT_RTOL
        return self.rtol * DOUBLE_FACTOR if dtype in DOUBLES else self.rtol


def epsilon(dtype: str, precision: str) -> float:
    """That of the narrowest type in which a backend may hold such a tensor."""
    return max(float(float_info(name).eps) for name in (dtype, "float16" if precision == "FP16" else dtype))


def _resolution(dtype: str, precision: str, rtol: float) -> float:
    if dtype in NARROW_RTOL or precision == "FP16":
        return 2 * epsilon(dtype, precision)
    return rtol / 50 if dtype in DOUBLES else 16 * epsilon(dtype, precision)
