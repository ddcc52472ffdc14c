"""The hooks that collect layer tests."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest

from layercheck.backends import registry
from layercheck.core import seeding
from layercheck.core.errors import BadInputError
from layercheck.core.inputs import seed_for
from layercheck.known.assessment import Known
from layercheck.known.entry import Stamp, Subject
from layercheck.known.files import KnownFailures, backend_files
from layercheck.pytest_plugin.channels import REPORTER, WORKER_OUTPUT
from layercheck.pytest_plugin.collecting import fanout, ids, markers, selection
from layercheck.pytest_plugin.collecting.detection import CATALOGUE_ATTRIBUTE
from layercheck.pytest_plugin.running.fixtures import LAYER_TEST
from layercheck.pytest_plugin.running.layer_test import LayerTest, RunContext
from layercheck.pytest_plugin.validation import validate


class Collector:
    def __init__(self, context: RunContext) -> None:
        self.settings = settings = context.settings
        self.config = settings.config
        self._context = context
        self._naming_parameters = False
        self._declared_ops: set[str] = set()
        self._known: dict[str, KnownFailures] = {}
        self._folder_of = cache(settings.folder_of)
        self._mistake: str | None = None
        with self._noting_mistakes():
            validate(settings)
            if not self.config.getoption("collectonly"):
                for backend in settings.backends:
                    context.workers[backend]  # Its runtime loads while the tests import TensorFlow.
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

    def pytest_collection_finish(self) -> None:
        # Like TensorFlow's objects, the items live to the end. Frozen, no collection walks them again.
        gc.freeze()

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
        op = variant.op.name if variant else markers.declared_op(item)
        subject = Subject(
            name, self._folder_of(item.path), op, target, next(iter(versions.values())), self.settings.seed
        )
        entries = self._known[target.backend].applicable(subject)
        if variant is None:
            markers.add_implied_markers(item)
            entries += markers.marked_entries(item, subject)
        self._declared_ops.update([op] if op else [])
        known = Known(entries, Stamp.of_run(versions, target.device, self.settings.seed))
        item.stash[LAYER_TEST] = LayerTest(
            self._context, item, subject, variant, fanout.precisions_of(assignment), known
        )
        return True

    def _report_orphans(self, items: list[pytest.Item]) -> None:
        if not self._known or not selection.is_whole_suite(self.settings):
            return
        cases = {
            (each.case, each.folder)
            for each in (item.stash[LAYER_TEST].subject for item in items if LAYER_TEST in item.stash)
        }
        orphans = [message for known in self._known.values() for message in known.orphans(cases)]
        if hasattr(self.config, "workeroutput"):
            self.config.workeroutput[WORKER_OUTPUT] = {"notes": orphans}
        elif reporter := self.config.pluginmanager.get_plugin(REPORTER):
            reporter.add_notes(orphans)
