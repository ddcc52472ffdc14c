"""--layer-update: drops from the known failures what was fixed, and adds what is new. Only cases that ran count."""

import hashlib
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from filelock import FileLock
from msgspec.structs import replace

from layercheck.core.target import Target
from layercheck.core.verdict import Failure, Outcome, Stage
from layercheck.known import patterns, writing
from layercheck.known.entry import Entry, Expectation, FailingOutcome, Scope, Stamp
from layercheck.known.files import KnownFailures, KnownFile, backend_files, names_case, parse_file
from layercheck.known.scopes import Place, places_of, scopes_for


@dataclass(frozen=True)
class Observation:
    """One case that ran to its end on one target."""

    case: str
    module: str
    op: str | None
    target: Target
    precisions: tuple[str, ...]
    """All those that the case exists in."""
    stamp: Stamp
    runtime_version: str
    failures: tuple[Failure, ...]
    """Without those that a marker covers."""

    def place(self, failure: Failure) -> Place:
        return Place(self.case, self.target.precision, failure.input_set or "", failure.output or "")


def update(folder: Path, observations: Sequence[Observation]) -> list[Path]:
    """Returns the files that changed."""
    # The lock lives outside the checkout, which must stay clean.
    lock = f"layercheck-{hashlib.blake2s(bytes(folder.resolve())).hexdigest()[:16]}.lock"
    with FileLock(Path(tempfile.gettempdir(), lock)):
        return [
            path
            for backend in sorted({each.target.backend for each in observations})
            for path in _update_backend(
                folder, backend, [each for each in observations if each.target.backend == backend]
            )
        ]


def _update_backend(folder: Path, backend: str, observations: Sequence[Observation]) -> list[Path]:
    files = {file.path: file for file in backend_files(folder, backend)}
    known = KnownFailures(list(files.values()))
    by_case: dict[str, list[Observation]] = defaultdict(list)
    new: dict[Path, list[tuple[Observation, Failure]]] = defaultdict(list)
    single = folder / f"{backend}.toml"
    for each in observations:
        by_case[each.case].append(each)
        expectations = known.expectations(each.case, each.target, each.runtime_version)
        for failure in each.failures:
            if not any(expectation.covers(failure) for expectation in expectations):
                new[single if single in files else folder / backend / f"{each.module}.toml"].append((each, failure))
    texts = {}
    for path in sorted({*files, *new}):
        file = files.get(path) or KnownFile(path, writing.NEW_FILE, [])
        preamble, blocks = writing.split_blocks(file)
        edited = [_drop_fixed(entry, block, by_case) for entry, block in zip(file.entries, blocks, strict=True)]
        edited = _merge_same_reason(path, edited + [writing.render(entry) for entry in _new_entries(new[path])])
        if edited != blocks:
            texts[path] = writing.join_blocks(preamble, edited)
    for path, text in texts.items():
        writing.save(path, text)
    return list(texts)


def _drop_fixed(entry: Entry, block: str, by_case: dict[str, list[Observation]]) -> str:
    if entry.may_pass:
        return block

    def witnesses(case: str) -> list[Observation]:
        # That a case passes on another platform or seed doesn't show that it is fixed on the recorded one.
        return [
            each
            for each in by_case.get(case, ())
            if entry.applies(each.target, each.runtime_version)
            and (entry.recorded is None or entry.recorded.has_setting_of(each.stamp))
        ]

    replaced, excepted, all_ran = {}, set(), True
    stamp = None
    for position, written in enumerate(entry.cases):
        scope = entry.resolve(written)
        wildcards = [replace(written, id=each) for each in patterns.expand(scope.id) if patterns.has_wildcard(each)]
        before, after = set(), set()
        for place in places_of(scope):
            ran = witnesses(place.case)
            stamp = ran[0].stamp if ran else stamp
            for precision in ran[0].precisions if ran and not place.precision else [place.precision]:
                exact = place._replace(precision=precision)
                judges = [each for each in ran if each.target.precision == precision]
                all_ran &= bool(judges)
                before.add(exact)
                if not judges or any(_fails_at(entry, exact, each) for each in judges):
                    after.add(exact)
        if after != before:
            precisions = {place.case: by_case[place.case][0].precisions for place in after if place.case in by_case}
            # A scope without precisions would take the entry's, so with those set it must spell out its own.
            replaced[position] = wildcards + scopes_for(after, {} if entry.precision else precisions)
        for wildcard in wildcards:
            ran = [each for case in by_case if patterns.wildcard_matches(wildcard.id, case) for each in witnesses(case)]
            excepted |= _passing_under(entry, scope, ran)
            all_ran = False
    if len(replaced) == len(entry.cases) and not any(replaced.values()):
        return writing.loose_comments(block)
    restamp = None
    if all_ran and stamp and entry.recorded and entry.recorded.versions != stamp.versions:
        restamp = replace(entry.recorded, versions=stamp.versions)
    if not (replaced or excepted or restamp):
        return block
    return writing.edit(block, replaced, scopes_for(excepted, {}), restamp)


