"""Every kind of wrong answer, planted by a third-party backend, is caught; the same graphs pass without it."""

import numpy as np
import pytest
import tensorflow as tf

from layercheck.core.case import Requirements
from layercheck.core.tolerance import Accuracy
from layercheck.graphs.cases import Draft, build_case
from layercheck.graphs.graph import Graph
from layercheck.pipeline.runner import check

SQUARE = np.float32([[0.3, -1.7, 2.2], [1.1, 0.6, -0.4], [2.9, -2.1, 0.8]])
WHOLE = np.int32([[3, -1], [40_000, 7]])


def verdict(workers, fault, function, *values, precision="FP32", **options):
    with tf.Graph().as_default() as graph:
        name = f"fault__{fault}"
        function(tf.compat.v1.placeholder(values[0].dtype, values[0].shape, name))
    input_sets = {f"set{index}": {name: value} for index, value in enumerate(values)}
    case = build_case(fault, Draft(Graph(graph.as_graph_def()), input_sets, **options), precision)
    return check(case, workers["faulty"]).verdict


def two_outputs(x):
    return tf.sin(x), tf.cos(x)


ON_ANY_FLOAT = (
    "zeros negated slightly_off last_element nan inf half wider_dtype transposed reversed flattened extra_axis "
    "first_only empty no_outputs one_extra echo shape_lie rank_lie"
)
PLANTED = [
    *((fault, tf.tanh, SQUARE * 0.4) for fault in ON_ANY_FLOAT.split()),
    ("one_missing", two_outputs, SQUARE),
    ("swapped", two_outputs, SQUARE),
    ("last_output", lambda x: tf.split(x, 3), SQUARE),
    ("zeros", lambda x: x * 1e-7, SQUARE),
    ("one_ulp", tf.transpose, SQUARE),
    ("first_only", tf.negative, np.ones([2, 2], np.float32)),
    ("nan_lost", tf.negative, np.float32([np.nan, 1])),
    ("inf_clamped", lambda x: x + 1, np.float32([np.inf, 1])),
    ("inf_flipped", lambda x: x + 1, np.float32([np.inf, 1])),
    ("last_element", lambda x: x + 1, np.float32([1e30, 1])),
    ("wider_dtype", tf.negative, WHOLE),
    ("inverted", lambda x: x > 0, SQUARE),
    ("last_element", tf.floor, np.float32([1, 2, 3])),
    ("last_element", lambda x: tf.where(x >= 1, x * 0.5, x * 1.5), np.float32([1, 1, 1])),
]


@pytest.mark.parametrize(("fault", "function", "value"), PLANTED, ids=[planted[0] for planted in PLANTED])
def test_a_wrong_answer_is_a_mismatch(workers, fault, function, value):
    assert verdict(workers, "none", function, value).outcome == "pass"
    assert verdict(workers, fault, function, value).outcome == "mismatch"


@pytest.mark.parametrize("precision", ["FP32", "FP16"])
def test_integers_are_exact_whatever_the_tolerance(workers, precision):
    found = verdict(workers, "last_element", tf.negative, WHOLE, precision=precision, accuracy=Accuracy(eps=10))
    assert found.outcome == "mismatch"


def test_a_tests_own_tolerance_is_used_flat(workers):
    assert verdict(workers, "zeros", lambda x: x * 1e-7, SQUARE, accuracy=Accuracy(eps=1e-4)).outcome == "pass"
    assert verdict(workers, "slightly_off", tf.tanh, SQUARE, accuracy=Accuracy(eps=1e-2)).outcome == "pass"


def test_fp16_has_its_own_tolerance(workers):
    assert verdict(workers, "half", tf.tanh, SQUARE, precision="FP16").outcome == "pass"
    assert verdict(workers, "zeros", lambda x: x * 1e-3, SQUARE, precision="FP16").outcome == "mismatch"


def test_an_answer_kept_from_an_earlier_input_set_is_caught(workers):
    (failure,) = verdict(workers, "stale", tf.tanh, SQUARE, -SQUARE).failures
    assert failure.input_set == "set1"


def test_a_sum_that_cancels_is_no_false_alarm_and_still_checked(workers):
    half = np.random.default_rng(1).uniform(-3, 3, [8, 500]).astype(np.float32)
    cancelling = np.concatenate([half, -half[:, ::-1]], axis=1)

    def total(x):
        return tf.reduce_sum(x, axis=1)

    assert verdict(workers, "none", total, cancelling).outcome == "pass"
    assert verdict(workers, "last_element", total, cancelling).outcome == "mismatch"


