"""Narrows down a fault that needs nodes on both sides of a cut."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from layercheck.core.verdict import Failure, Outcome
from layercheck.models.findings import Cause, Finding, listing, quote_failure
from layercheck.models.probing import Prober
from layercheck.models.steps import Step
from layercheck.models.trials import Trial

NEAR_CUT = 8
TENSORS_TRIED = 4


def narrow(prober: Prober, head: Sequence[Step], tail: Sequence[Step], symptom: Failure) -> Finding:
    def fails(steps: Sequence[Step]) -> bool:
        return prober.together(steps).fails_like(symptom)

    # A fusion spans few nodes, so trying those at the cut first keeps the later pieces small.
    if max(len(head), len(tail)) > NEAR_CUT:
        if fails([*head[-NEAR_CUT:], *tail[:NEAR_CUT]]):
            head, tail = head[-NEAR_CUT:], tail[:NEAR_CUT]
        elif symptom.outcome in (Outcome.CRASH, Outcome.TIMEOUT):
            headline = f"Neither half of the {listing([*head, *tail])} fails, nor do those at the cut."
            return Finding(Cause.UNLOCATED, (f"{headline} Their size may be the cause: see the time or memory limit.",))
    # The fewest steps before the cut, and then the fewest after it.
    head = head[-1 - bisect_left(range(1, len(head)), True, key=lambda size: fails([*head[-size:], *tail])) :]
    tail = tail[: 1 + bisect_left(range(1, len(tail)), True, key=lambda size: fails([*head, *tail[:size]]))]
    run = [*head, *tail]
    path = _between_ends(run)
    for steps in (path, run) if 1 < len(path) < len(run) else (run,):
        if (trial := prober.together(steps)).fails_like(symptom):
            return _conclude(prober, steps, trial)
    headline = "No piece of the model fails in this way a second time. The backend may be unstable."
    return Finding(Cause.UNLOCATED, (headline,))


def _between_ends(steps: Sequence[Step]) -> list[Step]:
    """Leaves out the other branches that happen to lie between the first step and the last."""
    after_first = _connected(steps, [(step.needs, step.gives) for step in steps])
    return _connected(after_first[::-1], [(step.gives, step.needs) for step in reversed(after_first)])[::-1]


def _connected(steps: Sequence[Step], links: Sequence[tuple[Iterable[str], Iterable[str]]]) -> list[Step]:
    reached: set[str] = set()
    kept: list[Step] = []
    for step, (inward, onward) in zip(steps, links, strict=True):
        if not kept or reached.intersection(inward):
            kept.append(step)
            reached.update(onward)
    return kept


def _conclude(prober: Prober, steps: Sequence[Step], failed: Trial) -> Finding:
    inner = [tensor for step in steps for tensor in step.gives if tensor not in failed.tensors]
    choices = [[tensor] for tensor in inner[:TENSORS_TRIED]] + ([inner] if len(inner) > 1 else [])
    cure = next((tensors for tensors in choices if prober.together(steps, tensors).passed), None)
    lines = [f"These nodes fail together, but not apart: {listing(steps)}.", *quote_failure(failed)]
    if cure:
        exposed = f"'{cure[0]}' is" if len(cure) == 1 else "the tensors between them are"
        lines.append(f"The fault vanishes when {exposed} exposed as an output, which points at a fusion.")
    else:
        lines.append("Exposing the tensors between them does not cure it.")
    return Finding(Cause.FUSION if cure else Cause.GROUP, tuple(lines), tuple(steps), failed)
