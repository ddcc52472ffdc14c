"""Turns a Python function or a Keras model into a frozen graph."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from layercheck.core.model import TensorSpec
from layercheck.core.verdict import BrokenTestError
from layercheck.graphs.graph import Graph, GraphDef, split_tensor
from layercheck.graphs.reference import rejection_breaks_the_test


class Traced(NamedTuple):
    graph: Graph
    inputs: list[str]
    """The placeholders, in the order of the function's arguments."""
    outputs: list[str]
    """The tensors, in the order of the function's flattened result."""


def is_keras_model(candidate: object) -> bool:
    return hasattr(candidate, "layers") and hasattr(candidate, "predict")


def declares_inputs(model: Any) -> bool:
    """A subclassed Keras model doesn't, nor does a Sequential without an Input."""
    return bool(getattr(model, "inputs", None))


def keras_inputs(model: Any) -> list[TensorSpec]:
    if not declares_inputs(model):
        raise BrokenTestError("the Keras model declares no inputs; give it a keras.Input, or give layer_check values")
    return [TensorSpec(tensor.name, str(tensor.dtype), tuple(tensor.shape)) for tensor in model.inputs]


def build_keras_model(model: Any, inputs: Sequence[TensorSpec]) -> None:
    """Makes its weights. Made while it is traced, they would be tensors of the trace and never get values."""
    if not model.built:
        with rejection_breaks_the_test():
            tensors = [tf.keras.KerasTensor(spec.shape or (), spec.dtype) for spec in inputs]
            model(tensors[0] if len(tensors) == 1 else tensors)


def keras_output_names(model: Any, count: int) -> list[str]:
    """As in the serving signature: a dict's keys, or else output_0 and so on."""
    structure = getattr(model, "output", None)
    is_flat_dict = isinstance(structure, dict) and len(structure) == count
    return sorted(structure or ()) if is_flat_dict else [f"output_{index}" for index in range(count)]


def keras_function(model: Any) -> Callable[..., Any]:
    """The model as its serving signature calls it, taking its inputs flat."""

    def serve(*inputs: Any) -> Any:
        structure = getattr(model, "input", None)
        if tf.nest.is_nested(structure):
            arguments = tf.nest.pack_sequence_as(structure, inputs)
        else:
            arguments = inputs[0] if len(inputs) == 1 else list(inputs)
        # Layers write to their seeds and states even when they only infer, and a frozen graph can't.
        with tf.keras.StatelessScope():
            return model(arguments, training=False)

    return serve


def trace(function: Callable[..., Any], inputs: Sequence[TensorSpec]) -> Traced:
    signature = [tf.TensorSpec(spec.shape, spec.dtype, f"input_{index}") for index, spec in enumerate(inputs)]
    with rejection_breaks_the_test():
        return freeze(tf.function(lambda *args: function(*args)).get_concrete_function(*signature))


def freeze(concrete: Any) -> Traced:
    """Inlines calls and makes variables constants. If and While stay as they are, for the converter to handle."""
    # Only calls and control flow bring functions. Without them or variables, there is nothing to do.
    if concrete.captured_inputs or (traced := _traced(concrete)).graph.functions:
        return inline(concrete)
    return traced


def inline(concrete: Any) -> Traced:
    """Freezes a function even if it has no variables."""
    return _traced(convert_variables_to_constants_v2(concrete, lower_control_flow=False, aggressive_inlining=True))


def _traced(concrete: Any) -> Traced:
    inputs = [split_tensor(tensor.name)[0] for tensor in concrete.inputs]
    return Traced(Graph(concrete.graph.as_graph_def()), inputs, [tensor.name for tensor in concrete.outputs])


def graph_def_of(model: Any) -> GraphDef:
    return model.as_graph_def() if isinstance(model, tf.Graph) else model
