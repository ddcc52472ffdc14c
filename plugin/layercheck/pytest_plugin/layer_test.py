"""One layer test on one target, from its first check to its report."""

import os
import shlex
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import pytest

from layercheck.core.case import Case
from layercheck.core.inputs import seed_for
from layercheck.core.judge import OwnComparison
from layercheck.core.target import Target
from layercheck.core.verdict import Failure
from layercheck.known.assessment import Known
from layercheck.results.records import CaseResult
from layercheck.worker.client import Worker

if TYPE_CHECKING:
    from layercheck.catalogue.variants import Variant
    from layercheck.graphs.cases import Draft
    from layercheck.pipeline.runner import Checked
    from layercheck.pytest_plugin.session import LayerSession

FAILURES_SHOWN = 6
KNOWN_HANG_SECONDS = 1.0


class LayerFailure(pytest.fail.Exception, AssertionError):  # type: ignore[name-defined,misc]
    """Shown without a traceback, like pytest.fail, and caught like any failed assertion."""

    __module__ = "builtins"

    def __init__(self, message: str) -> None:
        pytest.fail.Exception.__init__(self, message, pytrace=False)


class FailedCheck(NamedTuple):
    result: CaseResult
    checked: "Checked"
    unexpected: list[Failure]


@dataclass(repr=False, eq=False)
class LayerTest:
    session: "LayerSession"
    item: pytest.Item
    name: str
    target: Target
    op: str | None
    variant: "Variant | None"
    precisions: tuple[str, ...]
    runtime_version: str
    known: Known
    failures: list[Failure] = field(default_factory=list)
    results: list[CaseResult] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failed_checks: list[FailedCheck] = field(default_factory=list)

    @property
    def seed(self) -> int:
        return seed_for(self.session.settings.seed, self.name)

    @property
    def worker(self) -> Worker:
        return self.session.workers[self.target.backend]

    def check(self, draft: "Draft", own_comparison: OwnComparison | None = None, precision: str | None = None) -> None:
        from layercheck.graphs.cases import build_case

        __tracebackhide__ = True
        self.accept(self.run_alone(build_case(self.name, draft, precision or self.target.precision), own_comparison))

    def check_variant(self) -> None:
        __tracebackhide__ = True
        fuser = self.session.fuser
        self.accept(fuser.check(self) if fuser else self.run_alone(self.variant_case()))

    def variant_case(self) -> Case:
        from layercheck.catalogue.drafting import case_for

        assert self.variant is not None
        return case_for(self.variant, self.seed, self.target.precision)

    def run_alone(self, case: Case, own_comparison: OwnComparison | None = None) -> "Checked":
        from layercheck.pipeline import runner

        checked = runner.check(
            case,
            self.worker,
            self.target.device,
            is_surprising=self._is_surprising,
            own_comparison=own_comparison,
            run_timeout=KNOWN_HANG_SECONDS if self.known.expects_hang else None,
        )
        if self.known.damages_worker:
            self.worker.replace()
        return checked

    def check_model(self, draft: "Draft") -> None:
        from layercheck.graphs.cases import build_case
        from layercheck.models.diagnosis import diagnose
        from layercheck.models.trials import Bench, Trial

        __tracebackhide__ = True
        whole = Trial(draft, self.run_alone(build_case(self.name, draft, self.target.precision)))
        try:
            self.accept(whole.checked)
        except LayerFailure as failure:
            failed = self.failed_checks[-1]
            finding = diagnose(Bench(self.name, self.target, self.worker), whole, failed.unexpected[0])
            failed.result.message = f"{finding}\nThe whole model: {failed.result.message}"
            if finding.evidence:
                piece = finding.evidence.checked
                self.failed_checks[-1] = FailedCheck(failed.result, piece, list(piece.verdict.failures))
            raise LayerFailure(f"{finding}\nThe whole model on {failure}") from None

    def accept(self, checked: "Checked") -> None:
        """Records a verdict. A known failure lets the test go on, so that it can't hide the test's later checks."""
        __tracebackhide__ = True
        failures = checked.verdict.failures
        unexpected = [failure for failure in failures if not self.known.covers(failure)]
        self.failures += failures
        self.notes += [f"{self.target.backend}: {checked.note}"] if checked.note else []
        self.results.append(self._result(checked, unexpected))
        self.failed_checks += [FailedCheck(self.results[-1], checked, unexpected)] if failures else []
        if unexpected and not self.session.is_updating:
            raise LayerFailure(self._report(unexpected))

    def conclude(self) -> None:
        """Called once the test's body has returned. Fails it if a failure that should have happened didn't."""
        unmet = self.known.unmet(self.failures) if self.results else []
        if not unmet:
            return
        self.results[-1].fixed = True
        origins = "\n".join(f"  {each.origin}: {' or '.join(each.entry.outcome)}" for each in unmet)
        binding = [each for each in unmet if each.entry.is_binding(self.known.run)]
        # The updater edits files, so a marker that is out of date stays red.
        if any(not (self.session.is_updating and each.entry.cases) for each in binding):
            raise LayerFailure(
                f"{self.target}: a known failure no longer happens:\n{origins}\n"
                f"Remove it, which --layer-update does for files.\nRerun: {self.rerun_command()}"
            )
        if not self.session.is_updating:
            self.notes.append(f"{self.target}: fixed on these versions, platform or seed: {self.name}")

    def rerun_command(self) -> str:
        config = self.item.config
        options = {**self.target._asdict(), "seed": self.session.settings.seed}
        path = os.path.relpath(self.item.path, config.invocation_params.dir)
        words = ["pytest", f"{path}::{self.item.nodeid.partition('::')[2]}"]
        words += [f"--layer-{name}={value}" for name, value in options.items()]
        words += [f"--layer-op={self.variant.op.name}"] if self.variant else []
        words += ["--noconftest"] if config.getoption("noconftest") else []
        words += ["--layer-replace-common"] if config.getoption("layer_replace_common") else []
        return shlex.join(words)

    def _is_surprising(self, failure: Failure) -> bool:
        # An update may meet thousands of new failures. It confirms those that a damaged heap usually causes.
        return not self.known.covers(failure) and (
            not self.session.is_updating or failure.outcome in ("crash", "timeout")
        )

    def _report(self, unexpected: list[Failure]) -> str:
        lines = [f"{self.target}: {_listing(unexpected)}"]
        lines += [
            f"It is known to fail in another way ({' or '.join(each.entry.outcome)}): {each.origin}"
            for each in self.known.unmet(self.failures)
        ]
        return "\n".join([*lines, f"Rerun: {self.rerun_command()}"])

    def _result(self, checked: "Checked", unexpected: list[Failure]) -> CaseResult:
        case, verdict = checked.case, checked.verdict
        suffix = f"#{len(self.results) + 1}" if self.results else ""
        places = [(each.outcome, each.stage, each.input_set, each.output) for each in verdict.failures]
        return CaseResult(
            id=self.item.nodeid + suffix,
            case=self.name + suffix,
            backend=self.target.backend,
            device=self.target.device,
            precision=case.model.precision,
            op=case.op if self.variant else self.op,
            ops=list(case.ops),
            dtype=case.dtype,
            outcome=verdict.outcome,
            known=bool(verdict.failures) and not unexpected,
            stage=verdict.worst.stage if verdict.worst else None,
            failing=[" ".join(filter(None, place)) for place in places],
            error=verdict.error,
            reason=self.known.reasons(verdict.failures) or None,
            message=_listing(unexpected or list(verdict.failures)) or None,
            rerun=self.rerun_command() if verdict.failures else None,
        )


def _listing(failures: list[Failure]) -> str:
    lines = [str(failure) for failure in failures[:FAILURES_SHOWN]]
    if len(failures) > FAILURES_SHOWN:
        lines.append(f"... and {len(failures) - FAILURES_SHOWN} more")
    return "\n".join(lines)
