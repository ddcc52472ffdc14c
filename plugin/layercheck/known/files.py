"""Reads a backend's known-failure files: FOLDER/BACKEND.toml and FOLDER/BACKEND/*.toml."""

import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from layercheck.core.errors import BadInputError
from layercheck.known import patterns
from layercheck.known.entry import ApplicableEntry, Entry, Scope, Subject
from layercheck.known.parsing import parse_entry

FORMAT = 2
"""Format 1 lacks the keys that tie an entry to one kind, size, message, check and folder, and so reads as it is."""
LARGEST_FILE = 16 * 2**20
MOST_CASES = 1_000_000


@dataclass(frozen=True)
class KnownFile:
    path: Path
    text: str
    entries: list[Entry]

    def origin(self, index: int) -> str:
        return _origin(self.path, index, self.entries[index].reason)


def backend_files(folder: Path, backend: str) -> list[KnownFile]:
    paths = [*folder.glob("*"), *(folder / backend).glob("*")]
    ours = [path for path in paths if path.parent != folder or path.stem.lower() == backend]
    return [read_file(path) for path in sorted(ours) if path.suffix.lower() == ".toml"]


def read_file(path: Path) -> KnownFile:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise ValueError(f"it is larger than {LARGEST_FILE >> 20} MiB")
        return parse_file(path, path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise BadInputError(f"{path}: it is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise BadInputError(f"{path}: its lists or tables are nested too deeply") from None
    except (OSError, ValueError) as error:
        raise BadInputError(f"{path}: {error}") from None


def parse_file(path: Path, text: str) -> KnownFile:
    written = tomllib.loads(text)
    document = {key.lower(): value for key, value in written.items()}
    if len(document) < len(written):
        raise ValueError("it spells [[failure]] or `format` in two ways; use lower case")
    if unknown := document.keys() - {"format", "failure"}:
        raise ValueError(f"unknown key `{min(unknown)}`; a file holds `format` and [[failure]] entries")
    if document.get("format", FORMAT) not in range(1, FORMAT + 1):
        raise ValueError(f"it has format {document['format']!r}, and this layercheck reads formats 1 to {FORMAT}")
    tables = document.get("failure", [])
    if not (isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
        raise ValueError("each entry must start with [[failure]], in double brackets")
    return KnownFile(path, text, [_parse_table(path, index, table) for index, table in enumerate(tables)])


def _parse_table(path: Path, index: int, table: dict[str, object]) -> Entry:
    try:
        entry = parse_entry(table)
        if not entry.cases:
            raise ValueError("`cases` is missing or empty")
    except ValueError as error:
        raise BadInputError(f"{_origin(path, index, str(table.get('reason', '')))}: {error}") from None
    return entry


def _origin(path: Path, index: int, reason: str) -> str:
    return f"{path}, entry {index + 1}" + (f' ("{reason[:50]}")' if reason else "")


def names_case(scope: Scope, case: str, precision: str) -> bool:
    if scope.precision and precision not in scope.precision:
        return False
    return any(_matches(pattern, case) for pattern in patterns.expand(scope.id))


def _matches(pattern: str, case: str) -> bool:
    if patterns.has_wildcard(pattern):
        return patterns.wildcard_matches(pattern, case)
    return patterns.unescape(pattern) == case


class _Listed(NamedTuple):
    entry: Entry
    scope: Scope
    origin: str


class KnownFailures:
    """One backend's entries, indexed by case."""

    def __init__(self, files: list[KnownFile]) -> None:
        self._by_name: dict[str, list[_Listed]] = defaultdict(list)
        self._by_wildcard: dict[str, list[_Listed]] = defaultdict(list)
        for file in files:
            for index, entry in enumerate(file.entries):
                self._add(entry, file.origin(index))

    def applicable(self, subject: Subject) -> list[ApplicableEntry]:
        case, target = subject.case, subject.target
        found = list(self._by_name.get(case, ()))
        for pattern, entries in self._by_wildcard.items():
            found += entries if patterns.wildcard_matches(pattern, case) else ()
        return [
            ApplicableEntry(*each, subject)
            for each in found
            if target.precision in (each.scope.precision or [target.precision])
            and each.entry.applies(subject)
            and not any(names_case(scope, case, target.precision) for scope in each.entry.excepted)
        ]

    def orphans(self, cases: Collection[tuple[str, str]]) -> Iterator[str]:
        """A message for each pattern that matches none of these cases, which are given with their folders."""
        folders: dict[str, set[str]] = defaultdict(set)
        for case, folder in cases:
            folders[case].add(folder)
        matches = [(name, found, folders.get(name, set())) for name, found in self._by_name.items()]
        for pattern, found in self._by_wildcard.items():
            matches.append(
                (pattern, found, {folder for case, folder in cases if patterns.wildcard_matches(pattern, case)})
            )
        for name, found, present in matches:
            yield from (
                f"{each.origin}: '{name}' matches no case"
                for each in found
                if not any(map(each.entry.reaches, present))
            )

    def _add(self, entry: Entry, origin: str) -> None:
        try:
            for scope in entry.excepted:
                patterns.expand(scope.id)
            for scope in entry.cases:
                listed = _Listed(entry, entry.resolve(scope), origin)
                for pattern in patterns.expand(scope.id):
                    if patterns.has_wildcard(pattern):
                        self._by_wildcard[pattern].append(listed)
                    else:
                        self._by_name[patterns.unescape(pattern)].append(listed)
                if len(self._by_name) + len(self._by_wildcard) > MOST_CASES:
                    raise ValueError(f"the backend's files name more than {MOST_CASES:,} cases")
        except ValueError as error:
            raise BadInputError(f"{origin}: {error}") from None
