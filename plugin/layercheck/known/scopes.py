"""Converts between the places where cases fail and the short lists that entries hold."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple, TypeVar, cast

from layercheck.core.target import PRECISIONS
from layercheck.known import patterns
from layercheck.known.entry import Precision, Scope

K = TypeVar("K", bound=Hashable)


class Place(NamedTuple):
    """An empty field means all."""

    case: str
    precision: str = ""
    input_set: str = ""
    output: str = ""


def places_of(scope: Scope) -> set[Place]:
    """The places that the scope names outright. Wildcards name none."""
    return {
        Place(patterns.unescape(pattern), precision, input_set, output)
        for pattern in patterns.expand(scope.id)
        if not patterns.has_wildcard(pattern)
        for precision in scope.precision or [""]
        for input_set in scope.inputs or [""]
        for output in scope.outputs or [""]
    }


def scopes_for(places: Iterable[Place], precisions: Mapping[str, Iterable[str]]) -> list[Scope]:
    """Scopes that name exactly these places. `precisions` has those that a case exists in, where that is known."""
    inputs = _gather(((place.case, place.precision, place.output), place.input_set) for place in places)
    outputs = _gather(((case, precision, sets), output) for (case, precision, output), sets in inputs.items())
    runs = _gather(((case, sets, ports), precision) for (case, precision, sets), ports in outputs.items())
    names: dict[tuple[tuple[str, ...], ...], list[str]] = defaultdict(list)
    for (case, sets, ports), found in runs.items():
        names[() if set(found) >= set(precisions.get(case, PRECISIONS)) else found, sets, ports].append(case)
    scopes = [
        Scope(pattern, cast(tuple[Precision, ...], found), sets, ports)
        for (found, sets, ports), cases in names.items()
        for pattern in patterns.compress(cases)
    ]
    return sorted(scopes, key=lambda scope: (scope.id.lstrip("{"), scope.precision, scope.inputs, scope.outputs))


def _gather(pairs: Iterable[tuple[K, str]]) -> dict[K, tuple[str, ...]]:
    gathered: dict[K, set[str]] = defaultdict(set)
    for key, value in pairs:
        gathered[key].add(value)
    return {key: () if "" in values else tuple(sorted(values)) for key, values in gathered.items()}
