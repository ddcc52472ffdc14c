"""Writes a results file as the run goes, so that a killed run keeps what it finished."""

import os
from pathlib import Path

import msgspec

from layercheck.core.errors import BadInputError
from layercheck.core.replacing import FileKind, require_replaceable
from layercheck.results.records import Record

RESULTS = FileKind("a results file", rb'\{[^\n]*"type":\s*"(run|case|no_verdict|end)"')


def require_writable(path: Path) -> None:
    """Finds the trouble that can be found without touching the file."""
    require_replaceable(path, RESULTS)
    nearest = next(each for each in (path, *path.parents) if each.exists())
    if not os.access(nearest, os.W_OK) or not (nearest == path or nearest.is_dir()):
        raise BadInputError(f"the results file {path} can't be written")


class ResultsWriter:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._stream = path.open("wb", buffering=0)
        self._can_take_back = path.is_file()
        self._provisional_from: int | None = None

    def write(self, record: Record) -> None:
        self.take_back()
        line = memoryview(msgspec.json.encode(record) + b"\n")
        while line:
            line = line[self._stream.write(line) :]

    def write_provisional(self, record: Record) -> None:
        """The line stays only if this process dies before the next one."""
        if self._can_take_back:
            self.take_back()
            start = self._stream.tell()
            self.write(record)
            self._provisional_from = start

    def take_back(self) -> None:
        if self._provisional_from is not None:
            self._stream.truncate(self._stream.seek(self._provisional_from))
            self._provisional_from = None

    def close(self) -> None:
        self._stream.close()
