"""What the user says about a model. Imports no TensorFlow."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from numpy.typing import ArrayLike

from layercheck.core.errors import BadInputError
from layercheck.core.model import Shape
from layercheck.scoreboard.document import headline

MODEL_TIMEOUT = 300.0
GRAPH_LIMIT = 2**31 - 1
ONLY_INPUT = ""
"""Stands for the input's name in a model that has one."""
KINDS = "a SavedModel folder, a frozen .pb or .pbtxt, or a .keras file"
SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")


@dataclass(frozen=True)
class Request:
    signature: str | None = None
    shapes: Mapping[str, Shape] = field(default_factory=dict)
    inputs: Mapping[str, ArrayLike] | Path | None = None
    """Values by input, or an .npz file of them. The default is seeded values."""
    outputs: Sequence[str] = ()
    tolerance: float | None = None
    timeout: float = MODEL_TIMEOUT
    seed: int = 0


def model_file(path: Path) -> Path:
    """The file that holds the model's graph, and whose name tells the format."""
    if not path.exists():
        raise BadInputError(f"{path}: no such file or folder")
    if path.is_dir():
        found = [path / name for name in SAVED_MODEL_FILES if (path / name).is_file()]
        if not found:
            raise BadInputError(f"{path}: this folder has no saved_model.pb; give {KINDS}")
        path = found[0]
    if path.suffix not in (".pb", ".pbtxt", ".keras") or not path.is_file():
        raise BadInputError(f"{path}: not {KINDS}")
    if path.suffix == ".pb":
        require_fit(str(path), path.stat().st_size)
    return path


def require_fit(what: str, size: int) -> None:
    if size > GRAPH_LIMIT:
        raise BadInputError(f"{what}: {size / 2**30:.2f} GB is past the 2 GB limit of a GraphDef")


@contextmanager
def as_bad_input(problem: str) -> Iterator[None]:
    """Loaders meet a damaged file with exceptions of every type."""
    try:
        yield
    except BadInputError:
        raise
    except Exception as error:
        cause = headline(str(getattr(error, "message", error))) or type(error).__name__
        raise BadInputError(f"{problem}: {cause}") from error
