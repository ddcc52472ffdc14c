"""Writes a view to a file."""

from pathlib import Path

from layercheck.core.errors import BadInputError
from layercheck.core.replacing import FileKind, require_replaceable

PAGE = FileKind("a layercheck page", rb"<!doctype html>.*<title>[^<]*(layercheck scoreboard|: error per layer)</title>")
SUMMARY = FileKind("a layercheck summary", rb"### (Scoreboard|Diff): ")


def require_writable(path: Path | None, kind: FileKind) -> None:
    """Call it for each output before any work is done."""
    if path is None:
        return
    # `report` would later take such a file for a shard.
    if path.suffix == ".jsonl":
        raise BadInputError(f"{path}: this is the name of a results file; give another to write to")
    require_replaceable(path, kind)


def save(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
