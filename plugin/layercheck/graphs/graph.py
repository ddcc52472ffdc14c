"""Reads a GraphDef's structure without importing it, which is faster and also works on invalid graphs."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Any

import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from layercheck.core.model import Shape, TensorSpec
from layercheck.core.verdict import BrokenTestError

GraphDef = Any
NodeDef = Any

NEVER_OUTPUTS = frozenset({"Const", "Assign", "NoOp", "Placeholder", "Assert", "TensorArrayCloseV3"})
PLUMBING = frozenset({"Const", "Identity", "Placeholder"})
SHAPE_OPS = frozenset({"Shape", "ShapeN", "Size", "Rank"})
SWITCHES = ("Switch", "RefSwitch")
SCRATCH_PORTS = ("reserve_space", "flow", "handle", "table_handle")
# A conditional made of Switch and Merge has one of these for each branch, used or not.
PIVOT = re.compile(r"(^|/)(switch|pivot)_[tf](/?_\d+)?$")


@cache
def op_definition(op: str) -> Any:
    return op_def_registry.get(op)


@cache
def dtype_name(enum: int) -> str:
    return str(tf.as_dtype(enum).base_dtype.name)


def canonical(tensor: str) -> str:
    return "{}:{}".format(*split_tensor(tensor))


def split_tensor(tensor: str) -> tuple[str, int]:
    node, _, port = tensor.lstrip("^").partition(":")
    return node, int(port or 0)


class Graph:
    def __init__(self, definition: GraphDef) -> None:
        self.definition = definition
        self.nodes: dict[str, NodeDef] = {node.name: node for node in definition.node}

    @cached_property
    def placeholders(self) -> list[TensorSpec]:
        return [
            TensorSpec(name, dtype_name(node.attr["dtype"].type), _declared_shape(node))
            for name, node in self.nodes.items()
            if node.op == "Placeholder"
        ]

    def terminal_tensors(self) -> list[str]:
        """Every port that holds a value, of every node that nothing depends on."""
        if all(node.op in ("Placeholder", "NoOp") for node in self.nodes.values()):
            return [f"{spec.name}:0" for spec in self.placeholders]
        used = {split_tensor(tensor)[0] for node in self.nodes.values() for tensor in node.input}
        return [
            f"{name}:{port}"
            for name, node in self.nodes.items()
            if name not in used and node.op not in NEVER_OUTPUTS and not (node.op == "Identity" and PIVOT.search(name))
            for port, (role, dtype) in enumerate(self.ports(node))
            if dtype not in ("resource", "variant") and not role.startswith(SCRATCH_PORTS)
        ]

    def unused_name(self, name: str) -> str:
        while name in self.nodes:
            name += "_"
        return name

    def node_of(self, tensor: str) -> NodeDef:
        name = split_tensor(tensor)[0]
        if name not in self.nodes:
            raise BrokenTestError(f"the graph has no node '{name}'")
        return self.nodes[name]

    def dtype_of(self, tensor: str) -> str:
        ports, port = self.ports(self.node_of(tensor)), split_tensor(tensor)[1]
        if port >= len(ports):
            raise BrokenTestError(f"the graph has no tensor '{tensor}'")
        return ports[port][1]

    def ports(self, node: NodeDef) -> list[tuple[str, str]]:
        """The role and dtype of each of a node's outputs."""
        ports: list[tuple[str, str]] = []
        for argument in self.signature(node).output_arg:
            if argument.type_list_attr:
                types = list(self.attribute(node, argument.type_list_attr).list.type)
            else:
                count = self.attribute(node, argument.number_attr).i if argument.number_attr else 1
                types = [argument.type or self.attribute(node, argument.type_attr).type] * count
            ports += [(argument.name, dtype_name(enum)) for enum in types]
        return ports

    def attribute(self, node: NodeDef, name: str) -> Any:
        if name in node.attr:
            return node.attr[name]
        return next(attribute.default_value for attribute in self.signature(node).attr if attribute.name == name)

    def signature(self, node: NodeDef) -> Any:
        function = self.functions.get(node.op)
        signature = function.signature if function else op_definition(node.op)
        if signature is None:
            raise BrokenTestError(f"TensorFlow has no op '{node.op}', which node '{node.name}' uses")
        return signature

    @cached_property
    def functions(self) -> dict[str, Any]:
        return {function.signature.name: function for function in self.definition.library.function}

    def ancestors(self, tensors: Iterable[str]) -> list[NodeDef]:
        """The nodes that these tensors need, their own included, in the graph's order."""
        found: dict[str, NodeDef] = {}
        pending = list(tensors)
        while pending:
            node = self.node_of(pending.pop())
            if node.name not in found:
                found[node.name] = node
                pending += node.input
        return [node for name, node in self.nodes.items() if name in found]

    def with_called(self, nodes: Iterable[NodeDef]) -> Iterator[NodeDef]:
        """The nodes, and those of every function that they call."""
        pending, seen = list(nodes), set()
        while pending:
            node = pending.pop()
            yield node
            for name in _function_names(node) if self.functions else ():
                if name in self.functions and name not in seen:
                    seen.add(name)
                    pending += self.functions[name].node_def


def _function_names(node: NodeDef) -> Iterator[str]:
    yield node.op
    for attribute in node.attr.values():
        yield attribute.func.name
        yield from (function.name for function in attribute.list.func)


def _declared_shape(node: NodeDef) -> Shape:
    if "shape" not in node.attr or node.attr["shape"].shape.unknown_rank:
        return None
    return tuple(None if dim.size < 0 else dim.size for dim in node.attr["shape"].shape.dim)
