"""What a backend must provide. A class that does is named in the `layercheck.backends` entry-point group."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from layercheck.core.model import Converted, Model, Tensors

Run = Callable[[Tensors], Tensors]


class Backend(Protocol):
    """pytest's own process reads `requires`, so import the runtime inside the methods, which run in a worker."""

    @property
    def requires(self) -> Sequence[str]:
        """The distributions to install and to record the versions of, the runtime first."""

    def start(self) -> None:
        """Imports the converter and runtime. Workers may be forked afterwards, so it must run no model."""

    def devices(self) -> Sequence[str]:
        """The devices that are present. Asked only when a run wants one other than "CPU"."""

    def convert(self, model: Model, folder: Path) -> Converted:
        """Writes the converted model into the empty `folder`."""

    def load(self, model: Model, converted: Converted, device: str) -> Run:
        """Returns a function from inputs to outputs, both keyed by the names in `model`."""

    def lacks_support(self, message: str) -> bool:
        """Whether an exception with this text says that an op or dtype is not implemented."""
