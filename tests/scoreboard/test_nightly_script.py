"""Runs ci/nightly in a checkout of its own, where a shell function stands in for the long pytest run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from made_up_runs import case, write_run

ENVIRONMENT = """
cd "$(dirname "$0")/.."
layercheck() { "$PYTHON" -m layercheck "$@"; }
pytest() {
    printf '%s\\n' "$@" > arguments
    for word in "$@"; do
        if [[ $word == --layer-results=* && -f given.jsonl ]]; then cp given.jsonl "${word#*=}"; fi
    done
    return "$STATUS"
}
"""


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "a checkout"
    (root / "ci").mkdir(parents=True)
    shutil.copy(Path(__file__).parents[2] / "ci" / "nightly", root / "ci")
    (root / "ci" / "environment.sh").write_text(ENVIRONMENT)
    write_run(root / "given.jsonl", case(outcome="mismatch"))
    return root


def nightly(checkout, status, *arguments, folder=""):
    environment = os.environ | {"PYTHON": sys.executable, "STATUS": str(status), "LAYERCHECK_NIGHTLY_DIR": folder}
    return subprocess.run([checkout / "ci" / "nightly", *arguments], env=environment, cwd=checkout.parent).returncode


@pytest.mark.parametrize("status", [0, 1, 2])
def test_the_scoreboard_is_left_and_the_status_is_pytests(checkout, status):
    assert nightly(checkout, status, "-k", "Add or Relu") == status
    assert (checkout / "arguments").read_text().endswith("-k\nAdd or Relu\n")
    assert "wrong 0/1" in (checkout / "nightly" / "summary.md").read_text()
    assert (checkout / "nightly" / "scoreboard.html").exists()


def test_the_folder_is_relative_to_where_the_script_was_called(checkout):
    nightly(checkout, 0, folder="my night")
    assert (checkout.parent / "my night" / "scoreboard.html").exists()


def test_a_run_without_results_is_red_and_leaves_no_old_scoreboard(checkout):
    nightly(checkout, 0)
    (checkout / "given.jsonl").unlink()
    assert nightly(checkout, 0) == 2
    assert list((checkout / "nightly").iterdir()) == []
