from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from failed_checks import RAMP, bundle_of, case_of

from layercheck.bundles.packing import pack
from layercheck.bundles.reading import read_bundle
from layercheck.bundles.store import BundleStore
from layercheck.cli.main import main
from layercheck.core.case import Requirements
from layercheck.core.target import Target
from layercheck.pipeline.procedure import Procedure
from layercheck.pipeline.runner import check


@pytest.fixture
def replay(capsys):
    def run(*arguments):
        status = main(["replay", *map(str, arguments)])
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def shrink(replay, workers, tmp_path):
    def run(case, *arguments):
        status, text = replay(bundle_of(case, workers, tmp_path), "--shrink", *arguments)
        assert status == 1
        return read_bundle(Path(text.rpartition("Shrunk bundle: ")[2].strip())), text

    return run


def test_replay_fails_while_the_fault_is_there_and_runs_no_script(replay, workers, tmp_path):
    path = bundle_of(case_of(tf.negative, RAMP, name="fault__crash_in_run"), workers, tmp_path)
    (path / "repro.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    status, text = replay(path)
    assert status == 1 and "still fails" in text and "SIGSEGV" in text
    status, text = replay(path, "--backend", "openvino")
    assert status == 0 and "openvino-CPU-FP32: passes" in text
    assert not (tmp_path / "ran").exists()


def test_bad_input_exits_with_2_and_one_line(replay, tmp_path):
    for arguments in ([tmp_path], [Path(__file__).with_name("format_1"), "--backend", "nope"]):
        status, text = replay(*arguments)
        assert (status, text.count("\n")) == (2, 1)


def test_outputs_that_a_tests_own_comparison_rejected_still_fail(replay, workers, tmp_path):
    checked = check(
        case_of(tf.negative, RAMP), workers["faulty"], Procedure(own_comparison=lambda actual, expected: False)
    )
    path = BundleStore(tmp_path).save("own", pack(checked, Target("faulty"), 0, workers["faulty"]))
    status, text = replay(path, "--shrink")
    assert status == 1 and "can't be shrunk: its test's own comparison" in text


def test_shrinking_finds_the_one_node_and_the_one_element(shrink):
    def network(x):
        for _ in range(10):
            x = tf.sin(x) + 0.5
        y = tf.math.negative(x, name="fault__nan_lost")
        return tf.sin(tf.sin(y)), tf.cos(x)

    clean = np.ones((4, 5, 6), np.float32)
    poisoned = clean.copy()
    poisoned[2, 3, 1] = np.nan
    bundle, _ = shrink(case_of(network, clean, poisoned, clean))
    assert set(bundle.case.ops) - {"Identity"} == {"Neg", "Placeholder"}
    ((value,),) = (feeds.values() for feeds in bundle.case.input_sets.values())
    assert value.shape == (1,) and np.isnan(value)


def test_shrinking_cuts_weights_with_their_input_and_keeps_unknown_sizes(shrink):
    weights = np.linspace(1, 2, 3 * 8, dtype=np.float32).reshape(3, 8)
    bundle, _ = shrink(case_of(lambda x: tf.matmul(x, weights, name="fault__zeros"), RAMP, shape=(None, 3)))
    assert bundle.case.model.inputs[0].shape == (None, 1)
    assert [value.shape for value in bundle.expected["set0"].values()] == [(1, 1)]


def test_shrinking_keeps_the_input_sets_that_the_fault_needs(shrink):
    bundle, _ = shrink(case_of(tf.negative, RAMP, RAMP * 2, RAMP * 3, RAMP * 4, name="fault__stale"))
    assert [feeds["fault__stale"].size for feeds in bundle.case.input_sets.values()] == [1, 1]


def test_shrinking_stops_in_time_and_says_so(shrink):
    bundle, text = shrink(case_of(tf.negative, RAMP, name="fault__zeros"), "--shrink-seconds", 0)
    assert "a smaller case may exist" in text
    assert bundle.case.model.inputs[0].shape == RAMP.shape


def test_a_graph_that_must_be_refused_is_not_shrunk(replay, workers, tmp_path):
    path = bundle_of(case_of(tf.negative, RAMP, requirements=Requirements(refused=True)), workers, tmp_path)
    status, text = replay(path, "--shrink")
    assert status == 1 and "can't be shrunk" in text


def test_a_fault_that_needs_a_used_worker_is_replayed(replay, workers, tmp_path):
    case = case_of(tf.negative, RAMP, name="fault__worn")
    check(case, workers["faulty"])
    status, text = replay(bundle_of(case, workers, tmp_path))
    assert status == 1 and "still fails" in text


def test_a_bundle_of_format_1_fails_as_it_did(replay):
    status, text = replay(Path(__file__).with_name("format_1"))
    assert status == 1 and "still fails" in text
