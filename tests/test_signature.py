"""When two failures are the same fault."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from layercheck.core.signature import LONGEST_MESSAGE, Bound, Signature, normalise
from layercheck.core.verdict import Failure, Outcome, Size, Stage

ERRORS = st.floats(1e-16, 1e30)


def error(message):
    return Signature.of(Failure(Outcome.ERROR, Stage.RUN, message))


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        ("node 'a' in /tmp/x: bad size [2,3]", "node 'b' in /tmp/y: bad size [1]", True),
        ("Name:'Div__81' at 0x7f3a, f32", "Name:'Div__9' at 0x11, i64", True),
        (r"C:\models\a.onnx failed", r"C:\other\b.onnx failed", True),
        ("no rule for Erf\nno rule for Erf", "no rule for Erf", True),
        ("node 'a': bad size", "node 'a': bad axis", False),
        ("KeyError: 'axis'", "KeyError: 'shape'", False),
        ("no rule for Conv2D", "no rule for Conv3D", False),
        ("ValueError: bad", "ValueError: bad pointer", False),
        (f"{'word ' * 99}this{' word' * 99}", f"{'word ' * 99}that{' word' * 99}", False),
    ],
    ids=range(9),
)
def test_errors_are_told_apart_by_their_words(first, second, alike):
    assert (error(first) == error(second)) is alike


@given(st.text(), st.integers(), st.integers())
def test_no_number_changes_a_message(text, first, second):
    assert normalise(f"{text} {first}") == normalise(f"{text} {second}")
    assert len(normalise(text * 99)) <= LONGEST_MESSAGE


@given(ERRORS, st.integers(1, 1000), st.integers(0, 10_000), st.sampled_from([None, "zeros", "negated"]))
def test_a_bound_admits_its_own_failure_with_a_margin_and_no_other_answer(size, wrong, right, answer):
    bound = Bound.around(Size(size, wrong, wrong + right, answer))
    assert bound.admits(Size(min(1.1 * size, 1e30), wrong, wrong + right, answer))
    larger = Size(3 * size, min(2 * wrong, wrong + right), wrong + right, answer)
    assert bound.for_another_seed(larger).admits(larger)
    assert not bound.admits(Size(101 * size, wrong, wrong + right, answer))
    assert not bound.admits(Size(size, wrong, wrong + right, None if answer else "zeros"))


def test_a_bound_is_widened_only_for_inputs_that_follow_the_seed():
    bound = Bound.around(Size(0.5, 10, 60))
    seeded, fixed = (bound.for_another_seed(Size(0.1, 1, 60, fixed_inputs=each)) for each in (False, True))
    assert (bound, fixed, seeded) == (Bound(0.7, 0.2), bound, Bound(21, 0.5))


def test_one_gross_element_does_not_cover_a_whole_output():
    assert not Bound.around(Size(1.0, 1, 67)).admits(Size(1.0, 67, 67))
