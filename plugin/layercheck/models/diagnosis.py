"""From a whole model that fails to the cause."""

from dataclasses import replace

from layercheck.core.case import ORDINARY
from layercheck.core.verdict import BrokenTestError, Failure, Outcome
from layercheck.models import bisection, refusals
from layercheck.models.findings import Cause, Finding
from layercheck.models.pieces import Cutter
from layercheck.models.probing import Prober
from layercheck.models.trials import Bench, Trial
from layercheck.scoreboard.document import headline

ONLY_UNKNOWN_SIZES = "This happens only while input sizes are unknown to the converter. Giving their shapes avoids it."
MAYBE_UNKNOWN_SIZES = "Some input sizes are unknown. With their shapes given, a Keras model may be traced differently."
BREAKS_LATER_NODES = "The later nodes work on TensorFlow's values, so this is the likely cause of the model's failure."


def prober_for(bench: Bench, whole: Trial, *, pins_shapes: bool = True) -> Prober:
    feeds = whole.checked.case.input_sets[ORDINARY]
    return Prober(bench, Cutter(whole.draft, whole.tensors.values(), feeds, pins_shapes=pins_shapes))


def diagnose(bench: Bench, whole: Trial, symptom: Failure) -> Finding:
    whole = whole.showing(symptom)
    if not symptom.repeatable:
        return Finding(Cause.UNLOCATED, ("It does not fail in a new worker, so no node can be named.",), evidence=whole)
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
        finding = _search(prober, pinned, symptom)
        has_loop = finding.cause is Cause.REFUSAL and any(step.calls for step in finding.steps)
        return replace(finding, lines=(*finding.lines, MAYBE_UNKNOWN_SIZES)) if has_loop else finding
    finding = _search(prober_for(bench, whole, pins_shapes=False), whole, symptom)
    is_cured = pinned.passed and finding.cause is not Cause.ROUNDING
    return replace(finding, lines=(*finding.lines, ONLY_UNKNOWN_SIZES)) if is_cured else finding


def _search(prober: Prober, whole: Trial, symptom: Failure) -> Finding:
    is_refused = refusals.is_refusal(symptom)
    finding = refusals.list_refusals(prober, whole) if is_refused else bisection.locate(prober, whole, symptom)
    if symptom.outcome is Outcome.MISMATCH or finding.cause not in (Cause.GROUP, Cause.FUSION):
        return finding
    # A node that gives a wrong shape or index breaks a later one, and then the two seem to fail only together.
    culprit = bisection.wrong_alone(prober, finding.steps, prober.apart(finding.steps))
    return replace(culprit, lines=(*culprit.lines, BREAKS_LATER_NODES)) if culprit else finding
