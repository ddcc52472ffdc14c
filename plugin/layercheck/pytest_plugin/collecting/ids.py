"""Readable ids for the parameters of layer tests. Nothing in them depends on the process."""

import hashlib
from collections.abc import Mapping
from enum import Enum

import numpy as np

LONGEST = 100


def parameter_id(value: object) -> str | None:
    """None leaves the value to pytest."""
    if value is None or isinstance(value, str | bytes | int | float | complex | Enum):
        return None
    text = _describe(value)
    if len(text) > LONGEST:
        text = f"{text[: LONGEST - 9]}~{hashlib.blake2s(text.encode(errors='replace'), digest_size=4).hexdigest()}"
    return text.encode("unicode_escape").decode() or None


def _describe(value: object) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{_describe(key)}={_describe(item)}" for key, item in value.items()) or "{}"
    if isinstance(value, list | tuple | range):
        return f"({','.join(map(_describe, value[:LONGEST]))})"
    if isinstance(value, set | frozenset):
        return f"({','.join(sorted(map(_describe, value)))})"
    if isinstance(value, np.ndarray):
        return f"{value.dtype.name}{_describe(value.shape)}"
    if value is None or isinstance(value, str | bytes | int | float | complex | np.generic | np.dtype | slice):
        return str(value)
    name = getattr(value, "__name__", None) or getattr(value, "name", None)
    return name.strip("<>") if isinstance(name, str) else type(value).__name__
