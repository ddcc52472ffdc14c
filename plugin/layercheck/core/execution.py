"""What a backend did with a model, before anyone judges it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from layercheck.core.model import Shape, Tensors
from layercheck.core.verdict import Failure


@dataclass
class Execution:
    shapes: Mapping[str, Shape] | None = None
    """None if the conversion failed."""
    folded: bool = False
    refused: bool = False
    """Whether the converter itself raised an error about the graph."""
    outputs: dict[str, Tensors] = field(default_factory=dict)
    """By input set, for those that ran."""
    failures: list[Failure] = field(default_factory=list)
    files: Mapping[str, bytes] = field(default_factory=dict)
    """The converted model, if it was asked for."""
