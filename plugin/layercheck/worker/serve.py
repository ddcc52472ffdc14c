"""The worker: does one backend's jobs until its connection closes."""

import ctypes
import os
import platform
import shutil
import tempfile
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from layercheck.backends.protocol import Backend, Run
from layercheck.core.errors import ConverterNotReachedError
from layercheck.core.model import Tensors
from layercheck.worker.messages import LIST_DEVICES, Conversion, Job, Raised

JOB_MARK = b"\0job\0"
"""Written to stderr before each job, so that a crash is shown with its own output only."""
LONGEST_MESSAGE = 4000
M_PERTURB = -6
NOT_ABOUT_THE_GRAPH = (ConverterNotReachedError, ImportError, MemoryError, NameError, OSError)


def serve(backend: Backend, connection: Connection, scratch: Path) -> None:
    with suppress(EOFError, ConnectionError):
        while True:
            request = connection.recv()
            if request == LIST_DEVICES:
                connection.send(list(backend.devices()))
                continue
            connection.send(True)
            os.write(2, JOB_MARK)
            folder = Path(tempfile.mkdtemp(dir=scratch))
            if request.dirty_memory:
                _fill_new_memory(0x5A)
            _do(backend, request, folder, connection)
            if request.dirty_memory:
                _fill_new_memory(0)
            # The model is freed by now, so damage that it did to the heap has had its chance to show.
            connection.send(None)
            shutil.rmtree(folder, ignore_errors=True)


def _do(backend: Backend, job: Job, folder: Path, connection: Connection) -> None:
    try:
        converted = backend.convert(job.model, folder)
        files = {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()} if job.send_files else {}
        connection.send(Conversion(converted.shapes, converted.folded, files))
        if job.input_sets is None:
            return
        run = backend.load(job.model, converted, job.device)
    except Exception as error:
        connection.send(_describe(backend, error))
        return
    connection.send(True)
    for feeds in job.input_sets.values():
        connection.send(_run(backend, run, feeds))


def _run(backend: Backend, run: Run, feeds: Tensors) -> Tensors | Raised:
    try:
        return {name: np.asarray(value) for name, value in run(feeds).items()}
    except Exception as error:
        return _describe(backend, error)


def _describe(backend: Backend, error: Exception) -> Raised:
    message = f"{type(error).__name__}: {str(error).strip()}"
    unsupported = backend.lacks_support(message)
    if len(message) > LONGEST_MESSAGE:
        message = f"{message[: LONGEST_MESSAGE // 2]}\n[...]\n{message[-LONGEST_MESSAGE // 2 :]}"
    return Raised(message, unsupported, not isinstance(error, NOT_ABOUT_THE_GRAPH))


def _fill_new_memory(byte: int) -> None:
    """A new process's memory is zeros, which would hide a kernel that leaves its output unwritten."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_PERTURB, byte)
