"""The blocks that the terminal and Markdown both show. Every string in them is text, never markup."""

from collections.abc import Sequence
from dataclasses import dataclass

LONGEST_MESSAGE = 200


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Listing:
    title: str
    items: Sequence[str]
    alarming: bool = False


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    folded_as: str | None = None
    """The label under which a long table is folded away, where the medium can do that."""


Block = Heading | Paragraph | Listing | Table


def printable(text: str) -> str:
    """One line, with no character that could steer a terminal or reorder the text."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def headline(message: str | None) -> str:
    line = " ".join((message or "").split())
    return line if len(line) <= LONGEST_MESSAGE else f"{line[:LONGEST_MESSAGE]}..."


def first(items: Sequence[str], limit: int | None) -> list[str]:
    if limit is None or len(items) <= limit:
        return list(items)
    return [*items[:limit], f"... and {len(items) - limit:,} more"]
