"""Ops that repeat, reverse, pad or regroup a tensor's elements."""

import numpy as np

from layercheck.catalogue import Data, Op, Sample, Values, catalogue, cpu_dtypes

NONE = np.int32([])


def index(ordinary, **sets):
    return Values(ordinary, dtype="int32", **sets)


def padding(name, *more, **arguments):
    def sample(label, data, paddings, **how):
        return Sample(label, input=data, paddings=paddings, **arguments, **how)

    return Op(
        name,
        [
            sample("base", Data([3, 4]), [[1, 2], [0, 3]]),
            sample("every_axis", Data([2, 3, 4, 2]), np.int64([[1, 0], [0, 2], [2, 1], [1, 1]])),
            sample("rank5", Data([2] * 5), [[0, 1], [0, 0], [1, 0], [0, 1], [1, 0]]),
            sample("dynamic", Data([2, 3], then=[4, 7]), [[1, 0], [2, 1]]),
            *more,
        ],
    )


def blocks(name, base, odd, then):
    """TensorFlow's CPU kernels take NHWC only."""
    return Op(
        name,
        [
            Sample("base", input=Data(base), block_size=2),
            Sample("block3", input=Data(odd), block_size=3),
            Sample("empty", input=Data([0, *base[1:]]), block_size=2),
            Sample("dynamic", input=Data(base, then=then), block_size=2),
        ],
    )


def patches(name, window=(2, 3), strides=(1, 1), rates=(1, 1), padding="VALID", shape=(2, 6, 7, 2), then=None, **how):
    sizes = {"ksizes": [1, *window, 1], "strides": [1, *strides, 1], "rates": [1, *rates, 1]}
    return Sample(name, images=Data(shape, then=then), padding=padding, **sizes, **how)


def sequences(name, data, lengths, seq_dim=1, batch_dim=0):
    return Sample(name, input=data, seq_lengths=lengths, seq_dim=seq_dim, batch_dim=batch_dim)


