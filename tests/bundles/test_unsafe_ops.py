import pytest
import tensorflow as tf

from layercheck.core.errors import BadInputError
from layercheck.graphs.graph import Graph
from layercheck.graphs.safety import refuse_unsafe_ops

UNSAFE = (
    "PyFunc PyFuncStateless EagerPyFunc WriteFile ReadFile MatchingFiles SaveV2 RestoreV2 ImmutableConst Abort "
    "DebugIdentityV2 CreateSummaryFileWriter TextLineDataset InitializeTableFromTextFileV2 DecodeProtoV2 RemoteCall"
)
SAFE = "AddV2 RandomUniform While StatefulPartitionedCall VarHandleOp TensorArrayV3 HashTableV2 Assert PrintV2 Empty"


def graph_with(op):
    definition = tf.compat.v1.GraphDef()
    return definition, definition.node.add(name="node", op=op)


@pytest.mark.parametrize("op", UNSAFE.split())
def test_an_op_that_reaches_outside_is_refused(op):
    with pytest.raises(BadInputError, match=f"node 'node' is a '{op}'"):
        refuse_unsafe_ops(Graph(graph_with(op)[0]))


def test_state_in_memory_is_allowed():
    assert [refuse_unsafe_ops(Graph(graph_with(op)[0])) for op in SAFE.split()] == [None] * len(SAFE.split())


@pytest.mark.parametrize(
    ("op", "attribute"), [("PrintV2", "output_stream"), ("FixedUnigramCandidateSampler", "vocab_file")]
)
def test_an_attribute_that_names_a_file_is_refused(op, attribute):
    definition, node = graph_with(op)
    node.attr[attribute].s = b"file://out"
    with pytest.raises(BadInputError, match="a file"):
        refuse_unsafe_ops(Graph(definition))


def test_a_function_counts_once_anything_mentions_it():
    definition, call = graph_with("PartitionedCall")
    writer = definition.library.function.add()
    writer.signature.name = "writer"
    writer.node_def.add(name="write", op="WriteFile")
    refuse_unsafe_ops(Graph(definition))
    call.attr["f"].func.attr["inner"].func.name = "writer"
    with pytest.raises(BadInputError, match="WriteFile"):
        refuse_unsafe_ops(Graph(definition))
