"""The hooks that run layer tests."""

from collections.abc import Generator

import pytest

from layercheck.compat import alias
from layercheck.core import seeding
from layercheck.core.errors import BadInputError
from layercheck.core.verdict import BrokenTestError
from layercheck.pytest_plugin.running.fixtures import LAYER_TEST
from layercheck.pytest_plugin.running.layer_test import LayerTest, RunContext
from layercheck.pytest_plugin.running.progress import LayerFailure
from layercheck.pytest_plugin.running.reports import attach_payload


class ItemRunner:
    def __init__(self, context: RunContext) -> None:
        self._context = context

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        # What an update records must hold for each case alone.
        if self._context.settings.flag("fuse") and not self._context.is_updating:
            from layercheck.pytest_plugin.running.fuser import Fuser

            self._context.check_fused = Fuser(session.items).check

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        test = item.stash.get(LAYER_TEST, None)
        if test is None:
            item.config.stash[alias.ALIAS].withdraw()
            return (yield)
        assert isinstance(item, pytest.Function)
        item.config.stash[alias.ALIAS].offer()
        with seeding.seeded(test.seed, seeding.generators_in(item.module, *getattr(item.cls, "__mro__", ()))):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        test = item.stash.get(LAYER_TEST, None)
        if test is None:
            return (yield)
        if bind := getattr(getattr(item, "instance", None), "_bind_layer_test", None):
            bind(test)
        test.progress.is_in_body = True
        try:
            yield
            if bind or "layer_check" in getattr(item, "fixturenames", ()):
                _require_a_check(test)
        except BrokenTestError as error:
            problem = f"Broken test, not counted against a backend: {error}\nRerun: {test.rerun_command()}"
        except BadInputError as error:
            item.session.shouldfail = problem = str(error)
        else:
            return test.conclude()
        finally:
            test.progress.is_in_body = False
        raise LayerFailure(problem, is_verdict=False)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if test := item.stash.get(LAYER_TEST, None):
            attach_payload(report, call, test)
        return report


def _require_a_check(test: LayerTest) -> None:
    if not (test.progress.checks or test.progress.cut_short):
        raise BrokenTestError("it checks nothing; call layer_check or _test, or use pytest.skip where it doesn't apply")
