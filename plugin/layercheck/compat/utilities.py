"""The helper functions that OpenVINO-style tests import from `common`."""

import os
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from layercheck.core import dtypes
from layercheck.core.compare import compare
from layercheck.core.model import Array
from layercheck.core.tolerance import Tolerance

T = TypeVar("T")


def check_ir_version(left: int | None, right: int | None, ir_version: int | str) -> bool:
    return (left is None or left <= int(ir_version)) and (right is None or int(ir_version) < right)


def allclose(cur_array: ArrayLike, ref_array: ArrayLike, atol: float, rtol: float) -> bool:
    """layercheck's comparison at a flat tolerance. Tests pass values they derived, so dtypes may differ."""
    actual, expected = np.asarray(cur_array), np.asarray(ref_array)
    kinds = {dtypes.name_of(actual.dtype), dtypes.name_of(expected.dtype)}
    if "string" in kinds and len(kinds) > 1:
        return False
    shared = "string" if "string" in kinds else dtypes.name_of(np.result_type(actual, expected))
    return not compare(
        dtypes.as_array(expected, shared), dtypes.as_array(actual, shared), Tolerance(rtol, atol)
    ).problem


def mix_array_with_value(input_array: ArrayLike, value: Any) -> Array:
    array = np.asarray(input_array)
    return np.where(np.random.random(array.shape) < 0.5, np.asarray(value).astype(_holder(array)), array)


def mix_array_with_several_values(input_array: ArrayLike, values: Sequence[Any], rng: Any) -> Array:
    (mixed,) = _scatter([input_array], [[value] for value in values], rng)
    return mixed


def mix_two_arrays_with_several_values(
    input_array1: ArrayLike, input_array2: ArrayLike, values: Sequence[Sequence[Any]], rng: Any
) -> tuple[Array, Array]:
    first, second = _scatter([input_array1, input_array2], values, rng)
    return first, second


def _scatter(inputs: Sequence[ArrayLike], rows: Sequence[Sequence[Any]], rng: Any) -> list[Array]:
    """Each row has a value per array. One share of the places goes to each row, and one keeps the array's own."""
    arrays = [np.asarray(each) for each in inputs]
    shape = np.broadcast_shapes(*(array.shape for array in arrays))
    share = rng.permutation(int(np.prod(shape))).reshape(shape) % (len(rows) + 1)
    for index, row in enumerate(rows):
        arrays = [
            np.where(share == index, np.asarray(value).astype(_holder(array)), array)
            for array, value in zip(arrays, row, strict=True)
        ]
    return arrays


def _holder(array: Array) -> Any:
    """The array's dtype, without the fixed width that would cut a longer string."""
    return array.dtype.type if array.dtype.kind in "SU" else array.dtype


def run_in_jenkins() -> bool:
    return "JENKINS_URL" in os.environ


def permute_nchw_to_nhwc(shape: T, use_legacy_frontend: bool = False) -> T:
    """The frontend keeps TensorFlow's layout, so nothing moves."""
    return shape


permute_nhwc_to_nchw = permute_nchw_to_nhwc


def permute_axis(axis: int, permutation: Sequence[int]) -> int:
    return permutation[axis]
