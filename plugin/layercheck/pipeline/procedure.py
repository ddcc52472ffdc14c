"""How a case is checked."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from layercheck.core.judge import OwnComparison
from layercheck.core.verdict import Failure, Outcome, Stage

HEAP_DAMAGE = (Outcome.CRASH, Outcome.TIMEOUT)
"""What a damaged heap usually causes."""


class Procedure(NamedTuple):
    """The defaults suit a test of which nothing is known."""

    device: str = "CPU"
    number: int = 1
    """Which of its test's checks this is."""
    is_known: Callable[[Failure], bool] = lambda failure: False
    """A known failure is taken as it comes. Any other is looked at twice."""
    retried: Collection[Outcome] = (*HEAP_DAMAGE, Outcome.MISMATCH, Outcome.ERROR, Outcome.ACCEPTED)
    """The outcomes that are tried again in a new worker."""
    shorter_wait: Callable[[Stage, str | None], float | None] = lambda stage, input_set: None
    """For a step at which a hang is expected, the seconds to wait."""
    own_comparison: OwnComparison | None = None
    follows_up: bool = True
    """Whether a second case checks what the outputs can't show."""
    dirty_memory: bool = False


DEFAULT_PROCEDURE = Procedure()
