"""The lines of a results file: one RunStart, then a line per case, then a RunEnd unless the run was killed."""

from typing import Self

import msgspec

from layercheck.core.signature import Signature
from layercheck.core.verdict import Failure, Outcome, Size, Stage

FORMAT = 2
"""Format 1 lacks `failures`, and otherwise reads as it is."""


class Shard(msgspec.Struct, frozen=True):
    """pytest-split's --group and --splits."""

    group: int
    splits: int


class RunStart(msgspec.Struct, tag="run", kw_only=True, forbid_unknown_fields=True):
    format: int
    started: str
    seed: int
    versions: dict[str, str]
    cpu: str
    platform: str
    shard: Shard | None = None


class FailureRecord(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    signature: Signature
    input_set: str | None
    output: str | None
    size: Size | None

    @classmethod
    def of(cls, failure: Failure) -> Self:
        return cls(Signature.of(failure), failure.input_set, failure.output, failure.size)

    @property
    def place(self) -> str:
        return " ".join(filter(None, (self.signature.outcome, self.signature.stage, self.input_set, self.output)))


class CaseResult(msgspec.Struct, tag="case", kw_only=True, forbid_unknown_fields=True):
    id: str
    case: str
    """The id without backend, device and precision."""
    backend: str
    device: str
    precision: str
    op: str | None
    ops: list[str]
    dtype: str | None
    outcome: Outcome
    known: bool
    stage: Stage | None = None
    failing: list[str] = []
    """One "outcome stage input-set output" for each place that fails."""
    failures: list[FailureRecord] = []
    fixed: bool = False
    """A known failure was expected and did not happen."""
    error: float = 0.0
    reason: str | None = None
    message: str | None = None
    rerun: str | None = None
    bundle: str | None = None


class NoVerdict(msgspec.Struct, tag="no_verdict", kw_only=True, forbid_unknown_fields=True):
    """A layer test that says nothing about its backend. `status` is "broken" or "skipped"."""

    test: str
    status: str
    message: str


class RunEnd(msgspec.Struct, tag="end", kw_only=True, forbid_unknown_fields=True):
    complete: bool
    """False where the run stopped before its last test, or could not collect every file."""


Record = RunStart | CaseResult | NoVerdict | RunEnd
