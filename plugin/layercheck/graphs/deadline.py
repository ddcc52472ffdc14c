"""Runs native code in a second thread. In the main one, it would hold off both a deadline and Ctrl-C."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import cache
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
Jobs = SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]
UNWIND_SECONDS = 1


@dataclass
class Deadline:
    seconds: float
    cancel: Callable[[], None]
    was_missed: bool = False
    """Also after Ctrl-C."""

    def run(self, work: Callable[[], T]) -> T:
        """Raises TimeoutError. Work that `cancel` can't stop runs on unheeded, and a new thread takes over."""
        result: Future[T] = Future()
        _jobs().put((work, result))
        try:
            return result.result(self.seconds)
        finally:
            if not result.done():
                self.was_missed = True
                _jobs().put(None)
                _jobs.cache_clear()
                threading.Thread(target=self.cancel, daemon=True).start()  # It may wait for the work.
                wait([result], UNWIND_SECONDS)


@cache
def _jobs() -> Jobs:
    """Not a ThreadPoolExecutor, whose threads Python waits for when it exits."""
    jobs: Jobs = SimpleQueue()
    threading.Thread(target=_serve, args=(jobs,), name="layercheck reference", daemon=True).start()
    return jobs


def _serve(jobs: Jobs) -> None:
    while job := jobs.get():
        _do(*job)
        del job  # It holds a session and its tensors.


def _do(work: Callable[[], T], result: Future[T]) -> None:
    try:
        result.set_result(work())
    except BaseException as error:
        result.set_exception(error)
