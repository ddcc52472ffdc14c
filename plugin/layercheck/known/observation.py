"""What a run saw of one case, for the updater."""

from dataclasses import dataclass

from layercheck.core.signature import Bound
from layercheck.core.verdict import Failure
from layercheck.known.entry import Stamp, Subject
from layercheck.known.scopes import Place


@dataclass(frozen=True)
class Observation:
    """One case that ran to its end on one target."""

    subject: Subject
    module: str
    precisions: tuple[str, ...]
    """All those that the case exists in."""
    stamp: Stamp
    failures: tuple[Failure, ...]
    """Without those that a marker covers."""

    def place(self, failure: Failure) -> Place:
        where = (failure.input_set or "", failure.output or "", failure.check)
        return Place(self.subject.case, self.subject.target.precision, *where, Bound.around(failure.size))
