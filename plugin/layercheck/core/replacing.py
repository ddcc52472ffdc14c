"""Keeps an output option from replacing a file of another kind, as it would when its own name is forgotten."""

import codecs
import re
from pathlib import Path
from typing import NamedTuple

from layercheck.core.errors import BadInputError

HEAD_BYTES = 4096


class FileKind(NamedTuple):
    name: str
    start: bytes
    """A pattern for the start of such a file."""


def require_replaceable(path: Path, kind: FileKind) -> None:
    """A missing or empty file will do, and so will a device or a pipe."""
    if path.is_dir():
        raise BadInputError(f"{path} is a folder; give the name of {kind.name} to write")
    if not path.is_file():
        return
    with path.open("rb") as stream:
        head = stream.read(HEAD_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
    # An empty __init__.py is no less the user's than a full one.
    if (head or path.suffix == ".py") and not re.match(kind.start, head, re.DOTALL):
        raise BadInputError(
            f"{path} exists and is not {kind.name}, so it was not replaced; give another name to write to"
        )
