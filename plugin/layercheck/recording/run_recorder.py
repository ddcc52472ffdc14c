"""Keeps a run's results: writes them, counts them, and hands them to the updater."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from layercheck.backends import registry
from layercheck.core import machine
from layercheck.core.errors import BadInputError
from layercheck.core.verdict import Outcome
from layercheck.known.journal import Journal
from layercheck.recording.agreement import BackendAgreement
from layercheck.recording.bundle_writer import BundleWriter
from layercheck.recording.payload import Payload
from layercheck.results import records
from layercheck.results.writing import ResultsWriter

PROCESS_DIED = "the process died while it ran this test; if TensorFlow crashed, the stack in the log shows where"


class RunRecorder:
    def __init__(self, backends: list[str], seed: int, bundles: Path, journal: Journal | None) -> None:
        self.notes: dict[str, None] = {}
        self.problems: list[str] = []
        self.broken = 0
        self.agreement = BackendAgreement(len(backends))
        self._backends = backends
        self._seed = seed
        self._journal = journal
        self._bundles = BundleWriter(bundles, seed)
        self._writer: ResultsWriter | None = None
        self._counts: dict[str, Counter[tuple[Outcome, bool]]] = defaultdict(Counter)
        self._written: list[str] = []

    def start_results(self, path: Path, shard: records.Shard | None) -> None:
        start = records.RunStart(
            format=records.FORMAT,
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            seed=self._seed,
            versions={key: value for name in self._backends for key, value in registry.versions(name).items()},
            cpu=machine.this_cpu(),
            platform=machine.this_platform(),
            shard=shard,
        )
        with self._writing():
            self._writer = ResultsWriter(path)
            self._writer.write(start)
            self._written.append(f"results: {path}")

    def begin_test(self, test: str) -> None:
        """For a test that runs in this process, and could take it down."""
        with self._writing():
            if self._writer:
                self._writer.write_provisional(records.NoVerdict(test=test, status="broken", message=PROCESS_DIED))

    def lose_test(self, test: str) -> None:
        """For a test that took another process down."""
        self.add(Payload([records.NoVerdict(test=test, status="broken", message=PROCESS_DIED)]))

    def add(self, payload: Payload) -> list[str]:
        """Returns what the test's report should say about its bundles."""
        self.notes.update(dict.fromkeys(payload.notes))
        if payload.observation and self._journal:
            self._journal.add(payload.observation)
        remarks = []
        for record in payload.records:
            if isinstance(record, records.CaseResult):
                if packed := payload.bundles.get(record.id):
                    remarks.append(self._bundles.save(packed, record))
                    self.notes.update({} if record.bundle else {remarks[-1]: None})
                self.agreement.add(record, payload.wrong_answers.get(record.id))
                self._counts[record.backend][record.outcome, record.known] += 1
            else:
                self.broken += record.status == "broken"
            self._write(record)
        return remarks

    def finish(self, *, complete: bool) -> None:
        self._write(records.RunEnd(complete=complete))
        if self._writer:
            self._writer.close()
        try:
            self._written += [f"updated: {path}" for path in (self._journal.apply() if self._journal else ())]
        except (BadInputError, OSError) as error:
            self.problems.append(f"the known failures were not updated: {error}")

    def totals(self) -> list[str]:
        return [
            f"{backend}: {', '.join(filter(None, (_count(counts, outcome) for outcome in Outcome)))}"
            for backend, counts in sorted(self._counts.items())
        ]

    def files_written(self) -> list[str]:
        return self._bundles.summary() + self._written

    def _write(self, record: records.Record) -> None:
        with self._writing():
            if self._writer:
                self._writer.write(record)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.problems.append(f"the results file is incomplete: {error}")
            self._writer = None


def _count(counts: Counter[tuple[Outcome, bool]], outcome: Outcome) -> str:
    known, total = counts[outcome, True], counts[outcome, True] + counts[outcome, False]
    return f"{total} {outcome}" + (f" ({known} known)" if known else "") if total else ""
