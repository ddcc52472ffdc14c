"""An op's entry in the catalogue, and the samples that it is tried on."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from layercheck.core.case import DEFAULT_TIMEOUT
from layercheck.core.dtypes import ALL

DEFAULT_RTOL = 1e-5


class Sample:
    """One call of an op. Arguments are operands, lists of operands, or plain values for constants and attributes."""

    def __init__(
        self,
        name: str,
        /,
        *,
        on: Literal["all"] | Collection[str] | None = None,
        sets: Collection[str] | None = None,
        flips: bool | None = None,
        precommit: bool = False,
        **arguments: Any,
    ) -> None:
        """
        on: the dtypes to run in. The default is all for an op's first sample, and its main dtype for the others.
        sets: the edge sets to feed. The default is all for the first sample, and none for the others.
        flips: whether to add a case per operand, with it made constant or fed. The default is for the first only.
        """
        if not re.fullmatch(r"\w+", name):
            raise ValueError(f"a sample's name takes letters, digits and underscores, not '{name}'")
        if on is not None and on != "all":
            on = _known_dtypes(f"sample '{name}'", [on] if isinstance(on, str) else on)
        self.name, self.on, self.sets, self.flips, self.precommit = name, on, sets, flips, precommit
        self.arguments = arguments


@dataclass(frozen=True, eq=False)
class Op:
    name: str
    """A raw op, or with `pattern`, any name."""
    samples: Sequence[Sample] | Callable[[str], Iterable[Sample]]
    """The samples, or a function from a dtype's name to them."""
    _: KW_ONLY
    build: Callable[..., Any] | None = None
    """Takes a sample's arguments and returns the tensors to compare. The default is the raw op."""
    dtypes: Sequence[str] | None = None
    """The default is every dtype that TensorFlow has a CPU kernel for."""
    type_attr: str | None = None
    """The attribute that is swept. The default is T, or else the op's first type attribute."""
    rtol: float = DEFAULT_RTOL
    """For f32; f64's follows from it. 0 is exact, as a graph that only moves data always is."""
    elementwise: bool = False
    """Pairs each edge value of one operand with each of the other."""
    without: Collection[str] = ()
    """The edge sets on which TensorFlow leaves the answer open."""
    pattern: bool = False
    """Whether this is a pattern of several ops, which counts for none of them."""
    timeout: float = DEFAULT_TIMEOUT

    def __post_init__(self) -> None:
        if self.dtypes is not None:
            _known_dtypes(self.name, self.dtypes)


def _known_dtypes(owner: str, names: Collection[str]) -> tuple[str, ...]:
    """A mistyped dtype would leave its cases out without a word."""
    if unknown := [name for name in names if not isinstance(name, str) or name not in ALL]:
        raise ValueError(f"{owner}: unknown dtype {unknown[0]!r}; choose from {', '.join(ALL)}")
    return tuple(names)
