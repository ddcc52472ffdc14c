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
from layercheck.pytest_plugin.bundle_desk import BundleDesk
from layercheck.pytest_plugin.dissent import Dissent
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
        self._bundles = BundleDesk(settings)
        self._dissent = Dissent(settings)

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

    def add(self, encoded: bytes, report: pytest.TestReport) -> None:
        payload = _DECODER.decode(encoded)
        self.notes.update(dict.fromkeys(payload.notes))
        self._observations += [payload.observation] if payload.observation else []
        for record in payload.records:
            if isinstance(record, records.CaseResult):
                if packed := payload.bundles.get(record.id):
                    self.notes.update(dict.fromkeys(self._bundles.save(packed, record, report)))
                self._dissent.add(record, payload.wrong_answers.get(record.id))
                self._counts[record.backend][record.outcome, record.known] += 1
            else:
                self._broken += record.status == "broken"
            self._write(record)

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
        for line in _abridged(self._dissent.summary(), terminal):
            terminal.line(line)
        for note in _abridged(list(self.notes), terminal):
            terminal.line(note, yellow=True)
        for line in self._bundles.summary() + self._written:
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


def _abridged(lines: list[str], terminal: pytest.TerminalReporter) -> list[str]:
    shown = lines if terminal.verbosity > 0 else lines[:NOTES_SHOWN]
    return shown + [f"... and {len(lines) - len(shown)} more; -v shows them"] * (len(shown) < len(lines))


def _count(counts: Counter[tuple[Outcome, bool]], outcome: Outcome) -> str:
    known, total = counts[outcome, True], counts[outcome, True] + counts[outcome, False]
    return f"{total} {outcome}" + (f" ({known} known)" if known else "") if total else ""
