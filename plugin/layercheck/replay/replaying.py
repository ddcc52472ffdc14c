"""Runs a bundle's case, or a smaller one, and looks for the recorded fault."""

from dataclasses import dataclass

from layercheck.bundles.reading import Bundle
from layercheck.core.case import Case
from layercheck.core.compare import compare
from layercheck.core.judge import OwnComparison
from layercheck.core.model import Tensors
from layercheck.core.signature import Signature
from layercheck.core.verdict import Failure, Kind
from layercheck.pipeline.procedure import Procedure
from layercheck.pipeline.result import CheckResult
from layercheck.pipeline.runner import check
from layercheck.worker.client import Worker


@dataclass(frozen=True)
class Replayer:
    bundle: Bundle
    worker: Worker
    device: str

    def replay(self, case: Case) -> CheckResult:
        """In a new worker, and after a pass once more in the same one, on dirty memory.

        New memory is zeros, which hides an unwritten output, and a backend may be right only on its first model.
        """
        procedure = Procedure(self.device, retried=(), own_comparison=self._stand_in_comparison(), follows_up=False)
        self.worker.replace()
        first = check(case, self.worker, procedure)
        return first if first.verdict.failures else check(case, self.worker, procedure._replace(dirty_memory=True))

    def _stand_in_comparison(self) -> OwnComparison | None:
        """A test's own comparison is not in the bundle. What it rejected stays wrong; the default judges the rest."""
        failures = self.bundle.manifest.failures
        sets = {failure.input_set for failure in failures if failure.kind is Kind.OWN_COMPARISON}
        checks = self.bundle.case.checks
        rejected = [
            {check.label: outputs[name] for name, check in checks.items()}
            for set_name, outputs in self.bundle.actual.items()
            if set_name in sets and outputs.keys() == checks.keys()
        ]

        def agree(actual: Tensors, others: Tensors) -> bool:
            return not any(compare(others[c.label], actual[c.label], c.tolerance).problem for c in checks.values())

        def accepts(actual: Tensors, expected: Tensors) -> bool:
            return agree(actual, expected) and not any(agree(actual, outputs) for outputs in rejected)

        return accepts if sets else None


def is_alike(original: Failure, other: Failure) -> bool:
    """An explanation may be lost with its evidence, but it may not become another."""
    return Signature.of(original) == Signature.of(other) and (
        original.explanation is None or other.explanation in (None, original.explanation)
    )


def find_alike(original: Failure, checked: CheckResult) -> Failure | None:
    return next((failure for failure in checked.verdict.failures if is_alike(original, failure)), None)
