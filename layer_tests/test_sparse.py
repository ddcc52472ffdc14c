"""Ops on sparse and ragged tensors, and on sets."""

from functools import partial

import numpy as np
import tensorflow as tf

from layercheck.catalogue import Data, Op, Sample, Values, catalogue

raw = tf.raw_ops
NUMBERS = ("float32", "int32", "int64")
i32, i64 = (partial(Values, dtype=dtype) for dtype in ("int32", "int64"))
CELLS = [[0, 1], [0, 3], [2, 0], [2, 2]]
PLACES = i64(CELLS, corners=[[0, 0], [0, 3], [2, 0], [2, 3]], one_row=[[1, 0], [1, 1], [1, 2], [1, 3]])
UNORDERED = i64([[2, 2], [0, 3], [2, 0], [0, 1]])
REPEATED = i64([[0, 1], [0, 1], [2, 0], [2, 0]])
NOWHERE = i64(np.zeros((0, 2), int))
SHAPE = np.int64([3, 4])
FOUR, NONE = Data([4]), Data([0])


def family(**defaults):
    """Makes samples that state only what differs from the defaults."""
    return lambda name, **changes: Sample(name, **{**defaults, **changes})


to_dense = family(sparse_indices=PLACES, output_shape=SHAPE, sparse_values=FOUR, default_value=Values(1))
# Repeated indices are left out: TensorFlow doesn't say which write wins.
TO_DENSE = [
    to_dense("base"),
    to_dense("int32_indices", sparse_indices=i32(CELLS), output_shape=[3, 4]),
    to_dense("unordered", sparse_indices=UNORDERED, validate_indices=False),
    to_dense("scalar_value", sparse_values=Values(2.5)),
    to_dense("vector", sparse_indices=i32([0, 2, 3, 6]), output_shape=[7]),
    to_dense("scalar_index", sparse_indices=i32(2), output_shape=[4], sparse_values=Values(2.5)),
    to_dense("rank3", sparse_indices=i32([[0, 1, 2], [1, 0, 3]]), output_shape=[2, 3, 4], sparse_values=Data([2])),
    to_dense("empty", sparse_indices=NOWHERE, sparse_values=NONE),
    to_dense("dynamic", sparse_indices=i64(CELLS, reshaped=CELLS[:2]), sparse_values=Data([4], then=[2])),
]
fill = family(indices=PLACES, values=FOUR, dense_shape=SHAPE, default_value=Values(1))


def fill_rows(ports=(0, 1, 2), **given):
    return [output for port, output in enumerate(raw.SparseFillEmptyRows(**given)) if port in ports]


