"""Tells layer tests from all others."""

import sys
from typing import Any

import pytest

CATALOGUE_ATTRIBUTE = "layercheck_ops"


def is_layer_test(metafunc: pytest.Metafunc) -> bool:
    classes = sys.modules.get("layercheck.authoring.classes")
    if classes and metafunc.cls and issubclass(metafunc.cls, classes.CommonLayerTest):
        return True
    if _gets_our_fixture(metafunc, "layer_check"):
        return True
    return _gets_our_fixture(metafunc, "ie_device") and not _has_other_harness(metafunc)


def parametrized(metafunc: pytest.Metafunc) -> dict[str, Any]:
    """One value of each argument that is parametrized so far. pytest has no public way to ask."""
    return dict(metafunc._calls[0].params) if metafunc._calls else {}


def _gets_our_fixture(metafunc: pytest.Metafunc, name: str) -> bool:
    definitions = metafunc._arg2fixturedefs.get(name)
    return bool(definitions) and all(each.func.__module__.startswith("layercheck.") for each in definitions or ())


def _has_other_harness(metafunc: pytest.Metafunc) -> bool:
    """A checkout's own harness has `ie_device` too, from its conftest or with its own base class."""
    return hasattr(metafunc.cls, "_test") or any(
        hasattr(plugin, "pytest_generate_tests") and getattr(plugin, "__name__", "").endswith("conftest")
        for plugin in metafunc.config.pluginmanager.get_plugins()
        if hasattr(plugin, "get_params")
    )
