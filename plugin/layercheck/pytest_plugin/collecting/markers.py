"""The markers of layer tests."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pytest

from layercheck.core.errors import BadInputError
from layercheck.known.entry import ApplicableEntry, Scope, Subject
from layercheck.known.parsing import parse_entry

PRECOMMIT = ("precommit", "precommit_tf_fe")


def add_implied_markers(item: pytest.Item) -> None:
    present = {marker.name for marker in item.iter_markers()}
    if not present.isdisjoint(PRECOMMIT):
        for name in set(PRECOMMIT) - present:
            item.add_marker(name)
    parameters = item.callspec.params  # type: ignore[attr-defined]
    for marker in item.iter_markers("special_xfail") if "special_xfail" in present else ():
        if _is_subset(marker.kwargs.get("args", {}), parameters):
            options = {key: value for key, value in marker.kwargs.items() if key != "args"}
            item.add_marker(pytest.mark.xfail(**options))


def declared_op(item: pytest.Item) -> str | None:
    marker = item.get_closest_marker("layer_op")
    if marker and (len(marker.args) != 1 or not isinstance(marker.args[0], str)):
        raise BadInputError(f"{item.nodeid}: layer_op takes the name of one op")
    return marker.args[0] if marker else None


def marked_entries(item: pytest.Item, subject: Subject) -> list[ApplicableEntry]:
    found, precision = [], subject.target.precision
    for marker in item.iter_markers("known_failure"):
        try:
            if marker.args or {"cases", "except"} & marker.kwargs.keys():
                raise ValueError("it takes keywords only, and no `cases`")
            entry = parse_entry(marker.kwargs)
            if not entry.reason.strip():
                raise ValueError("it needs a `reason`")
        except ValueError as error:
            raise BadInputError(f"{item.nodeid}: bad known_failure marker: {error}") from None
        if entry.applies(subject) and precision in (entry.precision or [precision]):
            found.append(ApplicableEntry(entry, entry.resolve(Scope("")), "its known_failure marker", subject))
    return found


def _is_subset(part: Any, whole: Any) -> bool:
    if isinstance(part, Mapping):
        return isinstance(whole, Mapping) and all(key in whole and _is_subset(part[key], whole[key]) for key in part)
    if isinstance(part, np.ndarray) or isinstance(whole, np.ndarray):
        return np.array_equal(part, whole)
    return bool(part == whole)
