"""Finds backends through their entry points, without importing a runtime."""

from functools import cache
from importlib import metadata

from layercheck.backends.protocol import Backend
from layercheck.core.errors import BadInputError

GROUP = "layercheck.backends"


@cache
def _entry_points() -> dict[str, metadata.EntryPoint]:
    return {point.name: point for point in metadata.entry_points(group=GROUP)}


def backend_names() -> list[str]:
    return sorted(_entry_points())


def create_backend(name: str) -> Backend:
    if name not in _entry_points():
        raise BadInputError(f"unknown backend '{name}'; choose from {', '.join(backend_names())}")
    try:
        backend: Backend = _entry_points()[name].load()()
    except ImportError as error:
        raise BadInputError(f"the {name} backend can't be imported: {error}") from error
    return backend


@cache
def versions(name: str) -> dict[str, str]:
    """The versions of all that decides a backend's verdicts, the runtime first."""
    found, missing = {}, []
    for distribution in create_backend(name).requires:
        try:
            found[distribution] = metadata.version(distribution)
        except metadata.PackageNotFoundError:
            missing.append(distribution)
    if missing:
        raise BadInputError(f"the {name} backend is not installed; run: pip install {' '.join(missing)}")
    return found | {"tensorflow": metadata.version("tensorflow")}
