"""The fixtures of layer tests. Any other test gets whatever else goes by the same name."""

import shutil
import tempfile
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pytest

from layercheck.compat import script_options

if TYPE_CHECKING:
    from layercheck.authoring.function import LayerCheck
    from layercheck.pytest_plugin.running.layer_test import LayerTest  # noqa: F401

LAYER_TEST = pytest.StashKey["LayerTest"]()


def _for_layer_tests(name: str, doc: str, value: Callable[[pytest.FixtureRequest], Any]) -> Any:
    def provide(request: pytest.FixtureRequest) -> Any:
        # Asking for our own name reaches the fixture that ours hides, and fails if there is none.
        return value(request) if LAYER_TEST in request.node.stash else request.getfixturevalue(name)

    provide.__doc__ = f"In a layer test: {doc}"
    return pytest.fixture(provide, name=name)


def _new_folder(request: pytest.FixtureRequest) -> str:
    folder = tempfile.mkdtemp(prefix="layercheck-test-")
    request.addfinalizer(lambda: shutil.rmtree(folder, ignore_errors=True))
    return folder


ie_device = _for_layer_tests("ie_device", "the device.", lambda request: request.node.stash[LAYER_TEST].target.device)
precision = _for_layer_tests(
    "precision", "FP32 or FP16.", lambda request: request.node.stash[LAYER_TEST].target.precision
)
temp_dir = _for_layer_tests("temp_dir", "an empty folder, as a str.", _new_folder)
ir_version = _for_layer_tests("ir_version", "11.", lambda request: script_options.ir_version(request.config))
use_new_frontend = _for_layer_tests("use_new_frontend", "True.", lambda request: True)
use_legacy_frontend = _for_layer_tests("use_legacy_frontend", "False.", lambda request: False)
use_old_api = _for_layer_tests("use_old_api", "False.", lambda request: False)
tflite = _for_layer_tests("tflite", "False.", lambda request: False)


@pytest.fixture
def layer_check(request: pytest.FixtureRequest) -> "LayerCheck":
    """Checks a function or a Keras model on each backend: layer_check(function, *inputs)."""
    from layercheck.authoring.function import LayerCheck

    return LayerCheck(request.node.stash[LAYER_TEST])
