"""What passes between the pipeline and a worker."""

from collections.abc import Mapping
from typing import NamedTuple

from layercheck.core.model import Model, Shape, Tensors

LIST_DEVICES = "devices"


class Job(NamedTuple):
    """The worker answers on receipt, after converting, after loading, after each input set, and once it is clean."""

    model: Model
    device: str
    input_sets: Mapping[str, Tensors] | None
    """None stops after the conversion."""
    send_files: bool = False
    dirty_memory: bool = False


class Conversion(NamedTuple):
    shapes: Mapping[str, Shape]
    folded: bool
    files: Mapping[str, bytes]


class Raised(NamedTuple):
    message: str
    unsupported: bool
    is_about_graph: bool
    """False for trouble with the machine or the installation, which says nothing about the graph."""
