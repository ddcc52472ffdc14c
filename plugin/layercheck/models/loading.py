"""Turns a model and what the user says about it into a draft of a case."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf

from layercheck.core import dtypes
from layercheck.core.case import ORDINARY
from layercheck.core.errors import BadInputError
from layercheck.core.tolerance import Accuracy
from layercheck.graphs import edits, tracing
from layercheck.graphs.cases import Draft
from layercheck.graphs.graph import Graph
from layercheck.models import feeding, formats
from layercheck.models.request import KINDS, SAVED_MODEL_FILES, Request, model_file


def draft_of(model: Any, request: Request) -> Draft:
    """`model` is a path, a Keras model, a tf.Graph or a GraphDef."""
    graph, names, outputs = _freeze(model, request)
    outputs = _chosen(graph, outputs, request.outputs)
    needed = {node.name for node in graph.ancestors(outputs.values())}
    placeholders = {spec.name: spec for spec in graph.placeholders}
    declared = {name: placeholders[node] for name, node in names.items() if node in placeholders}
    for spec in placeholders.values():
        if spec.name in needed and (spec.dtype not in dtypes.ALL or spec.name not in names.values()):
            raise BadInputError(f"the graph needs a {spec.dtype} at '{spec.name}', which can't be fed")
    inputs = feeding.with_shapes(
        {name: spec for name, spec in declared.items() if spec.dtype in dtypes.ALL}, request.shapes
    )
    if inputs != declared:
        graph = edits.with_shapes(graph, inputs.values())
    feeds = feeding.values_for(inputs, request)
    return Draft(graph, {ORDINARY: feeds}, outputs, Accuracy(request.tolerance), timeout=request.timeout)


def _freeze(model: Any, request: Request) -> formats.Frozen:
    path = model_file(Path(model)) if isinstance(model, str | os.PathLike) else None
    if path and path.name in SAVED_MODEL_FILES:
        return formats.read_saved_model(path, request)
    if request.signature:
        raise BadInputError("only a SavedModel has signatures")
    if path:
        return (formats.read_keras_file if path.suffix == ".keras" else formats.read_graph_file)(path, request)
    if tracing.is_keras_model(model):
        return formats.from_keras(model, request)
    if isinstance(model, tf.Graph | tf.compat.v1.GraphDef):
        return formats.from_graph(tracing.graph_def_of(model), request)
    raise BadInputError(f"a {type(model).__name__} is no model; give a Keras model, a graph, or the path of {KINDS}")


def _chosen(graph: Graph, outputs: Mapping[str, str], wanted: Sequence[str]) -> Mapping[str, str]:
    if unknown := [name for name in wanted if name not in outputs]:
        raise BadInputError(f"the model has no output '{unknown[0]}'; its outputs are: {', '.join(outputs)}")
    chosen = {name: outputs[name] for name in wanted or outputs}
    for name, tensor in chosen.items():
        if graph.dtype_of(tensor) not in dtypes.ALL:
            raise BadInputError(f"output '{name}' is a {graph.dtype_of(tensor)}, which can't be compared")
    return chosen
