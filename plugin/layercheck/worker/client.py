"""Gives a worker its jobs, and turns its answers, its deaths and its silences into an Execution."""

import shutil
import tempfile
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

from layercheck.core.errors import BadInputError
from layercheck.core.execution import Execution
from layercheck.core.verdict import Failure, Outcome, Stage
from layercheck.worker.messages import LIST_DEVICES, Job, Raised
from layercheck.worker.process import START_SECONDS, WorkerDiedError, WorkerProcess

Timeout = Callable[[Stage, str | None], float]
"""The seconds to wait at a stage, for an input set if the stage has one."""

JOBS_PER_WORKER = 2000
"""Converters leak. A worker that is replaced now and then keeps memory flat."""
LEAST_FREE_BYTES = 2**20


class Worker:
    def __init__(self, backend: str, factory: str = "", environment: Mapping[str, str] | None = None) -> None:
        """`factory` is MODULE:CLASS, for a backend of our own that has no entry point."""
        self._process = WorkerProcess(backend, factory, environment or {})
        self._busy = False
        self._jobs = 0
        self.history: deque[str] = deque(maxlen=3)
        """The last cases that this process was given."""

    def devices(self) -> list[str]:
        self._make_ready()
        self._process.send(LIST_DEVICES)
        return list(self._process.receive(START_SECONDS))

    def run(self, name: str, job: Job, timeout: Timeout, meanwhile: Callable[[], object] = lambda: None) -> Execution:
        """If one input set kills the worker, a new worker runs the rest: a known crash must not hide them."""
        self._make_ready()
        self._busy = True
        self._jobs += 1
        self.history.append(name)
        self._process.send(job)
        meanwhile()
        self._await_receipt(name, job)
        execution = Execution()
        while remaining := self._follow(job, execution, timeout):
            assert job.input_sets is not None
            job = job._replace(input_sets={name: job.input_sets[name] for name in remaining})
            self._process.send(job)
            self._await_receipt(name, job)
        self._busy = False
        if execution.failures:
            _require_disk_space()
        if not self._process.is_running:
            self.replace()
        return execution

    def replace(self) -> None:
        self._process.replace()
        self._busy = False
        self._jobs = 0
        self.history.clear()

    def close(self) -> None:
        self._process.close()

    def _make_ready(self) -> None:
        # Still busy means that the last caller was interrupted, and its answers must not be taken for ours.
        if self._busy or self._jobs >= JOBS_PER_WORKER or not self._process.is_running:
            self.replace()

    def _await_receipt(self, name: str, job: Job) -> None:
        """A worker that was killed while it was idle has failed no case."""
        try:
            self._process.receive(START_SECONDS)
        except (WorkerDiedError, TimeoutError):
            self.history.clear()
            self.history.append(name)
            self._process.send(job)
            with suppress(WorkerDiedError, TimeoutError):
                self._process.receive(START_SECONDS)
                return
            raise BadInputError(f"the {self._process.backend} backend's worker dies before it takes a job") from None

    def _follow(self, job: Job, execution: Execution, timeout: Timeout) -> list[str]:
        """Records answers until the job ends. Returns the input sets that a lost worker never reached."""
        steps: list[tuple[Stage, str | None]] = [(Stage.CONVERT, None)]
        if job.input_sets is not None:
            steps += [(Stage.LOAD, None), *((Stage.RUN, name) for name in job.input_sets)]
        position, stage, set_name = 0, Stage.CONVERT, None
        try:
            for position, (stage, set_name) in enumerate(steps):  # noqa: B007
                answer = self._process.receive(timeout(stage, set_name))
                if isinstance(answer, Raised):
                    outcome = Outcome.UNSUPPORTED if answer.unsupported else Outcome.ERROR
                    execution.failures.append(Failure(outcome, stage, answer.message, set_name))
                    execution.refused = stage is Stage.CONVERT and answer.is_about_graph and not answer.unsupported
                    if stage is not Stage.RUN:
                        break
                elif stage is Stage.CONVERT:
                    execution.shapes, execution.folded, execution.files = answer
                elif set_name is not None:
                    execution.outputs[set_name] = answer
            position = len(steps)
            self._process.receive(timeout(stage, None))
        except (WorkerDiedError, TimeoutError) as loss:
            outcome = Outcome.TIMEOUT if isinstance(loss, TimeoutError) else Outcome.CRASH
            failure = Failure(outcome, stage, str(loss), set_name)
            if position == len(steps):
                failure = replace(failure, message=f"while freeing the model, {loss}", input_set=None)
            execution.failures.append(failure)
            if stage is Stage.RUN:
                return [name for _, name in steps[position + 1 :] if name is not None]
        return []


def _require_disk_space() -> None:
    """Converters write their models there, and a full disk is no fault of theirs."""
    folder = tempfile.gettempdir()
    if shutil.disk_usage(folder).free < LEAST_FREE_BYTES:
        raise BadInputError(f"the disk that holds {folder} is full; free some space, or set TMPDIR")
