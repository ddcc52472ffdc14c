"""Rewrites a graph so that each value which a backend may round differently is moved a little, at random.

A model's inputs are the same bits on both sides, so one subtraction or sine of them is nudged nowhere.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import tensorflow as tf

from layercheck.core import dtypes
from layercheck.core.case import Case
from layercheck.core.rounding_noise import nudge
from layercheck.core.tolerance import DOUBLES
from layercheck.graphs import output_checks
from layercheck.graphs.edits import new_constant, new_node
from layercheck.graphs.graph import SWITCHES, Graph, GraphDef, NodeDef, canonical
from layercheck.graphs.reference import LOOPS

REACH = "layercheck_reach"
"""The new input, an f64 scalar: how many nudges to move by."""
# Ops that can be computed from exact operands with no more than a rounding of the result.
WELL_ROUNDED = (
    output_checks.PRODUCTS
    | output_checks.SUMS
    | output_checks.EXPONENTIALS
    | output_checks.STEPS
    | frozenset(
        """
    Acos Acosh Angle Asin Asinh Atan Atan2 Atanh ComplexAbs Cos Cosh Elu Erf Erfc Expm1 Log Log1p LogSoftmax Pow Selu
    Sigmoid Sin Sinh Softplus Softsign SquaredDifference Tan Tanh Xdivy Xlog1py Xlogy
    """.split()  # noqa: SIM905
    )
)


def nudged_graph(case: Case) -> GraphDef | None:
    """None if the graph has nothing to nudge."""
    graph = Graph(tf.compat.v1.GraphDef.FromString(case.model.graph))
    nudged: dict[str, str] = {}
    for node, position in list(_operands_to_nudge(graph)):
        tensor = canonical(node.input[position])
        if tensor not in nudged:
            nudged[tensor] = graph.unused_name(f"layercheck_nudged_{len(nudged)}")
            graph.definition.node.extend(_nudging(nudged[tensor], tensor, graph.dtype_of(tensor), case, len(nudged)))
        node.input[position] = nudged[tensor]
    graph.definition.node.append(new_node(REACH, "Placeholder", dtype="float64"))
    return graph.definition if nudged else None


def _operands_to_nudge(graph: Graph) -> Iterator[tuple[NodeDef, int]]:
    """Computed operands, and all those of an op that rounds along the way, where they stand in for its partial sums."""
    nodes = list(graph.nodes.values())
    computed = output_checks.lineage_of(graph, nodes).computed
    # New nodes can't reach into a v1 loop or branch, so there the model's inputs stand in for all.
    has_frames = any(node.op in SWITCHES for node in nodes)
    for node in () if has_frames and _rounds_once(graph, nodes) else nodes:
        rounds = any(map(output_checks.computes, graph.with_called([node])))
        operands = [
            (position, graph.node_of(tensor))
            for position, tensor in enumerate(node.input)
            if (rounds or has_frames) and not tensor.startswith("^") and graph.dtype_of(tensor) in dtypes.INEXACT
        ]
        if has_frames:
            chosen = [position for position, source in operands if source.op == "Placeholder"]
        elif _rounds_once(graph, [node]):
            chosen = [position for position, source in operands if source.name in computed]
        else:
            # Weights are many, and nudging what they multiply does as well.
            chosen = [position for position, source in operands if not _is_constant(graph, source)]
            chosen = chosen or [position for position, _ in operands]
        yield from ((node, position) for position in chosen)


def _rounds_once(graph: Graph, nodes: Sequence[NodeDef]) -> bool:
    """Whether all that these nodes and their branches compute is one well-rounded op."""
    parts = list(graph.with_called(nodes))
    computing = [part for part in parts if output_checks.computes(part)]
    if len(computing) != 1 or any(part.op in LOOPS for part in parts):
        return False
    (node,) = computing
    # A complex product is a sum of real ones.
    is_complex = any(dtype in dtypes.COMPLEX for _, dtype in graph.ports(node))
    return not is_complex and (node.op in WELL_ROUNDED or (node.op == "AddN" and len(node.input) <= 2))


def _is_constant(graph: Graph, node: NodeDef) -> bool:
    return bool(graph.node_of(output_checks.source_of(graph, node.name)).op == "Const")


def _nudging(name: str, tensor: str, dtype: str, case: Case, seed: int) -> list[NodeDef]:
    """name = tensor * (1 + reach * nudge * uniform(-1, 1)), worked out in at least single precision."""
    real = "float64" if dtype in DOUBLES else "float32"
    wide = dtype if dtype in dtypes.COMPLEX else real
    size = nudge(dtype, case.model.precision)
    draw = new_node(f"{name}/draw", "RandomUniform", f"{name}/shape", T="int32", dtype=real)
    draw.attr["seed"].i, draw.attr["seed2"].i = 1, seed
    constants = {"half": 0.5, "width": 2 * size, "one": 1.0}
    return [
        *(new_constant(f"{name}/{key}", np.array(value, real)) for key, value in constants.items()),
        new_node(f"{name}/shape", "Shape", tensor, T=dtype),
        draw,
        new_node(f"{name}/reach", "Cast", REACH, SrcT="float64", DstT=real),
        new_node(f"{name}/span", "Mul", f"{name}/reach", f"{name}/width", T=real),
        new_node(f"{name}/centred", "Sub", draw.name, f"{name}/half", T=real),
        new_node(f"{name}/change", "Mul", f"{name}/centred", f"{name}/span", T=real),
        new_node(f"{name}/real_factor", "AddV2", f"{name}/change", f"{name}/one", T=real),
        new_node(f"{name}/factor", "Cast", f"{name}/real_factor", SrcT=real, DstT=wide),
        new_node(f"{name}/wide", "Cast", tensor, SrcT=dtype, DstT=wide),
        new_node(f"{name}/product", "Mul", f"{name}/wide", f"{name}/factor", T=wide),
        new_node(name, "Cast", f"{name}/product", SrcT=wide, DstT=dtype),
    ]
