"""The hooks that gather results, in the one process that sees them all. Idle until a layer test reports."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import pytest

from layercheck.core.errors import BadInputError
from layercheck.pytest_plugin.channels import PAYLOAD, WORKER_OUTPUT
from layercheck.pytest_plugin.settings import Settings

if TYPE_CHECKING:
    from layercheck.known.journal import Journal
    from layercheck.recording.run_recorder import RunRecorder

NOTES_SHOWN = 20


class Reporter:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._config = settings.config
        self._journal: Journal | None = None
        self._has_results_to_start = False
        self._mistake: str | None = None
        self._unfinished: set[str] = set()
        self._collection_failed = False

    @cached_property
    def recorder(self) -> "RunRecorder":
        from layercheck.bundles.store import DEFAULT_FOLDER
        from layercheck.recording.run_recorder import RunRecorder

        bundles = self.settings.path("bundles") or self._config.rootpath / DEFAULT_FOLDER
        return RunRecorder(self.settings.backends, self.settings.seed, bundles, self._journal)

    def add_notes(self, notes: list[str]) -> None:
        if notes:
            self.recorder.notes.update(dict.fromkeys(notes))

    def pytest_sessionstart(self) -> None:
        try:
            self.settings.seed  # noqa: B018
            if not self._config.getoption("collectonly"):
                self._prepare_outputs()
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

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._start_results()
        if self.settings.results and not self._config.pluginmanager.has_plugin("dsession"):
            self.recorder.begin_test(nodeid)

    @pytest.hookimpl(tryfirst=True)  # Others must see the report with its bundle named.
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "teardown":
            self._unfinished.discard(report.nodeid)
        if encoded := getattr(report, PAYLOAD, None):
            from layercheck.recording.payload import decode_payload

            for remark in self.recorder.add(decode_payload(encoded)):
                _tell(report, remark)
            delattr(report, PAYLOAD)  # pytest keeps every report to the end.

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str) -> None:
        if self.settings.results:
            self._start_results()
            self.recorder.lose_test(crashitem)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        output = getattr(node, "workeroutput", {}).get(WORKER_OUTPUT, {})
        self._mistake = self._mistake or output.get("mistake")
        self.add_notes(output.get("notes", []))

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if self._mistake:
            session.exitstatus = pytest.ExitCode.USAGE_ERROR
        if session.exitstatus != pytest.ExitCode.USAGE_ERROR and not self._names_a_missing_path():
            self._start_results()
        if "recorder" not in vars(self) and not self._journal:
            return
        ran_to_the_end = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED) and not self._unfinished
        self.recorder.finish(complete=ran_to_the_end and not self._collection_failed and not self._mistake)
        if self.recorder.problems and session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            session.exitstatus = pytest.ExitCode.INTERNAL_ERROR

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._mistake:
            terminalreporter.line(f"ERROR: {self._mistake}", red=True)
        elif "recorder" in vars(self):
            _summarise(self.recorder, terminalreporter)

    def _prepare_outputs(self) -> None:
        if self.settings.results:
            from layercheck.results.writing import require_writable

            require_writable(self.settings.results)
            self.settings.backends  # noqa: B018
            self._has_results_to_start = True
        if self.settings.flag("update"):
            from layercheck.known.journal import Journal

            self.settings.backends  # noqa: B018
            self._journal = Journal(self.settings.known_failures)

    def _start_results(self) -> None:
        """Not before the collection has shown the arguments to be valid: this replaces the last run's results."""
        if self._has_results_to_start and self.settings.results:
            from layercheck.results.records import Shard

            self._has_results_to_start = False
            group, splits = self._config.getoption("group", None), self._config.getoption("splits", None)
            self.recorder.start_results(self.settings.results, Shard(group, splits) if group and splits else None)

    def _names_a_missing_path(self) -> bool:
        """Under xdist, that ends as a run without tests and not as a usage error."""
        folder, config = self._config.invocation_params.dir, self._config
        paths = [folder / argument.partition("::")[0] for argument in config.args]
        return (
            config.args_source is pytest.Config.ArgsSource.ARGS
            and not config.option.pyargs
            and not all(path.exists() for path in paths)
        )


def _tell(report: pytest.TestReport, text: str) -> None:
    if hasattr(report.longrepr, "addsection"):
        report.longrepr.addsection("layercheck", text)  # type: ignore[union-attr]
    elif isinstance(report.longrepr, str):
        report.longrepr += f"\n{text}"
    else:
        report.sections.append(("layercheck", text))


def _summarise(recorder: "RunRecorder", terminal: pytest.TerminalReporter) -> None:
    terminal.section("layercheck")
    for line in recorder.totals():
        terminal.line(line)
    if recorder.broken:
        terminal.line(f"broken tests, not counted against a backend: {recorder.broken}", red=True)
    for line in _abridged(recorder.agreement.summary(), terminal):
        terminal.line(line)
    for note in _abridged(list(recorder.notes), terminal):
        terminal.line(note, yellow=True)
    for line in recorder.files_written():
        terminal.line(line)
    for problem in recorder.problems:
        terminal.line(f"ERROR: {problem}", red=True)


def _abridged(lines: list[str], terminal: pytest.TerminalReporter) -> list[str]:
    shown = lines if terminal.verbosity > 0 else lines[:NOTES_SHOWN]
    return shown + [f"... and {len(lines) - len(shown)} more; -v shows them"] * (len(shown) < len(lines))
