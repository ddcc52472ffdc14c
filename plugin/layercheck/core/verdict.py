"""What happened to one case on one backend."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal


class Outcome(StrEnum):
    """Ordered by severity: a case with several failures takes the last of them here."""

    PASS = "pass"
    UNSUPPORTED = "unsupported"
    ERROR = "error"
    ACCEPTED = "accepted"
    MISMATCH = "mismatch"
    TIMEOUT = "timeout"
    CRASH = "crash"


SEVERITY = {outcome: rank for rank, outcome in enumerate(Outcome)}


class Stage(StrEnum):
    CONVERT = "convert"
    LOAD = "load"
    RUN = "run"


class Kind(StrEnum):
    """What is wrong in a mismatch."""

    COUNT = "count"
    DTYPE = "dtype"
    SHAPE = "shape"
    INFERRED_SHAPE = "inferred_shape"
    VALUES = "values"
    NON_FINITE = "non_finite"
    """An element is NaN or infinite on one side, and something else on the other."""
    DISTRIBUTION = "distribution"
    NOT_FOLDED = "not_folded"
    OWN_COMPARISON = "own_comparison"


Answer = Literal["zeros", "negated"]


@dataclass(frozen=True)
class Size:
    """How wrong an output is."""

    error: float
    """The relative tolerance at which its finite elements would pass."""
    wrong: int
    """In an output of another shape, the elements whose values the right one doesn't hold at all."""
    elements: int
    answer: Answer | None = None
    """Set where the whole output is zeros, or is the right one negated."""
    fixed_inputs: bool = False
    """Whether the inputs are known to be the same under every seed."""

    @property
    def share(self) -> float:
        return self.wrong / max(1, self.elements)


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
    kind: Kind | None = None
    detail: str = ""
    """What tells a mismatch from others of its kind, in words that no seed or size changes."""
    size: Size | None = None
    check: int = 1
    """Which of its test's checks it came from."""
    circumstance: str | None = None
    """How it came about, if not by running the case alone and as written."""
    repeatable: bool = True
    """False if it was tried again in a new worker, and did not happen there."""

    def __str__(self) -> str:
        place = [f"{self.outcome} at {self.stage}"]
        place += [f"check {self.check}"] if self.check > 1 else []
        place += [f"inputs '{self.input_set}'"] if self.input_set else []
        place += [f"output '{self.output}'"] if self.output else []
        lines = [f"{', '.join(place)}: {self.message}", self.circumstance]
        return "\n".join(filter(None, [*lines, self.explanation and f"Likely cause: {self.explanation}"]))


@dataclass(frozen=True)
class Verdict:
    failures: tuple[Failure, ...] = ()
    error: float = 0.0
    """The largest float error among the outputs that agree, relative to that output's largest magnitude."""

    @property
    def worst(self) -> Failure | None:
        return max(self.failures, key=lambda failure: SEVERITY[failure.outcome], default=None)

    @property
    def outcome(self) -> Outcome:
        return self.worst.outcome if self.worst else Outcome.PASS
