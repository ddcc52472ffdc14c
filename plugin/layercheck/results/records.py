"""The lines of a results file: one RunStart, then a line per case, then a RunEnd unless the run was killed."""

import msgspec

from layercheck.core.verdict import Outcome, Stage

FORMAT = 1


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
    """One "outcome stage input-set output" per failure, to see when a failing case fails differently."""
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
