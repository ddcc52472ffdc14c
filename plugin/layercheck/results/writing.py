"""Writes a results file as the run goes, so that a killed run keeps what it finished."""

from pathlib import Path

import msgspec

from layercheck.results.records import Record


class ResultsWriter:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self._stream = path.open("wb", buffering=0)

    def write(self, record: Record) -> None:
        line = memoryview(msgspec.json.encode(record) + b"\n")
        while line:
            line = line[self._stream.write(line) :]

    def close(self) -> None:
        self._stream.close()
