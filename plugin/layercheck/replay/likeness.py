"""Whether two failures are the same fault, though the graph or its inputs have changed."""

import re

from layercheck.core.verdict import Failure, Outcome

# Sizes, addresses, temporary paths and the names of nodes.
INCIDENTAL = re.compile(r"\[[^\]]*\]|'[^']*'|\"[^\"]*\"|\S*[\d/]\S*")
MISMATCH_KIND = re.compile(r"dtype is|inferred shape|shape is|outputs, expected|not folded|own comparison")


def is_alike(original: Failure, other: Failure) -> bool:
    """An explanation may be lost with its evidence, but it may not become another."""
    return (original.outcome, original.stage, _gist(original)) == (other.outcome, other.stage, _gist(other)) and (
        original.explanation is None or other.explanation in (None, original.explanation)
    )


def _gist(failure: Failure) -> list[str]:
    first_line = failure.message.partition("\n")[0]
    if failure.outcome is Outcome.MISMATCH:
        return MISMATCH_KIND.findall(first_line)
    if failure.outcome in (Outcome.CRASH, Outcome.TIMEOUT):
        return []  # One stray write ends in SIGSEGV or in SIGABRT, as the heap happens to lie.
    return sorted(set(re.findall(r"[A-Za-z]+", INCIDENTAL.sub(" ", failure.message))))
