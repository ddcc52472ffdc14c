"""Writes blocks as GitHub's Markdown."""

import html
import re
from collections.abc import Iterable

from layercheck.scoreboard.document import Block, Heading, Listing, Paragraph, Table, printable

MAX_BYTES = 1_000_000
"""GitHub drops a job summary of more than 1 MiB."""
CUT = "\n\n**The rest is cut off, to fit a job summary.**\n"
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$#@]|^[-+]|(?<=\d)[.)](?= )|:(?=//)")


def render_markdown(blocks: Iterable[Block]) -> str:
    content = ("\n\n".join(map(_block, blocks)) + "\n").encode()
    if len(content) > MAX_BYTES:
        return content[:MAX_BYTES].rpartition(b"\n")[0].decode() + CUT
    return content.decode()


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"### {_escape(text)}"
        case Paragraph(text):
            return _escape(text)
        case Listing(title, items, alarming):
            lines = [f"**{_escape(title)}**", "", *(f"- {_escape(item)}" for item in items)]
            return "\n".join(f"> {line}".rstrip() for line in ["[!CAUTION]", *lines]) if alarming else "\n".join(lines)
        case Table():
            return _table(block)


def _table(table: Table) -> str:
    rows = [table.header, ["---"] * len(table.header), *table.rows]
    text = "\n".join(f"| {' | '.join(row if index == 1 else map(_escape, row))} |" for index, row in enumerate(rows))
    if table.folded_as:
        return f"<details><summary>{html.escape(table.folded_as)}</summary>\n\n{text}\n\n</details>"
    return text


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text).strip())
