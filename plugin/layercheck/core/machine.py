"""Names for the machine that a run is on."""

import platform
from functools import cache

SYSTEMS = {"linux": "linux", "darwin": "macos", "macos": "macos", "windows": "windows", "win32": "windows"}
_ARCHITECTURES = {"amd64": "x86_64", "x86-64": "x86_64", "x64": "x86_64", "arm64": "aarch64"}


def canonical_os(name: str) -> str:
    return SYSTEMS.get(name.lower(), name.lower())


def canonical_arch(name: str) -> str:
    return _ARCHITECTURES.get(name.lower(), name.lower())


def this_os() -> str:
    return canonical_os(platform.system())


def this_arch() -> str:
    return canonical_arch(platform.machine())


def this_platform() -> str:
    return f"{this_os()} {this_arch()}"


@cache
def this_cpu() -> str:
    """The architecture and its vector extensions, which decide the kernels that a runtime picks."""
    import numpy as np

    extensions = np.show_config(mode="dicts")["SIMD Extensions"]
    return " ".join([this_arch(), *extensions.get("baseline", []), *extensions.get("found", [])])
