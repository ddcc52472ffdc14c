"""Matches the user's shapes and values to a model's inputs, and makes up the values that are not given."""

import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from layercheck.core import dtypes
from layercheck.core.differences import format_shape
from layercheck.core.errors import BadInputError
from layercheck.core.inputs import concrete_shape, default_values, seed_for
from layercheck.core.model import Array, Shape, TensorSpec
from layercheck.models.request import ONLY_INPUT, Request, as_bad_input

T = TypeVar("T")
Inputs = Mapping[str, TensorSpec]
"""Placeholders by the names that the user knows."""


def with_shapes(inputs: Inputs, shapes: Mapping[str, Shape]) -> Inputs:
    given = _by_input(inputs, shapes)
    return {
        name: replace(spec, shape=_merged(name, spec.shape, given.get(name), "the shape given"))
        for name, spec in inputs.items()
    }


def values_for(inputs: Inputs, request: Request) -> dict[str, Array]:
    """By placeholder."""
    if request.inputs is None:
        return {spec.name: _made_up(spec, seed_for(request.seed, name)) for name, spec in inputs.items()}
    given = _read_arrays(request.inputs) if isinstance(request.inputs, Path) else request.inputs
    if not isinstance(given, Mapping):
        raise BadInputError(f"inputs must be values by name, or an .npz file; the names are: {', '.join(inputs)}")
    given = _by_input(inputs, given)
    if missing := [name for name in inputs if name not in given]:
        raise BadInputError(f"no values are given for input {', '.join(map(repr, missing))}")
    return {spec.name: _fitted(name, spec, given[name]) for name, spec in inputs.items()}


def _read_arrays(path: Path) -> dict[str, Array]:
    if not path.is_file():
        raise BadInputError(f"{path}: no such file")
    if not zipfile.is_zipfile(path):
        raise BadInputError(f"{path}: truncated, or not an .npz file")
    with as_bad_input(f"{path} can't be read"), np.load(path, allow_pickle=False) as arrays:
        return dict(arrays)


def _by_input(inputs: Inputs, given: Mapping[str, T]) -> dict[str, T]:
    spelling = {spelt: name for name in inputs for spelt in (f"{name}:0", name)}
    if len(inputs) == 1:
        # np.savez calls an array without a name arr_0.
        spelling |= dict.fromkeys((ONLY_INPUT, "arr_0"), *inputs)
    if unknown := [name for name in given if name not in spelling]:
        problem = f"the model has no input '{unknown[0]}'" if unknown[0] else "name the input that is meant"
        raise BadInputError(f"{problem}; its inputs are: {', '.join(inputs) or 'none'}")
    return {spelling[name]: value for name, value in given.items()}


def _merged(name: str, declared: Shape, given: Shape, what: str) -> Shape:
    if not tf.TensorShape(declared).is_compatible_with(given):
        raise BadInputError(f"input '{name}' has shape {format_shape(declared)}, but {what} is {format_shape(given)}")
    merged = tf.TensorShape(declared).merge_with(given)
    return None if merged.rank is None else tuple(merged.as_list())


def _made_up(spec: TensorSpec, seed: int) -> Array:
    shape = concrete_shape(spec.shape)
    with as_bad_input(f"no values can be made for an input of shape {format_shape(shape)}"):
        values = default_values(np.random.default_rng(seed), spec.dtype, shape)
    # A model's integer inputs are mostly indices, such as token ids.
    return np.asarray(np.abs(values)) if spec.dtype in dtypes.SIGNED else values


def _fitted(name: str, spec: TensorSpec, given: ArrayLike) -> Array:
    with as_bad_input(f"the values for input '{name}' can't be read as {spec.dtype}"):
        array = np.asarray(given)
        fitted = dtypes.as_array(array, spec.dtype)
    is_text = [dtypes.name_of(each.dtype) == "string" for each in (array, fitted)]
    is_exact = spec.dtype in (*dtypes.INEXACT, "string") or np.array_equal(array, fitted)
    if is_text[0] != is_text[1] or not is_exact or np.iscomplexobj(array) > np.iscomplexobj(fitted):
        raise BadInputError(f"input '{name}' is {spec.dtype}, which can't hold the {array.dtype} values given")
    _merged(name, spec.shape, array.shape, "the shape of its values")
    return fitted
