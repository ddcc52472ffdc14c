"""Ops that reduce, scan or rank along axes."""

from math import inf, nan

import numpy as np

from layercheck.catalogue import EDGES, INTEGERS, Data, Op, Sample, Values, catalogue, reduction

EMPTY_AXES = np.int32([])
OVERFLOWING_INTEGERS = ("limits", "wide", "past24", "past31", "past53")
# Neighbours that become equal in a narrower type. The greatest is in the middle, and the least is last.
NEIGHBOURS = {
    "int32": [2**24 + 4, 2**24 + 5, 2**24 + 3],
    "int64": [2**53 + 4, 2**53 + 5, 2**53 + 3],
    "float64": [1.0, 1 + 1e-12, 1 - 1e-12],
}


def neighbours(**arguments):
    return [Sample("neighbours", on=[dtype], input=Values(values), **arguments) for dtype, values in NEIGHBOURS.items()]


def logical(name, neutral):
    """Random booleans would nearly always reduce to one answer, so a few fixed places hold the deciding value."""

    def mask(shape, *deciding):
        values = np.full(shape, neutral)
        values.flat[list(deciding)] = not neutral
        return values

    rows = Values(mask([3, 37], 36, 74), undecided=mask([3, 37]), decided=~mask([3, 37]))
    samples = [
        Sample("base", input=Values(mask([5, 3, 4], 0, 17, 21, 59)), axis=[1]),
        Sample("last_axis", input=rows, axis=-1),
        Sample("keep_dims", input=Values(mask([2, 3, 4, 5], 7, 119)), axis=[-1, 1], keep_dims=True),
        Sample("all_axes", input=Values(mask([3, 1, 5], 14), undecided=mask([3, 1, 5])), axis=[0, 1, 2]),
        Sample("no_axes", input=Values(mask([3, 5], 4, 6)), axis=EMPTY_AXES),
        Sample("int64_axis", input=Values(mask([3, 5], 4, 6)), axis=np.int64([0])),
        Sample("scalar", input=Values(True, false=False), axis=EMPTY_AXES),
        Sample("empty_axis", input=Data([0, 2]), axis=[0]),
        Sample("empty_result", input=Data([0, 2]), axis=[1]),
        Sample("dynamic", input=Values(mask([2, 5], 3), reshaped=mask([3, 17], 50)), axis=[1]),
    ]
    return Op(name, samples, dtypes=["bool"])


def extremum(name):
    special = Values([1, 5, 3], nan_first=[nan, 1, 3], nan_inside=[1, nan, 3], nan_last=[1, 3, nan], inf=[inf] * 3)
    return reduction(name, more=[Sample("special", input=special, axis=[0]), *neighbours(axis=[0])])


def arg_extremum(name, *more):
    def samples(dtype):
        yield Sample("base", input=Data([11, 5, 4]), dimension=1)
        yield Sample("last_axis", input=Data([9, 37]), dimension=-1, sets=EDGES, on=["float32", "int32"])
        yield Sample("int32_output", input=Data([5, 19]), dimension=np.int64(0), output_type="int32")
        yield Sample("vector", input=Values([2, 7, -4, 7, -4], equal=[3] * 5, inf=[inf] * 5), dimension=0)
        yield Sample("one_candidate", input=Data([3, 1]), dimension=1)
        yield Sample("empty_result", input=Data([0, 3]), dimension=1)
        yield Sample("dynamic", input=Data([9, 5], then=[11, 17]), dimension=1)
        yield from neighbours(dimension=0)
        yield from more

    # TensorFlow doesn't say how NaN ranks.
    return Op(name, samples, without=["nan"])


def scan(name, **options):
    samples = [
        Sample("base", x=Data([7, 3, 4]), axis=1),
        Sample("exclusive", x=Data([5, 7]), axis=1, exclusive=True, sets=EDGES),
        Sample("negative_axis", x=Data([5, 7]), axis=-1),
        Sample("exclusive_negative_axis", x=Data([5, 7]), axis=-2, exclusive=True),
        Sample("reverse", x=Data([5, 7]), axis=np.int64(0), reverse=True),
        Sample("exclusive_reverse", x=Data([19]), axis=0, exclusive=True, reverse=True),
        Sample("one_step", x=Data([3, 1]), axis=1, exclusive=True),
        Sample("empty", x=Data([2, 0]), axis=1),
        Sample("dynamic", x=Data([2, 5], then=[3, 17]), axis=1),
    ]
    return Op(name, samples, **options)


