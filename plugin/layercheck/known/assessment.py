"""Holds a case's failures against what is known of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from layercheck.core.verdict import Failure
from layercheck.known.entry import Expectation, Stamp


@dataclass(frozen=True)
class Known:
    """All that is expected of one case on one target."""

    expectations: Sequence[Expectation]
    run: Stamp

    def covers(self, failure: Failure) -> bool:
        return any(expectation.covers(failure) for expectation in self.expectations)

    def reasons(self, failures: Sequence[Failure]) -> str:
        met = [each.entry for each in self.expectations if any(map(each.covers, failures))]
        return "; ".join(dict.fromkeys(f"{entry.reason or 'no reason given'} {entry.link}".strip() for entry in met))

    def unmet(self, failures: Sequence[Failure]) -> list[Expectation]:
        """One expectation for each entry that should have covered a failure and covered none."""
        met = {id(each.entry) for each in self.expectations if any(map(each.covers, failures))}
        by_entry = {id(each.entry): each for each in self.expectations if not each.entry.may_pass}
        return [each for key, each in by_entry.items() if key not in met]

    @property
    def damages_worker(self) -> bool:
        """A crash that only sometimes happens leaves a damaged heap the other times."""
        return any(each.entry.may_pass and "crash" in each.entry.outcome for each in self.expectations)

    @property
    def expects_hang(self) -> bool:
        return any(each.expects_hang for each in self.expectations)
