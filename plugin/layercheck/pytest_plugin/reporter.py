"""The hooks that gather results, in the one process that sees them all. Idle until a layer test reports."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import pytest

from layercheck.core.errors import BadInputError
from layercheck.pytest_plugin.settings import Settings

if TYPE_CHECKING:
    from layercheck.pytest_plugin.ledger import Ledger

PAYLOAD = "layercheck"
WORKER_OUTPUT = "layercheck"


class Reporter:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._mistake: str | None = None
        self._unfinished: set[str] = set()
        self._collection_failed = False

    @cached_property
    def ledger(self) -> "Ledger":
        from layercheck.pytest_plugin.ledger import Ledger

        return Ledger(self.settings)

    def add_notes(self, notes: list[str]) -> None:
        if notes:
            self.ledger.notes.update(dict.fromkeys(notes))

    def pytest_sessionstart(self) -> None:
        try:
            self.settings.seed  # noqa: B018
            if self.settings.results and not self.settings.config.getoption("collectonly"):
                self.ledger.start_results(self.settings.results)
        except (BadInputError, OSError) as error:
            raise pytest.UsageError(str(error)) from None

    def pytest_report_header(self) -> str:
        return f"layercheck: seed {self.settings.seed}"

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._unfinished.update(item.nodeid for item in session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        # A worker that replaces a crashed one collects again, when some tests are already done.
        self._unfinished = self._unfinished or set(ids)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._collection_failed |= report.failed

    @pytest.hookimpl(tryfirst=True)  # Others must see the report with its bundle named.
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "teardown":
            self._unfinished.discard(report.nodeid)
        if payload := getattr(report, PAYLOAD, None):
            self.ledger.add(payload, report)
            delattr(report, PAYLOAD)  # pytest keeps every report to the end.

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        output = getattr(node, "workeroutput", {}).get(WORKER_OUTPUT, {})
        self._mistake = self._mistake or output.get("mistake")
        self.add_notes(output.get("notes", []))

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if self._mistake:
            session.exitstatus = pytest.ExitCode.USAGE_ERROR
        if "ledger" not in vars(self):
            return
        ran_to_the_end = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED) and not self._unfinished
        self.ledger.finish(complete=ran_to_the_end and not self._collection_failed and not self._mistake)
        if self.ledger.problems and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._mistake:
            terminalreporter.line(f"ERROR: {self._mistake}", red=True)
        elif "ledger" in vars(self):
            self.ledger.summarise(terminalreporter)
