"""A case: everything needed to run and judge one graph, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from layercheck.core.model import Model, Shape, Tensors
from layercheck.core.tolerance import Tolerance

DEFAULT_TIMEOUT = 60.0
ORDINARY = "ordinary"
"""The name of a case's first, or only, input set."""


class ComparisonMode(StrEnum):
    """What TensorFlow promises about an output's values."""

    VALUES = "values"
    UNORDERED = "unordered"
    """The same values along the last axis, in any order."""
    SHUFFLED = "shuffled"
    """The same slices along the first axis, in a random order."""
    DISTRIBUTION = "distribution"
    """A random sample, from the same range and distribution."""
    CAST = "cast"
    """The same values wherever the cast's operand fits the output's dtype."""


@dataclass(frozen=True)
class OutputCheck:
    """How one output is compared."""

    label: str
    """The output's name as the test knows it."""
    tolerance: Tolerance
    mode: ComparisonMode = ComparisonMode.VALUES
    operand: str | None = None
    """For a cast or a shuffle, the tensor that goes in."""
    bounds: tuple[float, float] | None = None
    """For a uniform distribution, its half-open range."""
    indices: str | None = None
    """For unordered values, the output that holds each one's index."""
    stateful: bool = False
    """Whether a second run on the same inputs may give this output other values."""


@dataclass(frozen=True)
class Requirements:
    """What a test requires of the converter, besides the right values."""

    shapes: Mapping[str, Shape] = field(default_factory=dict)
    folded: bool = False
    refused: bool = False
    convert_only: bool = False

    @property
    def runs(self) -> bool:
        return not (self.refused or self.convert_only)


@dataclass(frozen=True)
class Case:
    """`checks`, `golden` and `requirements.shapes` are keyed by the names in `model.outputs`."""

    name: str
    model: Model
    input_sets: Mapping[str, Tensors]
    checks: Mapping[str, OutputCheck]
    ops: tuple[str, ...]
    op: str | None = None
    dtype: str | None = None
    golden: Tensors = field(default_factory=dict)
    """Literal outputs for the first input set."""
    requirements: Requirements = field(default_factory=Requirements)
    timeout: float = DEFAULT_TIMEOUT
    stateful: bool = False
    """Whether a second run on the same inputs may give other outputs."""
    fixed_sets: frozenset[str] = frozenset()
    """The input sets that are known to be the same under every seed."""
