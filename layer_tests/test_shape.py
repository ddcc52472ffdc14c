"""Ops that read or change a tensor's shape, and ops that hand a tensor on as it is."""

import numpy as np
import tensorflow as tf

from layercheck.catalogue import COMPLEX, FLOATS, INTEGERS, Data, Op, Sample, Values, catalogue

NONE = np.int32([])
# TensorFlow raises on these, which is what the op is for.
NOT_FINITE = ("nan", "inf", "neg_inf")


def passthrough(name, operand="input", without=(), **attrs):
    return Op(name, [Sample("base", **{operand: Data([3, 7])}, **attrs)], without=without)


def measure(name, *more):
    """The values don't matter, and a converter folds the op away unless a size is unknown."""
    return Op(
        name,
        [
            Sample("base", input=Data([2, 3, 5], then=[4, 3, 1]), sets=()),
            Sample("static", input=Data([2, 1, 5])),
            Sample("empty", input=Data([2, 3], then=[2, 0])),
            Sample("unknown_rank", input=Data([2, 3], then=[4, 1, 5])),
            *more,
        ],
    )


def extremes(dtype):
    if dtype in INTEGERS:
        return [np.iinfo(dtype).min, np.iinfo(dtype).max, np.iinfo(dtype).max // 3]
    return [np.nan, np.inf, -np.inf, 0.1]


def constants(dtype):
    """A Reshape to a fed shape keeps the constant in the model, so that the runtime has to read it."""

    def sample(name, value, **more):
        return Sample(name, value=value, reshape_to=Values([-1], dtype="int32"), flips=False, **more)

    yield sample("base", Data([3, 7], const=True))
    yield sample("extremes", Values(extremes(dtype), const=True), on=FLOATS + INTEGERS)
    # A GraphDef stores one value for all elements, in a field that depends on the dtype.
    yield sample("splat", Values(3, const=True), fills=[2, 3], on=(*FLOATS, "int64", "uint8", "bool"))
    yield sample("last_value_repeats", Values([1.5, -2.5], const=True), fills=[2, 3])
    yield sample("scalar", Values(-2.5, const=True))
    yield sample("empty", Data([2, 0], const=True))
    yield Sample("as_output", value=Data([3], const=True))


def constant(value, fills=None, reshape_to=None):
    if fills:
        value = tf.compat.v1.constant(tf.get_static_value(value).tolist(), value.dtype, fills)
    return value if reshape_to is None else tf.reshape(value, reshape_to)


test_op = catalogue(
    Op(
        "Reshape",
        [
            Sample("base", tensor=Data([2, 3, 4]), shape=[4, 6]),
            Sample("inferred", tensor=Data([2, 3, 4]), shape=np.int64([3, -1, 2])),
            Sample("to_scalar", tensor=Values([[2.5]]), shape=NONE),
            Sample("from_scalar", tensor=Values(2.5), shape=[1, -1]),
            Sample("rank7", tensor=Data([4, 6]), shape=[2, 1, 3, 1, 2, 1, 2]),
            # A 0 is a size here. In ONNX and OpenVINO it can mean "copy the input's size".
            Sample("empty", tensor=Data([0, 3]), shape=[3, 0], flips=True),
            Sample("empty_inferred", tensor=Data([2, 0]), shape=[-1, 4]),
            Sample("dynamic", tensor=Data([2, 6], then=[5, 6]), shape=[-1, 3]),
            Sample("shapes", tensor=Data([2, 6]), shape=Values([3, 4], dtype="int32", inferred=[-1, 2], row=[1, 12])),
        ],
    ),
    Op(
        "ExpandDims",
        [
            Sample("base", input=Data([3, 7]), axis=1),
            Sample("last_axis", input=Data([3, 7]), axis=np.int64(-1)),
            Sample("axis_in_vector", input=Data([3, 7]), axis=[-3]),
            Sample("scalar", input=Values(2.5), axis=0),
            Sample("empty", input=Data([3, 0]), axis=0),
            Sample("dynamic", input=Data([2, 3], then=[4, 5]), axis=-2),
        ],
    ),
    Op(
        "Squeeze",
        [
            Sample("base", input=Data([1, 3, 1, 7]), axis=[2]),
            Sample("all_axes", input=Data([1, 3, 1, 7])),
            Sample("negative_axes", input=Data([1, 3, 1, 1]), axis=[-1, 0]),
            Sample("repeated_axis", input=Data([3, 1, 1]), axis=[1, -2]),
            Sample("to_scalar", input=Values([[2.5]])),
            Sample("empty", input=Data([3, 1, 0]), axis=[1]),
            Sample("dynamic", input=Data([2, 1, 3], then=[1, 1, 5]), axis=[1]),
            Sample("dynamic_all_axes", input=Data([2, 1, 3], then=[1, 1, 3])),
        ],
    ),
    Op(
        "Transpose",
        [
            Sample("base", x=Data([2, 3, 5]), perm=[2, 0, 1]),
            Sample("matrix", x=Data([17, 9]), perm=np.int64([1, 0])),
            Sample("channels_first", x=Data([2, 3, 4, 5]), perm=[0, 3, 1, 2]),
            Sample("sizes_of_1", x=Data([1, 3, 1, 2]), perm=[3, 2, 0, 1]),
            Sample("negative_axes", x=Data([2, 3, 4]), perm=[-1, 0, -2]),
            Sample("rank7", x=Data([2, 3, 2, 2, 2, 3, 2]), perm=[6, 4, 2, 0, 5, 3, 1]),
            Sample("empty", x=Data([2, 0, 3]), perm=[2, 0, 1]),
            Sample("dynamic", x=Data([2, 3], then=[5, 4]), perm=[1, 0]),
            Sample("perms", x=Data([2, 3, 4]), perm=Values([1, 2, 0], dtype="int32", reverse=[2, 1, 0])),
        ],
    ),
    Op(
        "ConjugateTranspose",
        [
            Sample("base", x=Data([2, 3, 5]), perm=[2, 0, 1]),
            Sample("dynamic", x=Data([2, 3], then=[5, 4]), perm=np.int64([1, 0]), on=["complex64"]),
        ],
    ),
    Op(
        "BroadcastTo",
        [
            Sample("base", input=Data([3, 1, 5]), shape=[2, 3, 4, 5]),
            Sample("scalar", input=Values(2.5), shape=np.int64([2, 3])),
            Sample("rank5", input=Data([2, 1, 3, 1, 2]), shape=[2, 2, 3, 3, 2]),
            Sample("to_empty", input=Data([1, 3]), shape=[0, 3], flips=True),
            Sample("empty", input=Data([0]), shape=[2, 0]),
            Sample("dynamic", input=Data([1, 3], then=[4, 1]), shape=[2, 4, 3]),
        ],
    ),
    Op(
        "BroadcastArgs",
        [
            Sample("base", s0=Values([2, 1, 5], zero=[2, 1, 0]), s1=Values([3, 1], zero=[0, 1])),
            Sample("shorter_first", s0=Values([1], zero=[0]), s1=Values([4, 3], zero=[4, 1])),
            Sample("scalar", s0=Values([]), s1=Values([4, 3])),
            Sample("past31", s0=Values([2**32 + 1, 1]), s1=Values([3]), on=["int64"]),
        ],
    ),
    measure(
        "Shape",
        Sample("int64", input=Data([2, 3], then=[4, 5]), out_type=tf.int64),
        Sample("scalar", input=Data([])),
    ),
    measure(
        "Size",
        Sample("int64", input=Data([2, 3], then=[4, 5]), out_type=tf.int64),
        Sample("scalar", input=Data([])),
    ),
    measure("Rank"),
    Op(
        "ShapeN",
        [
            Sample("base", input=[Data([2, 3], then=[4, 3]), Data([5, 1, 2])], sets=()),
            Sample("int64", input=[Data([2], then=[0]), Data([])], out_type=tf.int64),
        ],
    ),
    Op(
        "EnsureShape",
        [
            Sample("base", input=Data([3, 7]), shape=[3, 7]),
            Sample("dynamic", input=Data([2, 3], then=[4, 3]), shape=[None, 3]),
        ],
    ),
    Op(
        "Identity",
        [
            Sample("base", input=Data([3, 7])),
            Sample("empty", input=Data([2, 0])),
            Sample("dynamic", input=Data([2, 3], then=[4, 5])),
        ],
    ),
    Op(
        "IdentityN",
        [
            Sample("base", input=[Data([3, 7]), Data([5])]),
            Sample("mixed_dtypes", input=[Data([2]), Data([3], dtype="int32"), Data([0]), Data([9], dtype="bool")]),
        ],
        dtypes=(*FLOATS, *INTEGERS, "bool", *COMPLEX, "string"),
    ),
    passthrough("Snapshot"),
    passthrough("StopGradient"),
    passthrough("PreventGradient", message="no gradient"),
    passthrough("CheckNumerics", "tensor", without=NOT_FINITE, message="not finite"),
    passthrough("CheckNumericsV2", "tensor", without=NOT_FINITE, message="not finite"),
    Op("Const", constants, build=constant),
    Op(
        "Placeholder",
        [
            Sample("base", value=Data([3, 7])),
            Sample("scalar", value=Values(2.5)),
            Sample("unknown_rank", value=Data([2, 3], then=[4])),
        ],
        build=lambda value: value,
    ),
    Op(
        "PlaceholderWithDefault",
        [
            Sample("base", input=Data([3, 7]), shape=[3, 7]),
            Sample("const_default", input=Data([2, 3], const=True), shape=[None, 3]),
        ],
    ),
)
