"""The process between pytest and a worker: `python -m layercheck.worker.supervisor BACKEND FACTORY`.

It runs no model, so it stays responsive whatever the worker does. It keeps the tail of the worker's output, stops a
worker that eats memory, and kills the worker when its own stdin closes, which happens however pytest ends. Where
forking is safe it imports the runtime once, and a replacement worker costs milliseconds.

stdin brings a key, then one line per worker to start. stdout takes one JSON object per line.
"""

import gc
import json
import multiprocessing
import os
import pkgutil
import queue
import shutil
import signal
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, Listener
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import cast

import psutil

from layercheck.backends.protocol import Backend
from layercheck.backends.registry import create_backend
from layercheck.worker import telemetry
from layercheck.worker.serve import JOB_MARK, serve

FORKS = sys.platform == "linux" and os.environ.get("LAYERCHECK_WORKER_FORK") != "0"
OUTPUT_KEPT = 4000
END_MARK = b"\0end\0"
MEMORY_LIMIT_VARIABLE = "LAYERCHECK_WORKER_MEMORY_MB"
WATCH_SECONDS = 0.1


class OutputTail:
    """Takes over this process's stdout and stderr, which workers inherit, and keeps only the end."""

    def __init__(self) -> None:
        self._source, sink = os.pipe()
        os.dup2(sink, 1)
        os.dup2(sink, 2)
        self._tails: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._drain, daemon=True).start()

    def take(self) -> str:
        os.write(2, END_MARK)
        return self._tails.get().decode(errors="replace")

    def _drain(self) -> None:
        kept = b""
        while chunk := os.read(self._source, 1 << 16):
            kept = (kept + chunk).rpartition(JOB_MARK)[2]
            if END_MARK in kept:
                tail, _, kept = kept.partition(END_MARK)
                self._tails.put(tail[-OUTPUT_KEPT:])
            kept = kept[-OUTPUT_KEPT:]


class Supervisor:
    def __init__(self, create: Callable[[], Backend]) -> None:
        self.create = create
        self.replies = os.fdopen(os.dup(1), "w", buffering=1)
        # Not sys.stdin: a forked worker closes that, and would wait for the lock that the reading thread holds.
        self.requests = os.fdopen(os.dup(0))
        self.key = self.requests.readline().strip().encode()
        self.output = OutputTail()
        self.scratch = Path(tempfile.mkdtemp(prefix="layercheck-"))
        self.worker: BaseProcess | None = None
        self.wanted = threading.Semaphore(0)
        if FORKS:
            # If a worker kept this pipe open, pytest would never notice that the supervisor has died.
            os.register_at_fork(after_in_child=lambda: os.dup2(2, self.replies.fileno()))

    def run(self) -> None:
        threading.Thread(target=self._follow_requests, daemon=True).start()
        try:
            backend = _start_backend(self.create) if FORKS else None
            while self.wanted.acquire():
                self._supervise_one(backend)
        except Exception as error:
            self._reply(failed=f"{type(error).__name__}: {error}")
        finally:
            self._shut_down()

    def _supervise_one(self, backend: Backend | None) -> None:
        ready, announce = multiprocessing.Pipe(duplex=False)
        context = multiprocessing.get_context("fork") if FORKS else multiprocessing.get_context("spawn")
        worker = context.Process(target=_work, args=(self.create, backend, self.key, self.scratch, announce))
        worker.start()
        self.worker = worker
        announce.close()
        try:
            self._reply(address=ready.recv(), pid=worker.pid)
        except EOFError:
            self._reply(failed=self.output.take())
            return
        note = _watch(worker)
        self._reply(exit=worker.exitcode, output=self.output.take(), note=note)

    def _follow_requests(self) -> None:
        for _ in self.requests:
            self.wanted.release()
        self._shut_down()

    def _shut_down(self) -> None:
        for descendant in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                descendant.kill()
        if self.worker:
            self.worker.join(5)
        shutil.rmtree(self.scratch, ignore_errors=True)
        os._exit(0)

    def _reply(self, **fields: object) -> None:
        with suppress(OSError):  # pytest is gone, and the other thread is cleaning up.
            print(json.dumps(fields), file=self.replies)


def _watch(worker: BaseProcess) -> str | None:
    """Waits for the worker to end. Returns why, if it was stopped from here."""
    limit = int(os.environ.get(MEMORY_LIMIT_VARIABLE, psutil.virtual_memory().total >> 21))
    note = None
    while worker.is_alive():
        with suppress(psutil.Error):
            if psutil.Process(worker.pid).memory_info().rss >> 20 > limit:
                note = f"it used more than {limit} MB ({MEMORY_LIMIT_VARIABLE} sets the limit)"
                worker.kill()
        worker.join(WATCH_SECONDS)
    return note


def _create(name: str, factory: str) -> Backend:
    return cast(Backend, pkgutil.resolve_name(factory)()) if factory else create_backend(name)


def _start_backend(create: Callable[[], Backend]) -> Backend:
    sys.modules[telemetry.BLOCKED_MODULE] = None  # type: ignore[assignment]
    gc.disable()
    backend = create()
    backend.start()
    # The runtime's own objects live as long as the process. Frozen, no collection walks them again.
    gc.freeze()
    gc.enable()
    return backend


def _work(
    create: Callable[[], Backend], backend: Backend | None, key: bytes, scratch: Path, announce: Connection
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    backend = backend or _start_backend(create)
    # An abstract socket has no file to leave behind, and no path to grow too long.
    with Listener(f"\0layercheck-{uuid.uuid4().hex}" if sys.platform == "linux" else None, authkey=key) as listener:
        announce.send(os.fsdecode(listener.address))
        connection = listener.accept()
    serve(backend, connection, scratch)


if __name__ == "__main__":
    # Ctrl-C reaches the whole process group. pytest decides when this process ends, by closing its stdin.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    Supervisor(partial(_create, *sys.argv[1:])).run()
