"""Tries pieces of one model on one target."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from layercheck.core.tolerance import Accuracy
from layercheck.models.pieces import Cutter
from layercheck.models.steps import Step
from layercheck.models.trials import Bench, Trial


@dataclass(frozen=True)
class Prober:
    bench: Bench
    cutter: Cutter

    @property
    def steps(self) -> list[Step]:
        return self.cutter.layout.steps

    def together(self, steps: Sequence[Step], exposed: Iterable[str] = ()) -> Trial:
        trial = self.bench.attempt(self._describe(steps), self.cutter.together(steps, exposed))
        self.cutter.learn(trial.expected)
        return trial

    def apart(self, steps: Sequence[Step]) -> Trial:
        """At the default tolerance, which is made for one layer. The user's is for the model's outputs."""
        draft = replace(self.cutter.apart(steps), accuracy=Accuracy())
        return self.bench.attempt(f"{self._describe(steps)}, each alone", draft)

    def _describe(self, steps: Sequence[Step]) -> str:
        return f"{len(steps)} of {len(self.steps)} nodes, from {steps[0]}"
