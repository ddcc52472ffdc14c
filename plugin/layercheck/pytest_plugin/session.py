"""The state of a run that has layer tests, and the hooks that collect and run them."""

import gc
import sys
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from layercheck.backends import registry
from layercheck.compat import alias
from layercheck.core.errors import BadInputError
from layercheck.core.inputs import seed_for
from layercheck.core.verdict import BrokenTestError
from layercheck.known.assessment import Known
from layercheck.known.entry import Stamp
from layercheck.known.files import KnownFailures, backend_files
from layercheck.pytest_plugin import fanout, ids, markers, seeding, selection
from layercheck.pytest_plugin.detection import CATALOGUE_ATTRIBUTE
from layercheck.pytest_plugin.fixtures import LAYER_TEST
from layercheck.pytest_plugin.layer_test import LayerFailure, LayerTest
from layercheck.pytest_plugin.payload import attach_payload
from layercheck.pytest_plugin.reporter import WORKER_OUTPUT
from layercheck.pytest_plugin.settings import Settings
from layercheck.pytest_plugin.validation import validate
from layercheck.worker import telemetry
from layercheck.worker.pool import Workers

if TYPE_CHECKING:
    from layercheck.pytest_plugin.fuser import Fuser


class LayerSession:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.config = settings.config
        self.is_updating = settings.flag("update")
        self.workers = Workers()
        self.config.add_cleanup(self.workers.close)
        self.fuser: Fuser | None = None
        self._silence_telemetry()
        self._naming_parameters = False
        self._declared_ops: set[str] = set()
        self._known: dict[str, KnownFailures] = {}
        self._mistake: str | None = None
        with self._noting_mistakes():
            validate(settings)
            if not self.config.getoption("collectonly"):
                for backend in settings.backends:
                    self.workers[backend]  # Its runtime loads while the tests import TensorFlow.
            for backend in settings.backends:
                self._known[backend] = KnownFailures(backend_files(settings.known_failures, backend))

    @contextmanager
    def importing(self, path: Path) -> Iterator[None]:
        """Test modules draw parameters as they load, and every xdist worker must draw the same."""
        was_collecting = gc.isenabled()
        gc.disable()  # Importing TensorFlow makes many objects and no garbage.
        try:
            with seeding.seeded(seed_for(0, path.name)):
                yield
        finally:
            gc.freeze()
            if was_collecting:
                gc.enable()

    @contextmanager
    def parametrizing(self, metafunc: pytest.Metafunc) -> Iterator[None]:
        self._declared_ops.update(op.name for op in getattr(metafunc.function, CATALOGUE_ATTRIBUTE, ()))
        self._naming_parameters = True
        try:
            yield
        finally:
            self._naming_parameters = False
        if not self._mistake:
            fanout.fan_out(metafunc, self.settings)

    def prepare(self, items: list[pytest.Item]) -> None:
        """Attaches a LayerTest to each layer test, and applies --layer-op."""
        with self._noting_mistakes():
            # A catalogue with no selected case leaves pytest's placeholder for an empty parameter list.
            items[:] = [item for item in items if self._attach(item) or not selection.is_catalogue(item)]
            selection.refuse_shared_names(items)
            self._report_orphans(items)
            if self.settings.ops:
                selection.keep_ops(items, self.settings, self._declared_ops)
        if self._mistake and hasattr(self.config, "workeroutput"):
            self.config.workeroutput[WORKER_OUTPUT] = {"mistake": self._mistake}
            items.clear()
        elif self._mistake:
            raise pytest.UsageError(self._mistake)

    @pytest.hookimpl(trylast=True)
    def pytest_make_parametrize_id(self, val: object) -> str | None:
        return ids.parameter_id(val) if self._naming_parameters else None

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        # What an update records must hold for each case alone.
        if self.settings.flag("fuse") and not self.is_updating:
            from layercheck.pytest_plugin.fuser import Fuser

            self.fuser = Fuser(session.items)
        # Like TensorFlow's objects, the items live to the end. Frozen, no collection walks them again.
        gc.freeze()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        test = item.stash.get(LAYER_TEST, None)
        if test is None:
            self.config.stash[alias.ALIAS].withdraw()
            return (yield)
        assert isinstance(item, pytest.Function)
        self.config.stash[alias.ALIAS].offer()
        with seeding.seeded(test.seed, seeding.generators_in(item.module, *getattr(item.cls, "__mro__", ()))):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        test = item.stash.get(LAYER_TEST, None)
        if test is None:
            return (yield)
        if bind := getattr(getattr(item, "instance", None), "_bind_layer_test", None):
            bind(test)
        try:
            yield
        except BrokenTestError as error:
            problem = f"Broken test, not counted against a backend: {error}\nRerun: {test.rerun_command()}"
        except BadInputError as error:
            item.session.shouldfail = problem = str(error)
        else:
            return test.conclude()
        raise LayerFailure(problem)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if test := item.stash.get(LAYER_TEST, None):
            attach_payload(report, call, test)
        return report

    @contextmanager
    def _noting_mistakes(self) -> Iterator[None]:
        """Keeps a usage error for the end of the collection, where pytest shows it as one."""
        try:
            yield
        except BadInputError as error:
            self._mistake = self._mistake or str(error)

    def _attach(self, item: pytest.Item) -> bool:
        assignment = fanout.assignment_of(item)
        if assignment is None:
            return False
        name, target, variant = fanout.case_name(item, assignment), assignment.target, assignment.variant
        versions = registry.versions(target.backend)
        runtime = next(iter(versions.values()))
        expectations = self._known[target.backend].expectations(name, target, runtime)
        op = variant.op.name if variant else markers.declared_op(item)
        if variant is None:
            markers.add_implied_markers(item)
            expectations += markers.marked_expectations(item, target, runtime)
        self._declared_ops.update([op] if op else [])
        known = Known(expectations, Stamp.of_run(versions, target.device, self.settings.seed))
        item.stash[LAYER_TEST] = LayerTest(
            self, item, name, target, op, variant, fanout.precisions_of(assignment), runtime, known
        )
        return True

    def _report_orphans(self, items: list[pytest.Item]) -> None:
        if not self._known or not selection.is_whole_suite(self.settings):
            return
        cases = {item.stash[LAYER_TEST].name for item in items if LAYER_TEST in item.stash}
        orphans = [message for known in self._known.values() for message in known.orphans(cases)]
        if hasattr(self.config, "workeroutput"):
            self.config.workeroutput[WORKER_OUTPUT] = {"notes": orphans}
        elif reporter := self.config.pluginmanager.get_plugin("layercheck-reporter"):
            reporter.add_notes(orphans)

    def _silence_telemetry(self) -> None:
        """For test modules that import a runtime themselves. It is undone when the run ends."""
        patch = pytest.MonkeyPatch()
        self.config.add_cleanup(patch.undo)
        for name, value in telemetry.ENVIRONMENT.items():
            patch.setenv(name, value)
        if telemetry.BLOCKED_MODULE not in sys.modules:
            patch.setitem(sys.modules, telemetry.BLOCKED_MODULE, None)
