"""Halves a failing model until one node is left, or until neither half fails alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from layercheck.core.verdict import Failure, Outcome, Stage
from layercheck.models import fusions, rounding
from layercheck.models.findings import Cause, Finding, listing, quote_failure
from layercheck.models.probing import Prober
from layercheck.models.steps import Step
from layercheck.models.trials import Trial

SUSPECTS_TRIED = 4
CUTS = (1 / 2, 1 / 3, 2 / 3)
"""The later ones are for a cut whose tensors the converter won't take as inputs or outputs."""


def locate(prober: Prober, whole: Trial, symptom: Failure) -> Finding:
    finding = _Search(prober, symptom).within(prober.steps, whole)
    if finding.cause is not Cause.ROUNDING:
        return finding
    # Later layers can blow up an error that was too small to see at a cut. So before it is put down to rounding,
    # every node is tried on its own, all in one conversion.
    sweep = prober.apart(prober.steps)
    return wrong_alone(prober, prober.steps, sweep) or rounding.built_up(prober.steps, whole, sweep)


def wrong_alone(prober: Prober, steps: Sequence[Step], sweep: Trial) -> Finding | None:
    """The first node that is wrong in a sweep of the steps side by side, and then in a graph of its own."""
    for step in [step for step in steps if sweep.wrong.intersection(step.gives)][:SUSPECTS_TRIED]:
        if (alone := prober.apart([step])).wrong:
            return _node_at_fault(step, alone)
    return None


@dataclass(frozen=True)
class _Search:
    prober: Prober
    symptom: Failure

    def within(self, steps: Sequence[Step], failed: Trial) -> Finding:
        if len(steps) == 1:
            return Finding(Cause.ROUNDING) if rounding.is_last_bits(failed) else _node_at_fault(steps[0], failed)
        for cut in dict.fromkeys(max(1, int(len(steps) * share)) for share in CUTS):
            if finding := self._split(steps[:cut], steps[cut:], failed):
                return finding
        headline = f"The fault is among {listing(steps)}. The backend fails in another way wherever they are cut."
        return Finding(Cause.UNLOCATED, (headline, *quote_failure(failed)), evidence=failed)

    def _split(self, head: Sequence[Step], tail: Sequence[Step], failed: Trial) -> Finding | None:
        first = self.prober.together(head)
        if first.fails_like(self.symptom):
            finding = self.within(head, first)
            # Slight drift in the head must not hide a gross fault further on.
            if finding.cause is not Cause.ROUNDING or rounding.is_comparable(failed.error(), first.error()):
                return finding
        second = self.prober.together(tail)
        if second.fails_like(self.symptom):
            return self.within(tail, second)
        if not self._are_conclusive([first, second]):
            return None
        is_about_values = (self.symptom.outcome, self.symptom.stage) == (Outcome.MISMATCH, Stage.RUN)
        if is_about_values and rounding.crosses_cut(self.prober, head, tail, failed, (first, second)):
            return Finding(Cause.ROUNDING)
        return fusions.narrow(self.prober, head, tail, self.symptom)

    def _are_conclusive(self, trials: Iterable[Trial]) -> bool:
        return all(trial.ran or trial.fails_like(self.symptom) for trial in trials)


def _node_at_fault(step: Step, alone: Trial) -> Finding:
    lines = [f"First node at fault: {step}. Fed TensorFlow's own inputs, it fails alone:", *quote_failure(alone)]
    if company := step.company:
        lines.append(f"It can't be cut apart from nodes of these ops, which ran with it: {', '.join(company)}.")
    return Finding(Cause.NODE, tuple(lines), (step,), alone)
