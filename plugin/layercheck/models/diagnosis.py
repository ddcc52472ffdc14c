"""From a whole model that fails to the cause."""

from dataclasses import replace

from layercheck.core.case import ORDINARY
from layercheck.core.verdict import BrokenTestError, Failure
from layercheck.models import bisection, refusals
from layercheck.models.findings import Cause, Finding
from layercheck.models.pieces import Cutter
from layercheck.models.probing import Prober
from layercheck.models.trials import Bench, Trial
from layercheck.scoreboard.document import headline

ONLY_UNKNOWN_SIZES = "This happens only while input sizes are unknown to the converter. Giving their shapes avoids it."


def prober_for(bench: Bench, whole: Trial, *, pins_shapes: bool = True) -> Prober:
    feeds = whole.checked.case.input_sets[ORDINARY]
    return Prober(bench, Cutter(whole.draft, whole.tensors.values(), feeds, pins_shapes=pins_shapes))


def diagnose(bench: Bench, whole: Trial, symptom: Failure) -> Finding:
    try:
        return _diagnose(bench, whole, symptom)
    except BrokenTestError as error:
        # The verdict on the whole model stands.
        return Finding(Cause.UNLOCATED, (f"The model can't be cut into pieces: {headline(str(error))}",))


def _diagnose(bench: Bench, whole: Trial, symptom: Failure) -> Finding:
    prober = prober_for(bench, whole)
    if not prober.steps:
        return Finding(Cause.UNLOCATED, ("The model only passes its inputs on.",), evidence=whole)
    if not any(spec.shape is None or None in spec.shape for spec in whole.checked.case.model.inputs):
        return _search(prober, whole, symptom)
    # With known shapes, a piece keeps all that the converter could have worked out in the whole model.
    pinned = prober.together(prober.steps)
    if pinned.fails_like(symptom):
        return _search(prober, pinned, symptom)
    finding = _search(prober_for(bench, whole, pins_shapes=False), whole, symptom)
    is_cured = pinned.passed and finding.cause is not Cause.ROUNDING
    return replace(finding, lines=(*finding.lines, ONLY_UNKNOWN_SIZES)) if is_cured else finding


def _search(prober: Prober, whole: Trial, symptom: Failure) -> Finding:
    if refusals.is_refusal(symptom):
        return refusals.list_refusals(prober, whole)
    return bisection.locate(prober, whole, symptom)
