"""Writes a view to a file."""

from collections.abc import Iterable
from pathlib import Path

from layercheck.core.errors import BadInputError


def save(path: Path, text: str, sources: Iterable[Path]) -> None:
    # `--html *.jsonl`, with the page's name forgotten, would overwrite the first shard.
    if path.suffix == ".jsonl" or (path.exists() and any(map(path.samefile, sources))):
        raise BadInputError(f"{path}: this is the name of a results file; give another to write to")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
