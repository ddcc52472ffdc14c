"""A bundle's format: the names of its files, its limit, and what bundle.json says."""

import hashlib
from collections.abc import Mapping
from typing import Annotated

import msgspec

from layercheck.core.case import OutputCheck, Requirements
from layercheck.core.model import TensorSpec
from layercheck.core.verdict import Failure, Verdict

FORMAT = 2
BUNDLE_LIMIT = 64 << 20
"""In bytes, for writing and for reading."""
TOO_LARGE = f"it would be larger than the limit of {BUNDLE_LIMIT >> 20} MiB"
MANIFEST = "bundle.json"
GRAPH = "graph.pb"
INPUTS = "inputs.npz"
GOLDEN = "golden.npz"
EXPECTED = "expected.npz"
ACTUAL = "actual.npz"
CONVERTED = "converted"
REPRO = "repro.py"
ISSUE = "issue.md"


class Stored(msgspec.Struct, frozen=True):
    """A tensor's key in an .npz file, and its real dtype."""

    key: str
    dtype: str


Index = dict[str, dict[str, Stored]]
"""By input set, then by tensor."""


class Manifest(msgspec.Struct, kw_only=True):
    """Later releases must read this. A new field needs a default; any other change needs a new FORMAT."""

    format: int
    case: str
    backend: str
    device: str
    precision: str
    seed: int
    versions: dict[str, str]
    """The runtime first, then all else that decides the verdict."""
    layercheck: str
    python: str
    cpu: str
    platform: str
    failures: Annotated[tuple[Failure, ...], msgspec.Meta(min_length=1)]
    notes: list[str]
    ops: tuple[str, ...]
    op: str | None
    dtype: str | None
    inputs: tuple[TensorSpec, ...]
    outputs: tuple[TensorSpec, ...]
    checks: dict[str, OutputCheck]
    requirements: Requirements
    timeout: Annotated[float, msgspec.Meta(gt=0)]
    stateful: bool
    tensors: dict[str, Index]
    """By file."""
    sha256: dict[str, str]
    """Of each file that a replay reads."""

    @property
    def headline(self) -> Failure:
        """The failure that repro.py shows and that shrinking keeps."""
        worst = Verdict(self.failures).worst
        assert worst is not None
        return worst


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def size_of(files: Mapping[str, bytes]) -> int:
    return sum(map(len, files.values()))
