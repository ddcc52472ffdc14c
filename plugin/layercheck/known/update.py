"""--layer-update: drops from the known failures what was fixed, and adds what is new. Only cases that ran count."""

import hashlib
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
from filelock import FileLock
from msgspec.structs import replace

from layercheck.known import writing
from layercheck.known.entry import Entry
from layercheck.known.files import KnownFailures, KnownFile, backend_files, parse_file
from layercheck.known.observation import Observation
from layercheck.known.pruning import prune
from layercheck.known.recording import Seen, entries_for, with_cases
from layercheck.known.scopes import places_of, scopes_for


def update(folder: Path, observations: Sequence[Observation]) -> list[Path]:
    """Returns the files that changed."""
    by_backend: dict[str, list[Observation]] = defaultdict(list)
    for each in observations:
        by_backend[each.subject.target.backend].append(each)
    # The lock lives outside the checkout, which must stay clean.
    lock = f"layercheck-{hashlib.blake2s(bytes(folder.resolve())).hexdigest()[:16]}.lock"
    with FileLock(Path(tempfile.gettempdir(), lock)):
        return [path for backend, seen in sorted(by_backend.items()) for path in _update_backend(folder, backend, seen)]


def _update_backend(folder: Path, backend: str, observations: Sequence[Observation]) -> list[Path]:
    files = {file.path: file for file in backend_files(folder, backend)}
    known = KnownFailures(list(files.values()))
    by_case: dict[str, list[Observation]] = defaultdict(list)
    new: dict[Path, list[Seen]] = defaultdict(list)
    single = folder / f"{backend}.toml"
    for each in observations:
        by_case[each.subject.case].append(each)
        entries = known.applicable(each.subject)
        for failure in each.failures:
            if not any(entry.covers(failure) for entry in entries):
                new[single if single in files else folder / backend / f"{each.module}.toml"].append((each, failure))
    every_file = [files.get(path) or KnownFile(path, writing.NEW_FILE, []) for path in sorted({*files, *new})]
    texts = {file.path: text for file in every_file if (text := _updated_text(file, by_case, new[file.path]))}
    for path, text in texts.items():
        writing.save(path, text)
    return list(texts)


def _updated_text(file: KnownFile, by_case: Mapping[str, Sequence[Observation]], new: Sequence[Seen]) -> str | None:
    preamble, blocks = writing.split_blocks(file)
    edited = [text for entry, block in zip(file.entries, blocks, strict=True) for text in prune(entry, block, by_case)]
    edited += map(writing.render, entries_for(new))
    entries = [next(iter(parse_file(file.path, block).entries), None) for block in edited]
    edited = _merge_same_reason(entries, edited)
    if edited == blocks:
        return None
    needs_format_2 = any(entry and entry.folder for entry in entries)
    return writing.join_blocks(writing.with_current_format(preamble) if needs_format_2 else preamble, edited)


def _merge_same_reason(entries: Sequence[Entry | None], blocks: Sequence[str]) -> list[str]:
    """Joins entries that differ only in their cases. One with a comment or a wildcard stays as it was written."""
    groups: dict[bytes, list[tuple[int, Entry]]] = defaultdict(list)
    for index, (entry, block) in enumerate(zip(entries, blocks, strict=True)):
        if entry and _can_merge(entry, block):
            groups[msgspec.msgpack.encode(replace(entry, cases=(), seen="", checks=()))].append((index, entry))
    merged = list(blocks)
    for (index, first), *others in (group for group in groups.values() if len(group) > 1):
        scopes = [entry.resolve(scope) for _, entry in [(index, first), *others] for scope in entry.cases]
        places = {place for scope in scopes for place in places_of(scope)}
        merged[index] = writing.render(with_cases(replace(first, seen=""), scopes_for(places, {})))
        for other, _ in others:
            merged[other] = ""
    return merged


def _can_merge(entry: Entry, block: str) -> bool:
    has_comment = writing.comments_of(block) or writing.loose_comments(block).strip()
    return bool(entry.reason) and not (has_comment or entry.excepted or any("*" in scope.id for scope in entry.cases))
