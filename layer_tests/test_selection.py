"""Elementwise ops of three or more operands, and Bucketize."""

from math import inf

from layercheck.catalogue import (
    COMPLEX,
    EDGES,
    FLOATS,
    UNSIGNED,
    Data,
    Op,
    Sample,
    Values,
    catalogue,
    cpu_dtypes,
    unary,
)

CHANGING = Data([2, 5], then=[3, 17])


def mask(shape, **options):
    return Data(shape, dtype="bool", edges=False, **options)


def select(name, branches, *more):
    """`branches` are the raw op's names for its second and third operand."""

    def sample(label, condition, *operands, **how):
        return Sample(label, condition=condition, **dict(zip(branches, operands, strict=True)), **how)

    either = Values(True, dtype="bool", false=False)
    samples = [
        sample("base", mask([67]), Data([67]), Data([67])),
        sample("scalar_condition", either, Data([2, 3]), Data([2, 3])),
        sample("scalars", either, Values(1.5), Values(-2.5)),
        # Select applies a vector to the first axis, and SelectV2 to the last.
        sample("vector", Values([True, False, False], dtype="bool"), Data([3, 2, 3]), Data([3, 2, 3])),
        # A rewrite into a product with the mask would let NaN and infinities through.
        sample("or_zero", mask([67]), Data([67]), Values([0] * 67, const=True), sets=["nan", "inf"]),
        sample("empty", mask([0, 3]), Data([0, 3]), Data([0, 3])),
        sample("dynamic", mask([2, 5], then=[3, 17]), CHANGING, CHANGING),
    ]
    return Op(name, [*samples, *more], elementwise=True)


def clip_samples(dtype):
    """TensorFlow asks for a lower bound that isn't above the upper one."""

    def clip(name, t, low, high, **how):
        return Sample(name, t=t, clip_value_min=low, clip_value_max=high, **how)

    low, high = (-1.25, 2.1) if dtype in FLOATS else (2 if dtype in UNSIGNED else -4, 6)
    yield clip("base", Data([67]), low, high)
    yield clip("tensor_bounds", Data([3, 5]), Data([3, 5], between=(-2, 0)), Data([3, 5], between=(0, 2)))
    yield clip("mixed_bounds", Data([3, 5]), -0.5, Data([3, 5], between=(0, 2)))
    yield clip("equal_bounds", Data([5]), 1.5, 1.5)
    yield clip("relu6_bounds", Data([67], between=(-4, 10)), 0.0, 6.0, sets=EDGES)
    yield clip("no_upper_bound", Data([67]), -1.0, inf, sets=EDGES)
    yield clip("large_bounds", Data([67]), -(2**24) - 1, 2**24 + 3, on=["int32"], sets=EDGES)
    yield clip("large_bounds", Data([67]), -(2**32), 2**40 + 1, on=["int64"], sets=EDGES)
    yield clip("scalar", Values(2.5, below=-3, inside=0.5), low, high)
    yield clip("empty", Data([0, 3]), low, high)
    yield clip("dynamic", CHANGING, low, high)


test_op = catalogue(
    select("Select", ("x", "y")),
    select(
        "SelectV2",
        ("t", "e"),
        Sample("broadcast", condition=Values([[True], [False]], dtype="bool"), t=Data([3, 1, 1]), e=Data([5])),
        Sample("rank6", condition=mask([2, 1, 2, 3, 2, 2]), t=Data([2, 1, 2, 3, 2, 2]), e=Data([2])),
    ),
    # Complex numbers have no order to clip by.
    Op(
        "ClipByValue",
        clip_samples,
        dtypes=[dtype for dtype in cpu_dtypes("ClipByValue") if dtype not in COMPLEX],
        elementwise=True,
    ),
    Op(
        "AddN",
        [
            Sample("base", inputs=[Data([67])] * 3),
            Sample("one", inputs=[Data([2, 3])]),
            Sample("eleven", inputs=[Data([2, 3])] * 11),
            Sample("scalars", inputs=[Values(1.5), Values(-4.25)]),
            Sample("empty", inputs=[Data([0, 3])] * 2),
            Sample("dynamic", inputs=[CHANGING] * 3),
        ],
        rtol=1e-6,
        elementwise=True,
        # What overflows or cancels depends on the order of the sum.
        without=["huge"],
    ),
    unary(
        "Bucketize",
        attrs={"boundaries": [-2.5, -1.0, 0.0, 0.5, 3.0]},
        # NaN has no place among the boundaries.
        without=["nan"],
        more=[
            Sample("repeated", input=Values([0, 1, 1.5, 2, 3]), boundaries=[1.0, 1.0, 2.0, 2.0]),
            Sample("no_boundaries", input=Data([5]), boundaries=[]),
            Sample("large", input=Values([2**24 - 1, 2**24, 2**30]), boundaries=[2.0**24], on=["int32", "int64"]),
        ],
    ),
)
