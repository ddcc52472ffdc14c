"""What a backend is given and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Tensors = Mapping[str, Array]
Shape = tuple[int | None, ...] | None
"""None is an unknown rank; a None inside is an unknown size."""


@dataclass(frozen=True)
class TensorSpec:
    name: str
    """A node's name. The tensor is that node's only port."""
    dtype: str
    """A numpy name, or "string" for an object array of bytes."""
    shape: Shape = None


@dataclass(frozen=True)
class Model:
    graph: bytes
    """A serialized GraphDef whose placeholders are `inputs` and whose terminal nodes are `outputs`."""
    inputs: tuple[TensorSpec, ...]
    outputs: tuple[TensorSpec, ...]
    precision: str


@dataclass(frozen=True)
class Converted:
    path: Path
    shapes: Mapping[str, Shape]
    """By output, the shape that the converter inferred. An output that is left out counts as unknown."""
    folded: bool = False
    """Whether nothing is left to compute: every output is a constant."""
