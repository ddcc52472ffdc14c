"""Gives a worker its jobs, and turns its answers, its deaths and its silences into an Execution."""

import shutil
import tempfile
from collections import deque
from dataclasses import replace

from layercheck.core.errors import BadInputError
from layercheck.core.execution import Execution
from layercheck.core.verdict import Failure, Outcome, Stage
from layercheck.worker.messages import LIST_DEVICES, Job, Raised
from layercheck.worker.process import START_SECONDS, WorkerDiedError, WorkerProcess

JOBS_PER_WORKER = 2000
"""Converters leak. A worker that is replaced now and then keeps memory flat."""
LEAST_FREE_BYTES = 2**20


class Worker:
    def __init__(self, backend: str) -> None:
        self._process = WorkerProcess(backend)
        self._busy = False
        self._jobs = 0
        self.history: deque[str] = deque(maxlen=4)
        """The last cases that this process was given, the current one included."""

    def devices(self) -> list[str]:
        self._process.send(LIST_DEVICES)
        return list(self._process.receive(START_SECONDS))

    def submit(self, name: str, job: Job) -> None:
        """Returns at once, so that the caller can work while the backend does."""
        # Still busy means that the last caller was interrupted, and its answers must not be taken for ours.
        if self._busy or self._jobs >= JOBS_PER_WORKER or not self._process.is_running:
            self.replace()
        self._busy = True
        self._jobs += 1
        self.history.append(name)
        self._process.send(job)

    def collect(self, job: Job, timeout: float, run_timeout: float) -> Execution:
        """If one input set kills the worker, a new worker runs the rest: a known crash must not hide them."""
        execution = Execution()
        while remaining := self._follow(job, execution, timeout, run_timeout):
            assert job.input_sets is not None
            job = job._replace(input_sets={name: job.input_sets[name] for name in remaining})
            self._process.send(job)
        self._busy = False
        if execution.failures:
            _require_disk_space()
        return execution

    def replace(self) -> None:
        self._process.replace()
        self._jobs = 0
        self.history.clear()

    def close(self) -> None:
        self._process.close()

    def _follow(self, job: Job, execution: Execution, timeout: float, run_timeout: float) -> list[str]:
        """Records answers until the job ends. Returns the input sets that a lost worker never reached."""
        steps: list[tuple[Stage, str | None]] = [(Stage.CONVERT, None)]
        if job.input_sets is not None:
            steps += [(Stage.LOAD, None), *((Stage.RUN, name) for name in job.input_sets)]
        position, stage, set_name = 0, Stage.CONVERT, None
        try:
            for position, (stage, set_name) in enumerate(steps):  # noqa: B007
                answer = self._process.receive(run_timeout if stage is Stage.RUN else timeout)
                if isinstance(answer, Raised):
                    outcome = Outcome.UNSUPPORTED if answer.unsupported else Outcome.ERROR
                    execution.failures.append(Failure(outcome, stage, answer.message, set_name))
                    if stage is not Stage.RUN:
                        break
                elif stage is Stage.CONVERT:
                    execution.shapes, execution.folded, execution.files = answer
                elif set_name is not None:
                    execution.outputs[set_name] = answer
            position = len(steps)
            self._process.receive(timeout)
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
