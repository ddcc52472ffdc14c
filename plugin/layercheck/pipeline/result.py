"""All that one check of a case found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from layercheck.core.case import Case
from layercheck.core.execution import Execution
from layercheck.core.model import Tensors
from layercheck.core.verdict import Failure, Verdict


@dataclass(frozen=True)
class CheckResult:
    case: Case
    verdict: Verdict
    """With the follow-up's failures."""
    expected: Mapping[str, Tensors]
    """TensorFlow's outputs by input set."""
    execution: Execution
    note: str | None = None
    """Something that the user should hear, though the verdict doesn't show it."""
    follow_up: "CheckResult | None" = None
    """For a case that was made from this one, to check what its outputs can't show."""

    def repeatable_part(self) -> "CheckResult":
        """For a search, whose earlier trials are meant to fail and may well have damaged the worker."""
        failures = tuple(failure for failure in self.verdict.failures if failure.repeatable)
        return replace(self, verdict=replace(self.verdict, failures=failures))

    def part_with(self, failure: Failure) -> "CheckResult":
        """This check alone or its follow-up alone, whichever the failure happened in."""
        later = self.follow_up.verdict.failures if self.follow_up else ()
        if self.follow_up and failure in later:
            return self.follow_up
        own = tuple(each for each in self.verdict.failures if each not in later)
        return replace(self, verdict=replace(self.verdict, failures=own), follow_up=None)

    def narrowed_to(self, failures: Sequence[Failure]) -> "CheckResult":
        """The part with the worst of these failures, and with no others in its verdict."""
        worst = Verdict(tuple(failures)).worst
        part = self.part_with(worst) if worst else self
        return replace(part, verdict=Verdict(tuple(each for each in failures if each in part.verdict.failures)))
