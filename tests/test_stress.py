"""Nothing hangs, nothing is lost and no process is left, whatever happens to a run."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from layercheck.pytest_plugin.controller import capacity

posix_only = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def write_suite(pytester, *faults, name="test_faults"):
    source = f"""
        import pytest
        import tensorflow as tf

        @pytest.mark.parametrize("fault", {list(faults)!r})
        def test_fault(layer_check, fault):
            layer_check(lambda x: tf.tanh(x, name="fault__" + (fault if fault.isidentifier() else "none")), [0.5, 1.5])
    """
    return pytester.makepyfile(**{name: source})


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def hanging_run(pytester, run, monkeypatch, tmp_path):
    """Starts pytest, and returns it and its worker once the third of four cases hangs."""
    beacon = tmp_path / "beacon"
    monkeypatch.setenv("LAYERCHECK_FAULT_BEACON", str(beacon))
    write_suite(pytester, "none", "zeros", "hang_in_run", "none")
    started = []

    def start(*arguments):
        command = [
            sys.executable,
            "-m",
            "pytest",
            "--layer-backend=faulty",
            "--layer-results=results.jsonl",
            *arguments,
        ]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True))
        wait_until(lambda: beacon.exists() and beacon.read_text())
        return started[0], psutil.Process(int(beacon.read_text()))

    yield start
    for process in started:
        process.kill()
        process.communicate()


def results_in(pytester):
    return [json.loads(line) for line in (pytester.path / "results.jsonl").read_text().splitlines()]


def test_fifty_crashes_in_a_row_under_xdist(run, pytester):
    write_suite(pytester, *["crash_in_run"] * 50, "none", "none")
    crashed = run("--layer-backend=faulty", "-n", "2", spawn=True).expect(failed=50, passed=2)
    assert "faulty: 2 pass, 50 crash" in crashed.text


def test_xfail_absorbs_a_crash(run, pytester):
    write_suite(pytester, "crash_in_convert")
    pytester.makeconftest("import pytest\ndef pytest_itemcollected(item):\n    item.add_marker(pytest.mark.xfail)")
    run("--layer-backend=faulty").expect(xfailed=1)


def test_a_crash_that_a_new_worker_does_not_repeat_is_red_and_names_the_cases_before(run, pytester):
    write_suite(pytester, "poison", "none")
    damaged = run("--layer-backend=faulty").expect(passed=1, failed=1)
    damaged.result.stdout.fnmatch_lines(["*in a used worker, but not in a new one*The last were: *[[]poison]"])
    run("--layer-backend=faulty", "--layer-update").expect(passed=1, failed=1)
    assert not (pytester.path / "known_failures").exists()


def test_workers_that_are_spawned_rather_than_forked(run, pytester, monkeypatch):
    monkeypatch.setenv("LAYERCHECK_WORKER_FORK", "0")
    write_suite(pytester, "crash_in_load", "none")
    spawned = run("--layer-backend=faulty").expect(failed=1, passed=1)
    spawned.result.stdout.fnmatch_lines(["*crash at load: the worker died of SIGSEGV", "*last words"])


def test_a_backend_that_eats_memory_is_stopped(run, pytester, monkeypatch):
    monkeypatch.setenv("LAYERCHECK_WORKER_MEMORY_MB", "600")
    write_suite(pytester, "eat_in_run", "none")
    assert "it used more than 600 MB" in run("--layer-backend=faulty").expect(failed=1, passed=1).text


@pytest.mark.parametrize("victim", ["[worker]", "[supervisor]", "[supervisor, worker]"])
def test_processes_killed_between_cases_are_replaced(pytester, run, victim):
    pytester.makepyfile(f"""
        import psutil, pytest

        @pytest.mark.parametrize("turn", range(3))
        def test_kill(layer_check, turn):
            layer_check(lambda x: -x, 1.5)
            if turn:
                return
            supervisor = max(psutil.Process().children(), key=lambda child: (child.create_time(), child.pid))
            worker, = supervisor.children()
            for process in {victim}:
                process.kill()
    """)
    run().expect(passed=3)


@posix_only
@pytest.mark.parametrize("ending", ["ctrl_c", "kill_9"])
def test_a_stopped_run_leaves_its_results_and_no_process(hanging_run, pytester, ending):
    process, _ = hanging_run("--layer-update")
    descendants = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, signal.SIGINT) if ending == "ctrl_c" else process.kill()
    process.communicate(timeout=60)
    wait_until(lambda: not any(map(is_alive, descendants)))
    lines = results_in(pytester)
    assert [line["outcome"] for line in lines if line["type"] == "case"] == ["pass", "mismatch"]
    assert not lines[-1].get("complete")
    recorded = [path.read_text() for path in pytester.path.glob("known_failures/*/*")]
    assert [("zeros" in text, "hang" in text) for text in recorded] == [(True, False)]


STUCK_REFERENCE = """
    import pathlib, signal, time
    import pytest
    import tensorflow as tf

    def with_side_effect(action):
        return lambda x: tf.numpy_function(lambda value: action() or value, [x], x.dtype)

    def test_wrong(layer_check):
        layer_check(lambda x: tf.tanh(x, name="fault__zeros"), [0.5, 1.5])

    def test_fatal(layer_check):
        layer_check(with_side_effect(lambda: signal.raise_signal(signal.SIGSEGV)), 1.0)

    @pytest.mark.parametrize("timeout", [1, 600])
    def test_endless(layer_check, timeout):
        pathlib.Path("started").touch()
        layer_check(lambda x: tf.while_loop(lambda y: y > 0, lambda y: [y * 1.0], [x]), 1.0, timeout=timeout)

    def test_busy(layer_check):
        layer_check(with_side_effect(lambda: time.sleep(600)), 1.0, timeout=1)

    def test_blocked(layer_check):
        with tf.Graph().as_default() as graph:
            tf.compat.v1.placeholder(tf.float32, [], "x") * tf.queue.FIFOQueue(2, tf.float32, [[]]).dequeue()
        layer_check(graph, 1.0, timeout=1)

    def test_after(layer_check):
        layer_check(tf.negative, 1.0)
