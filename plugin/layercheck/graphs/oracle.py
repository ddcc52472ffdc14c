"""TensorFlow's side of one case: its outputs, and the further runs that judging a miss takes."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from functools import cached_property

import numpy as np

from layercheck.core.case import Case
from layercheck.core.model import Tensors
from layercheck.core.rounding_noise import NudgedRun
from layercheck.graphs import nudging
from layercheck.graphs.reference import Reference


class TensorFlowOracle(ExitStack):
    """Opens each session when it is first wanted, and closes them on exit."""

    def __init__(self, case: Case, expected: Mapping[str, Tensors] | None = None) -> None:
        super().__init__()
        self._case = case
        self._expected = {} if case.requirements.refused else expected

    @property
    def expected(self) -> Mapping[str, Tensors]:
        if self._expected is None:
            reference = self._reference

            def run_all() -> dict[str, Tensors]:
                return {name: reference.run_unguarded(feeds) for name, feeds in self._case.input_sets.items()}

            # If TensorFlow takes the process down, the stack that faulthandler prints names the case.
            run_all.__code__ = run_all.__code__.replace(co_name=f"TensorFlow running {self._case.name}")
            self._expected = reference.in_time(run_all)
        return self._expected

    def run(self, feeds: Tensors) -> Tensors:
        return self._reference(feeds)

    def nudged(self, feeds: Tensors) -> NudgedRun | None:
        if (reference := self._nudged_reference) is None:
            return None
        return lambda reach: reference({**feeds, nudging.REACH: np.array(float(reach))})

    @cached_property
    def _reference(self) -> Reference:
        return self.enter_context(closing(Reference.of(self._case)))

    @cached_property
    def _nudged_reference(self) -> Reference | None:
        graph = nudging.nudged_graph(self._case)
        return graph and self.enter_context(closing(Reference.of(self._case, graph)))
