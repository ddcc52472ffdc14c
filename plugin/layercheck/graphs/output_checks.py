"""What a graph's ops say about how each output can be compared."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from operator import attrgetter
from typing import NamedTuple

import tensorflow as tf

from layercheck.core import dtypes
from layercheck.core.case import ComparisonMode, OutputCheck
from layercheck.core.tolerance import Accuracy, Arithmetic
from layercheck.graphs.graph import Graph, NodeDef, canonical, dtype_name, op_definition, split_tensor

# Ops whose float outputs are copies of their inputs' elements or of constants, give or take the sign.
MOVES = frozenset(
    """
    Abs BatchToSpace BatchToSpaceND BroadcastTo Case CheckNumerics CheckNumericsV2 ClipByValue Complex Concat ConcatV2
    Conj ConjugateTranspose Const DepthToSpace Diag DiagPart DynamicPartition DynamicStitch EmptyTensorList EnsureShape
    Enter Exit ExpandDims ExtractImagePatches Fill Gather GatherNd GatherV2 Identity IdentityN If Imag ListDiff
    MatrixBandPart MatrixDiag MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3 MatrixDiagV2 MatrixDiagV3 MatrixSetDiag
    MatrixSetDiagV2 MatrixSetDiagV3 Max MaxPool MaxPool3D MaxPoolV2 MaxPoolWithArgmax Maximum Merge Min Minimum
    MirrorPad Neg NextIteration OneHot OnesLike Pack Pad PadV2 ParallelDynamicStitch PartitionedCall Placeholder
    PlaceholderWithDefault PreventGradient RaggedGather RaggedTensorToSparse RaggedTensorToTensor RandomShuffle Real
    Relu Relu6 Reshape ResizeNearestNeighbor Reverse ReverseSequence ReverseV2 Roll SegmentMax SegmentMin Select
    SelectV2 Slice Snapshot SpaceToBatch SpaceToBatchND SpaceToDepth SparseFillEmptyRows SparseToDense Split SplitV
    Squeeze StatefulPartitionedCall StatelessCase StatelessIf StatelessWhile StopGradient StridedSlice Switch
    TensorListConcatV2 TensorListFromTensor TensorListGetItem TensorListPushBack TensorListReserve TensorListResize
    TensorListSetItem TensorListStack TensorScatterMax TensorScatterMin TensorScatterUpdate Tile TopKV2 Transpose
    Unique UniqueWithCounts Unpack UnsortedSegmentMax UnsortedSegmentMin While ZerosLike
    Equal NotEqual Greater GreaterEqual Less LessEqual ArgMax ArgMin IsFinite IsInf IsNan Where Rank Shape ShapeN Size
    """.split()  # noqa: SIM905
)
# Staircases, whose many small steps can look smooth to a nudge.
STEPS = frozenset(
    {"Ceil", "Floor", "FloorDiv", "FloorMod", "Mod", "Rint", "Round", "Sign", "TruncateDiv", "TruncateMod"}
)
# These turn an operand's absolute error into a relative one, so even their smallest results have digits.
EXPONENTIALS = frozenset({"Exp", "Softmax"})
PRODUCTS = frozenset(
    {
        "Cast",
        "Div",
        "DivNoNan",
        "Inv",
        "LeakyRelu",
        "Mul",
        "MulNoNan",
        "RealDiv",
        "Reciprocal",
        "Rsqrt",
        "Sqrt",
        "Square",
    }
)
SUMS = frozenset({"Add", "AddV2", "BiasAdd", "Sub"})
# TensorFlow marks these stateful to keep them from being pruned or reordered, but they repeat their outputs.
REPEATABLE = ("Assert", "CheckNumerics", "If", "While", "Case", "StatefulPartitionedCall", "TensorArray", "Print")


def is_stateful(nodes: Iterable[NodeDef]) -> bool:
    return any(_is_stateful_op(node.op) for node in nodes)


@cache
def _is_stateful_op(op: str) -> bool:
    return not op.startswith(REPEATABLE) and bool(op_definition(op) and op_definition(op).is_stateful)


class Lineage(NamedTuple):
    """The nodes that depend on each kind of op, those of that kind included."""

    computed: set[str]
    stepped: set[str]
    random: set[str]
    stateful: set[str]
    blurred: set[str]
    """By an op whose small results are no more than the rounding of large ones."""


def checks_for(
    graph: Graph, outputs: Mapping[str, str], names: Sequence[str], accuracy: Accuracy, precision: str
) -> dict[str, OutputCheck]:
    """`outputs` are tensors by label, and `names` their nodes in the model. The graph is walked once for all."""
    lineage = lineage_of(graph, graph.ancestors(outputs.values()))
    by_source = {source_of(graph, tensor): name for name, tensor in zip(names, outputs.values(), strict=True)}
    checks = {}
    for name, (label, tensor) in zip(names, outputs.items(), strict=True):
        node = split_tensor(tensor)[0]
        arithmetic = Arithmetic(node not in lineage.computed, node in lineage.stepped, node not in lineage.blurred)
        tolerance = accuracy.tolerance(graph.dtype_of(tensor), precision, arithmetic)
        check = OutputCheck(label, tolerance, stateful=node in lineage.stateful)
        checks[name] = _with_mode(check, graph, lineage, tensor, by_source)
    return checks


def descendants(
    nodes: Iterable[NodeDef], roots: Iterable[str], inputs_of: Callable[[NodeDef], Iterable[str]] = attrgetter("input")
) -> set[str]:
    """The roots, and those of the nodes that depend on one."""
    pending = list(roots)
    found = set(pending)
    consumers = defaultdict(list)
    for node in nodes if pending else ():
        for tensor in inputs_of(node):
            consumers[split_tensor(tensor)[0]].append(node.name)
    while pending:
        reached = set(consumers[pending.pop()]) - found
        found |= reached
        pending += reached
    return found


def lineage_of(graph: Graph, nodes: Sequence[NodeDef]) -> Lineage:
    parts = [(node.name, part) for node in nodes for part in graph.with_called([node])]
    computing = [(name, part.op) for name, part in parts if computes(part)]
    # A converter may regroup a sum with the ops around it. On its own, it has one right answer.
    sharp = PRODUCTS | EXPONENTIALS | (SUMS if len(computing) == 1 else frozenset())
    return Lineage(
        descendants(nodes, (name for name, _ in computing)),
        descendants(nodes, (name for name, op in computing if op in STEPS or op.startswith("FakeQuant"))),
        descendants(nodes, (name for name, part in parts if is_unseeded(part))),
        descendants(nodes, (name for name, part in parts if is_stateful([part]))),
        descendants(nodes, (name for name, op in computing if op not in sharp), _blurring_inputs),
    )


def _blurring_inputs(node: NodeDef) -> Sequence[str]:
    """A quotient is small because its dividend is."""
    return [] if node.op in EXPONENTIALS else node.input[: 1 if node.op in ("Div", "RealDiv") else None]


def computes(node: NodeDef) -> bool:
    """Whether it may round a float."""
    return node.op not in MOVES and _touches_floats(node)


def source_of(graph: Graph, tensor: str) -> str:
    """The tensor that reaches this one through nothing but Identity nodes."""
    while (node := graph.node_of(tensor)).op == "Identity":
        tensor = node.input[0]
    return canonical(tensor)


def _with_mode(
    check: OutputCheck, graph: Graph, lineage: Lineage, tensor: str, by_source: Mapping[str, str]
) -> OutputCheck:
    source = graph.node_of(source_of(graph, tensor))
    if split_tensor(tensor)[0] in lineage.random:
        if source.op == "RandomShuffle" and lineage.random.isdisjoint(split_tensor(each)[0] for each in source.input):
            return replace(check, mode=ComparisonMode.SHUFFLED, operand=canonical(source.input[0]))
        return replace(check, mode=ComparisonMode.DISTRIBUTION, bounds=_uniform_bounds(graph, source))
    if source.op == "TopKV2" and not graph.attribute(source, "sorted").b:
        return replace(check, mode=ComparisonMode.UNORDERED, indices=by_source.get(f"{source.name}:1"))
    if source.op == "Cast" and graph.dtype_of(tensor) in dtypes.INTEGERS:
        operand = canonical(source.input[0])
        if graph.dtype_of(operand) in dtypes.INEXACT:
            return replace(check, mode=ComparisonMode.CAST, operand=operand)
    return check


def _touches_floats(node: NodeDef) -> bool:
    """Integer arithmetic, on indices for example, leaves a graph that moves floats exact."""
    declared = [attribute.type for attribute in node.attr.values() if attribute.type]
    signature = op_definition(node.op)
    fixed = [argument.type for argument in signature.output_arg if argument.type] if signature else []
    return not (declared or fixed) or any(dtype_name(enum) in dtypes.INEXACT for enum in declared + fixed)


def is_unseeded(node: NodeDef) -> bool:
    signature = op_definition(node.op)
    if not (signature and signature.is_stateful and any(attribute.name == "seed2" for attribute in signature.attr)):
        return False
    return not any(name in node.attr and node.attr[name].i for name in ("seed", "seed2"))


def _uniform_bounds(graph: Graph, source: NodeDef) -> tuple[float, float] | None:
    if source.op == "RandomUniform":
        return 0.0, 1.0
    limits = [graph.node_of(tensor) for tensor in source.input[1:3]] if source.op == "RandomUniformInt" else []
    if limits and all(limit.op == "Const" for limit in limits):
        low, high = (float(tf.make_ndarray(limit.attr["value"].tensor)) for limit in limits)
        return low, high
    return None
