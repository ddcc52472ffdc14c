"""Converts between the places where cases fail and the short lists that entries hold."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import asdict
from itertools import product
from typing import Any, NamedTuple, TypeVar

from layercheck.core.signature import Bound
from layercheck.core.target import PRECISIONS
from layercheck.known import patterns
from layercheck.known.entry import Scope

K = TypeVar("K", bound=Hashable)


class Place(NamedTuple):
    """An empty field means all."""

    case: str
    precision: str = ""
    input_set: str = ""
    output: str = ""
    check: int = 0
    bound: Bound = Bound()

    def as_scope(self) -> Scope:
        fields = (self.precision, self.check, self.input_set, self.output)
        return _scope(patterns.escape(self.case), self.bound, *((field,) if field else () for field in fields))


def places_of(scope: Scope) -> set[Place]:
    """The places that the scope names outright. Wildcards name none."""
    cases = [patterns.unescape(each) for each in patterns.expand(scope.id) if not patterns.has_wildcard(each)]
    fields = product(cases, scope.precision or [""], scope.inputs or [""], scope.outputs or [""], scope.checks or [0])
    return {Place(*each, scope.bound) for each in fields}


def scopes_for(places: Iterable[Place], precisions: Mapping[str, Iterable[str]]) -> list[Scope]:
    """Scopes that name exactly these places. `precisions` has those that a case exists in, where that is known."""
    rows: Iterable[tuple[Any, ...]] = (
        (place.case, place.bound, place.precision, place.check, place.output, place.input_set) for place in places
    )
    # Each round gathers the last field into a list, and brings the next one to the end.
    for _ in range(4):
        rows = [(*rest[:2], values, *rest[2:]) for rest, values in _gather((row[:-1], row[-1]) for row in rows).items()]
    names: dict[tuple[Any, ...], list[str]] = defaultdict(list)
    for case, bound, found, checks, outputs, inputs in rows:
        is_everywhere = set(found) >= set(precisions.get(case, PRECISIONS))
        names[bound, () if is_everywhere else found, checks, inputs, outputs].append(case)
    scopes = [_scope(pattern, *fields) for fields, cases in names.items() for pattern in patterns.compress(cases)]
    return sorted(scopes, key=lambda scope: (scope.id.lstrip("{"), repr(scope)))


def _scope(pattern: str, bound: Bound, *fields: Any) -> Scope:
    return Scope(pattern, *fields, **asdict(bound))


def _gather(pairs: Iterable[tuple[K, Any]]) -> dict[K, tuple[Any, ...]]:
    gathered: dict[K, set[Any]] = defaultdict(set)
    for key, value in pairs:
        gathered[key].add(value)
    return {key: tuple(sorted(values)) if all(values) else () for key, values in gathered.items()}
