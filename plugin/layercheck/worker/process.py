"""Starts, reaches and replaces a backend's worker process."""

import json
import os
import secrets
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.connection import Client, Connection
from typing import Any

import psutil

from layercheck.core.errors import BadInputError
from layercheck.worker import telemetry

START_SECONDS = 300
STOP_SECONDS = 30
ENVIRONMENT = {
    **telemetry.ENVIRONMENT,
    "CUDA_VISIBLE_DEVICES": "-1",
    "OPENBLAS_NUM_THREADS": "1",
    "TF_NUM_INTEROP_THREADS": "1",
    "TF_NUM_INTRAOP_THREADS": "1",
}
DEFAULT_ENVIRONMENT = {
    "TF_CPP_MIN_LOG_LEVEL": "2",
    # Converters written in Python walk sets, so their output can follow the hash seed.
    "PYTHONHASHSEED": "0",
    # Compilers make and free many small objects. Other C libraries ignore this.
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=4000:glibc.malloc.trim_threshold=268435456"
    ":glibc.malloc.mmap_threshold=33554432",
}


class WorkerDiedError(Exception):
    pass


class WorkerProcess:
    def __init__(self, backend: str, factory: str, environment: Mapping[str, str]) -> None:
        self.backend = backend
        self._factory = factory
        self._environment = environment
        self._key = secrets.token_hex()
        self._connection: Connection | None = None
        self._worker: psutil.Process | None = None
        self._supervisor = self._start_supervisor()

    @property
    def is_running(self) -> bool:
        return self._connection is not None

    def send(self, request: object) -> None:
        connection = self._connection or self._connect()
        with suppress(OSError):  # A dead worker is noticed, with its cause, by `receive`.
            connection.send(request)

    def receive(self, timeout: float) -> Any:
        """Raises TimeoutError or WorkerDiedError, after which the next `send` reaches a new worker."""
        assert self._connection is not None
        try:
            if self._connection.poll(timeout):
                return self._connection.recv()
        except (EOFError, OSError):
            raise WorkerDiedError(_describe_end(self._await_end(), "the worker died")) from None
        raise TimeoutError(f"no answer in {timeout:g} s{_quote_output(self.replace())}")

    def replace(self) -> dict[str, Any]:
        """Ends the current worker, if there is one, and returns how it ended."""
        if self._connection is None:
            return {}
        self._kill_worker()
        return self._await_end()

    def close(self) -> None:
        self._kill_worker()
        if self._connection:
            self._connection.close()
        # A closed stdin tells the supervisor to clean up and leave.
        for pipe in filter(None, (self._supervisor.stdin, self._supervisor.stdout)):
            pipe.close()
        try:
            self._supervisor.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._supervisor.kill()
            self._supervisor.wait()

    def _start_supervisor(self) -> "subprocess.Popen[bytes]":
        # Our own import path, so that the worker finds a backend wherever we did.
        path = {"PYTHONPATH": os.pathsep.join(sys.path)}
        supervisor = subprocess.Popen(
            [sys.executable, "-P", "-m", "layercheck.worker.supervisor", self.backend, self._factory],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env={**DEFAULT_ENVIRONMENT, **os.environ, **ENVIRONMENT, **self._environment, **path},
        )
        _tell(supervisor, self._key)
        return supervisor

    def _connect(self) -> Connection:
        if self._supervisor.poll() is not None:
            self.close()
            self._supervisor = self._start_supervisor()
        _tell(self._supervisor, "start")
        reply = self._read_reply(START_SECONDS)
        if "address" not in reply:
            self.close()
            raise BadInputError(f"the {self.backend} backend did not start: {reply.get('failed', 'its process ended')}")
        self._worker = psutil.Process(reply["pid"])
        self._connection = Client(reply["address"], authkey=self._key.encode())
        return self._connection

    def _await_end(self) -> dict[str, Any]:
        assert self._connection is not None
        self._connection.close()
        self._connection = None
        reply = self._read_reply(STOP_SECONDS)
        self._kill_worker()
        return reply

    def _read_reply(self, timeout: float) -> dict[str, Any]:
        assert self._supervisor.stdout is not None
        # Pipes can't be read with a timeout on every platform. Ending the writer ends the read.
        watchdog = threading.Timer(timeout, self._kill_all)
        watchdog.start()
        try:
            return dict(json.loads(self._supervisor.stdout.readline() or "{}"))
        finally:
            watchdog.cancel()

    def _kill_worker(self) -> None:
        with suppress(psutil.Error):
            if self._worker:
                self._worker.kill()

    def _kill_all(self) -> None:
        self._kill_worker()
        self._supervisor.kill()


def _tell(supervisor: "subprocess.Popen[bytes]", line: str) -> None:
    assert supervisor.stdin is not None
    with suppress(OSError):  # Its silence is reported where its reply is read.
        supervisor.stdin.write(f"{line}\n".encode())


def _describe_end(end: dict[str, Any], headline: str) -> str:
    code = end.get("exit")
    if end.get("note"):
        headline = f"the worker was stopped: {end['note']}"
    elif code is not None and -code in signal.Signals.__members__.values():
        headline += f" of {signal.Signals(-code).name}"
    elif code is not None:
        headline += f" with exit status {code}" + (f" ({code:#x})" if code > 255 else "")
    return headline + _quote_output(end)


def _quote_output(end: dict[str, Any]) -> str:
    lines = end.get("output", "").strip().splitlines()[-20:]
    return "\nIts last output:\n" + "\n".join(f"  {line[:300]}" for line in lines) if lines else ""