def _fails_at(entry: Entry, place: Place, observation: Observation) -> bool:
    return any(
        entry.describes(failure) and place.input_set in ("", failure.input_set) and place.output in ("", failure.output)
        for failure in observation.failures
    )


def _passing_under(entry: Entry, scope: Scope, observations: Iterable[Observation]) -> set[Place]:
    """The cases under a wildcard that no longer fail. What else it stands for is unknown, so they become exceptions."""
    others = [Expectation(entry, entry.resolve(each), "") for each in entry.cases]
    return {
        Place(each.case, each.target.precision)
        for each in observations
        if names_case(scope, each.case, each.target.precision)
        and not any(names_case(exception, each.case, each.target.precision) for exception in entry.excepted)
        and not any(
            other.covers(failure) and names_case(other.scope, each.case, each.target.precision)
            for other in others
            for failure in each.failures
        )
    }


def _new_entries(failures: Iterable[tuple[Observation, Failure]]) -> list[Entry]:
    groups: dict[object, list[tuple[Observation, Failure]]] = defaultdict(list)
    for each, failure in failures:
        groups[failure.outcome, failure.stage, each.stamp, _likely_cause(each, failure)].append((each, failure))
    return [entry_for(group) for group in groups.values()]


def entry_for(failures: Sequence[tuple[Observation, Failure]]) -> Entry:
    """One entry, with no reason yet, for failures that share their outcome and stage."""
    first, example = failures[0]
    return Entry(
        outcome=(cast(FailingOutcome, example.outcome.value),),
        stage=example.stage,
        seen=f"{first.case}: {example.explanation or ' '.join(example.message.split())}"[:200],
        device=() if first.target.device == "CPU" else (first.target.device,),
        recorded=first.stamp if example.stage is Stage.RUN else replace(first.stamp, seed=None),
        cases=tuple(
            scopes_for(
                {each.place(failure) for each, failure in failures},
                {each.case: each.precisions for each, _ in failures},
            )
        ),
    )


def _likely_cause(observation: Observation, failure: Failure) -> object:
    if failure.outcome is Outcome.UNSUPPORTED:
        return None
    if failure.outcome is Outcome.ERROR:
        return re.sub(r"""'[^']*'|"[^"]*"|\S*[\d/_]\S*""", "", failure.message)[:120]
    return failure.explanation or observation.op or observation.case.partition("[")[0]


def _merge_same_reason(path: Path, blocks: Sequence[str]) -> list[str]:
    """Joins entries that differ only in their cases. One with a comment or a wildcard stays as it was written."""
    merged = list(blocks)
    firsts: list[tuple[int, Entry, Entry]] = []
    for index, block in enumerate(blocks):
        entries = parse_file(path, block).entries
        if not entries or not entries[0].reason or _has_comment(block) or entries[0].excepted:
            continue
        entry = entries[0]
        if any("*" in scope.id for scope in entry.cases):
            continue
        rest = replace(entry, cases=(), seen="")
        position = next((position for position, first in enumerate(firsts) if first[2] == rest), None)
        if position is None:
            firsts.append((index, entry, rest))
            continue
        first_index, first, _ = firsts[position]
        places = {place for scope in first.cases + entry.cases for place in places_of(scope)}
        firsts[position] = first_index, replace(rest, cases=tuple(scopes_for(places, {}))), rest
        merged[first_index], merged[index] = writing.render(firsts[position][1]), ""
    return merged


def _has_comment(block: str) -> bool:
    return "#" in re.sub(r'"(?:\\.|[^"\\\n])*"', "", block)
