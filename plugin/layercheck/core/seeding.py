"""Makes all the randomness that a test can reach depend on the case alone, and puts it back afterwards."""

import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np

OwnGenerator = np.random.Generator | np.random.RandomState | random.Random


def generators_in(*namespaces: object) -> list[OwnGenerator]:
    """The generators that modules and classes keep."""
    values = (value for namespace in namespaces for value in vars(namespace).values())
    kinds = (np.random.Generator, np.random.RandomState, random.Random)
    return [value for value in values if issubclass(type(value), kinds)]


@contextmanager
def seeded(seed: int, generators: Iterable[OwnGenerator] = ()) -> Iterator[None]:
    """Keras takes the seeds of its initializers from `random`, so its weights follow."""
    numpy_state, python_state = np.random.get_state(legacy=False), random.getstate()
    np.random.seed(seed)
    random.seed(seed)
    streams = count()
    for generator in generators:
        _reseed(generator, [seed, next(streams)])
    default_rng, case_seed = np.random.default_rng, seed

    def reproducible_rng(seed: Any = None) -> np.random.Generator:
        return default_rng([case_seed, next(streams)] if seed is None else seed)

    try:
        np.random.default_rng = reproducible_rng
        yield
    finally:
        np.random.default_rng = default_rng
        np.random.set_state(numpy_state)
        random.setstate(python_state)


def _reseed(generator: OwnGenerator, seed: list[int]) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    elif isinstance(generator, np.random.RandomState):
        generator.seed(seed)
    else:
        generator.seed(str(seed))
