"""How much rounding alone can move an output: the allowance for sums that cancel to near zero."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from layercheck.core import dtypes
from layercheck.core.model import Array, Tensors
from layercheck.core.tolerance import NARROW_RTOL, epsilon
from layercheck.core.verdict import BrokenTestError

TRIALS = 6
SPREADS_ALLOWED = 8
FAR = 32
LEAST_GROWTH = 4

NudgedRun = Callable[[int], Tensors]
"""Runs the reference with each value that gets rounded moved at random, by up to this many nudges."""


class Noise(NamedTuple):
    """Per element of one output."""

    spread: Array
    """How far rounding was seen to move it."""
    allowance: Array
    """The error that it may have on top of its tolerance."""


def nudge(dtype: str, precision: str) -> float:
    """Relative to the value. Sums round again and again in a wide type, but only once in a narrow one."""
    return (0.75 if dtype in NARROW_RTOL or precision == "FP16" else 1.5) * epsilon(dtype, precision)


def measure_noise(run: NudgedRun | None, expected: Tensors, precision: str) -> dict[str, Noise]:
    """By float output. `run` is None for a graph that rounds nothing but its results."""
    floats = {name: value for name, value in expected.items() if dtypes.name_of(value.dtype) in dtypes.INEXACT}
    if run is None:
        return {name: Noise(*[np.broadcast_to(0.0, value.shape)] * 2) for name, value in floats.items()}
    with np.errstate(all="ignore"):
        near, far = (_spread(run, floats, reach) for reach in (1, FAR))
        return {
            name: Noise(near[name], _allowance(value, near[name], far[name], precision))
            for name, value in floats.items()
        }


def _allowance(value: Array, near: Array, far: Array, precision: str) -> Array:
    """Where an output is smooth, a larger nudge moves it further. At a step, such as a tie, any nudge moves it by the
    same jump. In a deep model a few smooth elements miss the growth by chance, so those that miss it keep at most the
    spread that is typical of their output, which is far too little to cover a jump.
    """
    smooth = np.isfinite(near) & (far >= LEAST_GROWTH * near)
    typical = np.median(np.where(smooth, near, 0)) if near.size else 0
    spread = np.where(smooth, near, np.fmin(near, typical))
    # The tolerance is there for the part that is in proportion to the value.
    proportional = 2 * nudge(dtypes.name_of(value.dtype), precision) * np.abs(dtypes.widened(value))
    return np.asarray(SPREADS_ALLOWED * np.fmax(spread - proportional, 0))


def _spread(run: NudgedRun, floats: Tensors, reach: int) -> Tensors:
    spread = {name: np.zeros(value.shape) for name, value in floats.items()}
    for _ in range(TRIALS):
        try:
            moved = run(reach)
        except BrokenTestError:
            continue  # The nudge left the op's domain, which earns no allowance.
        for name, value in floats.items():
            if moved[name].shape == value.shape:
                spread[name] = np.fmax(spread[name], np.abs(dtypes.widened(moved[name]) - dtypes.widened(value)))
    return spread