test_op = catalogue(
    Op(
        "Tile",
        [
            Sample("base", input=Data([2, 3, 4]), multiples=[2, 1, 3]),
            Sample("sizes_of_1", input=Data([1, 3, 1]), multiples=np.int64([4, 2, 5])),
            Sample("zero_times", input=Data([2, 3]), multiples=[0, 2]),
            Sample("empty", input=Data([2, 0]), multiples=[2, 3]),
            Sample("scalar", input=Values(2.5), multiples=NONE),
            Sample("dynamic", input=Data([2, 3], then=[1, 5]), multiples=[3, 2]),
            Sample("multiples", input=Data([2, 3]), multiples=index([2, 3], once=[1, 1], zero=[2, 0])),
        ],
        # TensorFlow's kernel is registered for every dtype, but refuses uint16.
        dtypes=[dtype for dtype in cpu_dtypes("Tile") if dtype != "uint16"],
    ),
    Op(
        "Reverse",
        [
            Sample("base", tensor=Data([2, 3, 5]), dims=[False, True, False]),
            Sample("two_axes", tensor=Data([2, 3, 5]), dims=[True, False, True]),
            Sample("no_axes", tensor=Data([2, 3]), dims=[False, False]),
        ],
    ),
    Op(
        "ReverseV2",
        [
            Sample("base", tensor=Data([2, 3, 5]), axis=[1]),
            Sample("first_axis", tensor=Data([4, 3]), axis=np.int64([0])),
            Sample("vector", tensor=Data([19]), axis=[-1]),
            Sample("adjacent_axes", tensor=Data([2, 3, 4, 2]), axis=[2, 1]),
            Sample("separate_axes", tensor=Data([2, 3, 4]), axis=[-1, 0]),
            Sample("no_axes", tensor=Data([2, 3]), axis=NONE),
            Sample("empty", tensor=Data([2, 0]), axis=[1]),
            Sample("dynamic", tensor=Data([2, 3], then=[4, 5]), axis=[1]),
        ],
    ),
    Op(
        "ReverseSequence",
        [
            sequences("base", Data([3, 5, 2]), Values([2, 5, 3], dtype="int64", boundary=[0, 1, 5])),
            sequences("time_major", Data([5, 3, 2]), index([2, 5, 3], boundary=[0, 1, 5]), 0, 1),
            sequences("inner_axes", Data([2, 4, 2, 3]), index([2, 4, 3]), 1, 3),
            sequences("last_axis", Data([2, 3, 4]), index([4, 2]), 2, 0),
            sequences("empty", Data([2, 0]), index([0, 0])),
            sequences("dynamic", Data([2, 3], then=[2, 6]), index([3, 2])),
        ],
    ),
    Op(
        "Roll",
        [
            Sample("base", input=Data([3, 5]), shift=2, axis=1),
            Sample("vector_of_one", input=Data([3, 5]), shift=[1], axis=[0]),
            Sample("negative_shift", input=Data([3, 5]), shift=np.int64(-2), axis=np.int64(1)),
            Sample("negative_axis", input=Data([3, 5]), shift=2, axis=-1),
            Sample("past_the_size", input=Data([3, 5]), shift=[7, -13], axis=[0, 1]),
            Sample("whole_turns", input=Data([3, 5, 2]), shift=[0, 5, 1], axis=[0, 1, 2]),
            Sample("repeated_axis", input=Data([3, 5]), shift=[1, 2], axis=[1, 1]),
            # No further: TensorFlow itself cuts a shift to 32 bits.
            Sample("far", input=Data([7]), shift=np.int64(2**31 - 11), axis=0),
            Sample("empty", input=Data([2, 0]), shift=1, axis=1),
            Sample("dynamic", input=Data([2, 3], then=[4, 7]), shift=2, axis=1),
            Sample("shifts", input=Data([5]), shift=index(2, zero=0, negative=-1, far=13, far_back=-13), axis=0),
        ],
    ),
    padding(
        "Pad",
        Sample("from_empty", input=Data([0, 3]), paddings=[[1, 1], [0, 1]]),
        Sample("empty", input=Data([0, 3]), paddings=[[0, 0], [1, 2]]),
        Sample("rank6", input=Data([2] * 6), paddings=[[0, 1], [0, 0], [1, 0], [0, 1], [1, 0], [0, 1]]),
        Sample("wider_than_input", input=Data([1]), paddings=index([[5, 17]], zero=[[0, 0]])),
    ),
    padding(
        "PadV2",
        Sample("from_empty", input=Data([0, 3]), paddings=[[1, 1], [0, 1]], constant_values=Values(7, const=True)),
        Sample("const_infinity", input=Data([3]), paddings=[[1, 2]], constant_values=Values(-np.inf, const=True)),
        Sample(
            "const_past24",
            input=Data([3]),
            paddings=[[1, 2]],
            constant_values=Values(2**24 + 1, const=True),
            on=["int32", "int64", "float64"],
        ),
        Sample(
            "values",
            input=Data([3]),
            paddings=[[1, 2]],
            constant_values=Values(-0.75, nan=np.nan, neg_inf=-np.inf),
        ),
        constant_values=Values(7, const=True),
    ),
    padding(
        "MirrorPad",
        Sample("symmetric", input=Data([3, 4]), paddings=[[1, 2], [0, 3]], mode="SYMMETRIC", flips=True),
        Sample("symmetric_by_one", input=Data([3, 1]), paddings=[[1, 0], [1, 1]], mode="SYMMETRIC"),
        Sample("symmetric_whole", input=Data([2, 3]), paddings=[[2, 2], [3, 1]], mode="SYMMETRIC"),
        mode="REFLECT",
    ),
    blocks("SpaceToDepth", [2, 4, 6, 3], odd=[1, 3, 6, 1], then=[1, 2, 8, 3]),
    blocks("DepthToSpace", [2, 2, 3, 12], odd=[1, 1, 2, 9], then=[1, 3, 1, 12]),
    Op(
        "SpaceToBatchND",
        [
            Sample("base", input=Data([2, 3, 4, 2]), block_shape=[2, 3], paddings=[[1, 0], [0, 2]]),
            Sample("one_axis", input=Data([2, 5, 3]), block_shape=np.int64([3]), paddings=np.int64([[0, 1]])),
            Sample("three_axes", input=Data([1, 2, 3, 3, 2]), block_shape=[2, 1, 2], paddings=[[0, 0], [1, 1], [1, 0]]),
            Sample("no_channels", input=Data([2, 4]), block_shape=[2], paddings=[[1, 1]]),
            Sample("two_inner_axes", input=Data([1, 4, 3, 2]), block_shape=[2], paddings=[[0, 2]]),
            Sample("empty", input=Data([0, 2, 2, 1]), block_shape=[2, 2], paddings=[[0, 0], [0, 0]]),
            Sample(
                "dynamic", input=Data([1, 3, 4, 2], then=[2, 5, 2, 2]), block_shape=[2, 2], paddings=[[1, 0], [0, 0]]
            ),
        ],
    ),
    Op(
        "BatchToSpaceND",
        [
            Sample("base", input=Data([12, 2, 2, 2]), block_shape=[2, 3], crops=[[1, 0], [0, 2]]),
            Sample("one_axis", input=Data([6, 2, 3]), block_shape=np.int64([3]), crops=np.int64([[0, 1]])),
            Sample("three_axes", input=Data([4, 1, 5, 2, 2]), block_shape=[2, 1, 2], crops=[[0, 0], [1, 1], [1, 0]]),
            Sample("no_channels", input=Data([4, 3]), block_shape=[2], crops=[[1, 1]]),
            Sample("two_inner_axes", input=Data([2, 3, 3, 2]), block_shape=[2], crops=[[0, 2]]),
            Sample("crops_past_a_block", input=Data([4, 4, 3, 1]), block_shape=[2, 2], crops=[[3, 2], [0, 5]]),
            Sample("crops_everything", input=Data([4, 1, 2, 1]), block_shape=[2, 2], crops=[[1, 1], [0, 0]]),
            Sample("dynamic", input=Data([4, 2, 2, 2], then=[8, 3, 1, 2]), block_shape=[2, 2], crops=[[1, 0], [0, 0]]),
        ],
    ),
    Op(
        "ExtractImagePatches",
        [
            patches("base"),
            patches("strides", strides=(3, 2)),
            patches("rates", rates=(3, 2)),
            patches("same", strides=(1, 2), padding="SAME"),
            patches("same_rates", rates=(3, 2), padding="SAME"),
            patches("same_strides_past_window", window=(1, 2), strides=(3, 4), padding="SAME"),
            patches("same_window_past_image", window=(4, 5), shape=(1, 2, 3, 1), padding="SAME"),
            patches("empty", shape=(0, 3, 4, 1)),
            patches("dynamic", strides=(2, 2), padding="SAME", then=(1, 5, 4, 2)),
        ],
    ),
)
