"""Prints blocks to the terminal."""

from collections.abc import Iterable

from rich import box, table
from rich.console import Console
from rich.text import Text

from layercheck.scoreboard.document import Block, Heading, Listing, Paragraph, Table, printable

COLOURS = {"wrong": "bold red", "crash": "bold magenta", "error": "yellow", "partial": "cyan", "pass": "green"}
LOG_WIDTH = 200


def print_blocks(blocks: Iterable[Block]) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = LOG_WIDTH
    for block in blocks:
        match block:
            case Heading(text):
                console.print()
                _print_line(console, text, "bold underline")
            case Paragraph(text):
                _print_line(console, text)
            case Listing(title, items, alarming):
                _print_line(console, title, "bold red" if alarming else "bold")
                for item in items:
                    _print_line(console, f"  {item}")
            case Table():
                console.print(_table(console, block))


def _print_line(console: Console, line: str, style: str = "") -> None:
    # Unwrapped, so that an id can be copied and searched for.
    console.print(_text(console, line, style), soft_wrap=True)


def _table(console: Console, block: Table) -> table.Table:
    grid = table.Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name in block.header:
        grid.add_column(_text(console, name), overflow="fold")
    for row in block.rows:
        grid.add_row(*(_text(console, cell, COLOURS.get(cell.partition(" ")[0], "")) for cell in row))
    return grid


def _text(console: Console, text: str, style: str = "") -> Text:
    return Text(printable(text).encode(console.encoding, "backslashreplace").decode(console.encoding), style)
