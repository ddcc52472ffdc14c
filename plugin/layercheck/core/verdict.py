"""What happened to one case on one backend."""

from dataclasses import dataclass
from enum import StrEnum


class Outcome(StrEnum):
    """Ordered by severity: a case with several failures takes the last of them here."""

    PASS = "pass"
    UNSUPPORTED = "unsupported"
    ERROR = "error"
    ACCEPTED = "accepted"
    MISMATCH = "mismatch"
    TIMEOUT = "timeout"
    CRASH = "crash"


class Stage(StrEnum):
    CONVERT = "convert"
    LOAD = "load"
    RUN = "run"


class BrokenTestError(Exception):
    """The test is at fault, so the case says nothing about a backend."""


@dataclass(frozen=True)
class Failure:
    outcome: Outcome
    stage: Stage
    message: str
    input_set: str | None = None
    output: str | None = None
    explanation: str | None = None

    def __str__(self) -> str:
        place = [f"{self.outcome} at {self.stage}"]
        place += [f"inputs '{self.input_set}'"] if self.input_set else []
        place += [f"output '{self.output}'"] if self.output else []
        cause = f"\nLikely cause: {self.explanation}" if self.explanation else ""
        return f"{', '.join(place)}: {self.message}{cause}"


@dataclass(frozen=True)
class Verdict:
    failures: tuple[Failure, ...] = ()
    error: float = 0.0
    """The largest float error among the outputs that agree, relative to that output's largest magnitude."""

    @property
    def worst(self) -> Failure | None:
        return max(self.failures, key=lambda failure: list(Outcome).index(failure.outcome), default=None)

    @property
    def outcome(self) -> Outcome:
        return self.worst.outcome if self.worst else Outcome.PASS
