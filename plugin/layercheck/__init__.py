"""Checks that TensorFlow layers survive conversion to other runtimes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from layercheck.authoring.classes import CommonLayerTest, CommonTF2LayerTest, CommonTFLayerTest
    from layercheck.authoring.function import Input, LayerCheck

__all__ = ["CommonLayerTest", "CommonTF2LayerTest", "CommonTFLayerTest", "Input", "LayerCheck"]


def __getattr__(name: str) -> Any:
    """These names need TensorFlow, which a pytest run without layer tests must not pay for."""
    if name not in __all__:
        raise AttributeError(f"module 'layercheck' has no attribute '{name}'")
    return getattr(
        import_module(f"layercheck.authoring.{'classes' if name.startswith('Common') else 'function'}"), name
    )
