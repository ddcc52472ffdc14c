"""One layer test on one target, from its first check to its verdict."""

import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pytest

from layercheck.core.case import Case
from layercheck.core.inputs import seed_for
from layercheck.core.judge import OwnComparison
from layercheck.core.target import PRECISIONS, Target
from layercheck.core.verdict import BrokenTestError, Failure, Stage
from layercheck.known.assessment import Known, describe_place
from layercheck.known.entry import Subject
from layercheck.pipeline.procedure import HEAP_DAMAGE, Procedure
from layercheck.pipeline.result import CheckResult
from layercheck.pytest_plugin.running.progress import FailedCheck, LayerFailure, Progress
from layercheck.pytest_plugin.running.wording import describe_failures, listing
from layercheck.pytest_plugin.settings import Settings
from layercheck.results.records import CaseResult, FailureRecord
from layercheck.worker.client import Worker
from layercheck.worker.pool import Workers

if TYPE_CHECKING:
    from layercheck.catalogue.variants import Variant
    from layercheck.graphs.cases import Draft

KNOWN_HANG_SECONDS = 10.0
"""An update waits the case's whole timeout, so it notices a hang that has become an even slower answer."""


@dataclass
class RunContext:
    """What the layer tests of one process share."""

    settings: Settings
    workers: Workers
    check_fused: "Callable[[LayerTest], CheckResult] | None" = None

    @property
    def is_updating(self) -> bool:
        return self.settings.flag("update")


