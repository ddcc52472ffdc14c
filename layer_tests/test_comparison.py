"""Comparisons, and logic on booleans and on bits."""

import numpy as np

from layercheck.catalogue import Data, Op, Sample, Values, binary, catalogue

TRUTH_TABLE = [(True, True), (True, False), (False, True), (False, False)]
# Neighbours that become equal in a narrower dtype.
NEIGHBOURS = {"int32": (2**24, 2**24 + 1), "int64": (2**53, 2**53 + 1), "float64": (1, 1 + 1e-12)}


def comparison(name, *more):
    neighbours = [
        Sample("neighbours", x=Values([low, high, low]), y=Values([high, low, low]), on=[dtype])
        for dtype, (low, high) in NEIGHBOURS.items()
    ]
    # On a grid, so that operands are often equal.
    return binary(name, telling=["ties"], step=1, more=[*neighbours, *more])


def logical(name, neutral):
    return binary(name, scalars=[(True, neutral), *TRUTH_TABLE], telling=["zeros", "ties"])


def shift(name):
    """TensorFlow leaves a shift open unless it is at least 0 and less than the width."""
    every_distance = [
        Sample("every_distance", x=Data([bits]), y=Values(np.arange(bits)), on=[dtype], sets=["limits"])
        for dtype, bits in {"int32": 32, "int64": 64, "uint32": 32, "uint64": 64}.items()
    ]
    return binary(
        name,
        between=((-100, 100), (0, 8)),
        where=(None, lambda distance: 0 <= distance < 8),
        scalars=[(77, 3), (-77, 1)],
        more=every_distance,
    )


def bitwise(name):
    return binary(name, between=((-128, 128), (-128, 128)), scalars=[(12, 10), (-7, 3)])


# With this attribute, shapes that don't broadcast give one scalar.
INCOMPATIBLE = Sample("incompatible_shapes", x=Data([2]), y=Data([3]), incompatible_shape_error=False)

test_op = catalogue(
    comparison("Equal", INCOMPATIBLE),
    comparison("NotEqual", INCOMPATIBLE),
    comparison("Less"),
    comparison("LessEqual"),
    comparison("Greater"),
    comparison("GreaterEqual"),
    # It doesn't broadcast.
    Op(
        "ApproximateEqual",
        [
            Sample("base", x=Data([67]), y=Data([67]), flips=False),
            Sample("near", x=Values([1, 2, 3]), y=Values([1, 2.5, 3]), flips=True),
            Sample("default_tolerance", x=Values([0, 0, 0]), y=Values([2.0**-17, 2.0**-16, -(2.0**-17)])),
            # No pair is exactly the tolerance apart: there TensorFlow's kernel and its documentation disagree.
            Sample("tolerance", x=Values([1, 1, 1, 1]), y=Values([1.49, 1.51, 0.51, 0.49]), tolerance=0.5),
            Sample("scalars", x=Values(2), y=Values(2, apart=3)),
            Sample("empty", x=Data([0, 3]), y=Data([0, 3])),
            Sample("dynamic", x=Data([3, 5], then=[2, 9]), y=Data([3, 5], then=[2, 9]), sets=["ties"]),
        ],
        elementwise=True,
    ),
    logical("LogicalAnd", neutral=True),
    logical("LogicalOr", neutral=False),
    bitwise("BitwiseAnd"),
    bitwise("BitwiseOr"),
    bitwise("BitwiseXor"),
    shift("LeftShift"),
    shift("RightShift"),
)
