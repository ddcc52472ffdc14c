"""What a graph's ops say about how each output can be compared."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import tensorflow as tf

from layercheck.core import dtypes
from layercheck.core.case import Check, Promise
from layercheck.core.tolerance import Accuracy
from layercheck.graphs.graph import Graph, NodeDef, dtype_name, op_definition, split_tensor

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
# TensorFlow marks these stateful to keep them from being pruned or reordered, but they repeat their outputs.
REPEATABLE = ("Assert", "CheckNumerics", "If", "While", "Case", "StatefulPartitionedCall", "TensorArray", "Print")


def is_stateful(nodes: Iterable[NodeDef]) -> bool:
    signatures = (op_definition(op) for op in {node.op for node in nodes} if not op.startswith(REPEATABLE))
    return any(signature and signature.is_stateful for signature in signatures)


class _Lineage(NamedTuple):
    """The nodes that depend on each kind of op, those of that kind included."""

    computed: set[str]
    stepped: set[str]
    random: set[str]


def checks_for(graph: Graph, outputs: Mapping[str, str], accuracy: Accuracy, precision: str) -> list[Check]:
    """`outputs` are tensors by label. The graph is walked once for all of them."""
    lineage = _lineage(graph, graph.ancestors(outputs.values()))
    return [_check(graph, lineage, tensor, label, accuracy, precision) for label, tensor in outputs.items()]


def descendants(nodes: Iterable[NodeDef], roots: Iterable[str]) -> set[str]:
    """The roots, and those of the nodes that depend on one."""
    pending = list(roots)
    found = set(pending)
    consumers = defaultdict(list)
    for node in nodes if pending else ():
        for tensor in node.input:
            consumers[split_tensor(tensor)[0]].append(node.name)
    while pending:
        reached = set(consumers[pending.pop()]) - found
        found |= reached
        pending += reached
    return found


def _lineage(graph: Graph, nodes: Sequence[NodeDef]) -> _Lineage:
    parts = [(node.name, part) for node in nodes for part in graph.with_called([node])]
    computing = [(name, part.op) for name, part in parts if part.op not in MOVES and _touches_floats(part)]
    return _Lineage(
        descendants(nodes, (name for name, _ in computing)),
        descendants(nodes, (name for name, op in computing if op in STEPS or op.startswith("FakeQuant"))),
        descendants(nodes, (name for name, part in parts if _is_unseeded(part))),
    )


def _check(graph: Graph, lineage: _Lineage, tensor: str, label: str, accuracy: Accuracy, precision: str) -> Check:
    source = graph.node_of(tensor)
    is_computed, has_steps, is_random = (source.name in names for names in lineage)
    tolerance = accuracy.tolerance(graph.dtype_of(tensor), precision, only_moves=not is_computed, has_steps=has_steps)
    while source.op == "Identity":
        source = graph.node_of(source.input[0])
    if is_random:
        if source.op == "RandomShuffle" and lineage.random.isdisjoint(split_tensor(each)[0] for each in source.input):
            return Check(label, tolerance, Promise.SHUFFLED, operand=_with_port(source.input[0]))
        return Check(label, tolerance, Promise.DISTRIBUTION, bounds=_uniform_bounds(graph, source))
    if source.op == "TopKV2" and not graph.attribute(source, "sorted").b:
        return Check(label, tolerance, Promise.UNORDERED)
    if source.op == "Cast" and graph.dtype_of(tensor) in dtypes.INTEGERS:
        operand = _with_port(source.input[0])
        if graph.dtype_of(operand) in dtypes.INEXACT:
            return Check(label, tolerance, Promise.CAST, operand=operand)
    return Check(label, tolerance)


def _touches_floats(node: NodeDef) -> bool:
    """Integer arithmetic, on indices for example, leaves a graph that moves floats exact."""
    declared = [attribute.type for attribute in node.attr.values() if attribute.type]
    signature = op_definition(node.op)
    fixed = [argument.type for argument in signature.output_arg if argument.type] if signature else []
    return not (declared or fixed) or any(dtype_name(enum) in dtypes.INEXACT for enum in declared + fixed)


def _is_unseeded(node: NodeDef) -> bool:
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


def _with_port(tensor: str) -> str:
    return tensor if ":" in tensor else f"{tensor}:0"
