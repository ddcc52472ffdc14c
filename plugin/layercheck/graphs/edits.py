"""The changes made to a test's graph before both sides get it."""

from collections.abc import Iterable, Sequence
from contextlib import closing

import tensorflow as tf

from layercheck.core import dtypes
from layercheck.core.model import Array, Tensors, TensorSpec
from layercheck.core.verdict import BrokenTestError
from layercheck.graphs.graph import SWITCHES, Graph, GraphDef, NodeDef, dtype_name, split_tensor
from layercheck.graphs.reference import Reference, rejection_breaks_the_test

WRITES = ("Assign", "ResourceScatter", "Scatter", "ResourceApply")
VARIABLES = ("VarHandleOp", "VariableV2", "Variable")


def exposing(graph: Graph, tensors: Sequence[str]) -> tuple[GraphDef, list[str]]:
    """The part of the graph that the tensors need, ending in one Identity each, and those nodes' names.

    Converters expose only port 0 of a terminal node, so every port needs a node of its own.
    """
    nodes = graph.ancestors(tensors)
    exposed = tf.compat.v1.GraphDef(node=nodes, versions=graph.definition.versions)
    if graph.functions:
        exposed.library.CopyFrom(graph.definition.library)
    used = {split_tensor(tensor)[0] for node in nodes for tensor in node.input}
    names = []
    for index, tensor in enumerate(tensors):
        node = graph.node_of(tensor)
        if node.op == "Identity" and node.name not in used and tensors.count(tensor) == 1:
            names.append(node.name)
            continue
        name = graph.unused_name(f"layercheck_output_{index}")
        exposed.node.append(new_node(name, "Identity", tensor.removesuffix(":0"), T=graph.dtype_of(tensor)))
        names.append(name)
    return exposed, names


def new_node(name: str, op: str, *inputs: str, **types: str) -> NodeDef:
    """`types` are the op's dtype attributes."""
    node = tf.compat.v1.NodeDef(name=name, op=op, input=inputs)
    for attribute, dtype in types.items():
        node.attr[attribute].type = tf.as_dtype(dtype).as_datatype_enum
    return node


def new_constant(name: str, value: Array, *after: str) -> NodeDef:
    """`after` are control inputs, which a constant needs to be inside a v1 loop or branch."""
    node = new_node(name, "Const", *after, dtype=dtypes.name_of(value.dtype))
    node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value))
    return node


def new_placeholder(spec: TensorSpec) -> NodeDef:
    node = new_node(spec.name, "Placeholder", dtype=spec.dtype)
    node.attr["shape"].shape.CopyFrom(tf.TensorShape(spec.shape).as_proto())
    return node


def round_constants_to_half(definition: GraphDef) -> None:
    """Converters differ in which constants they compress. Rounded beforehand, all are the same on both sides."""
    bodies = [definition.node, *(function.node_def for function in definition.library.function)]
    for node in (node for body in bodies for node in body if node.op == "Const"):
        tensor = node.attr["value"].tensor
        if dtype_name(tensor.dtype) in ("float32", "float64"):
            tensor.CopyFrom(tf.make_tensor_proto(dtypes.round_to_half(tf.make_ndarray(tensor))))


def with_shapes(graph: Graph, placeholders: Iterable[TensorSpec]) -> Graph:
    copy = tf.compat.v1.GraphDef()
    copy.CopyFrom(graph.definition)
    pinned = Graph(copy)
    for spec in placeholders:
        pinned.nodes[spec.name].attr["shape"].shape.CopyFrom(tf.TensorShape(spec.shape).as_proto())
        pinned.nodes[spec.name].attr.pop("_output_shapes", None)
    return pinned


def with_variables_frozen(graph: Graph, tensors: Iterable[str]) -> Graph:
    """Variables that only an initializer writes become constants, as in a model that is frozen for conversion."""
    initializers = [name for name, node in graph.nodes.items() if _is_initializer(node)]
    if not initializers:
        return graph
    ops = {node.op for node in graph.with_called(graph.ancestors(tensors))}
    if ops.isdisjoint(VARIABLES) or any(op.startswith(WRITES) for op in ops):
        return graph
    with closing(Reference(graph.definition, [])) as reference, rejection_breaks_the_test():
        reference.in_time(lambda: reference.session.run(initializers))
        ends = [split_tensor(tensor)[0] for tensor in tensors]
        return Graph(tf.compat.v1.graph_util.convert_variables_to_constants(reference.session, graph.definition, ends))


def is_initializer_probe(graph: Graph, tensor: str) -> bool:
    """The nodes that tf.Variable leaves beside each variable, which are not outputs of the test's graph."""
    return split_tensor(tensor)[0].endswith(("/IsInitialized/VarIsInitializedOp", "/Read/ReadVariableOp"))


def live_tensors(graph: Graph, tensors: Sequence[str], feeds: Tensors) -> list[str]:
    """Leaves out the tensors on a Switch's untaken branch, which only running the graph can tell."""
    return [tensor for tensor in tensors if not _is_dead(graph, tensor, feeds)]


def _is_dead(graph: Graph, tensor: str, feeds: Tensors) -> bool:
    if not any(node.op in SWITCHES for node in graph.ancestors([tensor])):
        return False
    with closing(Reference(graph.definition, [tensor])) as reference:
        try:
            reference(feeds)
        except BrokenTestError as error:
            return "does not have value" in str(error)
    return False


def _is_initializer(node: NodeDef) -> bool:
    return bool(node.op == "NoOp" and node.name.startswith("init") and node.input)
