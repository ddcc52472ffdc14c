"""Holds a case's failures against what is known of it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from msgspec import structs

from layercheck.core.verdict import Failure, Outcome, Stage
from layercheck.known.entry import ApplicableEntry, Stamp


@dataclass(frozen=True)
class Known:
    """All that is expected of one case on one target."""

    entries: Sequence[ApplicableEntry]
    run: Stamp

    def covers(self, failure: Failure) -> bool:
        return any(each.covers(failure) for each in self.entries)

    def reasons(self, failures: Sequence[Failure]) -> str:
        met = [each.entry for each in self.entries if any(map(each.covers, failures))]
        return "; ".join(dict.fromkeys(f"{entry.reason or 'no reason given'} {entry.link}".strip() for entry in met))

    def unmet(self, failures: Sequence[Failure], input_sets: Collection[str]) -> list[ApplicableEntry]:
        """Each check, input set and output that an entry names, where it covered no failure."""
        places = (place for each in self.entries if not each.entry.may_pass for place in _places(each, input_sets))
        return [place for place in places if not any(map(place.covers, failures))]

    def outgrown(self, failure: Failure) -> list[ApplicableEntry]:
        """The entries that would cover this failure, but for its size."""
        return [each for each in self.entries if each.is_about(failure) and not each.covers(failure)]

    @property
    def damages_worker(self) -> bool:
        """A crash that only sometimes happens leaves a damaged heap the other times."""
        return any(each.entry.may_pass and "crash" in each.entry.outcome for each in self.entries)

    def expects_hang(self, check: int, stage: Stage, input_set: str | None) -> bool:
        hang = Failure(Outcome.TIMEOUT, stage, "", input_set, check=check)
        return any(
            each.covers(replace(hang, message=each.entry.message)) and (each.entry.stage or Stage.RUN) is stage
            for each in self.entries
            if not each.entry.may_pass
        )


def _places(each: ApplicableEntry, input_sets: Collection[str]) -> Iterator[ApplicableEntry]:
    scope = each.scope
    # One scope may name cases whose input sets differ.
    inputs = [name for name in scope.inputs if name in input_sets] or scope.inputs
    for checks, sets, outputs in product(_singly(scope.checks), _singly(inputs), _singly(scope.outputs)):
        yield replace(each, scope=structs.replace(scope, checks=checks, inputs=sets, outputs=outputs))


def _singly(values: Sequence[Any]) -> list[tuple[Any, ...]]:
    return [(value,) for value in values] or [()]


def describe_place(each: ApplicableEntry) -> str:
    scope = each.scope
    parts = [" or ".join(each.entry.kind or each.entry.outcome)]
    parts += [f"check {number}" for number in scope.checks if number > 1]
    parts += [f"inputs '{name}'" for name in scope.inputs] + [f"output '{name}'" for name in scope.outputs]
    return f"{each.origin}: {', '.join(parts)}"
