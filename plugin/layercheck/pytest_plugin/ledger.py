"""Keeps a run's results: writes them, counts them, and hands them to the updater."""

from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import pytest

from layercheck.backends import registry
from layercheck.core import machine
from layercheck.core.errors import BadInputError
from layercheck.core.verdict import Outcome
from layercheck.known.update import Observation, update
from layercheck.pytest_plugin.payload import Payload
from layercheck.pytest_plugin.settings import Settings
from layercheck.results import records
from layercheck.results.writing import ResultsWriter

NOTES_SHOWN = 20
_DECODER = msgspec.msgpack.Decoder(Payload)


class Ledger:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.notes: dict[str, None] = {}
        self.problems: list[str] = []
        self._writer: ResultsWriter | None = None
        self._counts: dict[str, Counter[tuple[Outcome, bool]]] = defaultdict(Counter)
        self._broken = 0
        self._observations: list[Observation] = []
        self._written: list[str] = []

    def start_results(self, path: Path) -> None:
        config = self.settings.config
        group, splits = config.getoption("group", None), config.getoption("splits", None)
        start = records.RunStart(
            format=records.FORMAT,
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            seed=self.settings.seed,
            versions={key: value for name in self.settings.backends for key, value in registry.versions(name).items()},
            cpu=machine.this_cpu(),
            platform=machine.this_platform(),
            shard=records.Shard(group, splits) if group and splits else None,
        )
        self._writer = ResultsWriter(path)
        self._writer.write(start)
        self._written.append(f"results: {path}")

    def add(self, encoded: bytes) -> None:
        payload = _DECODER.decode(encoded)
        self.notes.update(dict.fromkeys(payload.notes))
        self._observations += [payload.observation] if payload.observation else []
        for record in payload.records:
            self._write(record)
            if isinstance(record, records.CaseResult):
                self._counts[record.backend][record.outcome, record.known] += 1
            else:
                self._broken += record.status == "broken"

    def finish(self, *, complete: bool) -> None:
        self._write(records.RunEnd(complete=complete))
        if self._writer:
            self._writer.close()
        if self._observations:
            try:
                self._written += [
                    f"updated: {path}" for path in update(self.settings.known_failures, self._observations)
                ]
            except (BadInputError, OSError) as error:
                self.problems.append(f"the known failures were not updated: {error}")

    def summarise(self, terminal: pytest.TerminalReporter) -> None:
        terminal.section("layercheck")
        for backend, counts in sorted(self._counts.items()):
            terminal.line(f"{backend}: {', '.join(filter(None, (_count(counts, outcome) for outcome in Outcome)))}")
        if self._broken:
            terminal.line(f"broken tests, not counted against a backend: {self._broken}", red=True)
        notes = list(self.notes)
        shown = notes if terminal.verbosity > 0 else notes[:NOTES_SHOWN]
        for note in shown + [f"... and {len(notes) - len(shown)} more; -v shows them"] * (len(shown) < len(notes)):
            terminal.line(note, yellow=True)
        for line in self._written:
            terminal.line(line)
        for problem in self.problems:
            terminal.line(f"ERROR: {problem}", red=True)

    def _write(self, record: records.Record) -> None:
        try:
            if self._writer:
                self._writer.write(record)
        except OSError as error:
            self.problems.append(f"the results file is incomplete: {error}")
            self._writer = None


def _count(counts: Counter[tuple[Outcome, bool]], outcome: Outcome) -> str:
    known, total = counts[outcome, True], counts[outcome, True] + counts[outcome, False]
    return f"{total} {outcome}" + (f" ({known} known)" if known else "") if total else ""
