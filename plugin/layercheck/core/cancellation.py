"""How much rounding alone can move an output: the allowance for sums that cancel to near zero."""

from collections.abc import Callable

import numpy as np

from layercheck.core import dtypes
from layercheck.core.model import Array, Tensors
from layercheck.core.verdict import BrokenTestError

TRIALS = 6
NUDGE_IN_EPS = 1.5
"""Between 1.5 and 3 ULP, depending on where a value lies between two powers of two."""
SPREADS_ALLOWED = 8
FAR = 32
LEAST_GROWTH = 4


def rounding_slack(run: Callable[[Tensors], Tensors], feeds: Tensors, expected: Tensors, precision: str) -> Tensors:
    """Per float output, the error that each element may have on top of its tolerance.

    Where an output is smooth, a larger nudge moves it further. At a step, such as a tie, any nudge moves it by the
    same jump. So an element gets its allowance only if its spread grows with the nudge.
    """
    floats = {name: value for name, value in expected.items() if dtypes.name_of(value.dtype) in dtypes.INEXACT}
    with np.errstate(all="ignore"):
        near, far = (_spread(run, feeds, floats, precision, reach) for reach in (1, FAR))
        return {name: SPREADS_ALLOWED * _noise(near[name], far[name]) for name in floats}


def _noise(near: Array, far: Array) -> Array:
    """In a deep model, rounding is so much of the spread that a few elements of a smooth output miss the growth by
    chance. They keep at most the spread that is typical of that output, which is far too little to cover a jump.
    """
    smooth = np.isfinite(near) & (far >= LEAST_GROWTH * near)
    typical = np.median(np.where(smooth, near, 0)) if near.size else 0
    return np.where(smooth, near, np.fmin(near, typical))


def _spread(run: Callable[[Tensors], Tensors], feeds: Tensors, floats: Tensors, precision: str, reach: int) -> Tensors:
    rng = np.random.default_rng(0)
    spread = {name: np.zeros(value.shape) for name, value in floats.items()}
    for _ in range(TRIALS):
        try:
            moved = run({name: _nudge(value, rng, precision, reach) for name, value in feeds.items()})
        except BrokenTestError:
            continue  # The nudge left the op's domain, which earns no allowance.
        for name, value in floats.items():
            if moved[name].shape == value.shape:
                wide = np.complex128 if np.iscomplexobj(value) else np.float64
                spread[name] = np.fmax(spread[name], np.abs(moved[name].astype(wide) - value.astype(wide)))
    return spread


def _nudge(value: Array, rng: np.random.Generator, precision: str, reach: int) -> Array:
    dtype = dtypes.name_of(value.dtype)
    if dtype not in dtypes.INEXACT:
        return value
    eps = max(float(dtypes.float_info(name).eps) for name in (dtype, "float16" if precision == "FP16" else dtype))
    return dtypes.as_array(value * (1 + reach * NUDGE_IN_EPS * eps * rng.uniform(-1, 1, value.shape)), dtype)