def mean_samples(dtype):
    if dtype in ("int64", "uint64"):
        # TensorFlow sums integers in 64 bits before it divides. A sum that wraps around has no meaningful mean.
        yield Sample("base", input=Data([11, 3, 4], where=lambda value: abs(int(value)) < 2**60), axis=[1])
        return
    yield from reduction("Mean").samples(dtype)
    # Converters turn a mean over height and width into a pooling op.
    yield Sample("spatial", input=Data([2, 5, 7, 3]), axis=[1, 2], keep_dims=True)


def product_samples(dtype):
    # A long row of the usual integers would nearly always hold a zero, and overflow where it didn't.
    return reduction("Prod", between=(1, 3) if dtype in INTEGERS else None).samples(dtype)


def norm_samples(dtype):
    # The squares must fit in int8: the root of a sum that wrapped around means nothing.
    yield Sample("base", input=Data([11, 3, 4], between=(-5, 6)), axis=[1])
    yield Sample("keep_dims", input=Data([2, 3, 4, 37]), axis=np.int64([-1, 1]), keep_dims=True)
    yield Sample("all_axes", input=Data([3, 1, 5]), axis=[0, 1, 2])
    yield Sample("no_axes", input=Values([-1.5, 2]), axis=EMPTY_AXES)
    yield Sample("axis_of_one", input=Values([[-1.5], [2]]), axis=[1])
    yield Sample("scalar", input=Values(-1.5), axis=EMPTY_AXES)
    yield Sample("empty_axis", input=Data([0, 2]), axis=[0])
    yield Sample("dynamic", input=Data([2, 5], then=[3, 17]), axis=[1])


L2_LOSS = [
    Sample("base", t=Data([2, 3])),
    Sample("vector_tail", t=Data([67])),
    Sample("scalar", t=Values(-3)),
    Sample("empty", t=Data([0, 2])),
    Sample("dynamic", t=Data([2, 5], then=[3, 17])),
]
TOP_K = [
    Sample("base", input=Data([5, 19]), k=4),
    Sample("unsorted", input=Data([3, 19]), k=5, sorted=False),
    Sample("one", input=Data([2, 3, 37]), k=1, sets=EDGES),
    Sample("whole_row", input=Data([3, 37]), k=37, sets=EDGES),
    Sample("none", input=Data([3]), k=0),
    Sample("changing_k", input=Data([2, 7]), k=Values(3, dtype="int32", all=7, none=0)),
    Sample("int64_k", input=Data([2, 7]), k=np.int64(3)),
    Sample("int64_indices", input=Data([2, 7]), k=3, index_type="int64"),
    Sample("int16_indices", input=Data([2, 7]), k=np.int16(3), index_type="int16"),
    Sample("empty", input=Data([0, 5]), k=2),
    Sample("dynamic", input=Data([2, 5], then=[3, 17]), k=3),
    *neighbours(k=2),
]

# Whether a float sum or product of huge or tiny values leaves the range depends on the order of its terms.
test_op = catalogue(
    logical("All", neutral=True),
    logical("Any", neutral=False),
    extremum("Max"),
    extremum("Min"),
    reduction("Sum", without=["huge"]),
    Op("Mean", mean_samples, without=["huge"]),
    Op("Prod", product_samples, without=["huge", "tiny"]),
    Op("EuclideanNorm", norm_samples, without=["huge", "tiny", "ties", *OVERFLOWING_INTEGERS]),
    Op("L2Loss", L2_LOSS, without=["huge", "tiny"]),
    arg_extremum("ArgMax", Sample("int16_output", input=Data([5, 19]), dimension=-2, output_type="int16")),
    arg_extremum("ArgMin"),
    scan("Cumsum", without=["huge"]),
    scan("Cumprod", without=["huge", "tiny"]),
    # TensorFlow doesn't say how NaN ranks.
    Op("TopKV2", TOP_K, without=["nan"]),
)