@pytest.mark.parametrize("stage", ["convert", "load", "run"])
@pytest.mark.parametrize(
    ("mishap", "outcome", "words"),
    [
        ("crash", "crash", "SIGSEGV\nIts last output:\n  last words"),
        ("exit", "crash", "exit status 0"),
        ("hang", "timeout", "no answer in 2 s"),
        ("error", "error", "planted error"),
        ("unsupported", "unsupported", "not implemented"),
    ],
    ids=["crash", "exit", "hang", "error", "unsupported"],
)
def test_a_mishap_fails_its_case_alone(workers, stage, mishap, outcome, words):
    workers["faulty"].replace()
    timeout = 2 if mishap == "hang" else 60
    (failure,) = verdict(workers, f"{mishap}_in_{stage}", tf.tanh, SQUARE, timeout=timeout).failures
    assert (failure.outcome, failure.stage) == (outcome, stage)
    assert words in failure.message
    assert verdict(workers, "none", tf.tanh, SQUARE).outcome == "pass"


def test_a_crash_on_one_input_set_leaves_the_others_checked(workers):
    failures = verdict(workers, "crash_on_nan", tf.tanh, SQUARE * np.nan, SQUARE, SQUARE * np.nan).failures
    assert [(failure.outcome, failure.input_set) for failure in failures] == [("crash", "set0"), ("crash", "set2")]


def test_a_flood_of_output_is_cut_to_its_tail(workers):
    workers["faulty"].replace()
    (failure,) = verdict(workers, "flood_in_run", tf.tanh, SQUARE, timeout=2).failures
    assert failure.outcome == "timeout"
    assert "noise" in failure.message
    assert len(failure.message) < 1000


@pytest.mark.parametrize(
    ("fault", "outcome"),
    [
        ("none", "accepted"),
        ("error_in_convert", "pass"),
        ("crash_in_convert", "crash"),
        ("unsupported_in_convert", "unsupported"),
        ("absence_in_convert", "error"),
        ("error_in_load", "accepted"),
    ],
)
def test_only_a_conversion_error_is_a_refusal(workers, fault, outcome):
    assert verdict(workers, fault, tf.tanh, SQUARE, requirements=Requirements(refused=True)).outcome == outcome


def test_an_unknown_shape_is_no_lie_but_misses_a_required_one(workers):
    assert verdict(workers, "vague", tf.tanh, SQUARE).outcome == "pass"
    assert verdict(workers, "vague", tf.tanh, SQUARE, shapes=[(3, 3)]).outcome == "mismatch"
    assert verdict(workers, "none", tf.tanh, SQUARE, shapes=[(3, None)]).outcome == "mismatch"


def test_a_shape_lie_is_caught_without_running(workers):
    options = {"requirements": Requirements(convert_only=True)}
    assert verdict(workers, "crash_in_load", tf.tanh, SQUARE, **options).outcome == "pass"
    assert verdict(workers, "shape_lie", tf.tanh, SQUARE, **options).outcome == "mismatch"


def test_a_graph_that_must_fold_and_does_not_is_a_mismatch(workers):
    assert verdict(workers, "none", tf.tanh, SQUARE, requirements=Requirements(folded=True)).outcome == "mismatch"


def unseeded(x):
    return tf.random.uniform(tf.raw_ops.Shape(input=tf.tile(x, [20, 20])))


def unsorted_top(x):
    return tf.raw_ops.TopKV2(input=x, k=4, sorted=False)


@pytest.mark.parametrize(
    ("function", "value", "harmless", "harmful"),
    [
        (unseeded, SQUARE, "reversed", "zeros"),
        (unseeded, SQUARE, "none", "negated"),
        (unsorted_top, SQUARE.ravel(), "reversed", "last_element"),
        (unsorted_top, SQUARE.ravel(), "none", "unpaired"),
        (lambda x: tf.cast(x, tf.int32), np.float32([1.5, -7.2, 1e20]), "last_element", "zeros"),
    ],
)
def test_an_open_answer_is_held_to_what_tensorflow_promises(workers, function, value, harmless, harmful):
    assert verdict(workers, harmless, function, value).outcome == "pass"
    assert verdict(workers, harmful, function, value).outcome == "mismatch"
