"""Writes the bundles that arrive with results."""

import shlex
from pathlib import Path

from layercheck.bundles.store import BundleStore
from layercheck.recording.payload import PackedBundle
from layercheck.results.records import CaseResult


class BundleWriter:
    def __init__(self, folder: Path, seed: int) -> None:
        self._store = BundleStore(folder)
        self._seed = seed
        self._saved: set[Path] = set()

    def save(self, packed: PackedBundle, result: CaseResult) -> str:
        """Names the folder in the result, and returns what to tell the user. A failure to write changes no verdict."""
        path = None if packed.problem else self._store.save(f"{result.id} seed {self._seed}", packed.files)
        if path is None:
            return f"a failure bundle was not written: {packed.problem or self._store.problem}"
        self._saved.add(path)
        result.bundle = str(path)
        return f"Bundle: {path}\nReplay: {shlex.join(['layercheck', 'replay', str(path)])}"

    def summary(self) -> list[str]:
        return [f"failure bundles: {len(self._saved)} in {self._store.folder}"] if self._saved else []
