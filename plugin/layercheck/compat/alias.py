"""Makes `common.*` importable for OpenVINO-style tests, without installing a package of that name."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Protocol

import pytest

_CLASSES, _UTILITIES = "layercheck.authoring.classes", "layercheck.compat.utilities"
PACKAGES = ("common", "common.utils")
MODULES = {
    "common.layer_test_class": {"CommonLayerTest": _CLASSES, "check_ir_version": _UTILITIES},
    "common.tf_layer_test_class": {"CommonTFLayerTest": _CLASSES},
    "common.tf2_layer_test_class": {"CommonTF2LayerTest": _CLASSES},
    "common.utils.common_utils": {"allclose": _UTILITIES},
    "common.utils.tf_utils": dict.fromkeys(
        (
            "mix_array_with_value",
            "mix_array_with_several_values",
            "mix_two_arrays_with_several_values",
            "run_in_jenkins",
            "permute_nchw_to_nhwc",
            "permute_nhwc_to_nchw",
            "permute_axis",
        ),
        _UTILITIES,
    ),
}


class RunSettings(Protocol):
    @property
    def devices(self) -> list[str]: ...

    @property
    def precisions(self) -> list[str]: ...


class CommonAlias(MetaPathFinder, Loader):
    """On offer only while tests are collected and layer tests run. Anyone's own `common` comes first."""

    def __init__(self, *, replace: bool) -> None:
        self.replace = replace
        self.settings: RunSettings | None = None

    def offer(self) -> None:
        # Forgotten each time, because the next folder may bring a `common` of its own.
        self.withdraw()
        sys.meta_path.insert(0, self)

    def withdraw(self) -> None:
        if self not in sys.meta_path:
            return
        sys.meta_path.remove(self)
        for name in (*PACKAGES, *MODULES):
            if self._is_ours(name):
                del sys.modules[name]

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in PACKAGES and name not in MODULES:
            return None
        theirs = PathFinder.find_spec(name, path)
        if not self.replace and (self._has_own_common(theirs) if name == "common" else not self._is_ours("common")):
            return None
        # A folder without __init__.py, or one that we replace, still supplies the modules that we lack.
        if not self.replace and theirs and theirs.origin:
            return None
        spec = ModuleSpec(name, self, is_package=name in PACKAGES)
        if theirs and name in PACKAGES:
            spec.submodule_search_locations = list(theirs.submodule_search_locations or [])
        return spec

    def exec_module(self, module: ModuleType) -> None:
        for name, source in MODULES.get(module.__name__, {}).items():
            setattr(module, name, getattr(import_module(source), name))
        if module.__name__ == "common.layer_test_class":
            vars(module)["get_params"] = self.get_params

    def get_params(
        self, ie_device: Sequence[str] | None = None, precision: Sequence[str] | None = None
    ) -> list[tuple[str, str]]:
        """The run's (device, precision) pairs, unless the arguments give others."""
        assert self.settings is not None, "get_params() needs a configured pytest run"
        devices, precisions = ([each] if isinstance(each, str) else each for each in (ie_device, precision))
        return [
            (each, other)
            for each in devices or self.settings.devices
            for other in precisions or self.settings.precisions
        ]

    def _has_own_common(self, on_path: ModuleSpec | None) -> bool:
        others = (
            finder for finder in sys.meta_path if finder is not PathFinder and not isinstance(finder, CommonAlias)
        )
        return bool(on_path and on_path.origin) or any(finder.find_spec("common", None) for finder in others)

    def _is_ours(self, name: str) -> bool:
        return getattr(sys.modules.get(name), "__loader__", None) is self


ALIAS = pytest.StashKey[CommonAlias]()
