"""Ops that read or write elements by index, and ops that find indices.

TensorFlow's CPU kernels refuse an index that is negative or out of range, so only OneHot is given one.
"""

import numpy as np

from layercheck.catalogue import EDGES, Data, Op, Sample, Values, catalogue, cpu_dtypes

BOTH = ("float32", "int32")


def index(ordinary, dtype="int32", **sets):
    return Values(ordinary, dtype=dtype, **sets)


def no_indices(*shape):
    return index(np.zeros(shape))


def scatter(name, *more, repeats=True, **options):
    """ScatterNd takes the shape of its result, and the TensorScatter ops a tensor to start from."""

    def sample(label, shape, indices, updates, then=None, **how):
        target = (
            {"shape": np.array(shape, indices.dtype)} if name == "ScatterNd" else {"tensor": Data(shape, then=then)}
        )
        return Sample(label, **target, indices=indices, updates=Data(updates), **how)

    samples = [
        sample("base", [5, 6], index([[3], [0], [4]]), [3, 6]),
        sample("elements", [3, 4], index([[2, 1], [0, 3], [1, 1]], "int64", boundary=[[0, 0], [2, 3], [0, 3]]), [3]),
        sample("batched", [3, 2, 4], index([[[2, 1], [0, 0]], [[1, 1], [2, 0]]]), [2, 2, 4]),
        sample("no_indices", [3, 2], no_indices(0, 1), [0, 2]),
        sample("dynamic", [4, 9], index([[3], [1]], reshaped=[[0], [2]]), [2, 9], then=[7, 9]),
    ]
    if repeats:
        samples.append(sample("repeated", [4, 8], index([[1], [3], [1], [1]]), [4, 8], on=BOTH))
    return Op(name, [*samples, *more], **options)


def stitch(name, *more):
    """Every index up to the largest is given: TensorFlow leaves a gap uninitialised."""
    return Op(
        name,
        [
            Sample("base", indices=[index([3, 0]), index([1, 4, 2])], data=[Data([2, 4]), Data([3, 4])]),
            Sample("all_const_indices", indices=[[3, 0], [1, 2]], data=[Data([2, 3]), Data([2, 3])]),
            Sample("mixed_ranks", indices=[index(2), index([[4, 0], [1, 3]])], data=[Data([3]), Data([2, 2, 3])]),
            Sample("one_empty", indices=[no_indices(0), index([1, 2, 0])], data=[Data([0]), Data([3])]),
            *more,
        ],
    )


def uniques(dtype):
    # In the 16-bit floats alone, TensorFlow tells 0.0 from -0.0.
    sets = set(EDGES) - {"zeros"} if dtype in ("float16", "bfloat16") else None
    yield Sample("base", x=Data([37]), sets=sets)
    yield Sample("repeated", x=Values([4, -1, 4, 7, -1, 4], same=[3] * 6), out_idx="int64", on=BOTH)
    yield Sample("empty", x=Data([0]))
    yield Sample("dynamic", x=Values([2, 1, 2], reshaped=[5, 5, 3, 9, 3]))


def one_hot(name, indices, depth=4, on_value=5, off_value=2, **more):
    values = {"on_value": Values(on_value, const=True), "off_value": Values(off_value, const=True)}
    return Sample(name, indices=indices, depth=depth, **values, **more)


def one_hots(dtype):
    yield one_hot("base", index([2, 0, 3], boundary=[0, 3, 3]), off_value=0 if dtype == "bool" else 2)
    yield one_hot("out_of_range", index([1, 4, 0], negative=[-1, 2, -4], far=[-5, 2**31 - 1, 1]))
    yield one_hot("int64", index([1, 3], "int64", past31=[2**32 + 1, 2], negative=[-(2**32) + 1, -(2**31)]), 4, 1, 0)
    yield one_hot("uint8", index([1, 255, 3], "uint8"))
    yield one_hot("first_axis", index([[1, 3, 0], [2, 2, 1]]), axis=0)
    yield one_hot("middle_axis", index([[1, 3, 0], [2, 2, 1]]), axis=1)
    yield one_hot("scalar", index(2))
    yield one_hot("mask", index([1, 2]), on_value=0.5, off_value=-np.inf)
    yield one_hot("past24", index([1, 2]), on_value=2**24 + 1, off_value=-3, on=["int32", "int64"])
    yield one_hot("depth_1", index([0, 1, 0]), depth=1)
    yield one_hot("depth_0", index([1, 2]), depth=0)
    yield one_hot("no_indices", no_indices(0))
    yield one_hot("dynamic", index([1, 2], reshaped=[3, 0, 1]))


