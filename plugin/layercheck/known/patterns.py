"""Case patterns: `{a,b}` lists alternatives, `*` stands for any text, and a backslash makes a character plain."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import product
from math import prod

Row = tuple[tuple[str, ...], ...]
"""A pattern, as the alternatives of each field."""

MOST_CASES = 100_000
LONGEST_PATTERN = 150
_SEPARATOR = re.compile(r"([-\[\]])")
_GROUP = re.compile(r"\\.|\{((?:\\.|[^\\{}])*)\}|[{}]", re.DOTALL)
_ALTERNATIVE = re.compile(r"((?:\\.|[^\\,])*),", re.DOTALL)
_ESCAPED_OR_STAR = re.compile(r"\\(.)|(\*)|(.)", re.DOTALL)


def escape(name: str) -> str:
    return re.sub(r"([\\{},*])", r"\\\1", name)


def unescape(pattern: str) -> str:
    return re.sub(r"\\(.)", r"\1", pattern, flags=re.DOTALL) if "\\" in pattern else pattern


def expand(pattern: str) -> list[str]:
    """The patterns without alternatives that this one stands for."""
    parts, position = [], 0
    for match in _GROUP.finditer(pattern):
        if match[0] in ("{", "}"):
            raise ValueError(f"unbalanced or nested '{match[0]}' in '{pattern}'")
        if match[1] is not None:
            parts += [[pattern[position : match.start()]], _ALTERNATIVE.findall(match[1] + ",")]
            position = match.end()
    if prod(map(len, parts)) > MOST_CASES:
        raise ValueError(f"'{pattern[:80]}' stands for more than {MOST_CASES:,} cases")
    return ["".join(choice) for choice in product(*parts, [pattern[position:]])]


def has_wildcard(pattern: str) -> bool:
    return "*" in pattern and any(match[2] for match in _ESCAPED_OR_STAR.finditer(pattern))


def wildcard_matches(pattern: str, name: str) -> bool:
    first, *middle, last = _pieces(pattern)
    position = len(first)
    for piece in middle:
        found = name.find(piece, position)
        if found < 0:
            return False
        position = found + len(piece)
    return name.startswith(first) and name[position:].endswith(last) and position <= len(name)


@cache
def _pieces(pattern: str) -> list[str]:
    pieces = [""]
    for escaped, star, plain in _ESCAPED_OR_STAR.findall(pattern):
        if star:
            pieces.append("")
        else:
            pieces[-1] += escaped or plain
    return pieces


def compress(names: Iterable[str]) -> list[str]:
    """Few patterns that stand for exactly these names, found by merging the fields between - [ and ]."""
    rows: list[Row] = [tuple((field,) for field in _SEPARATOR.split(escape(name))) for name in sorted(set(names))]
    for column in reversed(range(max(map(len, rows), default=0))):
        merged: dict[object, list[Row]] = defaultdict(list)
        for row in rows:
            if column >= len(row):
                merged[row].append(row)
                continue
            group = merged[row[:column], row[column + 1 :], len(row)]
            joined = (*row[:column], group[-1][column] + row[column], *row[column + 1 :]) if group else row
            if group and len(_render(joined)) <= LONGEST_PATTERN:
                group[-1] = joined
            else:
                group.append(row)
        rows = [row for group in merged.values() for row in group]
    return [_render(row) for row in rows]


def _render(row: Row) -> str:
    return "".join(options[0] if len(options) == 1 else f"{{{','.join(options)}}}" for options in row)
