"""Measures the error at each layer of a model."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from layercheck.core.differences import format_shape
from layercheck.models.probing import Prober
from layercheck.models.steps import Step
from layercheck.models.trials import Trial

MOST_LAYERS = 500
"""Converters slow down badly with thousands of outputs, and a chart has no room for more."""


class Layer(NamedTuple):
    position: int
    name: str
    op: str
    shape: str
    carried: float | None
    """Its error within the model. None if the backend could not expose it."""
    own: float | None
    """Its error when it is fed TensorFlow's inputs."""
    at_fault: bool


def measure_layers(prober: Prober, at_fault: Collection[str]) -> list[Layer]:
    """Takes two conversions. Layers that only compute constants are left out."""
    constants = prober.cutter.layout.constants
    layers = [step for step in prober.steps if step.node.name not in constants or step.node.name in at_fault]
    if not layers:
        return []
    shown = _sample(layers, at_fault)
    carried = prober.together(prober.steps, [tensor for step in shown.values() for tensor in step.gives])
    own = prober.apart(list(shown.values()))
    return [
        Layer(
            position,
            step.node.name,
            step.node.op,
            " ".join(format_shape(carried.expected[tensor].shape) for tensor in step.gives[:3]),
            _error(carried, step),
            _error(own, step),
            step.node.name in at_fault,
        )
        for position, step in shown.items()
    ]


def _sample(layers: Sequence[Step], at_fault: Collection[str]) -> dict[int, Step]:
    stride = -(-len(layers) // MOST_LAYERS)
    return {
        position: step
        for position, step in enumerate(layers, start=1)
        if position % stride == 0 or position == len(layers) or step.node.name in at_fault
    }


def _error(trial: Trial, step: Step) -> float | None:
    return trial.error(step.gives) if trial.ran else None