FILL_ROWS = [
    fill("base"),
    fill("reverse_map", ports=[3]),
    fill("full", indices=i64([[0, 1], [1, 3], [2, 0], [2, 2]])),
    # Only the rows are out of order: TensorFlow promises to sort within a row as well, but doesn't.
    fill("unordered", indices=i64([[2, 0], [0, 1], [2, 2], [0, 3]])),
    fill("trailing_rows", dense_shape=i64([6, 4])),
    fill("rank3", indices=i64([[0, 1, 2], [2, 0, 1]]), values=Data([2]), dense_shape=np.int64([3, 2, 3])),
    fill("empty", indices=NOWHERE, values=NONE),
]
reshape = family(input_indices=PLACES, input_shape=SHAPE, new_shape=np.int64([2, 6]))
RESHAPES = [
    reshape("base"),
    reshape("inferred", new_shape=i64([-1, 2], last=[6, -1])),
    reshape("flatten", new_shape=np.int64([-1])),
    reshape("rank3", new_shape=np.int64([2, 3, 2])),
    reshape("empty", input_indices=NOWHERE),
    reshape("past24", input_indices=i64([[4999, 4999]]), input_shape=np.int64([5000, 5000]), new_shape=i64([-1, 8])),
    reshape("past32", input_indices=i64([[2**19, 3]]), input_shape=np.int64([2**20, 2**20]), new_shape=i64([-1, 8])),
]
add = family(a_indices=PLACES, a_values=FOUR, a_shape=SHAPE, b=Data([3, 4]))
ADDS = [
    add("base"),
    add("int32_indices", a_indices=i32(CELLS), a_shape=[3, 4]),
    add("unordered", a_indices=UNORDERED),
    add("repeated", a_indices=REPEATED),
    add("vector", a_indices=i64([[0], [2], [3], [6]]), a_shape=np.int64([7]), b=Data([7])),
    add("empty", a_indices=NOWHERE, a_values=NONE),
]
product = family(a_indices=PLACES, a_values=FOUR, a_shape=SHAPE, b=Data([4, 5]))
PRODUCTS = [
    product("base"),
    product("adjoint_a", b=Data([3, 5]), adjoint_a=True),
    product("adjoint_b", b=Data([5, 4]), adjoint_b=True),
    product("adjoint_both", b=Data([5, 3]), adjoint_a=True, adjoint_b=True),
    product("int32_indices", a_indices=i32(CELLS)),
    product("unordered", a_indices=UNORDERED),
    product("repeated", a_indices=REPEATED),
    product("empty", a_indices=NOWHERE, a_values=NONE),
    product("dynamic", b=Data([4, 5], then=[4, 37])),
]
sets = family(
    set1=Values([[1, 5, 3, 9]], repeated=[[3, 3, 1, 1]], disjoint=[[2, 4, 6, 8]]),
    set2=Values([[9, 1, 7]]),
    set_operation="union",
)
SETS = [
    sets("base"),
    sets("intersection", set_operation="intersection"),
    sets("a_minus_b", set_operation="a-b"),
    sets("b_minus_a", set_operation="b-a", validate_indices=False),
    sets("rows", set1=Values([[1, 2], [-3, 4]]), set2=Values([[2, 1], [5, 6]])),
]
SPLITS = i64([0, 2, 2, 5, 6], leading_empty=[0, 0, 0, 3, 6], trailing_empty=[0, 4, 6, 6, 6])
NESTED = [i64([0, 1, 4]), i64([0, 2, 2, 5, 6])]
SIX = Data([6])
gather = family(
    params_nested_splits=[SPLITS],
    params_dense_values=SIX,
    indices=i32([2, 0, 3], repeated=[2, 2, 2], empty_rows=[1, 1, 1]),
    OUTPUT_RAGGED_RANK=1,
)
GATHERS = [
    gather("base"),
    gather("int32_splits", params_nested_splits=[i32([0, 2, 2, 5, 6])], indices=i64([3, 0])),
    gather("rows", params_dense_values=Data([6, 2])),
    gather("nested", params_nested_splits=NESTED, indices=i32([1, 0]), OUTPUT_RAGGED_RANK=2),
    gather("no_indices", indices=i32([])),
]
ranges = family(starts=Values([0, 5, 2], backwards=[9, 5, 8]), limits=Values([3, 5, 9]), deltas=Values([1, 1, 3]))
RANGES = [
    ranges("base"),
    ranges(
        "descending", starts=Values([4, -1, 0]), limits=Values([-3, -6, 2]), deltas=Values([-2, -1, -1]), on=NUMBERS
    ),
    ranges("fractions", starts=Values([0, 1.5]), limits=Values([1, 2.125]), deltas=Values([0.375, 0.25])),
    ranges("scalars", starts=Values(1), deltas=Values(2), on=NUMBERS),
    ranges("int32_splits", Tsplits=tf.int32),
    ranges("past32", starts=Values([2**40]), limits=Values([2**40 + 2**34]), deltas=Values([2**32]), on=["int64"]),
    ranges("empty", starts=NONE, limits=NONE, deltas=NONE),
]
to_sparse = family(rt_nested_splits=[SPLITS], rt_dense_values=SIX)
TO_SPARSE = [
    to_sparse("base"),
    to_sparse("nested", rt_nested_splits=NESTED),
    to_sparse("rows", rt_dense_values=Data([6, 2])),
    to_sparse("empty", rt_nested_splits=[i64([0, 0, 0])], rt_dense_values=NONE),
]
padded = family(
    shape=np.int64([-1, -1]),
    values=SIX,
    default_value=Values(1),
    row_partition_tensors=[SPLITS],
    row_partition_types=["ROW_SPLITS"],
)
ROW_IDS = {
    "row_partition_tensors": [i64(5), i64([0, 0, 2, 2, 2, 3])],
    "row_partition_types": ["FIRST_DIM_SIZE", "VALUE_ROWIDS"],
}
TO_TENSOR = [
    padded("base"),
    padded("larger", shape=np.int64([5, 6])),
    padded("cropped", shape=np.int64([3, 2])),
    padded("open_rows", shape=np.int64([-1, 2])),
    padded("row_ids", **ROW_IDS),
    padded("nested", shape=np.int64(-1), row_partition_tensors=NESTED, row_partition_types=["ROW_SPLITS"] * 2),
    padded("rows", shape=np.int64(-1), values=Data([6, 2])),
    padded("empty", values=NONE, row_partition_tensors=[i64([0, 0, 0])]),
]


def through_variant(splits, values, batched):
    encoded = raw.RaggedTensorToVariant(rt_nested_splits=splits, rt_dense_values=values, batched_input=batched)
    ranks = {"input_ragged_rank": len(splits) - batched, "output_ragged_rank": len(splits)}
    return raw.RaggedTensorFromVariant(encoded_ragged=encoded, Tvalues=values.dtype, **ranks)


variant = family(splits=[SPLITS], values=SIX, batched=True)
VARIANTS = [variant("base"), variant("whole", batched=False), variant("nested", splits=NESTED)]
FEW = (*NUMBERS, "float64", "bool")

test_op = catalogue(
    Op("SparseToDense", TO_DENSE),
    Op("SparseFillEmptyRows", FILL_ROWS, build=fill_rows, dtypes=FEW),
    Op("SparseReshape", RESHAPES),
    Op("SparseTensorDenseAdd", ADDS, rtol=2e-7),
    # Whether a sum of huge products overflows depends on the order of the terms.
    Op("SparseTensorDenseMatMul", PRODUCTS, without=["huge"]),
    Op("DenseToDenseSetOperation", SETS, dtypes=("int32", "int64", "int8", "uint8")),
    Op("RaggedGather", GATHERS, dtypes=FEW),
    Op("RaggedRange", RANGES),
    Op("RaggedTensorToSparse", TO_SPARSE, dtypes=FEW),
    Op("RaggedTensorToTensor", TO_TENSOR, dtypes=FEW),
    Op("RaggedTensorToVariant", VARIANTS[:2], build=through_variant, dtypes=["float32"]),
    Op("RaggedTensorFromVariant", VARIANTS[::2], build=through_variant, dtypes=NUMBERS),
)
