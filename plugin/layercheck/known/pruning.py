"""Takes out of one entry what a run showed to be fixed, and what it can now record more exactly."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from layercheck.known import patterns, writing
from layercheck.known.entry import ApplicableEntry, Entry, Scope, Stamp
from layercheck.known.files import names_case
from layercheck.known.observation import Observation
from layercheck.known.recording import Seen, entries_for
from layercheck.known.scopes import Place, places_of, scopes_for


def prune(entry: Entry, block: str, by_case: Mapping[str, Sequence[Observation]]) -> list[str]:
    """The texts that take the place of the entry's `block`."""
    if entry.may_pass:
        return [block]
    pruner = _Pruner(entry, by_case)
    pruned = {position: pruner.without_fixed(scope) for position, scope in enumerate(entry.cases)}
    replaced = {position: scopes for position, scopes in pruned.items() if scopes is not None}
    successors = [writing.render(each) for each in entries_for(pruner.seen_again, entry)]
    if len(replaced) == len(entry.cases) and not any(replaced.values()):
        successors[:1] = [writing.comments_of(block) + first for first in successors[:1]]
        return [*successors, writing.loose_comments(block)]
    restamp = pruner.new_stamp()
    if replaced or pruner.passing or restamp:
        block = writing.edit(block, replaced, scopes_for(pruner.passing, {}), restamp)
    return [*successors, block]


@dataclass
class _Pruner:
    entry: Entry
    by_case: Mapping[str, Sequence[Observation]]
    seen_again: list[Seen] = field(default_factory=list)
    """What an entry of format 1 covered, to be recorded with its kind, size, message, check and folder."""
    passing: set[Place] = field(default_factory=set)
    """The cases under a wildcard that no longer fail. What else it stands for is unknown, so they become exceptions."""
    _all_ran: bool = True
    _stamp: Stamp | None = None

    def without_fixed(self, written: Scope) -> list[Scope] | None:
        """None if the scope stays as it is."""
        scope = self.entry.resolve(written)
        wildcards = [replace(written, id=each) for each in patterns.expand(scope.id) if patterns.has_wildcard(each)]
        for wildcard in wildcards:
            self._note_passing(scope, (case for case in self.by_case if patterns.wildcard_matches(wildcard.id, case)))
        before = {exact for place in places_of(scope) for exact in self._in_each_precision(place)}
        after = {place for place in sorted(before, key=repr) if self._stays(place)}
        if after == before:
            return None
        # A scope without precisions would take the entry's, so with those set it must spell out its own.
        precisions = (
            {}
            if self.entry.precision
            else {each.case: ran[0].precisions for each in after if (ran := self.by_case.get(each.case))}
        )
        return wildcards + [self.entry.abbreviate(each) for each in scopes_for(after, precisions)]

    def new_stamp(self) -> Stamp | None:
        recorded, run = self.entry.recorded, self._stamp
        is_due = self._all_ran and run and recorded and recorded.versions != run.versions
        return replace(recorded, versions=run.versions) if is_due and run and recorded else None

    def _witnesses(self, case: str) -> list[Observation]:
        # That a case passes on another platform or seed doesn't show that it is fixed on the recorded one.
        recorded = self.entry.recorded
        return [
            each
            for each in self.by_case.get(case, ())
            if self.entry.applies(each.subject) and (recorded is None or recorded.has_setting_of(each.stamp))
        ]

    def _in_each_precision(self, place: Place) -> list[Place]:
        ran = self._witnesses(place.case)
        return (
            [place._replace(precision=each) for each in ran[0].precisions] if ran and not place.precision else [place]
        )

    def _stays(self, place: Place) -> bool:
        ran = [each for each in self._witnesses(place.case) if each.subject.target.precision == place.precision]
        if not ran:
            self._all_ran = False
            return True
        self._stamp = ran[0].stamp
        seen = [
            (each, failure)
            for each in ran
            for failure in each.failures
            if ApplicableEntry(self.entry, place.as_scope(), "", each.subject).covers(failure)
        ]
        # The updater has always written `recorded`, and writes `folder` from format 2 on.
        if self.entry.recorded and self.entry.folder is None:
            self.seen_again += seen
            return False
        return bool(seen)

    def _note_passing(self, scope: Scope, cases: Iterable[str]) -> None:
        self._all_ran = False
        for each in (each for case in cases for each in self._witnesses(case)):
            run = (each.subject.case, each.subject.target.precision)
            if not names_case(scope, *run) or any(names_case(exception, *run) for exception in self.entry.excepted):
                continue
            naming = [other for other in map(self.entry.resolve, self.entry.cases) if names_case(other, *run)]
            applicable = [ApplicableEntry(self.entry, other, "", each.subject) for other in naming]
            if not any(other.covers(failure) for other in applicable for failure in each.failures):
                self.passing.add(Place(*run))
