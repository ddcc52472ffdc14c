"""Makes entries for failures that were seen, one for each cause."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import cast

from msgspec.structs import replace

from layercheck.core.signature import SLIGHT_ERROR, Signature
from layercheck.core.verdict import Failure, Outcome, Stage
from layercheck.known.entry import Entry, FailingOutcome, Scope
from layercheck.known.observation import Observation
from layercheck.known.scopes import scopes_for

Seen = tuple[Observation, Failure]
LONGEST_SAMPLE = 200


def entries_for(seen: Iterable[Seen], cause: Entry | None = None) -> list[Entry]:
    """`cause` is an entry that covers them all. Its reason and conditions are kept."""
    groups: dict[object, list[Seen]] = defaultdict(list)
    for each, failure in seen:
        subject = each.subject
        likely_cause = None if cause else _likely_cause(each, failure)
        groups[Signature.of(failure, subject.op), each.stamp, subject.folder, likely_cause].append((each, failure))
    return [_entry_for(group, cause) for group in groups.values()]


def _likely_cause(observation: Observation, failure: Failure) -> object:
    """An error's message tells its cause. Without one, failures are kept apart unless they share an explanation."""
    if failure.outcome in (Outcome.UNSUPPORTED, Outcome.ERROR):
        return None
    subject, size = observation.subject, failure.size
    symptom = size and (size.answer, size.error <= SLIGHT_ERROR)
    return failure.explanation or (subject.op or subject.case.partition("[")[0], failure.check, symptom)


def _entry_for(group: Sequence[Seen], cause: Entry | None) -> Entry:
    first, example = group[0]
    signature, device = Signature.of(example, first.subject.op), first.subject.target.device
    places = {each.place(failure) for each, failure in group}
    sample = f"{first.subject.case}: {example.explanation or ' '.join(example.message.split())}"[:LONGEST_SAMPLE]
    entry = Entry(
        outcome=(cast(FailingOutcome, example.outcome.value),),
        stage=example.stage,
        kind=(signature.kind,) if signature.kind else (),
        normalised_message=(signature.message,) if signature.message else (),
        # A sample of an error would hold the paths of this machine.
        seen=sample if example.kind and not cause else "",
        device=() if device == "CPU" else (device,),
        recorded=first.stamp if example.stage is Stage.RUN else replace(first.stamp, seed=None),
        folder=first.subject.folder,
    )
    if cause:
        kept = ("reason", "link", "message", "backend", "device", "os", "arch", "versions")
        entry = replace(entry, **{name: getattr(cause, name) or getattr(entry, name) for name in kept})
    return with_cases(entry, scopes_for(places, {each.subject.case: each.precisions for each, _ in group}))


def with_cases(entry: Entry, scopes: Sequence[Scope]) -> Entry:
    """Most tests make one check, so its number is stated once for the entry."""
    checks = {scope.checks for scope in scopes}
    entry = replace(entry, checks=checks.pop() if len(checks) == 1 else ())
    return replace(entry, cases=tuple(map(entry.abbreviate, scopes)))
