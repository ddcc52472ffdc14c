"""Runs a bundle's case, or a smaller one, and looks for the recorded fault."""

from contextlib import ExitStack
from dataclasses import dataclass

from layercheck.bundles.reading import Bundle
from layercheck.core.case import Case
from layercheck.core.compare import compare
from layercheck.core.judge import OWN_COMPARISON_REJECTED, OwnComparison
from layercheck.core.model import Tensors
from layercheck.core.verdict import Failure
from layercheck.pipeline import runner
from layercheck.pipeline.runner import Checked
from layercheck.replay.likeness import is_alike
from layercheck.worker.client import Worker
from layercheck.worker.messages import Job


@dataclass(frozen=True)
class Replayer:
    bundle: Bundle
    worker: Worker
    device: str

    def replay(self, case: Case) -> Checked:
        """In a new worker. Its memory is zeros, which hides an unwritten output, so a pass is tried on dirty memory."""
        checked = self._in_new_worker(case, dirty_memory=False)
        return checked if checked.verdict.failures else self._in_new_worker(case, dirty_memory=True)

    def _in_new_worker(self, case: Case, *, dirty_memory: bool) -> Checked:
        runs = not (case.expect.refused or case.expect.convert_only)
        job = Job(case.model, self.device, case.input_sets if runs else None, dirty_memory=dirty_memory)
        with ExitStack() as stack:
            judge = runner.make_judge(case, stack, self._stand_in_comparison())
            self.worker.replace()
            self.worker.submit(case.name, job)
            execution = self.worker.collect(job, case.timeout, case.timeout)
            return Checked(case, judge.verdict(execution), judge.expected, execution)

    def _stand_in_comparison(self) -> OwnComparison | None:
        """A test's own comparison is not in the bundle. What it rejected stays wrong; the default judges the rest."""
        failures = self.bundle.manifest.failures
        sets = {failure.input_set for failure in failures if failure.message == OWN_COMPARISON_REJECTED}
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


def find_alike(original: Failure, checked: Checked) -> Failure | None:
    return next((failure for failure in checked.verdict.failures if is_alike(original, failure)), None)
