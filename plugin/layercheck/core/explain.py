"""Names the cause of a mismatch where the evidence is clear, and says nothing where it isn't.

Each cause predicts what the backend would give. It is named only if that holds, and would hardly hold by luck.
"""

import math
import operator
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Any

import numpy as np

from layercheck.core import dtypes
from layercheck.core.compare import compare
from layercheck.core.differences import layout_differences
from layercheck.core.model import Array, Tensors
from layercheck.core.tolerance import EXACT, Tolerance
from layercheck.core.verdict import BrokenTestError

# The known-failure updater groups by these, so they hold nothing that varies between cases.
OUTPUTS_SWAPPED = "outputs are swapped"
AXES_SWAPPED = "axes are swapped"
NARROWED = "integers are narrowed to 32 bits"
THROUGH_FLOAT = "integers are passed through a float"
SATURATED = "saturation instead of wrap-around"
TRUNCATED = "truncation instead of floor"
DOUBLE_AS_SINGLE = "f64 is computed as f32"
BFLOAT16_ROUNDING = "values are rounded to bf16"
NAN_LOST = "NaN is lost"

CONVINCING_BITS = 15
"""How unlikely, in bits, a match must be to have come about by chance."""
HIGHEST_RANK = 5
PLACES_EXAMINED = 256
# Altered inputs could make these run for ever, or fill the memory.
UNBOUNDED_OPS = frozenset({"Range", "RaggedRange", "While", "StatelessWhile", "NextIteration"})
UNARY = frozenset({"Neg", "Abs", "Square", "Cast", "Floor"})
Formulas = dict[str, Callable[..., Any]]
WRAPPING: Formulas = {
    "Add": operator.add,
    "AddV2": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Neg": operator.neg,
    "Abs": abs,
    "Square": lambda x: x * x,
    "SquaredDifference": lambda x, y: (x - y) ** 2,
    "Cast": lambda x: x,
}
TRUNCATING: Formulas = {
    "Floor": np.trunc,
    "FloorDiv": lambda x, y: (x - np.fmod(x, y)) // y if x.dtype.kind in "iu" else np.trunc(x / y),
    "FloorMod": np.fmod,
}


@dataclass(frozen=True)
class Mismatch:
    """One wrong output, among all those of one run."""

    name: str
    expected: Tensors
    actual: Tensors
    tolerance: Tolerance = EXACT
    feeds: Tensors | None = None
    ops: Collection[str] = ()
    rerun: Callable[[Tensors], Tensors] | None = None

    @property
    def want(self) -> Array:
        return self.expected[self.name]

    @property
    def got(self) -> Array:
        return self.actual[self.name]

    @cached_property
    def wrong(self) -> Array:
        want, got = self.want, self.got
        if dtypes.name_of(want.dtype) not in dtypes.FLOATS:
            return np.asarray(want != got)
        want, got = want.astype(np.float64), got.astype(np.float64)
        absolute = self.tolerance.absolute(dtypes.magnitude(want))
        return np.asarray(~np.isclose(got, want, self.tolerance.rtol, absolute, equal_nan=True))

    def is_given_by(self, prediction: Array, actual: Array | None = None) -> bool:
        actual = self.got if actual is None else actual
        return not compare(np.asarray(prediction), actual, self.tolerance).problem

    def follows_from_inputs(self, sources: Collection[str], change: Callable[[Array], Array]) -> bool:
        """Whether TensorFlow gives the backend's answer once its inputs, and perhaps its output, are changed."""
        if not (self.rerun and self.feeds and UNBOUNDED_OPS.isdisjoint(self.ops) and _is_telling(self.got)):
            return False
        changed = {name: change(value) for name, value in self.feeds.items() if dtypes.name_of(value.dtype) in sources}
        if all(np.array_equal(value, self.feeds[name], equal_nan=True) for name, value in changed.items()):
            return False
        try:
            result = self.rerun({**self.feeds, **changed})[self.name]
        except BrokenTestError:
            return False
        return self.is_given_by(result) or (
            dtypes.name_of(result.dtype) in sources and self.is_given_by(change(result))
        )

    def applications(self, formulas: Formulas) -> list[tuple[Callable[..., Any], tuple[Array, ...]]]:
        """For a graph of one op whose operands are all fed: its formula with each order of the operands."""
        ops, feeds = list(set(self.ops) - {"Placeholder", "Identity"}), list((self.feeds or {}).values())
        if len(ops) != 1 or ops[0] not in formulas or len(feeds) != (1 if ops[0] in UNARY else 2):
            return []
        try:
            operands = [np.broadcast_to(feed, self.want.shape) for feed in feeds]
        except ValueError:
            return []  # The op is applied more than once.
        return [(formulas[ops[0]], order) for order in permutations(operands)]


