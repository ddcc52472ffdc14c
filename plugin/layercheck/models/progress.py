"""Shows progress on stderr, and keeps everything else off it."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from typing import TextIO

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Column

from layercheck.scoreboard.document import printable

Announce = Callable[[str], None]


@contextmanager
def silenced_stderr() -> Iterator[Console]:
    """Gives a console on the real stderr. TensorFlow's native code writes to the descriptor, whatever its log level."""
    sys.stderr.flush()
    with _reopened(2) as terminal, open(os.devnull, "w", encoding="utf-8") as sink, redirect_stderr(sink):
        os.dup2(sink.fileno(), 2)
        try:
            yield Console(file=terminal)
        finally:
            os.dup2(terminal.fileno(), 2)


def _reopened(descriptor: int) -> TextIO:
    return open(os.dup(descriptor), "w", encoding=sys.stderr.encoding, errors="backslashreplace")


@contextmanager
def showing_progress(console: Console) -> Iterator[Announce]:
    """A terminal gets one line that changes. A log gets a line per step."""
    if not console.is_terminal:
        yield _Log(console)
        return
    activity = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1))
    columns = (SpinnerColumn(), TimeElapsedColumn(), activity)
    with Progress(
        *columns, console=console, transient=True, expand=True, redirect_stdout=False, redirect_stderr=False
    ) as progress:
        task = progress.add_task("loading the model")
        yield lambda text: progress.update(task, description=printable(text))


class _Log:
    """Stays one step behind at the start, so that a model which TensorFlow rejects leaves only its error."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._held: list[str] = []
        self._has_started = False

    def __call__(self, text: str) -> None:
        self._held.append(printable(text))
        if self._has_started:
            self._console.out("\n".join(self._held), highlight=False)
            self._held.clear()
        self._has_started = True
