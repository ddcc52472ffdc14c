import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from layercheck.core import dtypes
from layercheck.core import explain as causes
from layercheck.core.explain import Mismatch, explain
from layercheck.core.inputs import default_values
from layercheck.core.tolerance import EXACT, Tolerance
from layercheck.graphs.cases import Draft, build_case
from layercheck.graphs.graph import Graph
from layercheck.pipeline.runner import check

TIGHT = Tolerance(1e-11, scaled=True)
DOUBLES = np.linspace(0.1, 2.9, 9).reshape(3, 3)
SINGLES = np.float32(DOUBLES)
BIG = np.int64([2**40 + 5, -(2**35) - 1, 7])
ODD = np.int32([2**24 + 1, 2_000_000_001, 3])
A, B = np.int8([100, -100, 3]), np.int8([100, -90, 4])
X, Y = np.int32([-7, 7, -8, -1]), np.int32([2, 2, 3, 4])


def through(array, dtype):
    return array.astype(dtypes.numpy_dtype(dtype)).astype(array.dtype)


def cause(want, got, *ops, feeds=(), function=None, tolerance=EXACT):
    rerun = function and (lambda feeds: {"y": function(*feeds.values())})
    named = {f"x{index}": value for index, value in enumerate(feeds)}
    return explain(Mismatch("y", {"y": np.asarray(want)}, {"y": np.asarray(got)}, tolerance, named, ops, rerun))


def with_changed_inputs(function, value, dtype, tolerance=EXACT):
    return cause(
        function(value), function(through(value, dtype)), feeds=[value], function=function, tolerance=tolerance
    )


