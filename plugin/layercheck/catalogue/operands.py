"""The operands of a sample: how each gets its values in each input set."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from layercheck.catalogue.edges import FILLING, edge_values
from layercheck.core import dtypes
from layercheck.core.case import ORDINARY
from layercheck.core.inputs import default_values
from layercheck.core.model import Array

RESHAPED = "reshaped"
AGAIN = "again"
SCATTERED_SHARE = 4


class Draw(NamedTuple):
    """What an operand needs to know to give its value in one input set."""

    set_name: str
    dtype: str
    rng: np.random.Generator
    stride: int | None
    """In an elementwise op: how often to repeat each edge value, so that it meets those of the earlier operands."""


@dataclass(frozen=True)
class Data:
    """Generated values: seeded ordinary ones, and each edge set of the dtype."""

    shape: Sequence[int]
    _: KW_ONLY
    dtype: str | None = None
    """The default is the swept dtype."""
    between: tuple[float, float] | None = None
    """The half-open range of the ordinary values."""
    where: Callable[[Any], bool] | None = None
    """Which values TensorFlow defines the op for. It holds for ordinary and edge values alike."""
    edges: bool = True
    const: bool = False
    then: Sequence[int] | None = None
    """A second shape. The sizes that differ are dynamic, and the model is fed shape, then this, then shape."""

    def set_names(self, dtype: str) -> Iterable[str]:
        return [name for name in edge_values(dtype) if self.palette(name, dtype)]

    def palette(self, set_name: str, dtype: str) -> list[Any]:
        values = edge_values(dtype).get(set_name, []) if self.edges else []
        allowed = [value for value in values if self.where is None or self.where(value)]
        # Without its NaN or its infinities, such a set would only repeat the ordinary one.
        return [] if set_name in ("nan", "inf") and np.isfinite(allowed).all() else allowed

    def value(self, draw: Draw) -> Array:
        shape = self.then if draw.set_name == RESHAPED and self.then is not None else self.shape
        values = self._ordinary(draw.rng, draw.dtype, shape)
        palette = np.array(self.palette(draw.set_name, draw.dtype), dtypes.numpy_dtype(draw.dtype))
        if not (palette.size and values.size):
            return values
        flat, steps = values.reshape(-1), np.arange(values.size)
        if draw.stride is not None:
            # An operand too small to hold every pair steps through the values at another pace instead.
            flat[:] = palette[(steps // draw.stride if values.size > draw.stride else steps * 3 + 1) % palette.size]
        else:
            count = values.size if draw.set_name in FILLING else max(values.size // SCATTERED_SHARE, palette.size)
            places = draw.rng.permutation(values.size)[:count]
            flat[places] = palette[steps[: len(places)] % palette.size]
        return flat.reshape(shape)

    def _ordinary(self, rng: np.random.Generator, dtype: str, shape: Sequence[int]) -> Array:
        values = self._draw(rng, dtype, shape)
        for _ in range(100):
            if self.where is None or (allowed := np.vectorize(self.where, [bool])(values)).all():
                return values
            values = np.where(allowed, values, self._draw(rng, dtype, shape))
        raise ValueError("`where` refuses nearly all ordinary values; give `between` as well")

    def _draw(self, rng: np.random.Generator, dtype: str, shape: Sequence[int]) -> Array:
        if self.between is None or dtype not in dtypes.FLOATS + dtypes.INTEGERS:
            return default_values(rng, dtype, shape)
        low, high = self.between
        if dtype in dtypes.FLOATS:
            return dtypes.as_array(rng.uniform(low, high, shape), dtype)
        limits = np.iinfo(dtype)
        return np.asarray(rng.integers(max(int(low), limits.min), min(int(high), limits.max + 1), shape, dtype))


@dataclass(frozen=True, init=False)
class Values:
    """Literal values by input set. A set that is not named gets the ordinary ones."""

    sets: dict[str, ArrayLike] = field(hash=False)
    dtype: str | None
    const: bool

    def __init__(
        self, ordinary: ArrayLike, *, dtype: str | None = None, const: bool = False, **sets: ArrayLike
    ) -> None:
        vars(self).update(sets={ORDINARY: ordinary, **sets}, dtype=dtype, const=const)

    def set_names(self, dtype: str) -> Iterable[str]:
        return self.sets

    def value(self, draw: Draw) -> Array:
        literal = self.sets.get(draw.set_name, self.sets[ORDINARY])
        # Straight to the dtype: numpy then refuses an integer that doesn't fit, where a cast would wrap it.
        return np.array(literal, draw.dtype) if draw.dtype in dtypes.INTEGERS else dtypes.as_array(literal, draw.dtype)


Operand = Data | Values
