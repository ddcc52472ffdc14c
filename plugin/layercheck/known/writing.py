"""Writes entries as TOML, and edits a file one entry at a time so that the rest keeps every character."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from layercheck.core.errors import BadInputError
from layercheck.known.entry import Entry, Scope, Stamp
from layercheck.known.files import FORMAT, KnownFile, parse_file

NEW_FILE = f"format = {FORMAT}\n"
_HEADER = re.compile(r"\s*\[\[\s*failure\s*\]\]", re.IGNORECASE)
_STRING_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\\n])*"|'[^'\n]*'|(#.*)""")


def split_blocks(file: KnownFile) -> tuple[str, list[str]]:
    """The text before the entries, and each entry's text with the comments directly above it."""
    lines = [f"{line}\n" for line in file.text.removesuffix("\n").split("\n")]
    starts = []
    for number in (number for number, line in enumerate(lines) if _HEADER.match(line)):
        while number and lines[number - 1].lstrip().startswith("#"):
            number -= 1
        starts.append(number)
    if len(starts) != len(file.entries):
        raise BadInputError(f"{file.path}: to be updated, each entry must start with a line of its own, [[failure]]")
    pieces = ["".join(lines[start:end]) for start, end in zip([0, *starts], [*starts, len(lines)], strict=True)]
    return pieces[0], pieces[1:]


def join_blocks(preamble: str, blocks: Sequence[str]) -> str:
    return "\n\n".join(piece.strip("\n") for piece in (preamble, *blocks) if piece.strip()) + "\n"


def loose_comments(block: str) -> str:
    """The comments after an entry and a blank line, such as a heading for those that follow."""
    kept = re.search(r"\n[ \t]*\n((?:[ \t]*(?:#.*)?\n)+)\Z", block)
    return kept[1] if kept else ""


def render(entry: Entry) -> str:
    defaults = Entry(outcome=entry.outcome)
    table = tomlkit.table()
    table["reason"] = entry.reason
    for field in msgspec.structs.fields(entry):
        value = getattr(entry, field.name)
        if field.name in ("cases", "excepted") and value:
            table[field.encode_name] = _array([_scope_item(scope) for scope in value])
        elif field.name == "outcome" or value != getattr(defaults, field.name):
            table[field.name] = _item(value)
    return f"[[failure]]\n{tomlkit.dumps(table)}"


def comments_of(block: str) -> str:
    """Every comment in an entry's text, each on a line of its own."""
    comments = _STRING_OR_COMMENT.findall(block.removesuffix(loose_comments(block)))
    return "".join(f"{comment}\n" for comment in comments if comment)


def with_current_format(preamble: str) -> str:
    text, count = re.subn(r"(?im)^(\s*format\s*=\s*)\d+", rf"\g<1>{FORMAT}", preamble)
    return text if count else f"{preamble}\n{NEW_FILE}"


def edit(block: str, replaced: Mapping[int, Sequence[Scope]], excepted: Sequence[Scope], stamp: Stamp | None) -> str:
    """Replaces some of an entry's `cases`, by position, adds to its `except`, and sets its `recorded`."""
    document = tomlkit.parse(block)
    (tables,) = document.values()
    table = tables[0]
    keys = {key.lower(): key for key in table}
    for key in {"cases", "except"} & keys.keys():
        if not isinstance(table[keys[key]], list):
            table[keys[key]] = _array([table[keys[key]]])
    cases = table[keys["cases"]]
    for position in sorted(replaced, reverse=True):
        items = [_scope_item(scope) for scope in replaced[position]]
        if not items:
            del cases[position]
            continue
        cases[position] = items[0]
        for offset, item in enumerate(items[1:], 1):
            cases.insert(position + offset, item)
    if excepted:
        table.setdefault(keys.get("except", "except"), _array([])).extend(map(_scope_item, excepted))
    if stamp:
        table[keys["recorded"]] = _item(stamp)
    return tomlkit.dumps(document)


def save(path: Path, text: str) -> None:
    """Replaces the file in one step, so that a killed run or a full disk leaves the old one whole."""
    parse_file(path, text)
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    newline = "\r\n" if path.exists() and b"\r\n" in path.read_bytes() else "\n"
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("w", encoding="utf-8", newline=newline) as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _array(items: Sequence[Any]) -> Any:
    array = tomlkit.array()
    array.extend(items)
    return array.multiline(True)


def _scope_item(scope: Scope) -> Any:
    return scope.id if scope == Scope(scope.id) else _item(scope)


def _item(value: object) -> Any:
    if isinstance(value, msgspec.Struct):
        table = tomlkit.inline_table()
        table.update(
            {key: _item(item) for key, item in msgspec.structs.asdict(value).items() if item not in ((), None)}
        )
        return table
    plain = msgspec.to_builtins(value)
    return (plain[0] if len(plain) == 1 else list(plain)) if isinstance(value, tuple) else plain
