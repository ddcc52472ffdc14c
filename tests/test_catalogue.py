"""Declaring ops, selecting them, and fusing their cases."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from layercheck.catalogue import Data, Op, Sample, Values, binary, cpu_dtypes, unary
from layercheck.catalogue.drafting import case_for
from layercheck.catalogue.edges import edge_values
from layercheck.catalogue.variants import variants_of
from layercheck.core import dtypes

OWN_CATALOGUE = """
    import tensorflow as tf
    from layercheck.catalogue import Data, Op, Sample, catalogue, unary

    def never_expanded(dtype):
        raise AssertionError("only the selected op may be expanded")

    F32 = {"dtypes": ["float32"]}

    def planted(fault):
        samples = [Sample("base", x=Data([3], edges=False))]
        return Op(fault, samples, build=lambda x: tf.tanh(x, "fault__" + fault), pattern=True, **F32)

    test_op = catalogue(
        Op("Transpose", [Sample(f"by{n}", x=Data([n, 3]), perm=[1, 0], flips=False) for n in range(2, 8)], **F32),
        Op("Neg", [Sample("base", x=Data([5], edges=False)), Sample("dynamic", x=Data([5], then=[2]))], **F32),
        %s
    )
"""


def cases(op, seed=0, precision="FP32"):
    return {variant.name: case_for(variant, seed, precision) for variant in variants_of(op)}


def test_dtypes_come_from_the_kernel_registry():
    assert {"float16", "bfloat16", "float64", "complex64"} <= set(cpu_dtypes("Exp"))
    assert "int32" not in cpu_dtypes("Exp")
    assert cpu_dtypes("LogicalNot") == ("bool",)


def test_the_first_sample_sweeps_dtypes_and_flips_each_operand():
    samples = [Sample("base", input=Data([2, 3]), multiples=[2, 1]), Sample("other", input=Data([2]), multiples=[3])]
    swept = cases(Op("Tile", samples, dtypes=["int8", "float32"]))
    assert list(swept) == ["Tile-int8-base", "Tile-float32-base", "Tile-float32-fed_multiples", "Tile-float32-other"]
    assert [spec.name for spec in swept["Tile-float32-fed_multiples"].model.inputs] == ["input", "multiples"]
    assert list(swept["Tile-float32-other"].input_sets) == ["ordinary"]


@given(st.sampled_from(dtypes.INTEGERS))
def test_a_binary_op_meets_every_pair_of_edge_values(dtype):
    case = case_for(variants_of(binary("BitwiseAnd", dtypes=[dtype]))[0], 0, "FP32")
    for name, values in edge_values(dtype).items():
        feeds = case.input_sets[name]
        assert set(zip(feeds["x"].tolist(), feeds["y"].tolist(), strict=True)) == {
            (x, y) for x in values for y in values
        }


def test_where_holds_for_every_set():
    for case in cases(binary("Div", where=(None, lambda y: y != 0), dtypes=["int8"])).values():
        assert all(feeds["y"].all() for feeds in case.input_sets.values() if "y" in feeds)


def test_a_dynamic_model_is_fed_one_shape_then_another_then_the_first():
    case = cases(unary("Neg", dtypes=["float32"]))["Neg-float32-dynamic"]
    assert case.model.inputs[0].shape == (None, None)
    assert [feeds["x"].shape for feeds in case.input_sets.values()] == [(2, 5), (3, 17), (2, 5)]


def test_only_ordinary_values_follow_the_seed():
    first, second = (cases(unary("Neg", dtypes=["float32"]), seed)["Neg-float32-base"].input_sets for seed in (1, 2))
    assert [name for name in first if not np.array_equal(first[name]["x"], second[name]["x"], True)] == ["ordinary"]


def test_literal_values_name_their_own_sets():
    sample = Sample("base", params=Data([3], edges=False), indices=Values([0, 1], dtype="int32", repeated=[2, 2]))
    sets = cases(Op("Gather", [sample], dtypes=["float32"]))["Gather-float32-base"].input_sets
    assert {name: feeds["indices"].tolist() for name, feeds in sets.items()} == {"ordinary": [0, 1], "repeated": [2, 2]}


def test_a_graph_without_its_op_is_a_broken_test():
    with pytest.raises(Exception, match="it tests Relu, but"):
        cases(Op("Relu", [Sample("base", x=Data([2]))], build=lambda x: -x, dtypes=["float32"]))


@pytest.mark.parametrize(
    ("on", "message"),
    [(["flaot32"], "unknown dtype 'flaot32'"), ("fp16", "unknown dtype 'fp16'"), (["int8"], "never run")],
)
def test_a_sample_that_would_run_in_no_dtype_is_refused(on, message):
    with pytest.raises(ValueError, match=message):
        variants_of(Op("Neg", [Sample("base", x=Data([2]), on=on)], dtypes=["float32"]))


def test_one_dtype_needs_no_list():
    op = Op("Neg", [Sample("base", x=Data([2]), on="bfloat16")], dtypes=["float16", "bfloat16"])
    assert [variant.dtype for variant in variants_of(op)] == ["bfloat16"]


def test_selecting_one_op_expands_no_other(run, pytester):
    pytester.makepyfile(OWN_CATALOGUE % 'Op("Relu", never_expanded)', test_other="def test_plain(): ...")
    selected = run("--layer-op=neg").expect(passed=2, deselected=1)
    assert {(case["op"], case["dtype"]) for case in selected.cases.values()} == {("Neg", "float32")}
    run("--layer-op=Tranpsose").result.stderr.fnmatch_lines(["ERROR: *'Tranpsose'; did you mean Transpose?"])


def test_two_catalogues_may_not_share_a_case_name(run, pytester):
    pytester.makepyfile(test_one=OWN_CATALOGUE % "", test_two=OWN_CATALOGUE % "")
    run().result.stderr.fnmatch_lines(["ERROR: test_one.py::test_op and test_two.py::test_op both declare *by2"])


def test_precommit_has_one_case_of_each_op(run, pytester):
    pytester.makepyfile(OWN_CATALOGUE % "")
    assert list(run("-m", "precommit_tf_fe").cases) == ["Transpose-float32-by2", "Neg-float32-base"]


@pytest.mark.parametrize("arguments", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_fused_cases_keep_their_own_verdicts(run, pytester, arguments):
    pytester.makepyfile(OWN_CATALOGUE % 'planted("crash_in_run")')
    fused = run("--layer-backend=faulty", "--layer-fuse", *arguments, spawn=bool(arguments)).expect(passed=8, failed=1)
    assert fused.outcomes["crash_in_run-float32-base"] == "crash"
    assert "only when fused" not in fused.text


def test_a_fault_that_only_fusing_shows_is_reported_as_that(run, pytester, monkeypatch):
    pytester.makepyfile(OWN_CATALOGUE % "")
    run("--layer-backend=faulty", "--layer-fuse").expect(passed=8)
    monkeypatch.setenv("LAYERCHECK_FAULT", "crowded")
    run("--layer-backend=faulty").expect(passed=8)
    fused = run("--layer-backend=faulty", "--layer-fuse").expect(passed=1, failed=7)
    assert "only when fused with 6 other cases, not alone" in fused.text