@dataclass(repr=False, eq=False)
class LayerTest:
    context: RunContext
    item: pytest.Item
    subject: Subject
    variant: "Variant | None"
    precisions: tuple[str, ...]
    known: Known
    progress: Progress = field(default_factory=Progress)

    @property
    def name(self) -> str:
        return self.subject.case

    @property
    def target(self) -> Target:
        return self.subject.target

    @property
    def seed(self) -> int:
        return seed_for(self.context.settings.seed, self.name)

    @property
    def worker(self) -> Worker:
        return self.context.workers[self.target.backend]

    def target_for(self, device: object = None, precision: object = None) -> Target:
        device, precision = (
            str(given or own).upper() for given, own in zip((device, precision), self.target[1:], strict=True)
        )
        if precision not in PRECISIONS:
            raise BrokenTestError(f"unknown precision '{precision}'; choose from {', '.join(PRECISIONS)}")
        if device != "CPU" and device not in (present := [name.upper() for name in self.worker.devices()]):
            raise BrokenTestError(f"{self.target.backend} has no device '{device}'; it has {', '.join(present)}")
        return Target(self.target.backend, device, precision)

    def check(self, draft: "Draft", own_comparison: OwnComparison | None = None, target: Target | None = None) -> None:
        __tracebackhide__ = True
        target = target or self.target_for()
        self._accept(self.run_alone(self._begin_check(draft, target), own_comparison, target.device), target)

    def check_variant(self) -> None:
        __tracebackhide__ = True
        self.progress.checks += 1
        check_fused = self.context.check_fused
        self._accept(check_fused(self) if check_fused else self.run_alone(self.variant_case()), self.target)

    def check_model(self, draft: "Draft") -> None:
        from layercheck.models.diagnosis import diagnose
        from layercheck.models.trials import Bench, Trial

        __tracebackhide__ = True
        whole = Trial(draft, self.run_alone(self._begin_check(draft, self.target_for())))
        try:
            self._accept(whole.checked, self.target)
        except LayerFailure as failure:
            failed = self.progress.failed_checks[-1]
            finding = diagnose(Bench(self.name, self.target, self.worker), whole, failed.unexpected[0])
            failed.result.message = f"{finding}\nThe whole model: {failed.result.message}"
            if piece := finding.evidence and finding.evidence.checked:
                self.progress.failed_checks[-1] = failed._replace(
                    checked=piece, unexpected=list(piece.verdict.failures)
                )
            raise LayerFailure(f"{finding}\nThe whole model on {failure}") from None

    def variant_case(self) -> Case:
        from layercheck.catalogue.drafting import case_for

        assert self.variant is not None
        return case_for(self.variant, self.seed, self.target.precision)

    def procedure(self, own_comparison: OwnComparison | None = None, device: str | None = None) -> Procedure:
        number = max(1, self.progress.checks)

        def shorter_wait(stage: Stage, input_set: str | None) -> float | None:
            return KNOWN_HANG_SECONDS if self.known.expects_hang(number, stage, input_set) else None

        usual = Procedure(device or self.target.device, number, own_comparison=own_comparison)
        if self.context.is_updating:
            # An update takes nothing as known, and may meet thousands of failures, so it retries few of them.
            return usual._replace(retried=HEAP_DAMAGE)
        return usual._replace(is_known=self.known.covers, shorter_wait=shorter_wait)

    def run_alone(
        self, case: Case, own_comparison: OwnComparison | None = None, device: str | None = None
    ) -> CheckResult:
        from layercheck.pipeline import runner

        checked = runner.check(case, self.worker, self.procedure(own_comparison, device))
        if self.known.damages_worker:
            self.worker.replace()
        return checked

    def conclude(self) -> None:
        """Called once the test's body has returned. Fails it if a failure that should have happened didn't."""
        progress, is_updating = self.progress, self.context.is_updating
        if (
            progress.cut_short
            or not progress.results
            or not (unmet := self.known.unmet(progress.failures, progress.input_sets))
        ):
            return
        progress.results[-1].fixed = True
        binding = [each for each in unmet if each.entry.is_binding(self.known.run)]
        # The updater edits files, so a marker that is out of date stays red.
        if any(not (is_updating and each.entry.cases) for each in binding):
            places = "\n".join(f"  {place}" for place in dict.fromkeys(map(describe_place, unmet)))
            raise LayerFailure(
                f"{self.target}: a known failure no longer happens:\n{places}\n"
                f"Remove it, which --layer-update does for files.\nRerun: {self.rerun_command()}"
            )
        if not is_updating:
            progress.notes.append(f"{self.target}: fixed on these versions, platform or seed: {self.name}")

    def rerun_command(self) -> str:
        config = self.item.config
        options = {**self.target._asdict(), "seed": self.context.settings.seed}
        path = os.path.relpath(self.item.path, config.invocation_params.dir)
        words = ["pytest", f"{path}::{self.item.nodeid.partition('::')[2]}"]
        words += [f"--layer-{name}={value}" for name, value in options.items()]
        words += [f"--layer-op={self.variant.op.name}"] if self.variant else []
        words += ["--noconftest"] if config.getoption("noconftest") else []
        words += ["--layer-replace-common"] if config.getoption("layer_replace_common") else []
        return shlex.join(words)

    def _begin_check(self, draft: "Draft", target: Target) -> Case:
        from layercheck.graphs.cases import build_case

        self.progress.checks += 1
        return build_case(self.name, draft, target.precision)

    def _accept(self, checked: CheckResult, target: Target) -> None:
        """Records a verdict. A known failure lets the test go on, so that it can't hide the test's later checks."""
        __tracebackhide__ = True
        progress, failures = self.progress, checked.verdict.failures
        unexpected = [failure for failure in failures if not self.known.covers(failure)]
        progress.failures += failures
        progress.input_sets.update(checked.case.input_sets)
        progress.notes += [f"{target.backend}: {checked.note}"] if checked.note else []
        progress.results.append(self._result(checked, unexpected, target))
        progress.failed_checks += [FailedCheck(progress.results[-1], checked, unexpected, target)] if failures else []
        # An update doesn't record a failure that may be an earlier case's doing.
        if any(not (self.context.is_updating and failure.repeatable) for failure in unexpected):
            unmet = self.known.unmet(progress.failures, progress.input_sets)
            raise LayerFailure(
                f"{target}: {describe_failures(unexpected, self.known, unmet)}\nRerun: {self.rerun_command()}"
            )

    def _result(self, checked: CheckResult, unexpected: list[Failure], target: Target) -> CaseResult:
        case, verdict = checked.case, checked.verdict
        suffix = f"#{self.progress.checks}" if self.progress.checks > 1 else ""
        failures = [FailureRecord.of(failure) for failure in verdict.failures]
        return CaseResult(
            id=self.item.nodeid + suffix,
            case=self.name + suffix,
            backend=target.backend,
            device=target.device,
            precision=target.precision,
            op=case.op if self.variant else self.subject.op,
            ops=list(case.ops),
            dtype=case.dtype,
            outcome=verdict.outcome,
            known=bool(failures) and not unexpected,
            stage=verdict.worst.stage if verdict.worst else None,
            failing=list(dict.fromkeys(failure.place for failure in failures)),
            failures=failures,
            error=verdict.error,
            reason=self.known.reasons(verdict.failures) or None,
            message=listing(unexpected or verdict.failures) or None,
            rerun=self.rerun_command() if failures else None,
        )
