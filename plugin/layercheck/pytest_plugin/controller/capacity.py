"""Keeps `-n auto` within the machine's memory."""

import os
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from layercheck.pytest_plugin import options
from layercheck.pytest_plugin.settings import Settings

PROCESS_BYTES = 700 * 2**20
"""A process with TensorFlow in it: each xdist worker is one, and so may each of its backends be."""
CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


def fit_to_memory(workers: int, config: pytest.Config) -> int:
    """This is asked before any test is collected, so only the settings can show that the run has layer tests."""
    is_layer_run = options.any_option_given(config) or config.getini("layer_backend")
    if "PYTEST_XDIST_AUTO_NUM_WORKERS" in os.environ or not (
        is_layer_run or "precommit_tf_fe" in config.option.markexpr
    ):
        return workers
    per_worker = PROCESS_BYTES * (1 + len(Settings(config).backend_names))
    return min(workers, max(1, available_memory() // per_worker))


def available_memory() -> int:
    available = int(psutil.virtual_memory().available)
    with suppress(OSError, ValueError):  # No container, or one without a limit.
        return min(available, int(CGROUP_LIMIT.read_text()))
    return available
