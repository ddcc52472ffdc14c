"""Where several backends ran a case and one gave an unexpected mismatch: who dissents from TensorFlow."""

import hashlib
from itertools import combinations
from typing import Self

import msgspec

from layercheck.bundles import tensors
from layercheck.bundles.manifest import Index
from layercheck.core.compare import compare
from layercheck.core.tolerance import EXACT, Tolerance
from layercheck.core.verdict import Outcome, Stage
from layercheck.pipeline.result import CheckResult
from layercheck.results.records import CaseResult

LARGEST_SENT = 256 << 10
"""Larger outputs travel as a hash, so they agree only if they are identical."""


class WrongAnswer(msgspec.Struct):
    """A backend's outputs for the input sets on which it mismatched."""

    unexpected: bool
    tolerances: dict[str, Tolerance]
    index: Index
    content: bytes
    is_hash: bool

    @classmethod
    def of(cls, checked: CheckResult, *, unexpected: bool) -> Self:
        mismatches = [each for each in checked.verdict.failures if each.outcome is Outcome.MISMATCH]
        part = checked.part_with(mismatches[0])
        wrong = {each.input_set for each in mismatches if each.stage is Stage.RUN}
        outputs = {
            name: dict(sorted(values.items())) for name, values in part.execution.outputs.items() if name in wrong
        }
        index, content = tensors.encode(outputs)
        is_hash = len(content) > LARGEST_SENT
        tolerances = {name: check.tolerance for name, check in part.case.checks.items()}
        return cls(unexpected, tolerances, index, hashlib.sha256(content).digest() if is_hash else content, is_hash)

    def agrees_with(self, other: "WrongAnswer") -> bool:
        layouts = [{set_name: set(names) for set_name, names in each.index.items()} for each in (self, other)]
        if not self.index or layouts[0] != layouts[1]:
            return False
        if self.is_hash or other.is_hash:
            return (self.index, self.content) == (other.index, other.content)
        ours, theirs = (tensors.decode(each.index, each.content) for each in (self, other))
        return not any(
            compare(value, theirs[set_name][name], self.tolerances.get(name, EXACT)).problem
            for set_name, outputs in ours.items()
            for name, value in outputs.items()
        )


Vote = Outcome | WrongAnswer


class BackendAgreement:
    def __init__(self, backends: int) -> None:
        self._backends = backends
        self._open: dict[tuple[str, str], dict[str, Vote]] = {}
        self._lines: list[str] = []

    def add(self, result: CaseResult, answer: WrongAnswer | None) -> None:
        # Two folders may each have a case of this name.
        case = result.id.partition("::")[0], f"{result.case} ({result.device}, {result.precision})"
        self._open.setdefault(case, {})[result.backend] = answer or result.outcome
        if len(self._open[case]) == self._backends:
            self._close(case)

    def summary(self) -> list[str]:
        for case in list(self._open):
            self._close(case)
        return sorted(self._lines)

    def _close(self, case: tuple[str, str]) -> None:
        votes = dict(sorted(self._open.pop(case).items()))
        if len(votes) > 1 and any(isinstance(vote, WrongAnswer) and vote.unexpected for vote in votes.values()):
            self._lines.append(f"{case[1]}: {_describe(votes)}")


def _describe(votes: dict[str, Vote]) -> str:
    wrong = {backend: vote for backend, vote in votes.items() if isinstance(vote, WrongAnswer)}
    right = [backend for backend, vote in votes.items() if vote is Outcome.PASS]
    silent = [
        f"{backend} gave no answer ({vote})" for backend, vote in votes.items() if backend not in (*wrong, *right)
    ]
    if right or len(wrong) == 1:
        parts = [f"{', '.join(wrong)} {'dissents' if len(wrong) == 1 else 'dissent'}"]
        parts += [f"{', '.join(right)} {'agrees' if len(right) == 1 else 'agree'} with TensorFlow"] * bool(right)
    elif all(first.agrees_with(second) for first, second in combinations(wrong.values(), 2)):
        parts = [f"{', '.join(wrong)} all agree against TensorFlow"]
    else:
        parts = [f"{', '.join(wrong)} all differ from TensorFlow"]
    return "; ".join(parts + silent)
