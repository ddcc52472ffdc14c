import math

import numpy as np
import pytest
import tensorflow as tf
from small_models import chain, graph_of

from layercheck.core.rounding_noise import measure_noise
from layercheck.core.target import Target
from layercheck.models.findings import Cause


@pytest.mark.parametrize("place", [0, 1, 63, 64, 100, 127])
def test_the_wrong_node_is_named_in_logarithmically_many_conversions(search, bench, place):
    finding = search(graph_of(lambda x: chain(x, 128, {place: "wrong"})))
    assert (finding.cause, finding.nodes) == (Cause.NODE, ["wrong"])
    assert "'wrong' (Mul)" in finding.lines[0]
    assert bench.conversions <= 1 + 2 * math.log2(128)


def test_the_evidence_is_the_node_alone_on_tensorflows_inputs(search):
    x = np.arange(8, dtype=np.float32).reshape(2, 4)
    case = search(graph_of(lambda x: chain(x, 9, {1: "wrong"})), inputs={"x": x}).evidence.checked.case
    assert case.ops == ("Const", "Mul", "Placeholder")
    np.testing.assert_array_equal(*case.input_sets["ordinary"].values(), x * np.float32(0.8))


def test_the_first_of_two_faults_is_named_though_it_is_the_smaller(search):
    assert search(graph_of(lambda x: chain(x, 20, {4: "slight", 15: "wrong"}))).nodes == ["slight"]


def test_a_model_of_one_node(search):
    assert search(graph_of(lambda x: tf.tanh(x, name="wrong"))).nodes == ["wrong"]


def test_at_fp16(search, bench):
    bench.target = Target("rewriting", precision="FP16")
    assert search(graph_of(lambda x: chain(x, 12, {7: "wrong"}))).nodes == ["wrong"]


@pytest.mark.parametrize("branch", range(3))
def test_a_fault_in_any_branch(search, branch):
    def build(x):
        stem = chain(x, 3)
        tf.add_n([chain(stem, 5, {2: "wrong"} if index == branch else {}) for index in range(3)]) + stem
        tf.tanh(stem)

    assert search(graph_of(build)).nodes == ["wrong"]


def test_a_fault_in_a_later_port(search):
    def build(x):
        left, right = tf.split(chain(x, 4), 2, axis=1, name="wrong")
        chain(left, 3) + chain(right, 3)

    finding = search(graph_of(build))
    assert finding.nodes == ["wrong"]
    assert finding.evidence.wrong == {"wrong:1"}


def test_a_fault_in_a_constant_is_not_blamed_on_its_user(search):
    assert search(graph_of(lambda x: chain(x, 4) * tf.sqrt([1.0, 2, 3, 4], name="wrong"))).nodes == ["wrong"]


def test_a_computed_shape_reaches_a_piece_as_a_constant(search):
    def build(x):
        chain(tf.reshape(x, tf.reverse(tf.raw_ops.Shape(input=chain(x, 2)), [0]), name="wrong"), 2)

    assert len(search(graph_of(build)).evidence.checked.case.model.inputs) == 1


def test_a_fault_inside_a_called_function(search):
    inner = tf.function(lambda x: chain(x, 6, {3: "wrong"}))
    (name,) = search(graph_of(lambda x: tf.tanh(inner(x) / 9))).nodes
    assert name.endswith("/wrong")


@pytest.fixture(params=["functions", "frames"])
def control_flow(request):
    if request.param == "frames":
        tf.compat.v1.disable_control_flow_v2()
    yield
    tf.compat.v1.enable_control_flow_v2()


def test_loops_and_conditionals_stay_whole(search, control_flow):
    def build(x):
        outer = chain(x, 2)
        _, looped = tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, y + outer), (0, x))
        chosen = tf.cond(tf.reduce_sum(x) > 0, lambda: looped * 2, lambda: looped * 3)
        tf.identity(chain(chosen, 3, {1: "wrong"}), name="y")

    assert search(graph_of(build), outputs=["y"]).nodes == ["wrong"]


def test_a_wrong_shape_that_breaks_a_later_node_is_named(search):
    finding = search(graph_of(lambda x: tf.reshape(chain(x, 12, {2: "doubled"}), [8])))
    assert (finding.cause, finding.nodes) == (Cause.NODE, ["doubled"])
    assert "shape is [2,2,4], expected [2,4]" in str(finding)


def test_a_crash_is_traced_too(search):
    finding = search(graph_of(lambda x: chain(x, 6, {4: "crash"})))
    assert finding.nodes == ["crash"]
    assert "SIGKILL" in str(finding)


def test_a_crash_that_needs_a_large_graph_is_not_called_a_fusion(search, bench):
    finding = search(graph_of(lambda x: chain(x, 64, {5: "heavy"})))
    assert finding.cause is Cause.UNLOCATED
    assert "size may be the cause" in str(finding)
    assert bench.conversions == 4