test_op = catalogue(
    Op(
        "Gather",
        [
            Sample("base", params=Data([5, 4]), indices=index([3, 0, 4, 1], repeated=[4, 4, 0, 4])),
            Sample("matrix", params=Data([5]), indices=index([[3, 0], [4, 1]], "int64"), validate_indices=False),
            Sample("no_indices", params=Data([3]), indices=no_indices(0)),
        ],
    ),
    Op(
        "GatherV2",
        [
            Sample("base", params=Data([2, 5, 3]), indices=index([3, 0, 4, 1], repeated=[4, 4, 0, 4]), axis=1),
            Sample("vector", params=Data([9]), indices=index(np.arange(19) * 4 % 9), axis=0, on=BOTH, sets=["past24"]),
            Sample("last_axis", params=Data([2, 5]), indices=index([[3, 0], [4, 1]], "int64"), axis=np.int64(-1)),
            Sample("scalar_index", params=Data([3, 4]), indices=index(2), axis=1, flips=True),
            Sample("int16", params=Data([5, 2]), indices=index([3, 0], "int16"), axis=0),
            Sample("batch", params=Data([2, 5, 3]), indices=index([[3, 0], [4, 1]]), axis=1, batch_dims=1),
            Sample("batch_later_axis", params=Data([2, 3, 5]), indices=index([[3, 0], [4, 1]]), axis=2, batch_dims=1),
            Sample(
                "batch_negative", params=Data([2, 1, 5]), indices=index([[[3, 0]], [[4, 1]]]), axis=-1, batch_dims=-1
            ),
            Sample("batch_whole", params=Data([2, 5]), indices=index([3, 1]), axis=1, batch_dims=1),
            Sample("no_indices", params=Data([3]), indices=no_indices(0), axis=0, flips=True),
            Sample("no_indices_matrix", params=Data([3, 2]), indices=no_indices(2, 0), axis=0),
            Sample("empty_rows", params=Data([3, 0]), indices=index([2, 0]), axis=0),
            Sample("dynamic", params=Data([3, 2], then=[6, 4]), indices=index([2, 0], reshaped=[5, 1, 3]), axis=0),
        ],
    ),
    Op(
        "GatherNd",
        [
            Sample("base", params=Data([3, 4, 5]), indices=index([[2, 1], [0, 3]], repeated=[[2, 3], [2, 3]])),
            Sample("elements", params=Data([3, 4]), indices=index([[[2, 1], [0, 3]], [[0, 0], [2, 3]]], "int64")),
            Sample("scalar", params=Values([[1, 2], [3, 4]]), indices=index([1, 0])),
            Sample("no_indices", params=Data([3, 4]), indices=no_indices(0, 2)),
            Sample("whole_tensor", params=Data([3, 4]), indices=no_indices(2, 0)),
            Sample("dynamic", params=Data([3, 2], then=[6, 4]), indices=index([[2], [0]], reshaped=[[5], [1], [3]])),
        ],
    ),
    scatter("ScatterNd", rtol=1e-6),
    scatter("TensorScatterAdd", rtol=1e-6),
    scatter("TensorScatterSub", rtol=1e-6),
    # Whether these two pass a NaN on depends on how TensorFlow was vectorised.
    scatter("TensorScatterMax", without=["nan"]),
    scatter("TensorScatterMin", without=["nan"]),
    # Which of two writes to one place wins is left open.
    scatter("TensorScatterUpdate", repeats=False),
    Op(
        "DynamicPartition",
        [
            Sample("base", data=Data([5, 4]), partitions=index([1, 0, 2, 1, 0], gap=[2, 0, 2, 2, 0]), num_partitions=3),
            Sample("long", data=Data([67]), partitions=index(np.arange(67) ** 2 % 3), num_partitions=2),
            Sample("matrix", data=Data([2, 2, 3]), partitions=index([[1, 0], [0, 1]]), num_partitions=2),
            Sample("scalar", data=Data([3]), partitions=index(1), num_partitions=2),
            Sample("empty", data=Data([0, 2]), partitions=no_indices(0), num_partitions=2),
            Sample("dynamic", data=Data([2], then=[3]), partitions=index([1, 0], reshaped=[0, 1, 0]), num_partitions=2),
        ],
    ),
    # The later of two writes to one place wins, which ParallelDynamicStitch doesn't promise.
    stitch("DynamicStitch", Sample("repeated", indices=[index([0, 1, 2]), index([2, 0])], data=[Data([3]), Data([2])])),
    stitch("ParallelDynamicStitch"),
    Op("OneHot", one_hots),
    Op(
        "Where",
        [
            Sample("base", condition=Data([3, 7])),
            Sample("hits", condition=Values([0, 1, 1, 0], none=[0] * 4, every=[1] * 4), on=["bool", "float32"]),
            Sample("rank4", condition=Data([2, 3, 2, 4]), on=["bool"]),
            Sample("empty", condition=Data([2, 0]), on=["bool"]),
            Sample("dynamic", condition=Data([4, 8], then=[7, 5]), on=["bool"]),
        ],
        # TensorFlow's kernel refuses f16, which it is registered for, and scalars.
        dtypes=[dtype for dtype in cpu_dtypes("Where") if dtype != "float16"],
    ),
    Op("Unique", uniques),
    Op("UniqueWithCounts", uniques),
    Op(
        "ListDiff",
        [
            Sample("base", x=Values([4, 1, 4, 7, 2, 1]), y=Values([1, 9, 7], none=[5, 6, 8], repeated=[4, 4, 1])),
            Sample("edges", x=Data([19]), y=Data([2]), sets=["nan", "zeros", "past24", "past31"], on=[*BOTH, "int64"]),
            Sample("int64", x=Values([4, 1, 4, 7]), y=Values([4], every=[7, 4, 1]), out_idx="int64"),
            Sample("empty_x", x=Data([0]), y=Data([2])),
            Sample("empty_y", x=Data([3]), y=Data([0])),
        ],
    ),
    Op(
        "InvertPermutation",
        [
            Sample("base", x=Values([3, 0, 4, 1, 2], reverse=[4, 3, 2, 1, 0])),
            Sample("empty", x=Values([])),
            Sample("dynamic", x=Values([2, 0, 1], reshaped=np.arange(37) * 5 % 37), on="all"),
        ],
    ),
    Op(
        "UnravelIndex",
        [
            Sample("base", indices=Values([7, 22, 13], boundary=[0, 23, 12]), dims=Values([2, 3, 4], const=True)),
            Sample("scalar", indices=Values(7), dims=Values([3, 4])),
            Sample("one_axis", indices=Values([3, 1]), dims=Values([5])),
            Sample("past24", indices=Values([2**24 + 1, 2**30 - 1]), dims=Values([2**15, 2**15 + 1])),
            Sample("past31", indices=Values([2**32 + 5, 3]), dims=Values([2**20, 2**20]), on=["int64"]),
        ],
    ),
)
