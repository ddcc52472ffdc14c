"""Sets a process up for layer tests, once the first one turns up."""

import sys

import pytest

from layercheck.pytest_plugin.collecting.collector import Collector
from layercheck.pytest_plugin.running.item_runner import ItemRunner
from layercheck.pytest_plugin.running.layer_test import RunContext
from layercheck.pytest_plugin.settings import Settings
from layercheck.worker import telemetry
from layercheck.worker.pool import Workers


def activate(settings: Settings) -> Collector:
    config, context = settings.config, RunContext(settings, Workers())
    config.add_cleanup(context.workers.close)
    _silence_telemetry(config)
    collector = Collector(context)
    config.pluginmanager.register(collector, "layercheck-collector")
    config.pluginmanager.register(ItemRunner(context), "layercheck-runner")
    return collector


def _silence_telemetry(config: pytest.Config) -> None:
    """For test modules that import a runtime themselves. It is undone when the run ends."""
    patch = pytest.MonkeyPatch()
    config.add_cleanup(patch.undo)
    for name, value in telemetry.ENVIRONMENT.items():
        patch.setenv(name, value)
    if telemetry.BLOCKED_MODULE not in sys.modules:
        patch.setitem(sys.modules, telemetry.BLOCKED_MODULE, None)
