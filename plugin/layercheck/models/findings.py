"""What the search for a cause concludes."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from layercheck.models.steps import Step
from layercheck.models.trials import Trial

NODES_NAMED = 6


class Cause(StrEnum):
    NODE = "node"
    FUSION = "fusion"
    GROUP = "group"
    """Nodes that fail only together, though their inner tensors are exposed."""
    ROUNDING = "rounding"
    REFUSAL = "refusal"
    UNLOCATED = "unlocated"


@dataclass(frozen=True)
class Finding:
    cause: Cause
    lines: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    """Those at fault."""
    evidence: Trial | None = None
    """The smallest piece that shows the fault."""

    @property
    def nodes(self) -> list[str]:
        return [step.node.name for step in self.steps]

    def __str__(self) -> str:
        return "\n".join(self.lines)


def listing(steps: Sequence[Step]) -> str:
    if len(steps) > NODES_NAMED:
        return f"{len(steps)} nodes from {steps[0]} to {steps[-1]}"
    return ", ".join(map(str, steps))


def quote_failure(trial: Trial) -> list[str]:
    return [f"  {line}" for line in str(trial.checked.verdict.worst).splitlines()]
