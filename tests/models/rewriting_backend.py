"""A backend that runs TensorFlow on a graph which it has first made wrong, wherever a node's name asks for it.

So a fault stays with its node in every piece of a model, as a converter's does, and is the same on every CPU.
"""

import signal
from collections import Counter

import tensorflow as tf

from layercheck.core.model import Converted
from layercheck.graphs.graph import Graph, split_tensor
from layercheck.graphs.reference import Reference

UNSUPPORTED = {("Erf", "float32"), ("Atan", "float32"), ("Sin", "float64"), ("Cosh", "float32")}
FACTORS = {"wrong": 1.5, "doubled": [[[1.0]], [[1.0]]], "slight": 1.01, "drift": 1 + 4e-5, "lastbit": 1 + 3e-7}


def role_of(node):
    return "" if node.op in ("Const", "Placeholder") else node.name.rpartition("/")[2].partition("_")[0]


def factor_of(node, graph, consumers, model):
    role = role_of(node)
    if role == "fused":
        producer = graph.node_of(node.input[0])
        return 2 if role_of(producer) == "fusable" and consumers[producer.name] == 1 else None
    if role == "paired":
        return 2 if role_of(graph.node_of(node.input[0])) == "fusable" else None
    if role == "dynamic":
        return 2 if any(None in spec.shape for spec in model.inputs) else None
    return FACTORS.get(role)


def scale_last_port(graph, node, factor):
    port = len(graph.ports(node)) - 1
    dtype = tf.as_dtype(graph.ports(node)[port][1])
    for consumer in graph.nodes.values():
        consumer.input[:] = [
            f"{node.name}/scaled" if split_tensor(tensor) == (node.name, port) else tensor for tensor in consumer.input
        ]
    constant = graph.definition.node.add(name=f"{node.name}/factor", op="Const")
    constant.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(factor, dtype))
    scaled = graph.definition.node.add(
        name=f"{node.name}/scaled", op="Mul", input=[f"{node.name}:{port}", constant.name]
    )
    constant.attr["dtype"].type = scaled.attr["T"].type = dtype.as_datatype_enum


def refuse_first_unsupported(graph):
    for node in graph.with_called(graph.nodes.values()):
        dtype = tf.as_dtype(node.attr["T"].type).name if "T" in node.attr and node.attr["T"].type else None
        if (node.op, dtype) in UNSUPPORTED or role_of(node) == "refused":
            raise NotImplementedError(f"{node.op} is not implemented")
    if any(spec.name.startswith("uncuttable") for spec in graph.placeholders):
        raise NotImplementedError("such an input is not implemented")


class Rewriting:
    requires = ("tensorflow",)

    def start(self):
        pass

    def convert(self, model, folder):
        graph = Graph(tf.compat.v1.GraphDef.FromString(model.graph))
        refuse_first_unsupported(graph)
        consumers = Counter(split_tensor(tensor)[0] for node in graph.nodes.values() for tensor in node.input)
        factors = [(node, factor_of(node, graph, consumers, model)) for node in graph.nodes.values()]
        for node, factor in factors:
            if factor:
                scale_last_port(graph, node, factor)
            if role_of(node) == "crash" or (role_of(node) == "heavy" and len(graph.nodes) > 100):
                signal.raise_signal(signal.SIGKILL)
        (folder / "model.pb").write_bytes(graph.definition.SerializeToString())
        return Converted(folder / "model.pb", {})

    def load(self, model, converted, device):
        definition = tf.compat.v1.GraphDef.FromString(converted.path.read_bytes())
        return Reference(definition, [spec.name for spec in model.outputs])

    def lacks_support(self, message):
        return "not implemented" in message
