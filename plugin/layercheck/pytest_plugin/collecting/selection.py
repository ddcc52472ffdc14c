"""Questions about the collected items as a whole: which to keep, and whether they are all there are."""

import difflib
from collections.abc import Iterable

import pytest

from layercheck.core.errors import BadInputError
from layercheck.pytest_plugin.collecting.detection import CATALOGUE_ATTRIBUTE
from layercheck.pytest_plugin.running.fixtures import LAYER_TEST
from layercheck.pytest_plugin.settings import Settings

NARROWING_OPTIONS = ("ignore", "ignore_glob", "lf")


def is_catalogue(item: pytest.Item) -> bool:
    return hasattr(getattr(item, "function", None), CATALOGUE_ATTRIBUTE)


def keep_ops(items: list[pytest.Item], settings: Settings, declared: Iterable[str]) -> None:
    """Applies --layer-op."""
    spelling = {name.lower(): name for name in declared}
    for name in settings.ops:
        if name.lower() not in spelling:
            close = [spelling[each] for each in difflib.get_close_matches(name.lower(), spelling)]
            hint = f"; did you mean {' or '.join(close)}?" if close else ""
            raise BadInputError(f"--layer-op: no collected test is about '{name}'{hint}")
    wanted = {name.lower() for name in settings.ops}
    chosen = {
        item
        for item in items
        if LAYER_TEST in item.stash and (item.stash[LAYER_TEST].subject.op or "").lower() in wanted
    }
    settings.config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
    items[:] = [item for item in items if item in chosen]


def refuse_shared_names(items: Iterable[pytest.Item]) -> None:
    """Known failures go by name, so one case's entry would cover the other's fault."""
    homes: dict[str, str] = {}
    for item in filter(is_catalogue, items):
        name, home = item.stash[LAYER_TEST].name, item.nodeid.partition("[")[0]
        if homes.setdefault(name, home) != home:
            raise BadInputError(f"{homes[name]} and {home} both declare a case named {name}")


def is_whole_suite(settings: Settings) -> bool:
    """Whether a case that was not collected can be said not to exist."""
    config = settings.config
    if settings.ops or "FP32" not in settings.precisions:
        return False
    if any(config.getoption(name, None) for name in NARROWING_OPTIONS):
        return False
    if config.args_source is pytest.Config.ArgsSource.TESTPATHS:
        return True
    roots = [(config.invocation_params.dir / argument).resolve() for argument in config.args]
    return any(settings.known_failures.resolve().parent.is_relative_to(root) for root in roots)
