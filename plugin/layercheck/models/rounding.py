"""Tells rounding that builds up from a layer that is wrong."""

import math
from collections.abc import Sequence

from layercheck.core import dtypes
from layercheck.core.verdict import BrokenTestError
from layercheck.models.findings import Cause, Finding
from layercheck.models.probing import Prober
from layercheck.models.steps import Step
from layercheck.models.trials import Trial

SAME_ORDER = 8
LAST_BITS_IN_EPS = 16


def is_comparable(error: float, known: float) -> bool:
    return math.isfinite(error) and error <= SAME_ORDER * known


def is_last_bits(failed: Trial) -> bool:
    """Whether a node fails only because the user's tolerance is tighter than its arithmetic."""
    if failed.draft.accuracy.eps is None or not failed.wrong:
        return False
    return all(0 < failed.error([tensor]) <= _last_bits(failed, tensor) for tensor in failed.wrong)


def _last_bits(trial: Trial, tensor: str) -> float:
    dtype = dtypes.name_of(trial.expected[tensor].dtype)
    if dtype not in dtypes.INEXACT:
        return 0.0
    # Narrow types are computed in f32 and rounded once.
    narrow = "float16" if trial.checked.case.model.precision == "FP16" and dtype != "bfloat16" else dtype
    wide = "float32" if dtype in ("float16", "bfloat16") else dtype
    return max(LAST_BITS_IN_EPS * float(dtypes.float_info(wide).eps), 2 * float(dtypes.float_info(narrow).eps))


def crosses_cut(
    prober: Prober, head: Sequence[Step], tail: Sequence[Step], failed: Trial, halves: tuple[Trial, Trial]
) -> bool:
    """Whether two halves fail together only because the tail carries on, or magnifies, the head's rounding.

    That is so if TensorFlow's own tail, given what the backend had at the cut, ends where the backend did.
    """
    noise = max(half.error(half.expected) for half in halves)
    if is_comparable(failed.error(), noise):
        return True
    at_cut = prober.cutter.layout.leaving(head)
    exposed = prober.together([*head, *tail], at_cut)
    if exposed.actual.keys() != exposed.expected.keys():
        return False
    if not is_comparable(failed.error(), exposed.error(failed.wrong)):
        return False
    if not is_comparable(exposed.error(exposed.wrong.intersection(at_cut)), noise):
        return False
    try:
        resumed = prober.bench.judge(prober.cutter.together(tail, given=exposed.actual), exposed.actual)
    except BrokenTestError:
        return False
    return resumed.passed or is_comparable(resumed.error(), noise)


def built_up(steps: Sequence[Step], whole: Trial, sweep: Trial) -> Finding:
    lines = [f"Rounding builds up: the outputs end {whole.error():.1e} off, relative to their largest value."]
    if sweep.ran:
        worst = max(steps, key=lambda step: sweep.error(step.gives))
        lines.append(
            f"No layer is wrong on its own. The largest error of one is {sweep.error(worst.gives):.1e}, at {worst}."
        )
    else:
        lines.append("The search met no wrong layer, but the backend could not run all the layers side by side.")
    return Finding(Cause.ROUNDING, tuple(lines))