"""


@posix_only
@pytest.mark.parametrize("arguments", [[], ["-n", "1"]], ids=["alone", "xdist"])
def test_a_crash_inside_tensorflow_names_the_case_and_keeps_the_update(run, pytester, arguments):
    pytester.makepyfile(test_stuck=STUCK_REFERENCE)
    command = [
        sys.executable,
        "-m",
        "pytest",
        "--layer-backend=faulty",
        "--layer-results=results.jsonl",
        "--layer-update",
    ]
    died = subprocess.run([*command, "-k", "wrong or fatal", *arguments], capture_output=True, text=True)
    assert "TensorFlow running test_stuck.py::test_fatal" in died.stdout + died.stderr
    (lost,) = (line for line in results_in(pytester) if line["type"] == "no_verdict")
    assert (lost["test"], lost["status"]) == ("test_stuck.py::test_fatal[faulty-CPU-FP32]", "broken")
    run("--layer-backend=faulty", "-k", "wrong").expect(xfailed=1)


def test_a_hang_inside_tensorflow_costs_one_case(run, pytester, monkeypatch):
    monkeypatch.setattr("layercheck.graphs.reference.LEAST_TIMEOUT", 1.0)
    pytester.makepyfile(test_stuck=STUCK_REFERENCE)
    stuck = run("-k", "blocked or busy or after or (endless and not 600)").expect(failed=3, passed=1)
    assert [line["message"].count("TensorFlow itself gave no answer in 1 s") for line in stuck.lines[1:4]] == [1] * 3


@posix_only
def test_a_hang_inside_tensorflow_answers_ctrl_c(run, pytester):
    pytester.makepyfile(test_stuck=STUCK_REFERENCE)
    with subprocess.Popen([sys.executable, "-m", "pytest", "-k", "600"], start_new_session=True) as process:
        wait_until((pytester.path / "started").exists)
        time.sleep(2)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == pytest.ExitCode.INTERRUPTED


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_an_error_and_not_a_green_run(run, pytester):
    write_suite(pytester, "none")
    full = run("--layer-results=/dev/full")
    assert full.result.ret == pytest.ExitCode.INTERNAL_ERROR
    assert "No space left on device" in full.text


def test_a_full_disk_is_not_blamed_on_the_backend(run, pytester, monkeypatch):
    write_suite(pytester, "error_in_convert", "none")
    usage = shutil.disk_usage(pytester.path)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=0))
    stopped = run("--layer-backend=faulty", "--layer-update").expect(failed=1)
    assert "is full; free some space" in stopped.text
    assert not stopped.cases
    assert not (pytester.path / "known_failures").exists()


def test_an_update_that_cannot_write_is_red(run, pytester):
    write_suite(pytester, "zeros")
    (pytester.path / "known_failures").mkdir()
    (pytester.path / "known_failures/faulty").write_text("a file where the folder must go")
    refused = run("--layer-backend=faulty", "--layer-update")
    assert refused.result.ret == pytest.ExitCode.INTERNAL_ERROR
    assert "the known failures were not updated" in refused.text


def test_two_updates_at_once_lose_nothing(run, pytester):
    (pytester.path / "known_failures").mkdir()
    (pytester.path / "known_failures/faulty.toml").write_text("format = 1\n")
    files = [write_suite(pytester, "zeros", name=name) for name in ("test_one", "test_two")]
    command = [sys.executable, "-m", "pytest", "--layer-backend=faulty", "--layer-update"]
    processes = [subprocess.Popen([*command, path], stdout=subprocess.DEVNULL) for path in files]
    assert [process.wait(120) for process in processes] == [0, 0]
    run("--layer-backend=faulty").expect(xfailed=2)


def test_odd_paths_and_ids(run, pytester, monkeypatch):
    odd = ["../a b", "検査 {1,2}*", 'it\'s "$(x)"\\', "a::b[c]"]
    write_suite(pytester, *odd, name="данные и тесты/test_faults")
    monkeypatch.setenv("LAYERCHECK_FAULT", "zeros")
    source = pytester.path / "данные и тесты/test_faults.py"
    source.write_text(source.read_text("utf-8").replace('"fault__" + ', ""), "utf-8")
    failed = run("--layer-backend=faulty").expect(failed=4)
    assert all(Path(line["bundle"]).parent.name == "bundles" for line in failed.lines[1:-1])
    run("--layer-backend=faulty", "--layer-update").expect(xfailed=4)
    run("--layer-backend=faulty").expect(xfailed=4)


def test_other_plugins_and_options(run, pytester):
    write_suite(pytester, "none", "zeros", "crash_in_run")
    faulty = "--layer-backend=faulty"
    run(faulty, "-p", "no:xdist", "--random-order", "--html=report.html").expect(passed=1, failed=2)
    assert "2 of 2 elements differ" in (pytester.path / "report.html").read_text()
    run(faulty, "--lf").expect(failed=2)
    pytester.makepyfile(
        debugger="import pdb\nclass Quiet(pdb.Pdb):\n    def interaction(self, *args):\n        print('stopped')"
    )
    pytester.syspathinsert()
    assert run(faulty, "--pdb", "--pdbcls=debugger:Quiet").expect(passed=1, failed=2).text.count("stopped") == 2


@posix_only
def test_pytest_timeout_interrupts_a_hang_and_the_next_case_is_unharmed(run, pytester):
    pytester.makepyfile("""
        import pytest
        import tensorflow as tf

        @pytest.mark.parametrize("fault", ["none", pytest.param("hang_in_run", marks=pytest.mark.timeout(2)), "after"])
        def test_fault(layer_check, fault):
            layer_check(lambda x: tf.tanh(x, name="fault__" + fault), [0.5, 1.5])
    """)
    # In this process, an earlier test's debugger may have switched pytest-timeout off.
    run("--layer-backend=faulty", spawn=True).expect(passed=2, failed=1)


def test_auto_fits_the_workers_to_the_memory(pytester, monkeypatch):
    monkeypatch.delenv("PYTEST_XDIST_AUTO_NUM_WORKERS", raising=False)
    monkeypatch.setattr(capacity, "available_memory", lambda: 7 * capacity.PROCESS_BYTES)
    assert capacity.fit_to_memory(64, pytester.parseconfig("--layer-backend=openvino,onnxruntime")) == 2
    assert capacity.fit_to_memory(64, pytester.parseconfig()) == 64