def explain(mismatch: Mismatch) -> str | None:
    with np.errstate(all="ignore"):
        if _outputs_swapped(mismatch):
            return OUTPUTS_SWAPPED
        if _axes_swapped(mismatch):
            return AXES_SWAPPED
        if layout_differences(mismatch.want, mismatch.got) or not mismatch.wrong.any():
            return None
        return next((cause for cause, holds in _CAUSES.items() if holds(mismatch)), None)


def _is_telling(array: Array) -> bool:
    """Whether an array is varied enough that a guess would not hit it."""
    sample = array.ravel()[:PLACES_EXAMINED]
    if dtypes.name_of(array.dtype) == "string":
        return len(set(sample)) > 1
    values = np.abs(sample.astype(np.complex128))
    values = values[np.isfinite(values)]
    if dtypes.name_of(array.dtype) in dtypes.INEXACT and (values != np.round(values)).any():
        return True
    distinct = len(set(sample.tolist()))
    return distinct > 1 and bool(max(array.size * math.log2(distinct), np.log2(1 + values).sum()) >= CONVINCING_BITS)


def _outputs_swapped(m: Mismatch) -> bool:
    def holds(name: str, other: str) -> bool:
        return not layout_differences(m.expected[other], m.actual[name]) and m.is_given_by(
            m.expected[other], m.actual[name]
        )

    names = [name for name in m.actual if name in m.expected and name != m.name]
    source = next((name for name in names if holds(m.name, name)), None)
    return (
        source is not None
        and any(holds(name, m.name) for name in names)
        and (_is_telling(m.got) or _is_telling(m.want))
    )


def _axes_swapped(m: Mismatch) -> bool:
    want, got = m.want, m.got
    if not 2 <= want.ndim <= HIGHEST_RANK or (want.dtype, want.size) != (got.dtype, got.size) or want.size < 4:
        return False
    if want.dtype.kind in "fiub" and not m.is_given_by(np.sort(want, axis=None), np.sort(got, axis=None)):
        return False
    # Values that are in order under another shape show a wrong reshape just as well.
    if not _is_telling(want) or m.is_given_by(want.ravel(), got.ravel()):
        return False
    orders = (want.transpose(order) for order in permutations(range(want.ndim)))
    return any(got.shape in (each.shape, want.shape) and m.is_given_by(each.reshape(got.shape)) for each in orders)


def _narrowed(m: Mismatch) -> bool:
    def wrap(array: Array) -> Array:
        return array.astype(np.int32).astype(array.dtype)

    def wrap_unsigned(array: Array) -> Array:
        return array.astype(np.uint32).astype(array.dtype)

    def clamp(array: Array) -> Array:
        return np.asarray(np.clip(array, max(-(2**31), np.iinfo(array.dtype).min), 2**31 - 1))

    return _integers_changed(m, ("int64", "uint64"), wrap, wrap_unsigned, clamp) or _integers_changed(
        m, ("uint32",), clamp
    )


def _through_float(m: Mismatch) -> bool:
    def through(kind: str) -> Callable[[Array], Array]:
        def change(array: Array) -> Array:
            floats, highest = array.astype(kind), np.iinfo(array.dtype).max
            return np.where(floats >= float(highest + 1), array.dtype.type(highest), floats.astype(array.dtype))

        return change

    return _integers_changed(m, ("int32", "uint32", "int64", "uint64"), through("float32"), through("float64"))


