"""The `layer_check` fixture: a function, a Keras model or a graph, and its inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from layercheck.authoring.check_runner import CheckRunner
from layercheck.core import dtypes
from layercheck.core.case import DEFAULT_TIMEOUT, ORDINARY, Requirements
from layercheck.core.differences import format_shape
from layercheck.core.errors import BadInputError
from layercheck.core.inputs import concrete_shape, default_values
from layercheck.core.model import Array, Shape, TensorSpec
from layercheck.core.tolerance import Accuracy
from layercheck.core.verdict import BrokenTestError
from layercheck.graphs import tracing
from layercheck.graphs.cases import Draft
from layercheck.graphs.graph import Graph
from layercheck.models.request import MODEL_TIMEOUT, Request

ShapeLike = Sequence[int | None] | None


@dataclass(frozen=True)
class Input:
    """A value with the shape that the converter is told: None for an unknown size, or for an unknown rank."""

    value: ArrayLike
    shape: ShapeLike


@dataclass(frozen=True)
class LayerCheck:
    runner: CheckRunner

    def __call__(
        self,
        model: Any,
        *inputs: Any,
        golden: Sequence[ArrayLike] | None = None,
        shapes: Sequence[ShapeLike] | None = None,
        folded: bool = False,
        refused: bool = False,
        convert_only: bool = False,
        tolerance: float | None = None,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        """Converts `model`, runs it on `inputs` and compares the outputs with TensorFlow's.

        An input is a value, an Input, or a tf.TensorSpec to be filled with seeded values. A Keras model or a graph
        that is given no inputs gets seeded values for all of its own. `golden` and `shapes` have an item per output.
        """
        __tracebackhide__ = True
        is_graph = isinstance(model, tf.Graph | tf.compat.v1.GraphDef)
        graph = Graph(tracing.graph_def_of(model)) if is_graph else None
        is_keras = tracing.is_keras_model(model)
        takes_given_inputs = not is_keras or (inputs and not tracing.declares_inputs(model))
        declared = graph.placeholders if graph else None if takes_given_inputs else tracing.keras_inputs(model)
        values, specs = self._inputs(inputs, declared)
        if graph:
            _refuse_other_shapes(inputs, graph.placeholders)
            placeholders, outputs = [spec.name for spec in graph.placeholders], None
        else:
            if is_keras:
                tracing.build_keras_model(
                    model, [replace(spec, shape=value.shape) for spec, value in zip(specs, values, strict=True)]
                )
            graph, placeholders, tensors = tracing.trace(tracing.keras_function(model) if is_keras else model, specs)
            outputs = {f"out{index}": tensor for index, tensor in enumerate(tensors)}
        draft = Draft(
            graph,
            {ORDINARY: dict(zip(placeholders, values, strict=True))},
            outputs,
            Accuracy(eps=tolerance),
            golden,
            None if shapes is None else [_as_shape(shape) for shape in shapes],
            Requirements(folded=folded, refused=refused, convert_only=convert_only),
            timeout,
        )
        self.runner.check(draft)

    def model(
        self,
        model: Any,
        inputs: Mapping[str, ArrayLike] | str | Path | None = None,
        *,
        input_shapes: Mapping[str, ShapeLike] | None = None,
        outputs: Sequence[str] = (),
        signature: str | None = None,
        tolerance: float | None = None,
        timeout: float = MODEL_TIMEOUT,
    ) -> None:
        """Checks a whole model as `layercheck model` does, and names the node at fault if it fails.

        `model` is a path, a Keras model or a graph. `inputs` are values by name, or the path of an .npz file.
        """
        from layercheck.models.loading import draft_of

        __tracebackhide__ = True
        shapes = {name: _as_shape(shape) for name, shape in (input_shapes or {}).items()}
        values = Path(inputs) if isinstance(inputs, str) else inputs
        try:
            draft = draft_of(model, Request(signature, shapes, values, outputs, tolerance, timeout, self.runner.seed))
        except BadInputError as error:
            raise BrokenTestError(str(error)) from None  # Left as it is, it would stop the whole run.
        self.runner.check_model(draft)

    def _inputs(
        self, inputs: Sequence[Any], declared: Sequence[TensorSpec] | None
    ) -> tuple[list[Array], list[TensorSpec]]:
        if declared is not None and inputs and len(inputs) != len(declared):
            raise BrokenTestError(f"the model has {len(declared)} inputs, but {len(inputs)} were given")
        rng = np.random.default_rng(self.runner.seed)
        values, specs = [], []
        for index, given in enumerate(inputs or [tf.TensorSpec(spec.shape, spec.dtype) for spec in declared or ()]):
            if isinstance(given, tf.TensorSpec):
                shape = None if given.shape.rank is None else tuple(given.shape.as_list())
                value = default_values(rng, given.dtype.name, concrete_shape(shape))
            else:
                value = _as_array(given.value if isinstance(given, Input) else given)
                shape = _as_shape(given.shape) if isinstance(given, Input) else value.shape
            values.append(value)
            specs.append(TensorSpec("", declared[index].dtype if declared else dtypes.name_of(value.dtype), shape))
        return values, specs


def _refuse_other_shapes(inputs: Sequence[Any], placeholders: Sequence[TensorSpec]) -> None:
    """A graph's placeholders say what the converter is told, so another shape in an Input would check nothing."""
    for given, spec in zip(inputs, placeholders, strict=False):
        if isinstance(given, Input) and _as_shape(given.shape) != spec.shape:
            wanted, declared = format_shape(_as_shape(given.shape)), format_shape(spec.shape)
            raise BrokenTestError(
                f"an Input has the shape {wanted}, but the graph declares '{spec.name}' as {declared}, "
                "which is what the converter is told"
            )


def _as_array(value: Any) -> Array:
    """Python numbers get TensorFlow's default dtypes, float32 and int32."""
    return np.asarray(value if hasattr(value, "dtype") else tf.constant(value).numpy())


def _as_shape(shape: ShapeLike) -> Shape:
    return None if shape is None else tuple(shape)
