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

ERROR_MARGIN = 4
NOISY_ERROR_MARGIN = 30
"""Rounding errors and gross errors both vary far more from seed to seed than the errors between them."""
ROUNDING_ERROR, GROSS_ERROR = 1e-5, 0.2
SHARE_MATTERS_FROM = 0.01
SPARE_ELEMENTS = 6
SHARES = (0.001, 0.01, 0.1, 0.3, 0.6)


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
        """Round numbers, with a margin for other seeds and CPUs."""
        if size is None:
            return cls()
        margin = ERROR_MARGIN if ROUNDING_ERROR <= size.error < GROSS_ERROR else NOISY_ERROR_MARGIN
        max_error = _round_up(size.error * margin)
        # How many elements a slight error pushes past the tolerance is a matter of chance.
        if 0 < max_error <= SHARE_MATTERS_FROM:
            return cls(max_error, None, size.answer)
        share = (2 * size.wrong + SPARE_ELEMENTS) / max(1, size.elements)
        return cls(max_error, next((step for step in SHARES if step >= share), None), size.answer)

    def admits(self, size: Size | None) -> bool:
        if size is None or self == Bound():
            return True
        return (
            (self.max_error is None or size.error <= self.max_error)
            and (self.max_share is None or size.share <= self.max_share)
            and size.answer == self.answer
        )


def _round_up(value: float) -> float:
    if not value:
        return 0.0
    power = math.floor(math.log10(value))
    return next(step for step in (float(f"{digit}e{power}") for digit in (1, 3, 10)) if step >= value)
