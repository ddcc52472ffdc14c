"""Dtypes by name. Strings are object arrays of bytes, as TensorFlow returns them."""

from functools import cache
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike

from layercheck.core.model import Array

FLOATS = ("float32", "float64", "float16", "bfloat16")
COMPLEX = ("complex64", "complex128")
SIGNED = ("int32", "int64", "int8", "int16")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
INTEGERS = SIGNED + UNSIGNED
INEXACT = FLOATS + COMPLEX
ALL = (*FLOATS, *INTEGERS, "bool", *COMPLEX, "string")


@cache
def numpy_dtype(name: str) -> np.dtype[Any]:
    dtype: np.dtype[Any] = np.dtype({"string": object, "bfloat16": ml_dtypes.bfloat16}.get(name, name))
    return dtype


@cache
def name_of(dtype: np.dtype[Any]) -> str:
    return "string" if dtype.kind in "OSUT" else dtype.name


@cache
def float_info(name: str) -> Any:
    return ml_dtypes.finfo(numpy_dtype(name))


def as_array(value: ArrayLike, dtype: str) -> Array:
    if dtype != "string":
        with np.errstate(all="ignore"):
            return np.asarray(value).astype(numpy_dtype(dtype), order="C", copy=False)
    items = np.asarray(value, dtype=object)
    encoded = [item if isinstance(item, bytes) else str(item).encode() for item in items.flat]
    return np.array(encoded, dtype=object).reshape(items.shape)


def round_to_half(array: Array) -> Array:
    """Rounds f32 and f64 to the nearest f16. Values that f16 would turn into zero or infinity are kept."""
    if array.dtype not in (np.float32, np.float64):
        return array
    with np.errstate(all="ignore"):
        half = array.astype(np.float16)
    return np.where(np.isfinite(half) & (half != 0), half, array)


def widened(array: Array) -> Array:
    """As f64 or c128, in which differences of narrower numbers are exact."""
    return array.astype(np.complex128 if np.iscomplexobj(array) else np.float64)


def magnitude(array: Array) -> float:
    """The largest finite magnitude among floats, and 0 for any other dtype."""
    if name_of(array.dtype) not in INEXACT:
        return 0.0
    sizes = np.abs(array.astype(np.float32) if array.itemsize < 4 else array)
    largest = sizes.max(initial=0)
    return float(largest if np.isfinite(largest) else sizes.max(where=np.isfinite(sizes), initial=0))
