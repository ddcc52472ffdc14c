"""Finds mistakes in a run's settings before any test runs."""

from contextlib import closing

from layercheck.pytest_plugin.settings import Settings, choose
from layercheck.worker.client import Worker


def validate(settings: Settings) -> None:
    for name in ("targets", "seed", "known_failures"):
        getattr(settings, name)
    if settings.devices != ["CPU"]:
        for backend in settings.backends:
            with closing(Worker(backend)) as worker:
                choose(f"{backend} device", settings.devices, worker.devices())
