"""Keeps a stranger's graph from doing anything but compute."""

import re
from collections.abc import Iterator

from layercheck.core.errors import BadInputError
from layercheck.graphs.graph import Graph, NodeDef, op_definition

# TensorFlow's own flag for side effects misses some of these.
DANGERS = {
    "runs code that is stored outside the graph's ops": re.compile(r"PyFunc|^XlaCallModule|^XlaCustomCall|^Symbolic"),
    "reads or writes files": re.compile(
        r"File(?!name)|^Save|^Restore|Checkpoint|Reader|Dataset|^Debug|^ImmutableConst|^LoadAndRemap|VocabRemapping"
        r"|^(De|En)codeProto"
    ),
    "can end the process or reach another one": re.compile(
        r"^Abort|Rpc|^Remote|^Collective|^Nccl|^_?(Host)?(Send|Recv)"
    ),
}
# Any other op with side effects is refused, so that one from a later TensorFlow is not trusted unseen.
STATE_IN_MEMORY = re.compile(
    r"(Stateless)?(If|While|Case|For)$|StatefulPartitionedCall$|Assert$|CheckNumerics|Print$|Timestamp$"
    r"|Random|Stateful|Rng|Multinomial$|(Parameterized)?TruncatedNormal$|\w+CandidateSampler$|SampleDistorted"
    r"|Var(iable|Handle|IsInit)|(Read|Assign\w*|Temporary)Variable|Resource(Gather|Scatter|Strided|Apply|SparseApply|Count)"
    r"|DestroyResourceOp$|DisableCopyOnRead$|TensorArray|Stack|(Anonymous)?(Mutable)?(Dense)?HashTable|LookupTable"
    r"|InitializeTable(V2)?$|Empty$|CudnnRNN|(Block|GRUBlock)?LSTM"
)
CONSOLE = (b"stdout", b"stderr", b"log(info)", b"log(warning)", b"log(error)")


def refuse_unsafe_ops(graph: Graph) -> None:
    """Call it before TensorFlow or a converter sees the graph: folding constants runs ops too."""
    for node in _reachable_nodes(graph):
        if danger := _danger(node):
            raise BadInputError(f"the graph is refused: node {node.name!r} is a {node.op!r}, which {danger}")


def _danger(node: NodeDef) -> str | None:
    signature = op_definition(node.op)
    if signature is None:
        return None  # A function, whose body is examined, or an op that TensorFlow will reject.
    if node.op == "PrintV2":
        to_console = "output_stream" not in node.attr or node.attr["output_stream"].s in CONSOLE
        return None if to_console else "writes to a file"
    if (
        node.op == "FixedUnigramCandidateSampler"
        and "vocab_file" in node.attr
        and node.attr["vocab_file"].ByteSize() > 2
    ):
        return "reads a file"
    if danger := next((danger for danger, ops in DANGERS.items() if ops.search(node.op)), None):
        return danger
    if signature.is_stateful and not STATE_IN_MEMORY.match(node.op):
        return "may have effects outside the graph"
    return None


def _reachable_nodes(graph: Graph) -> Iterator[NodeDef]:
    """A function counts if a node mentions its name anywhere, or if an optimizer may swap it in for another.

    The rest can't run. A saved model's library holds the functions that save and restore it.
    """
    nodes, unused = list(graph.definition.node), list(graph.definition.library.function)
    while nodes:
        yield from nodes
        text = b"".join(node.SerializeToString() for node in nodes if unused and node.op != "Const")
        nodes, candidates, unused = [], unused, []
        for function in candidates:
            if function.signature.name.encode() in text or "api_implements" in function.attr:
                nodes += function.node_def
            else:
                unused.append(function)
