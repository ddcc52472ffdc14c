"""Ops that reduce or count by segment."""

from functools import partial
from math import inf

import numpy as np

from layercheck.catalogue import EDGES, Data, Op, Sample, Values, catalogue

BOTH = ("float32", "int32")
i32, i64 = (partial(Values, dtype=dtype) for dtype in ("int32", "int64"))
# Whether a huge sum or product overflows, or a tiny product underflows, depends on the order of the terms.
SUM = {"without": ["huge"]}
PRODUCT = {"without": ["huge", "tiny"]}
# Whether TensorFlow keeps a NaN depends on where in the segment it stands.
EXTREME = {"without": ["nan"]}
# An integer mean is open once the sum overflows.
MEAN = {"without": ["huge", "limits", "wide", "past24"]}


def sorted_segments(name, **options):
    rows = Data([6, 3])
    samples = [
        # Two rows a segment, because TensorFlow rounds a longer f16 or bf16 sum at each step.
        Sample("base", data=Data([6, 5]), segment_ids=i32([0, 0, 1, 2, 2, 3])),
        Sample("runs", data=rows, segment_ids=i32([0, 0, 0, 1, 1, 1], single=[0] * 6, distinct=range(6)), on=BOTH),
        Sample("gaps", data=rows, segment_ids=i32([0, 0, 2, 2, 5, 5], late_start=[2, 2, 3, 3, 3, 4]), on=BOTH),
        Sample("const_gaps", data=rows, segment_ids=[1, 1, 1, 4, 4, 6]),
        Sample("int64_ids", data=Data([4, 2, 3]), segment_ids=i64([0, 1, 1, 2])),
        Sample("vector", data=Data([37]), segment_ids=i32(np.arange(37) // 3), sets=EDGES),
        Sample("empty", data=Data([0, 3]), segment_ids=i32([])),
        Sample("empty_rows", data=Data([3, 0]), segment_ids=i32([0, 0, 1])),
        Sample("dynamic", data=Data([3, 2], then=[5, 2]), segment_ids=i32([0, 0, 1], reshaped=[0, 1, 1, 2, 2])),
    ]
    return Op(name, samples, **options)


def unsorted_segments(name, where=None, **options):
    def sample(label, shape, ids, count=3, then=None, **how):
        return Sample(label, data=Data(shape, where=where, then=then), segment_ids=ids, num_segments=count, **how)

    samples = [
        sample("base", [5, 6], i32([2, 0, 1, 0, 2], ordered=[0, 0, 1, 2, 2])),
        sample("unused", [5, 3], i32([3, 0, 3, 0, 1], single=[2] * 5), 5, on=BOTH),
        # A negative id drops its row.
        sample("dropped", [5, 3], i32([2, -1, 1, 0, 2], first=[-1, 0, 1, 2, 2], far=[0, 1, -9, 2, -2]), on=BOTH),
        sample("all_dropped", [2], i32([-1, -1])),
        sample("int64_ids", [4, 2, 3], i64([2, 0, 1, 0]), np.int64(3)),
        sample("matrix_ids", [2, 3, 4], i32([[2, 0, 1], [1, 1, 0]])),
        sample("scalar_id", [3], i32(1), 2),
        sample("vector", [37], i32(np.arange(37) * 5 % 13), 13, sets=EDGES),
        sample("empty", [0, 3], i32([]), 2),
        sample("no_segments", [0, 3], i32([]), 0),
        sample("dynamic", [3, 2], i32([1, 0, 1], reshaped=[0, 1, 1, 0, 0]), 2, then=[5, 2]),
    ]
    return Op(name, samples, **options)


def sparse_segments(name, **options):
    counted = name.endswith("WithNumSegments")

    def sample(label, indices, ids, data=None, count=3, **how):
        given = {"data": data or Data([5, 3]), "indices": indices, "segment_ids": ids}
        return Sample(label, **given, **({"num_segments": count} if counted else {}), **how)

    samples = [
        sample("base", i32([3, 0, 1, 4, 2], repeated=[4, 4, 0, 0, 0]), i32([0, 0, 1, 2, 2])),
        sample("gaps", i32([3, 0, 1, 4]), i32([0, 0, 3, 3], late_start=[2, 2, 2, 3]), count=6),
        sample("int64", i64([3, 0, 1]), i64([0, 1, 1]), Data([5, 2, 3]), count=2),
        sample("empty", i32([]), i32([])),
    ]
    more = [
        sample("long_segment", i32(np.arange(19) % 5), i32([0] * 19), Data([5])),
        sample("dynamic", i32([1, 0], reshaped=[4, 2, 2]), i32([0, 0], reshaped=[0, 1, 1]), Data([2, 3], then=[5, 3])),
    ]
    return Op(name, samples if counted else samples + more, **SUM, **options)


def bincounts(argument):
    def sample(label, values, size=5, weights=None, **how):
        return Sample(label, **{argument: values}, size=size, weights=weights or Values([], const=True), **how)

    values = i32([1, 3, 1, 0, 4, 1], same=[2] * 6, past_size=[1, 5, 9, 0, 4, 2**31 - 1])
    return sample, [
        sample("base", values),
        sample("weighted", values, weights=Data([6]), on=BOTH),
        sample("sizes", i32([1, 3, 1, 0]), i32(4, smaller=2, larger=9, zero=0)),
        sample("empty", i32([])),
        sample("dynamic", i32([1, 3, 1], longer=[0, 4, 4, 2, 4])),
    ]


count, COUNTS = bincounts("arr")
dense_count, DENSE_COUNTS = bincounts("input")
MATRIX = [[1, 3, 1], [0, 4, 4]]

test_op = catalogue(
    sorted_segments("SegmentSum", **SUM),
    sorted_segments("SegmentMean", **MEAN),
    sorted_segments("SegmentProd", **PRODUCT),
    sorted_segments("SegmentMax", **EXTREME),
    sorted_segments("SegmentMin", **EXTREME),
    unsorted_segments("UnsortedSegmentSum", **SUM),
    unsorted_segments("UnsortedSegmentProd", **PRODUCT),
    # TensorFlow starts from the last finite number, so it never gives the infinity beyond that one.
    unsorted_segments("UnsortedSegmentMax", where=lambda value: value != -inf, **EXTREME),
    unsorted_segments("UnsortedSegmentMin", where=lambda value: value != inf, **EXTREME),
    sparse_segments("SparseSegmentSum"),
    sparse_segments("SparseSegmentMean"),
    sparse_segments("SparseSegmentSqrtN"),
    sparse_segments("SparseSegmentSumWithNumSegments", dtypes=("float32", "float64", "int32", "int64")),
    sparse_segments("SparseSegmentMeanWithNumSegments"),
    sparse_segments("SparseSegmentSqrtNWithNumSegments"),
    Op("Bincount", [*COUNTS, count("matrix", i32(MATRIX))]),
    Op(
        "DenseBincount",
        [
            *DENSE_COUNTS,
            dense_count("rows", i32(MATRIX)),
            dense_count("weighted_rows", i32(MATRIX), weights=Data([2, 3])),
            dense_count("binary", i32([1, 3, 1, 0]), binary_output=True),
            dense_count("binary_rows", i32(MATRIX), binary_output=True),
            dense_count("int64_input", i64([1, 3, 1], past32=[1, 2**32 + 1, 3]), np.int64(5)),
        ],
    ),
)
