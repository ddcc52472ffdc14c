"""Shards and remote xdist workers give the results of one whole run."""

import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from layercheck.cli.main import main

SUITE = """
    import pytest
    import tensorflow as tf

    @pytest.mark.parametrize("size", [2, 3, 4])
    @pytest.mark.parametrize("fault", ["none", "zeros", "crash_in_run"])
    def test_fault(layer_check, fault, size):
        layer_check(lambda x: tf.tanh(x, name="fault__" + fault), tf.TensorSpec([size]))
"""
FAULTY = "--layer-backend=faulty"


@pytest.fixture
def whole(run, pytester):
    pytester.makepyfile(test_suite=SUITE)
    pytester.makeini("[pytest]")
    return run(FAULTY).expect(passed=3, failed=6)


def verdicts(*runs):
    keys = ("id", "outcome", "stage", "message", "error")
    return sorted(tuple(case[key] for key in keys) for each in runs for case in each.cases.values())


@contextmanager
def socket_server(folder):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command = [sys.executable, "-u", "-m", "execnet.script.socketserver", address]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("Entering Accept loop" in line for line in server.stdout)
            yield address
        finally:
            server.kill()


def test_three_shards_equal_one_run(whole, run, pytester, tmp_path):
    shutil.copy(pytester.path / "results.jsonl", tmp_path / "whole.jsonl")
    (tmp_path / "shards").mkdir()
    shards = []
    for group in "123":
        shards.append(run(FAULTY, "--splits=3", f"--group={group}"))
        shutil.copy(pytester.path / "results.jsonl", tmp_path / f"shards/{group}.jsonl")
    assert verdicts(*shards) == verdicts(whole)
    diff = ["diff", str(tmp_path / "whole.jsonl"), str(tmp_path / "shards")]
    assert main(diff) == 0
    (tmp_path / "shards/2.jsonl").unlink()
    assert main(diff) == 1


def test_socket_workers_in_folders_of_their_own_equal_one_run(whole, run, pytester, tmp_path):
    shutil.rmtree(pytester.path / ".layercheck")
    folders = [shutil.copytree(pytester.path, tmp_path / name) for name in ("one", "two")]
    with ExitStack() as stack:
        addresses = [stack.enter_context(socket_server(folder)) for folder in folders]
        workers = [f"--tx=socket={address}//chdir={folder}" for address, folder in zip(addresses, folders, strict=True)]
        remote = run(FAULTY, "--dist=load", *workers, spawn=True).expect(passed=3, failed=6)
    assert verdicts(remote) == verdicts(whole)
    assert remote.lines[-1]["complete"]
    bundles = [Path(case["bundle"]) for case in remote.cases.values() if case["bundle"]]
    assert [bundle.is_dir() and bundle.resolve().is_relative_to(pytester.path) for bundle in bundles] == [True] * 6
    assert not any((folder / ".layercheck").exists() for folder in folders)
