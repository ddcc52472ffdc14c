"""Seeds and default input values."""

import hashlib
from collections.abc import Sequence

import numpy as np

from layercheck.core import dtypes
from layercheck.core.model import Array, Shape

WORDS = ("", "a", "Layer", "two words", " padded ", "12.5", "naïve", "検査")
UNKNOWN_SIZE = 3


def seed_for(seed: int, name: str) -> int:
    """A 32-bit seed that depends on the run's seed and on one name, and on nothing else."""
    return int.from_bytes(hashlib.blake2s(f"{seed}:{name}".encode(errors="replace"), digest_size=4).digest())


def concrete_shape(shape: Shape) -> tuple[int, ...]:
    return tuple(UNKNOWN_SIZE if size is None else size for size in ((None, None) if shape is None else shape))


def default_values(rng: np.random.Generator, dtype: str, shape: Sequence[int]) -> Array:
    """Values of both signs. Floats use their whole mantissa, because whole numbers hide rounding faults."""
    if dtype == "string":
        return dtypes.as_array(rng.choice(WORDS, shape), dtype)
    if dtype == "bool":
        return dtypes.as_array(rng.integers(0, 2, shape), dtype)
    if dtype in dtypes.INTEGERS:
        return dtypes.as_array(rng.integers(0 if dtype in dtypes.UNSIGNED else -9, 10, shape), dtype)
    values = rng.uniform(-3, 3, shape)
    return dtypes.as_array(values + 1j * rng.uniform(-3, 3, shape) if dtype in dtypes.COMPLEX else values, dtype)
