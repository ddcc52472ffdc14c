"""The plugin's entry point. It loads in every pytest run, so it does nothing until a layer test turns up."""

import re
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from layercheck.compat import alias, script_options
from layercheck.core.errors import BadInputError
from layercheck.pytest_plugin import options
from layercheck.pytest_plugin.channels import REPORTER
from layercheck.pytest_plugin.collecting.detection import is_layer_test
from layercheck.pytest_plugin.controller.reporter import Reporter
from layercheck.pytest_plugin.settings import SEED_INPUT, SETTINGS, Settings

if TYPE_CHECKING:
    from layercheck.pytest_plugin.collecting.collector import Collector

pytest_plugins = ["layercheck.pytest_plugin.running.fixtures"]

COLLECTOR = pytest.StashKey["Collector"]()
USES_LAYERCHECK = re.compile(
    rb"^(from|import) (layercheck(\.catalogue)?\s|common\.(tf2?_)?layer_test_class)"
    rb"|^def test\w*\((\s*\w+,)*\s*layer_check\b",
    re.MULTILINE,
)


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_options(parser)


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None, None, None]:
    replace = early_config.known_args_namespace.layer_replace_common or early_config.getini("layer_replace_common")
    early_config.stash[alias.ALIAS] = alias.CommonAlias(replace=bool(replace))
    early_config.add_cleanup(early_config.stash[alias.ALIAS].withdraw)
    early_config.stash[alias.ALIAS].offer()
    yield
    script_options.take_from(args, parser, early_config)


def pytest_configure(config: pytest.Config) -> None:
    settings = config.stash[SETTINGS] = Settings(config)
    for marker in options.MARKERS:
        config.addinivalue_line("markers", marker)
    if not config.pluginmanager.has_plugin("timeout"):
        config.addinivalue_line("markers", "timeout(seconds): has no effect without pytest-timeout")
    script_options.publish(config)
    # A conftest's `pytest_plugins` loads this too late for the hook above.
    config.stash.setdefault(alias.ALIAS, alias.CommonAlias(replace=False)).settings = settings
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Reporter(settings), REPORTER)


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    settings = session.config.stash[SETTINGS]
    if hasattr(session.config, "workerinput") or not options.any_option_given(session.config):
        return
    from layercheck.pytest_plugin.validation import validate

    try:
        validate(settings)
    except BadInputError as error:
        raise pytest.UsageError(str(error)) from None


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput[SEED_INPUT] = str(node.config.stash[SETTINGS].seed)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config: pytest.Config, log: Any) -> Any:
    if not (config.stash[SETTINGS].flag("fuse") and config.getoption("dist") == "load"):
        return None
    from layercheck.pytest_plugin.controller.scheduling import BlockScheduling

    return BlockScheduling(config, log)


@pytest.hookimpl(optionalhook=True, wrapper=True)
def pytest_xdist_auto_num_workers(config: pytest.Config) -> Generator[None, int, int]:
    workers = yield
    from layercheck.pytest_plugin.controller.capacity import fit_to_memory

    return fit_to_memory(workers, config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    if not isinstance(collector, pytest.Module | pytest.Directory):
        return (yield)
    collector.config.stash[alias.ALIAS].offer()
    if isinstance(collector, pytest.Module) and _uses_layercheck(collector.path):
        with _collector(collector.config).importing(collector.path):
            return (yield)
    return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> Generator[None, None, None]:
    if not is_layer_test(metafunc):
        return (yield)
    with _collector(metafunc.config).parametrizing(metafunc):
        yield


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> Generator[None, None, None]:
    config.stash[alias.ALIAS].withdraw()
    # Before anyone else's hook, so that -m sees the markers that this adds.
    if COLLECTOR in config.stash or (config.stash[SETTINGS].ops and items):
        _collector(config).prepare(items)
    return (yield)


def _uses_layercheck(path: Path) -> bool:
    return path.is_file() and bool(USES_LAYERCHECK.search(path.read_bytes()))


def _collector(config: pytest.Config) -> "Collector":
    if COLLECTOR not in config.stash:
        from layercheck.pytest_plugin.activation import activate

        config.stash[COLLECTOR] = activate(config.stash[SETTINGS])
    return config.stash[COLLECTOR]
