"""How far a float output may be from the reference."""

from dataclasses import dataclass

from layercheck.core.dtypes import INEXACT, float_info

DEFAULT_RTOL = 1e-4
# Four ULP for the narrow types. The FP16 path rounds after every op, so it gets ten.
NARROW_RTOL = {"float16": 4e-3, "bfloat16": 3e-2}
FP16_PATH_RTOL = 1e-2
# A tightened f32 tolerance times this is the f64 one: far below f32's rounding, so f64 computed as f32 shows.
DOUBLE_FACTOR = 1e-5


@dataclass(frozen=True)
class Tolerance:
    """An element agrees if its error is at most rtol * |expected| + the absolute part."""

    rtol: float = 0.0
    atol: float = 0.0
    scaled: bool = False
    """Whether the absolute part follows the output's magnitude, with `atol` as its floor."""
    allows_cancellation: bool = False

    def absolute(self, magnitude: float) -> float:
        return max(self.atol, self.rtol * min(1.0, magnitude)) if self.scaled else self.atol


EXACT = Tolerance()


@dataclass(frozen=True)
class Accuracy:
    """What a test asks for: a flat `eps` used as given, a tighter `rtol` stated for f32, or neither."""

    eps: float | None = None
    rtol: float | None = None

    def tolerance(self, dtype: str, precision: str, *, only_moves: bool, has_steps: bool) -> Tolerance:
        if dtype not in INEXACT:
            return EXACT
        if self.eps is not None:
            return Tolerance(self.eps, self.eps)
        if precision == "FP16":
            rtol = max(FP16_PATH_RTOL, NARROW_RTOL.get(dtype, 0.0))
            floor = float_info("float16").smallest_subnormal
        elif only_moves or self.rtol == 0:
            return EXACT
        else:
            rtol = NARROW_RTOL.get(dtype) or self._wide_rtol(dtype)
            # CPUs flush subnormal numbers, except in f16, which they compute as f32.
            floor = float_info(dtype).smallest_subnormal if dtype == "float16" else float_info(dtype).smallest_normal
        return Tolerance(rtol, float(floor), scaled=True, allows_cancellation=not has_steps)

    def _wide_rtol(self, dtype: str) -> float:
        if self.rtol is None:
            return DEFAULT_RTOL
        return self.rtol * DOUBLE_FACTOR if dtype in ("float64", "complex128") else self.rtol
