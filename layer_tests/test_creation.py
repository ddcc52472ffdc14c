"""Ops that make a tensor from a shape or from a few numbers."""

import numpy as np

from layercheck.catalogue import Data, Op, Sample, Values, catalogue

WIDE_FLOATS = ("float32", "float64")


def fed(names, ordinary, **sets):
    """One operand for each name, from a tuple of their values for each input set."""
    return {
        name: Values(ordinary[place], **{label: values[place] for label, values in sets.items()})
        for place, name in enumerate(names)
    }


def steps(name, ordinary, on=None, **sets):
    return Sample(name, **fed(("start", "limit", "delta"), ordinary, **sets), on=on)


def spaced(name, num, **sets):
    return Sample(name, **fed(("start", "stop"), (-1.5, 2.25), **sets), num=num)


def like(name):
    """Edge values tell whether a converter multiplies by zero."""
    return Op(
        name,
        [
            Sample("base", x=Data([3, 7])),
            Sample("scalar", x=Data([])),
            Sample("empty", x=Data([2, 0])),
            Sample("dynamic", x=Data([2, 5], then=[3, 1]), sets=["nan", "inf"], on=["float32", "int32", "bool"]),
        ],
    )


test_op = catalogue(
    Op(
        "Fill",
        [
            Sample("base", dims=[2, 3], value=Values(7)),
            Sample("edges", dims=[5], value=Values(0.1, nan=np.nan, neg_inf=-np.inf), on=WIDE_FLOATS),
            Sample("past24", dims=[5], value=Values(2**24 + 1), on=["int32", "int64"]),
            Sample("past31", dims=[5], value=Values(2**40 + 5), on=["int64"]),
            Sample("scalar", dims=np.int32([]), value=Values(7)),
            Sample("empty", dims=[2, 0], value=Values(7)),
            Sample(
                "shapes",
                dims=Values([2, 3], dtype="int64", zero=[0, 3], reshaped=[4, 1]),
                value=Values(7, const=True),
                on=["float32", "int64", "bool"],
            ),
        ],
    ),
    Op(
        "Range",
        [
            steps("base", (2, 11, 3), uneven=(-3, 8, 4), single=(4, 5, 7)),
            steps("backwards", (9, -2, -3), on=["float32", "int32", "int64"], even=(6, 0, -2), empty=(3, 3, -1)),
            # Whether the limit is left out depends on the precision in which the count is worked out.
            steps(
                "fractions",
                (0.5, 2.1, 0.25),
                on=WIDE_FLOATS,
                tenths=(0, 0.6, 0.1),
                fifths=(0, 0.6, 0.2),
                three_tenths=(0, 0.9, 0.3),
                offset=(1, 1.3, 0.1),
                backwards=(0.3, 0, -0.1),
            ),
            # Adding the step again and again drifts away from start + i * delta.
            steps("long", (0.5, 300.45, 0.1), on=WIDE_FLOATS),
            steps("past24", (2**24 + 1, 2**24 + 8, 2), on=["int32", "int64", "float64"]),
            steps("limits", (2**31 - 6, 2**31 - 1, 2), on=["int32"]),
            steps("span_past31", (-(2**30) - 9, 2**30 + 9, 2**29), on=["int32"]),
            steps("past31", (2**31 - 2, 2**31 + 3, 2), on=["int64"], far=(2**40, 2**40 + 5, 2)),
            steps("past53", (2**53 + 1, 2**53 + 6, 2), on=["int64"]),
            steps("step_past31", (1, 2**35, 2**33), on=["int64"]),
        ],
        rtol=1e-6,
    ),
    Op(
        "LinSpace",
        [
            spaced("base", 7, backwards=(3, -1.25), flat=(2.5, 2.5)),
            spaced("single", 1),
            spaced("two", np.int64(2)),
            spaced("long", 1001),
            spaced("counts", Values(5, dtype="int32", single=1, reshaped=9)),
        ],
        rtol=1e-6,
    ),
    like("ZerosLike"),
    like("OnesLike"),
)
