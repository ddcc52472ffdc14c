"""Properties of the comparison."""

import re

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from layercheck.core import dtypes
from layercheck.core.compare import compare
from layercheck.core.inputs import default_values, seed_for
from layercheck.core.tolerance import EXACT, Accuracy, Tolerance

SHAPES = arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=4)
FLOATS = arrays.arrays(st.sampled_from([np.float16, np.float32, np.float64]), SHAPES)
FINITE = arrays.arrays(np.float32, 5, elements=st.floats(-1e6, 1e6, width=32))


def default_for(array):
    return Accuracy().tolerance(dtypes.name_of(array.dtype), "FP32", only_moves=False, has_steps=False)


@given(FLOATS | arrays.arrays(arrays.integer_dtypes(endianness="=") | st.sampled_from([bool, np.complex64]), SHAPES))
def test_an_array_agrees_with_itself(array):
    assert compare(array, array.copy(), EXACT) == (None, 0)


@given(FLOATS)
def test_zeros_never_pass_for_normal_numbers(array):
    assume((np.abs(array) > 2 * np.finfo(array.dtype).smallest_normal).any())
    assert compare(array, np.zeros_like(array), default_for(array)).problem


@given(st.sampled_from([np.nan, np.inf, -np.inf]), st.floats(width=32))
def test_a_non_finite_value_matches_only_itself(special, other):
    assume(str(special) != str(other))
    first, second, anything = (
        np.float32([special]),
        np.float32([other]),
        Tolerance(1e30, 1e30, allows_cancellation=True),
    )
    assert compare(first, second, anything, lambda: np.float32([np.inf])).problem
    assert compare(second, first, anything, lambda: np.float32([np.inf])).problem


@given(st.integers(-(2**63), 2**63 - 2))
def test_integers_that_differ_by_one_never_agree(number):
    assert compare(np.int64([number]), np.int64([number + 1]), Tolerance(1, 1)).problem


@given(SHAPES, SHAPES)
def test_nothing_broadcasts(first, second):
    assert bool(compare(np.ones(first), np.ones(second), Tolerance(1, 1)).problem) == (first != second)


@given(FINITE, FINITE)
def test_the_tolerance_that_a_failure_names_would_pass(expected, actual):
    problem = compare(expected, actual, default_for(expected)).problem
    assume(problem)
    eps = float(re.search(r"A flat tolerance of (\S+)", problem)[1])
    assert not compare(expected, actual, Tolerance(eps, eps)).problem


def test_strings_are_exact_in_either_representation():
    expected = dtypes.as_array(["a", "é"], "string")
    assert not compare(expected, np.array(["a", "é"]), EXACT).problem
    assert "1 of 2 elements differ" in compare(expected, np.array(["a ", "é"]), Tolerance(1, 1)).problem


@given(st.sampled_from(dtypes.ALL), SHAPES, st.text())
def test_default_inputs_suit_their_dtype_and_follow_the_seed(dtype, shape, name):
    first, second = (default_values(np.random.default_rng(seed_for(7, name)), dtype, shape) for _ in range(2))
    assert (dtypes.name_of(first.dtype), first.shape) == (dtype, shape)
    assert np.array_equal(first, second)
    assert dtype != "float32" or not (first == np.round(first)).any()
