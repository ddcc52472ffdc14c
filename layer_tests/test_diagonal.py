"""Ops that build, read or mask the diagonals of a batch of matrices."""

import numpy as np

from layercheck.catalogue import Data, Op, Sample, Values, catalogue

ALIGNMENTS = ("LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT")  # Besides the default, RIGHT_LEFT.
BAND = [-1, 2]


def band(name, lower, upper, shape=(2, 4, 5), then=None, **how):
    return Sample(name, input=Data(shape, then=then), num_lower=lower, num_upper=upper, **how)


def build(name, shape, k, rows=-1, columns=-1, padding=0, then=None, **more):
    sizes = {"num_rows": rows, "num_cols": columns}
    return Sample(
        name, diagonal=Data(shape, then=then), k=k, **sizes, padding_value=Values(padding, const=True), **more
    )


def read(name, shape, k, padding=0, then=None, **more):
    return Sample(name, input=Data(shape, then=then), k=k, padding_value=Values(padding, const=True), **more)


def write(name, shape, diagonal, k, **more):
    return Sample(name, input=Data(shape), diagonal=Data(diagonal), k=k, **more)


test_op = catalogue(
    Op(
        "MatrixBandPart",
        [
            band("base", 1, 2),
            band("lower_triangle", -1, 0, sets=["nan", "inf"]),
            band("upper_triangle", np.int64(0), np.int64(-1), shape=(5, 3), sets=["nan", "inf"]),
            band("diagonal", 0, 0),
            band("whole_width", 4, 1),
            band("empty", 0, 0, shape=(0, 3, 3)),
            band("dynamic", 1, 0, shape=(3, 3), then=(5, 2)),
            band("bands", Values(1, dtype="int32", lower=-1, both=-1), Values(0, dtype="int32", upper=-1, both=-1)),
        ],
    ),
    Op(
        "MatrixDiag",
        [
            Sample("base", diagonal=Data([2, 5])),
            Sample("vector", diagonal=Data([4])),
            Sample("size_1", diagonal=Data([2, 3, 1])),
            Sample("empty", diagonal=Data([2, 0])),
            Sample("dynamic", diagonal=Data([2, 3], then=[1, 5])),
        ],
    ),
    Op("MatrixDiagV2", [build("base", [2, 5], 0), build("band", [2, 4, 4], BAND, padding=9)]),
    Op(
        "MatrixDiagV3",
        [
            build("base", [2, 5], 0),
            build("above", [3], 2),
            build("below_padded", [2, 3], -1, padding=9),
            build("wide", [2, 3], 1, rows=3, columns=5),
            build("rows_only", [3], -1, rows=5),
            build("band", [2, 4, 4], BAND, padding=9),
            *(build(align.lower(), [4, 4], BAND, align=align) for align in ALIGNMENTS),
            build("empty", [0, 3], 0),
            build("dynamic", [2, 3], 0, then=[1, 5]),
        ],
    ),
    Op(
        "MatrixDiagPart",
        [
            Sample("base", input=Data([2, 4, 4])),
            Sample("wide", input=Data([3, 5])),
            Sample("tall", input=Data([2, 1, 5, 3])),
            Sample("empty", input=Data([0, 3, 3])),
            Sample("dynamic", input=Data([2, 3], then=[5, 4])),
        ],
    ),
    Op("MatrixDiagPartV2", [read("base", [2, 4, 5], 0), read("band", [2, 4, 5], BAND, padding=9)]),
    Op(
        "MatrixDiagPartV3",
        [
            read("base", [2, 4, 5], 0),
            read("above", [5, 3], 1),
            read("corner", [2, 4, 5], -3),
            read("band", [2, 4, 5], BAND, padding=9),
            read("band_below", [5, 3], [-4, -1], padding=9),
            *(read(align.lower(), [4, 4], BAND, padding=9, align=align) for align in ALIGNMENTS),
            read("empty", [0, 3, 3], 0),
            read("dynamic", [2, 3], 1, then=[5, 4]),
        ],
    ),
    Op(
        "MatrixSetDiagV3",
        [
            write("base", [2, 4, 4], [2, 4], 0),
            write("wide", [3, 5], [3], 0),
            write("tall", [2, 5, 3], [2, 3], 0),
            write("above", [2, 4, 5], [2, 3], 2),
            write("band", [2, 4, 4], [2, 4, 4], BAND),
            write("band_unbatched", [4, 4], [4, 4], BAND),
            *(write(align.lower(), [2, 4, 4], [2, 4, 4], BAND, align=align) for align in ALIGNMENTS),
            write("empty", [0, 3, 3], [0, 3], 0),
            Sample("dynamic", input=Data([2, 3], then=[5, 4]), diagonal=Data([2], then=[4]), k=0),
        ],
    ),
)
