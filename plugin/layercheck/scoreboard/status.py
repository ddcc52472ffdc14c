"""Sums up a group of cases in one word, the answer to "can I ship this?"."""

from collections.abc import Collection
from enum import Enum

from layercheck.core.verdict import Outcome
from layercheck.results.records import CaseResult


class Status(Enum):
    """Worst first. A wrong answer leads, because it is the one failure that nothing announces in production."""

    WRONG = "✕", "a wrong answer, or an invalid graph was accepted"
    CRASH = "‼", "the process died or hung"
    ERROR = "!", "failed to convert, load or run"
    UNSUPPORTED = "\N{EN DASH}", "the backend says that it lacks this"
    PARTIAL = "◐", "some cases pass, the rest are unsupported"
    PASS = "✓", "every case agrees with TensorFlow"

    def __init__(self, symbol: str, meaning: str) -> None:
        self.symbol = symbol
        self.meaning = meaning

    @property
    def word(self) -> str:
        return self.name.lower()


STATUS_OF = {
    Outcome.PASS: Status.PASS,
    Outcome.UNSUPPORTED: Status.UNSUPPORTED,
    Outcome.ERROR: Status.ERROR,
    Outcome.ACCEPTED: Status.WRONG,
    Outcome.MISMATCH: Status.WRONG,
    Outcome.TIMEOUT: Status.CRASH,
    Outcome.CRASH: Status.CRASH,
}


def status_of(outcomes: Collection[Outcome]) -> Status:
    found = {STATUS_OF[outcome] for outcome in outcomes}
    if found == {Status.PASS, Status.UNSUPPORTED}:
        return Status.PARTIAL
    return next(status for status in Status if status in found)


def is_new_failure(result: CaseResult) -> bool:
    return result.outcome != Outcome.PASS and not result.known