CLEAR = [
    (causes.NARROWED, lambda: cause(BIG, through(BIG, "int32"))),
    (causes.NARROWED, lambda: cause(BIG, np.clip(BIG, -(2**31), 2**31 - 1))),
    (causes.NARROWED, lambda: with_changed_inputs(lambda x: x // 3, BIG + 100_000, "int32")),
    (causes.THROUGH_FLOAT, lambda: cause(ODD, through(ODD, "float32"))),
    (causes.THROUGH_FLOAT, lambda: cause(np.int64([2**60 + 1]), np.int64([2**60]))),
    (causes.THROUGH_FLOAT, lambda: with_changed_inputs(lambda x: x % 100_000, ODD, "float32")),
    (causes.SATURATED, lambda: cause(A + B, np.int8([127, -128, 7]), "AddV2", feeds=[A, B])),
    (causes.SATURATED, lambda: cause(A * 2, np.int8([127, -128, 6]), "Mul", "Const", feeds=[A])),
    (causes.SATURATED, lambda: cause(np.uint8([44, 255]), np.uint8([255, 0]), "Cast", feeds=[np.int32([300, -1])])),
    (causes.TRUNCATED, lambda: cause(X // Y, np.int32([-3, 3, -2, 0]), "FloorDiv", feeds=[Y, X])),
    (causes.TRUNCATED, lambda: cause(X % Y, np.fmod(X, Y), "FloorMod", feeds=[X, Y])),
    (causes.TRUNCATED, lambda: cause(X // 2, np.int32([-3, 3, -4, 0]), "FloorDiv", "Const", feeds=[X])),
    (causes.TRUNCATED, lambda: cause([-2.0, 1.0], [-1.0, 1.0], "Floor", feeds=[np.array([-1.5, 1.5])])),
    (causes.DOUBLE_AS_SINGLE, lambda: cause(DOUBLES, through(DOUBLES, "float32"))),
    (causes.DOUBLE_AS_SINGLE, lambda: cause(np.exp(DOUBLES), np.float64(np.exp(SINGLES)), tolerance=TIGHT)),
    (causes.BFLOAT16_ROUNDING, lambda: cause(SINGLES, through(SINGLES, "bfloat16"))),
    (causes.BFLOAT16_ROUNDING, lambda: with_changed_inputs(lambda x: x @ x, SINGLES, "bfloat16", Tolerance(1e-5))),
    (causes.NAN_LOST, lambda: cause([np.nan, 1.5], [0.0, 1.5])),
    (causes.NAN_LOST, lambda: cause(np.nan, 3.0, feeds=[np.array([np.nan, 3])])),
    (causes.AXES_SWAPPED, lambda: cause(SINGLES, SINGLES.T)),
    (causes.AXES_SWAPPED, lambda: cause(SINGLES[:2], SINGLES[:2].T)),
    (causes.AXES_SWAPPED, lambda: cause(SINGLES[:2], SINGLES[:2].T.reshape(2, 3))),
]
UNCLEAR = {
    "zeros that narrowing would also give": lambda: cause(np.int64([2**40]), np.int64([0])),
    "narrowed, but another element is wrong too": lambda: cause(BIG, through(BIG, "int32") + np.int64([0, 0, 1])),
    "a limit where nothing overflows": lambda: cause(A[2:] + B[2:], np.int8([127]), "AddV2", feeds=[A[2:], B[2:]]),
    "one too high everywhere": lambda: cause(X // Y, X // Y + 1, "FloorDiv", feeds=[X, Y]),
    "one too high without a floor": lambda: cause(X // 2, np.int32([-3, 3, -4, 0]), "Sub"),
    "rounded to f16": lambda: cause(SINGLES, through(SINGLES, "float16")),
    "rounded to whole numbers": lambda: cause(SINGLES + 100, np.round(SINGLES + 100)),
    "slightly off": lambda: cause(DOUBLES, DOUBLES * (1 + 1e-7)),
    "NaN gained": lambda: cause([0.0, 1.5], [np.nan, 1.5]),
    "NaN lost among other errors": lambda: cause([np.nan, 1.5, 2], [0.0, 1.5, 3]),
    "reshaped": lambda: cause(SINGLES[:2], SINGLES[:2].reshape(3, 2)),
    "reversed": lambda: cause(SINGLES, SINGLES[::-1]),
    "too few booleans": lambda: cause([[True, False], [True, True]], [[True, True], [False, True]]),
}


@pytest.mark.parametrize(("expected", "explained"), CLEAR, ids=[expected for expected, _ in CLEAR])
def test_clear_evidence_names_the_cause(expected, explained):
    assert explained() == expected


@pytest.mark.parametrize("name", UNCLEAR)
def test_unclear_evidence_names_nothing(name):
    assert UNCLEAR[name]() is None


def test_one_output_copied_over_another_is_not_a_swap():
    expected = {"a": SINGLES, "b": -SINGLES}
    assert explain(Mismatch("a", expected, {"a": -SINGLES, "b": SINGLES})) == causes.OUTPUTS_SWAPPED
    assert explain(Mismatch("a", expected, {"a": -SINGLES, "b": -SINGLES})) is None


@settings(max_examples=500)
@given(
    st.sampled_from(dtypes.ALL),
    st.lists(st.integers(1, 4), max_size=3),
    st.sampled_from(["AddV2", "Mul", "FloorDiv", "FloorMod", "MatMul", "Const"]),
    st.sampled_from([1, 1000, 2**40]),
    st.integers(0, 2**32),
)
def test_a_random_wrong_answer_gets_no_explanation(dtype, shape, op, scale, seed):
    rng = np.random.default_rng(seed)

    def draw():
        if dtype in dtypes.INTEGERS:
            return dtypes.as_array(rng.integers(-9 * scale, 10 * scale, shape), dtype)
        return default_values(rng, dtype, shape)

    expected, actual, feeds = ({"a": draw(), "b": draw()} for _ in range(3))
    mismatch = Mismatch("a", expected, actual, EXACT, feeds, [op], lambda feeds: expected)
    # So few small integers can be a true truncation by chance.
    by_chance = (causes.TRUNCATED,) if scale == 1 and expected["a"].size <= 2 else ()
    assert explain(mismatch) in (None, *by_chance)


def test_the_judge_puts_the_cause_in_the_failure(workers):
    with tf.Graph().as_default() as graph:
        tf.negative(tf.compat.v1.placeholder(tf.float32, (3, 3), "fault__transposed"))
    draft = Draft(Graph(graph.as_graph_def()), {"only": {"fault__transposed": SINGLES}})
    (failure,) = check(build_case("case", draft, "FP32"), workers["faulty"]).verdict.failures
    assert str(failure).endswith("Likely cause: axes are swapped")
