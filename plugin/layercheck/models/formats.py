"""Reads each format into a frozen graph, without running anything that the file holds."""

import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import keras
import tensorflow as tf
from google.protobuf import message, text_format
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from layercheck.core.errors import BadInputError
from layercheck.graphs import edits, tracing
from layercheck.graphs.graph import Graph, GraphDef
from layercheck.graphs.safety import refuse_unsafe_ops
from layercheck.models import feeding
from layercheck.models.request import Request, as_bad_input, require_fit

CALLS = frozenset({"PartitionedCall", "StatefulPartitionedCall"})
DEFAULT_SIGNATURE = "serving_default"
RUN_ON_LOAD = ("saved_model_main_op", "legacy_init_op", "table_initializer")


class Frozen(NamedTuple):
    graph: Graph
    inputs: Mapping[str, str]
    """Placeholders by the names that the user knows."""
    outputs: Mapping[str, str]
    """Tensors by label."""


def read_graph_file(path: Path, request: Request) -> Frozen:
    return from_graph(_parse(path, tf.compat.v1.GraphDef(), "a GraphDef"), request)


def from_graph(definition: GraphDef, request: Request) -> Frozen:
    graph = Graph(definition)
    refuse_unsafe_ops(graph)
    outputs = {name: name if ":" in name else f"{name}:0" for name in request.outputs or graph.terminal_tensors()}
    if not outputs:
        raise BadInputError("the graph has no output; the file may be empty or truncated")
    with as_bad_input("the graph is not whole"):
        nodes = graph.ancestors(outputs.values())
    if variable := next((node for node in nodes if node.op in edits.VARIABLES), None):
        raise BadInputError(f"the graph is not frozen: '{variable.name}' is a variable; give its SavedModel")
    inputs = {node.name: node.name for node in nodes if node.op == "Placeholder"}
    return _inlined(Frozen(graph, inputs, outputs))


def read_keras_file(path: Path, request: Request) -> Frozen:
    if not zipfile.is_zipfile(path):
        raise BadInputError(f"{path}: truncated, or not a .keras file")
    with as_bad_input(f"{path}: Keras can't load it in safe mode"):
        model = keras.saving.load_model(path.absolute(), compile=False, safe_mode=True)
    return from_keras(model, request)


def from_keras(model: Any, request: Request) -> Frozen:
    _require_weights_fit(model.weights)
    if not tracing.declares_inputs(model):
        raise BadInputError("the Keras model declares no inputs; give it a keras.Input, or export it as a SavedModel")
    inputs = feeding.with_shapes({spec.name: spec for spec in tracing.keras_inputs(model)}, request.shapes)
    with as_bad_input("the Keras model can't be traced"):
        traced = tracing.trace(tracing.keras_function(model), list(inputs.values()))
    refuse_unsafe_ops(traced.graph)
    return _inlined(_labelled(traced, inputs, tracing.keras_output_names(model, len(traced.outputs))))


def read_saved_model(path: Path, request: Request) -> Frozen:
    saved = _parse(path, SavedModel(), "a SavedModel")
    served = [meta for meta in saved.meta_graphs if list(meta.meta_info_def.tags) == ["serve"]] or saved.meta_graphs
    if not served:
        raise BadInputError(f"{path}: it holds no graph; the file may be empty or truncated")
    with as_bad_input(f"{path}: the graph is not whole"):
        refuse_unsafe_ops(_runnable_part(served[0]))
    with as_bad_input(f"{path.parent}: TensorFlow can't load it"):
        loaded = tf.saved_model.load(str(path.parent.absolute()), list(served[0].meta_info_def.tags))
    function = _signature(loaded.signatures, request.signature)
    _require_weights_fit(function.variables)
    with as_bad_input(f"{path.parent}: the signature can't be frozen"):
        traced = tracing.freeze(function)
    names = sorted(function.structured_input_signature[1])
    if len(traced.inputs) != len(names):
        raise BadInputError(f"{path.parent}: the signature can't be frozen: it uses a resource, such as a table")
    refuse_unsafe_ops(traced.graph)
    return _inlined(_labelled(traced, names, sorted(function.structured_outputs)))


def _parse(path: Path, proto: Any, what: str) -> Any:
    try:
        if path.suffix == ".pbtxt":
            return text_format.Parse(path.read_text(encoding="utf-8"), proto)
        proto.ParseFromString(path.read_bytes())
    except (message.DecodeError, text_format.ParseError, UnicodeError, RecursionError):
        raise BadInputError(f"{path}: truncated, or not {what}") from None
    return proto


def _runnable_part(meta: Any) -> Graph:
    """All that loading the model or calling a signature can run, which leaves out the ops that save it."""
    graph = Graph(meta.graph_def)
    roots = [output.name for signature in meta.signature_def.values() for output in signature.outputs.values()]
    roots += [name for key in RUN_ON_LOAD for name in meta.collection_def[key].node_list.value]
    roots += [meta.saver_def.restore_op_name]
    part = tf.compat.v1.GraphDef(node=graph.ancestors(filter(None, roots)), library=meta.graph_def.library)
    for name in meta.object_graph_def.concrete_functions:
        part.node.add(name=name, op=name)
    for nodes in (part.node, *(function.node_def for function in part.library.function)):
        for node in nodes:
            # Reading its weights is the one use of files that a saved model can't do without.
            node.op = "NoOp" if node.op == "RestoreV2" else node.op
    return Graph(part)


def _signature(signatures: Mapping[str, Any], wanted: str | None) -> Any:
    name = wanted or (next(iter(signatures)) if len(signatures) == 1 else DEFAULT_SIGNATURE)
    if name not in signatures:
        raise BadInputError(f"the model has no signature '{name}'; it has: {', '.join(signatures) or 'none'}")
    return signatures[name]


def _require_weights_fit(weights: Iterable[Any]) -> None:
    sizes = ((tf.TensorShape(each.shape).num_elements() or 0) * tf.as_dtype(each.dtype).size for each in weights)
    require_fit("the model's weights", sum(sizes))


def _labelled(traced: tracing.Traced, inputs: Iterable[str], outputs: Iterable[str]) -> Frozen:
    by_name = dict(zip(inputs, traced.inputs, strict=True))
    return Frozen(traced.graph, by_name, dict(zip(outputs, traced.outputs, strict=True)))


def _inlined(frozen: Frozen) -> Frozen:
    """Otherwise the node at fault would be the call that holds the whole model."""
    graph = frozen.graph
    if not any(node.op in CALLS or node.op in graph.functions for node in graph.nodes.values()):
        return frozen
    with as_bad_input("TensorFlow can't import the graph"):
        imported = tf.compat.v1.wrap_function(lambda: tf.import_graph_def(graph.definition, name=""), [])
        function = imported.prune([f"{name}:0" for name in frozen.inputs.values()], list(frozen.outputs.values()))
        return _labelled(tracing.inline(function), frozen.inputs, frozen.outputs)
