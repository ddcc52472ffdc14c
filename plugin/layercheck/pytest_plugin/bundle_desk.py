"""Writes the bundles that arrive with reports, and names their folders in those reports."""

import shlex
from pathlib import Path

import pytest

from layercheck.bundles.store import DEFAULT_FOLDER, BundleStore
from layercheck.pytest_plugin.evidence import Packed
from layercheck.pytest_plugin.settings import Settings
from layercheck.results.records import CaseResult


class BundleDesk:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._store = BundleStore(settings.path("bundles") or settings.config.rootpath / DEFAULT_FOLDER)
        self._saved: set[Path] = set()

    def save(self, packed: Packed, result: CaseResult, report: pytest.TestReport) -> list[str]:
        """Returns notes for the summary. A bundle that can't be written changes no verdict."""
        name = f"{result.id} seed {self._settings.seed}"
        if path := None if packed.problem else self._store.save(name, packed.files):
            self._saved.add(path)
            result.bundle = str(path)
            _tell(report, f"Bundle: {path}\nReplay: {shlex.join(['layercheck', 'replay', str(path)])}")
            return []
        note = f"a failure bundle was not written: {packed.problem or self._store.problem}"
        _tell(report, note)
        return [note]

    def summary(self) -> list[str]:
        return [f"failure bundles: {len(self._saved)} in {self._store.folder}"] if self._saved else []


def _tell(report: pytest.TestReport, text: str) -> None:
    if hasattr(report.longrepr, "addsection"):
        report.longrepr.addsection("layercheck", text)  # type: ignore[union-attr]
    elif isinstance(report.longrepr, str):
        report.longrepr += f"\n{text}"
