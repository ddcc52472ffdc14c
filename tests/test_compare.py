"""Properties of the comparison."""

import re

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from layercheck.core import dtypes
from layercheck.core.compare import Rounding, compare
from layercheck.core.inputs import default_values, seed_for
from layercheck.core.rounding_noise import Noise
from layercheck.core.tolerance import EXACT, Accuracy, Arithmetic, Tolerance

SHAPES = arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=4)
FLOATS = arrays.arrays(st.sampled_from([np.float16, np.float32, np.float64]), SHAPES)
FINITE = arrays.arrays(np.float32, 5, elements=st.floats(-1e6, 1e6, width=32))


def default_for(array):
    return Accuracy().tolerance(dtypes.name_of(array.dtype), "FP32", Arithmetic())


@given(FLOATS | arrays.arrays(arrays.integer_dtypes(endianness="=") | st.sampled_from([bool, np.complex64]), SHAPES))
def test_an_array_agrees_with_itself(array):
    assert compare(array, array.copy(), EXACT) == ((), 0)


@given(FLOATS)
def test_zeros_never_pass_for_normal_numbers(array):
    assume((np.abs(array) > 2 * np.finfo(array.dtype).smallest_normal).any())
    assert compare(array, np.zeros_like(array), default_for(array)).problem


@given(st.sampled_from([np.nan, np.inf, -np.inf]), st.floats(width=32))
def test_a_non_finite_value_matches_only_itself(special, other):
    assume(str(special) != str(other))
    first, second = np.float32([special]), np.float32([other])
    anything = Tolerance(1e30, 1e30, scaled=True, allows_cancellation=True)
    boundless = Rounding(lambda: Noise(np.float32([np.inf]), np.float32([np.inf])))
    assert compare(first, second, anything, boundless).problem
    assert compare(second, first, anything, boundless).problem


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


@given(FINITE, st.sampled_from([0, -1]), st.floats(0, 0.4))
def test_no_allowance_passes_zeros_or_the_negation_for_an_output_above_its_noise(expected, factor, noise):
    assume(np.abs(expected).max() > 1e-30)
    rounding = Rounding(lambda: Noise(noise * np.abs(expected), np.full(5, np.inf)))
    assert compare(expected, factor * expected, default_for(expected), rounding).problem


@given(FINITE, st.integers(0, 4))
def test_a_product_loses_no_element_however_small_beside_the_others(expected, index):
    assume(abs(expected[index]) > 1e-30)
    actual = np.where(np.arange(5) == index, 0, expected)
    tolerance = Accuracy().tolerance("float32", "FP32", Arithmetic(keeps_small_values=True))
    assert compare(expected, actual, tolerance, Rounding(lambda: Noise(np.zeros(5), np.zeros(5)))).problem


def test_each_kind_of_difference_is_told_apart():
    expected, actual = np.float32([np.nan, 1, 2, 4]), np.float64([[0, 1, 2, 5]])
    found = compare(expected, actual, default_for(expected)).differences
    assert [(each.kind, each.detail) for each in found] == [
        ("dtype", "float64 for float32"),
        ("shape", "rank +1"),
        ("non_finite", ""),
        ("values", ""),
    ]
    assert (found[-1].size.error, found[-1].size.share) == (0.2, 0.25)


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