def test_a_cut_that_the_converter_refuses_is_moved(search):
    assert search(graph_of(lambda x: chain(x, 16, {7: "uncuttable", 13: "wrong"}))).nodes == ["wrong"]


def test_a_fault_between_refused_cuts_is_not_pinned_on_a_guess(search):
    finding = search(graph_of(lambda x: chain(x, 2, {0: "uncuttable", 1: "wrong"})))
    assert (finding.cause, finding.nodes) == (Cause.UNLOCATED, [])


def test_a_fault_that_needs_an_unknown_size(search):
    finding = search(graph_of(lambda x: chain(x, 8, {5: "dynamic"}), (None, 4)))
    assert finding.nodes == ["dynamic"]
    assert "only while input sizes are unknown" in str(finding)


def test_drift_is_rounding_and_blames_no_node(search, bench):
    finding = search(graph_of(lambda x: chain(x, 64, dict.fromkeys(range(64), "drift"))))
    assert (finding.cause, finding.nodes) == (Cause.ROUNDING, [])
    assert "largest error of one is 4.0e-05" in str(finding)
    assert bench.conversions <= 3 + 2 * math.log2(64)


def test_drift_does_not_hide_a_later_fault(search):
    names = dict.fromkeys(range(32), "drift")
    assert search(graph_of(lambda x: chain(x, 32, names | {27: "slight"}))).nodes == ["slight"]
    assert search(graph_of(lambda x: chain(x, 32, names | {26: "fusable", 27: "fused"}))).cause is Cause.FUSION


def test_a_step_that_magnifies_rounding_is_not_blamed(search):
    graph = graph_of(lambda x: tf.floor(tf.multiply(x, -1.0, name="lastbit")))
    assert search(graph, inputs={"x": np.ones((2, 4))}).cause is Cause.ROUNDING


def test_a_tolerance_below_the_last_bits_blames_no_node(search):
    assert search(graph_of(lambda x: chain(x, 4, {1: "lastbit"})), tolerance=1e-9).cause is Cause.ROUNDING


def test_a_fault_that_is_hidden_at_the_cut_is_still_found(search):
    def build(x):
        shrunk = tf.multiply(tf.negative(x, name="slight"), 1e-4)
        tf.multiply(tf.multiply(shrunk, 100.0), 100.0)

    assert search(graph_of(build), tolerance=1e-3).nodes == ["slight"]


@pytest.mark.parametrize("place", [0, 20, 31, 62])
def test_a_fault_that_exposure_cures_is_a_fusion(search, bench, place):
    finding = search(graph_of(lambda x: chain(x, 64, {place: "fusable", place + 1: "fused"})))
    assert (finding.cause, finding.nodes) == (Cause.FUSION, ["fusable", "fused"])
    assert "vanishes when 'fusable:0' is exposed" in str(finding)
    assert bench.conversions <= 5 + 2 * math.log2(64)


def test_a_fusion_leaves_out_the_branch_between_its_nodes(search):
    graph = graph_of(lambda x: tf.add(tf.tanh(x, name="fusable"), chain(x, 9), name="fused"))
    assert search(graph).nodes == ["fusable", "fused"]


def test_a_pair_that_exposure_does_not_cure_is_neither_fusion_nor_rounding(search):
    finding = search(graph_of(lambda x: chain(x, 8, {3: "fusable", 4: "paired"})))
    assert (finding.cause, finding.nodes) == (Cause.GROUP, ["fusable", "paired"])


def test_every_unsupported_op_is_listed_once_with_its_dtype(search, bench):
    def build(x):
        for _ in range(20):
            x = tf.math.erf(tf.sin(chain(x, 2)))
        tf.sin(tf.cast(tf.atan(x), tf.float64))

    finding = search(graph_of(build))
    assert finding.cause is Cause.REFUSAL
    assert [line.split(",")[0].strip() for line in finding.lines[1::2]] == [
        "Erf (float32)",
        "Atan (float32)",
        "Sin (float64)",
    ]
    assert bench.conversions < 30


def test_a_refusal_of_one_node_among_its_like(search):
    assert search(graph_of(lambda x: chain(x, 20, {13: "refused"}))).nodes == ["refused"]


def test_unsupported_ops_inside_a_loop_are_listed(search):
    def build(x):
        tf.atan(tf.map_fn(lambda row: tf.cosh(tf.math.erf(row) + 1), x), name="y")

    listed = search(graph_of(build), outputs=["y"]).lines[1::2]
    assert [line.split()[0] for line in listed] == ["Erf", "Cosh", "Atan"]
    assert ["inside 'map/while'" in line for line in listed] == [True, True, False]


def test_an_element_that_looks_like_a_step_gets_only_its_outputs_typical_noise():
    rng = np.random.default_rng(0)

    def nudged_run(reach):
        return {"y": np.append(reach * rng.uniform(-1e-7, 1e-7, 100), 1.0)}

    allowance = measure_noise(nudged_run, {"y": np.zeros(101)}, "FP32")["y"].allowance
    assert 0 < allowance[-1] <= allowance[:-1].max() < 1e-5
