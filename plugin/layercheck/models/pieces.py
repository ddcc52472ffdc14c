"""Cuts steps out of a model as a graph of their own, fed with the values that TensorFlow computes at the cut."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import Any

import tensorflow as tf

from layercheck.core.case import ORDINARY
from layercheck.core.model import Array, Tensors
from layercheck.graphs.cases import Draft
from layercheck.graphs.graph import Graph, GraphDef, NodeDef, canonical, split_tensor
from layercheck.graphs.reference import Reference, rejection_breaks_the_test
from layercheck.models.steps import Layout, Step


class Cutter:
    def __init__(self, draft: Draft, outputs: Iterable[str], feeds: Tensors | None, *, pins_shapes: bool) -> None:
        """Without `feeds`, pieces can be converted but not run. Unless it `pins_shapes`, unknown sizes stay unknown."""
        self._draft = draft
        self._graph = draft.graph
        self._feeds = feeds
        self._pins_shapes = pins_shapes
        self._values: dict[str, Array] = {f"{name}:0": value for name, value in (feeds or {}).items()}
        self.layout = Layout(draft.graph, outputs, shapes_are_known=pins_shapes)

    def learn(self, values: Tensors) -> None:
        """A piece's reference outputs are the next piece's inputs, so the whole model need not run again."""
        self._values = {**values, **self._values}

    def together(self, steps: Collection[Step], exposed: Iterable[str] = (), given: Tensors | None = None) -> Draft:
        """The steps connected as in the model. `given` replaces TensorFlow's values."""
        needed = {tensor for step in steps for tensor in step.needs}
        entering = needed.difference(*(step.gives for step in steps))
        return self._piece(steps, entering, [*self.layout.leaving(steps), *exposed], given or {})

    def apart(self, steps: Collection[Step]) -> Draft:
        """The steps side by side, so that none gets another's error."""
        entering = {tensor for step in steps for tensor in step.needs}
        return self._piece(steps, entering, [tensor for step in steps for tensor in step.gives], {})

    def _piece(self, steps: Collection[Step], entering: set[str], outputs: Iterable[str], given: Tensors) -> Draft:
        sources = {tensor: self._source_name(tensor) for tensor in sorted(entering)}
        fed = [tensor for tensor in sources if split_tensor(tensor)[0] not in self.layout.constants]
        values = self._values_of(entering if self._feeds is not None else entering.difference(fed))
        values |= {tensor: given[tensor] for tensor in entering if tensor in given}
        definition = tf.compat.v1.GraphDef(versions=self._graph.definition.versions)
        for tensor, name in sources.items():
            self._add_source(definition, name, tensor, values.get(tensor))
        self._add_members(definition, steps, sources)
        input_sets = {} if self._feeds is None else {ORDINARY: {sources[tensor]: values[tensor] for tensor in fed}}
        labelled = {tensor: tensor for tensor in outputs}
        return replace(self._draft, graph=Graph(definition), input_sets=input_sets, outputs=labelled)

    def _source_name(self, tensor: str) -> str:
        node, port = split_tensor(tensor)
        if self._graph.nodes[node].op == "Placeholder":
            return node
        return self._graph.unused_name(f"{node}_given_{port}")

    def _add_source(self, definition: GraphDef, name: str, tensor: str, value: Array | None) -> None:
        dtype = tf.as_dtype(self._graph.dtype_of(tensor))
        if split_tensor(tensor)[0] in self.layout.constants:
            node = definition.node.add(name=name, op="Const")
            node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value, dtype))
        else:
            node = definition.node.add(name=name, op="Placeholder")
            node.attr["shape"].shape.CopyFrom(self._shape_of(tensor, value).as_proto())
        node.attr["dtype"].type = dtype.as_datatype_enum

    def _add_members(self, definition: GraphDef, steps: Iterable[Step], sources: Mapping[str, str]) -> None:
        members: dict[str, NodeDef] = {member.name: member for step in steps for member in step.members}
        for member in members.values():
            definition.node.append(member)
            copy = definition.node[-1]
            copy.input[:] = [sources.get(canonical(tensor), tensor) for tensor in self.layout.inputs_of(member)]
            copy.attr.pop("_class", None)  # It may name a node that the piece lacks.
        # A converter may refuse a function that nothing calls.
        definition.library.function.extend(self.layout.functions_of(members.values()))

    def _shape_of(self, tensor: str, value: Array | None) -> Any:
        if self._pins_shapes and value is not None:
            return tf.TensorShape(value.shape)
        inferred = self._imported.get_tensor_by_name(tensor).shape
        return inferred if value is None else inferred.with_rank(value.ndim)

    @cached_property
    def _imported(self) -> Any:
        with rejection_breaks_the_test(), tf.Graph().as_default() as imported:
            tf.import_graph_def(self._graph.definition, name="")
        return imported

    def _values_of(self, tensors: set[str]) -> dict[str, Array]:
        if missing := tensors - self._values.keys():
            with closing(Reference(self._graph.definition, missing, self._draft.timeout)) as reference:
                self.learn(reference(self._feeds or {}))
        return {tensor: self._values[tensor] for tensor in tensors}
