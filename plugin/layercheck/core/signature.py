"""Whether two failures are the same fault. Known failures, the diff, shrinking and the model search all ask here."""

import hashlib
import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from layercheck.core.verdict import Answer, Failure, Kind, Outcome, Size, Stage

OP_UNDER_TEST = "<op>"
LONGEST_MESSAGE = 400
_INCIDENTAL = re.compile(
    r"""
    Detected\ at\ node\ .*?(?=\n\n(?!\ )|\Z)            # TensorFlow's Python stack
    | (?:(?<=node)|(?<=name)|(?<=name:))\ ?'[^'\n]*'    # a node's name
    | [^\s'"(\[:]*[/\\][^\s'")\]]*                      # a path, or a name with its scope
    | Exception\ from\b
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
# A word with a digit is a size, an address, a dtype or a generated name, unless it is spelt like an op.
_STEADY_WORD = re.compile(r"\b(?:[A-Z][A-Za-z0-9]*|[^\W\d]+)\b")

ROUNDING_ERROR, SLIGHT_ERROR, GROSS_ERROR = 1e-5, 2.5e-3, 0.2
FEW_ELEMENTS = 4
"""In so few, a gross fault may look ten times smaller by chance."""
MARGIN_FOR_CPUS = 1.2
MARGIN_FOR_SEEDS = 4
WIDE_MARGIN = 30
"""Rounding errors and gross errors both vary far more from seed to seed than the errors between them."""
SPARE_ELEMENTS = 6
COARSE_STEPS, FINE_STEPS = (1, 3, 10), (1, 1.5, 2, 3, 5, 7, 10)
"""Bounds are rounded up to these, so that many cases can share one."""


@dataclass(frozen=True)
class Signature:
    """All of a failure that stays the same under another seed, other sizes and other node names."""

    outcome: Outcome
    stage: Stage
    kind: Kind | None = None
    message: str = ""

    @classmethod
    def of(cls, failure: Failure, op: str | None = None) -> Self:
        """With `op`, the op under test is left unnamed, so that one signature serves many ops' cases."""
        # Not a crash's text: one stray write ends in SIGSEGV or in SIGABRT, as the heap happens to lie.
        has_message = failure.outcome in (Outcome.ERROR, Outcome.UNSUPPORTED)
        message = normalise(failure.message, op) if has_message else failure.detail
        return cls(failure.outcome, failure.stage, failure.kind, message)

    def can_lead_to(self, later: "Signature") -> bool:
        """For a part of a graph and the whole. A wrong value may turn into NaN or a wrong shape on its way."""
        if self.outcome is Outcome.MISMATCH:
            return (self.outcome, self.stage) == (later.outcome, later.stage)
        return self == later


@lru_cache(maxsize=256)
def normalise(message: str, op: str | None = None) -> str:
    """The message's words, without numbers, paths, node names and lines that repeat."""
    lines = (_STEADY_WORD.findall(line) for line in _INCIDENTAL.sub(" ", message).splitlines())
    named = (" ".join(OP_UNDER_TEST if word == op else word for word in words) for words in lines if words)
    text = " | ".join(dict.fromkeys(named))
    if len(text) <= LONGEST_MESSAGE:
        return text
    digest = hashlib.blake2s(text.encode(errors="replace"), digest_size=4).hexdigest()
    return f"{text[: LONGEST_MESSAGE // 4]} ~{digest}~ {text[-LONGEST_MESSAGE // 2 :]}"


@dataclass(frozen=True)
class Bound:
    """How wrong an output may be and still count as the same fault. With nothing set, it admits any."""

    max_error: float | None = None
    max_share: float | None = None
    answer: Answer | None = None

    @classmethod
    def around(cls, size: Size | None) -> Self:
        """Round numbers, with a margin for other CPUs."""
        if size is None:
            return cls()
        if 0 < size.error <= SLIGHT_ERROR:
            # This is rounding, which a CPU changes as much as a seed does. How many elements it reaches is chance.
            margin = WIDE_MARGIN if size.error < ROUNDING_ERROR else MARGIN_FOR_SEEDS
            return cls(_round_up(size.error * margin, COARSE_STEPS), None, size.answer)
        max_error, share = (_round_up(each * MARGIN_FOR_CPUS, FINE_STEPS) for each in (size.error, size.share))
        return cls(max_error, share if share < 1 else None, size.answer)

    def for_another_seed(self, size: Size | None) -> "Bound":
        """With a margin for other inputs, if the seed changes those behind `size`."""
        if size is None or size.fixed_inputs:
            return self
        max_error, share = self.max_error, self.max_share
        if max_error:
            is_few = (share or 1) * size.elements <= FEW_ELEMENTS
            max_error *= WIDE_MARGIN if max_error > GROSS_ERROR / (10 if is_few else 1) else MARGIN_FOR_SEEDS
        return Bound(
            max_error, None if share is None else 2 * share + SPARE_ELEMENTS / max(1, size.elements), self.answer
        )

    def admits(self, size: Size | None) -> bool:
        if size is None or self == Bound():
            return True
        return (
            (self.max_error is None or size.error <= self.max_error)
            and (self.max_share is None or size.share <= self.max_share)
            and size.answer == self.answer
        )


def _round_up(value: float, steps: tuple[float, ...]) -> float:
    if not value:
        return 0.0
    power = math.floor(math.log10(value))
    return next(step for step in (float(f"{digit}e{power}") for digit in steps) if step >= value)