def _integers_changed(m: Mismatch, sources: Collection[str], *changes: Callable[[Array], Array]) -> bool:
    # An output that was never written is zeros too.
    if dtypes.name_of(m.want.dtype) in sources and m.got.any() and any(m.is_given_by(each(m.want)) for each in changes):
        return True
    return any(m.follows_from_inputs(sources, change) for change in changes)


def _saturated(m: Mismatch) -> bool:
    if m.want.dtype.kind not in "iu" or WRAPPING.keys().isdisjoint(m.ops):
        return False
    limits, got = np.iinfo(m.want.dtype), m.got[m.wrong]
    if not np.isin(got, np.array([limits.min, limits.max], got.dtype)).all():
        return False
    applications = m.applications(WRAPPING)
    if not applications:
        rest = m.got[~m.wrong]
        return len(got) > 1 and bool(got.any()) and bool(((rest != limits.min) & (rest != limits.max)).any())
    for formula, operands in applications:
        if all(operand.dtype.kind in "iu" for operand in operands):
            # As Python's integers, which don't overflow.
            exact = formula(*(x[m.wrong][:PLACES_EXAMINED].astype(object) for x in operands))
            if (np.clip(exact, limits.min, limits.max) == got[:PLACES_EXAMINED].astype(object)).all():
                return bool(m.got.any())
    return False


def _truncated(m: Mismatch) -> bool:
    if TRUNCATING.keys().isdisjoint(m.ops) or dtypes.name_of(m.want.dtype) not in dtypes.FLOATS + dtypes.SIGNED:
        return False
    if applications := m.applications(TRUNCATING):
        return bool(m.got.any()) and any(m.is_given_by(formula(*operands)) for formula, operands in applications)
    want, got = m.want[m.wrong], m.got[m.wrong]
    is_one_up = bool((want < 0).all() and (got == want + 1).all())
    return is_one_up and len(want) >= max(2, (m.want < 0).sum() / 2) and bool((m.want > 0).any())


def _rounded(m: Mismatch, sources: Collection[str], narrow: str) -> bool:
    def change(array: Array) -> Array:
        return array.astype(dtypes.numpy_dtype(narrow)).astype(array.dtype)

    if dtypes.name_of(m.want.dtype) in sources:
        want, got = m.want[m.wrong], m.got[m.wrong]
        # Whole numbers fit a narrow type, whatever made them.
        fractions = int((np.isfinite(got) & (got != np.round(got))).sum())
        if m.got.any() and np.array_equal(change(want), got) and (fractions or len(got) > 1 or _is_telling(m.got)):
            return True
        is_narrow = np.array_equal(change(m.got), m.got, equal_nan=True) and not np.array_equal(change(want), want)
        # Several roundings in a row stay near, but not at, the rounded reference.
        near = Tolerance(8 * float(dtypes.float_info(narrow).eps), scaled=True)
        if is_narrow and fractions > 1 and not compare(change(m.want), m.got, near).problem:
            return True
    return m.follows_from_inputs(sources, change)


def _nan_lost(m: Mismatch) -> bool:
    if dtypes.name_of(m.want.dtype) not in dtypes.FLOATS or not np.isnan(m.want[m.wrong]).all():
        return False
    rest = m.got[~m.wrong]
    floats = [value for value in (m.feeds or {}).values() if dtypes.name_of(value.dtype) in dtypes.FLOATS]
    return bool((~np.isnan(rest) & (rest != 0)).any()) or any(np.isnan(value).any() for value in floats)


_CAUSES: dict[str, Callable[[Mismatch], bool]] = {
    NAN_LOST: _nan_lost,
    TRUNCATED: _truncated,
    SATURATED: _saturated,
    NARROWED: _narrowed,
    THROUGH_FLOAT: _through_float,
    DOUBLE_AS_SINGLE: lambda m: _rounded(m, ("float64",), "float32"),
    BFLOAT16_ROUNDING: lambda m: _rounded(m, ("float32", "float64"), "bfloat16"),
}
