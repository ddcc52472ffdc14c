"""Ops that join tensors, and ops that cut them."""

import numpy as np

from layercheck.catalogue import Data, Op, Sample, Values, catalogue

INT32_MAX = 2**31 - 1


def index(ordinary, **sets):
    return Values(ordinary, dtype="int32", **sets)


def strided(name, begin, end, strides, shape=(4, 5, 6), then=None, **more):
    return Sample(name, input=Data(shape, then=then), begin=begin, end=end, strides=strides, **more)


test_op = catalogue(
    Op(
        "Concat",
        [
            Sample("base", concat_dim=1, values=[Data([2, 3, 4]), Data([2, 5, 4])]),
            Sample("negative_axis", concat_dim=-1, values=[Data([2, 3]), Data([2, 0]), Data([2, 1])]),
        ],
    ),
    Op(
        "ConcatV2",
        [
            Sample("base", values=[Data([2, 3, 4]), Data([2, 5, 4])], axis=1),
            Sample("last_axis", values=[Data([2, 17]), Data([2, 1]), Data([2, 3])], axis=np.int64(-1)),
            Sample("many", values=[Data([1 + count % 3, 2]) for count in range(11)], axis=0),
            Sample("one_empty", values=[Data([2, 0]), Data([2, 3]), Data([2, 1])], axis=1),
            Sample("all_empty", values=[Data([0, 2]), Data([0, 3])], axis=1),
            Sample("dynamic", values=[Data([2, 3], then=[4, 0]), Data([2, 1], then=[4, 5])], axis=-1),
        ],
    ),
    Op(
        "Pack",
        [
            Sample("base", values=[Data([3, 7]), Data([3, 7])], axis=1),
            Sample("last_axis", values=[Data([2, 4])] * 3, axis=-1),
            Sample("single", values=[Data([2, 4])], axis=-3),
            Sample("scalars", values=[Values(2.5), Values(-1.5)]),
            Sample("empty", values=[Data([3, 0])] * 2, axis=1),
            Sample("dynamic", values=[Data([2, 3], then=[4, 5])] * 2),
        ],
    ),
    Op(
        "Unpack",
        [
            Sample("base", value=Data([3, 2, 5]), num=2, axis=1),
            Sample("last_axis", value=Data([1, 4, 3]), num=3, axis=-1),
            Sample("single", value=Data([1, 4]), num=1),
            Sample("scalars", value=Values([2.5, -1.5]), num=2),
            Sample("empty", value=Data([2, 0]), num=2),
            Sample("dynamic", value=Data([2, 3], then=[2, 5]), num=2),
        ],
    ),
    Op(
        "Split",
        [
            Sample("base", axis=1, value=Data([3, 4, 5]), num_split=2),
            Sample("last_axis", axis=-1, value=Data([2, 3]), num_split=3),
            Sample("empty", axis=1, value=Data([0, 4]), num_split=2),
            Sample("empty_axis", axis=0, value=Data([0, 4]), num_split=2),
            Sample("dynamic", axis=0, value=Data([2, 3], then=[6, 5]), num_split=2),
        ],
    ),
    Op(
        "SplitV",
        [
            Sample("base", value=Data([3, 5, 2]), size_splits=np.int32([1, 4]), axis=1, num_split=2),
            Sample("inferred", value=Data([2, 7]), size_splits=np.int64([2, -1, 1]), axis=-1, num_split=3),
            Sample("zero_size", value=Data([4, 2]), size_splits=np.int32([1, 0, 3]), axis=0, num_split=3),
            Sample("inferred_zero", value=Data([4, 2]), size_splits=np.int32([1, 3, -1]), axis=0, num_split=3),
            Sample("dynamic", value=Data([3, 2], then=[6, 2]), size_splits=np.int32([-1, 2]), axis=0, num_split=2),
            Sample(
                "sizes", value=Data([5]), size_splits=index([2, 3], inferred=[-1, 1], zero=[0, 5]), axis=0, num_split=2
            ),
        ],
    ),
    Op(
        "Slice",
        [
            Sample("base", input=Data([4, 5, 6]), begin=[1, 0, 2], size=[2, 5, 3]),
            Sample("to_the_end", input=Data([4, 5]), begin=np.int64([1, 2]), size=np.int64([-1, 2]), flips=True),
            Sample("zero_size", input=Data([4, 5]), begin=[1, 2], size=[0, 2]),
            Sample("from_the_end", input=Data([4, 5]), begin=[4, 2], size=[-1, 2]),
            Sample("rank6", input=Data([2, 3, 2, 3, 2, 3]), begin=[1, 0, 0, 1, 0, 1], size=[1, 2, 2, 2, 1, 2]),
            Sample("empty", input=Data([0, 5]), begin=[0, 1], size=[0, 2]),
            Sample("dynamic", input=Data([3, 4], then=[5, 7]), begin=[1, 1], size=[-1, 2]),
            Sample(
                "bounds",
                input=Data([4, 5]),
                begin=index([1, 2], last=[3, 4], past_last=[4, 0]),
                size=index([2, 2], last=[1, -1], past_last=[-1, 5], zero=[0, 1]),
            ),
        ],
    ),
    Op(
        "StridedSlice",
        [
            strided("base", [1, 0, 1], [3, 5, 6], [1, 2, 3]),
            strided("negative_bounds", np.int64([-3, 1]), np.int64([-1, -2]), np.int64([1, 1])),
            strided("backwards", [3, -1, 4], [0, -6, 1], [-1, -2, -3]),
            strided("masks", [2, 1, 3], [3, 2, 1], [1, 2, 1], begin_mask=0b101, end_mask=0b110),
            strided("masks_backwards", [0, 3, 0], [0, 0, 2], [-1, -2, -1], begin_mask=0b101, end_mask=0b011),
            strided("shrink", [1, 0, -1], [2, 4, 0], [1, 2, 1], shrink_axis_mask=0b101, flips=True),
            strided("shrink_ignores_end", [2, 1], [0, 3], [1, 1], shrink_axis_mask=1, end_mask=1),
            strided("shrink_to_scalar", [-2], [-1], [1], shape=[5], shrink_axis_mask=1),
            strided("new_axis", [1, 0, 1], [3, 0, 4], [1, 1, 2], new_axis_mask=0b010),
            strided("ellipsis", [0, 1], [0, 5], [1, 2], ellipsis_mask=1),
            strided("empty_ellipsis", [1, 0, 2], [3, 0, 4], [1, 1, 1], shape=[4, 5], ellipsis_mask=0b010),
            strided(
                "all_masks",
                [0, 1, 0, 0, 4],
                [0, 2, 0, 0, 0],
                [1, 1, 1, 1, -2],
                new_axis_mask=0b01001,
                shrink_axis_mask=0b00010,
                ellipsis_mask=0b00100,
                end_mask=0b10000,
            ),
            strided("clamped", [-99, 99], [99, -99], [2, -1]),
            strided("limits", [1, INT32_MAX], [INT32_MAX, -INT32_MAX - 1], [1, -2]),
            strided("past31", np.int64([1, -(2**32) + 1]), np.int64([2**32 + 2, 3]), np.int64([1, 1]), flips=True),
            strided("crossed", [3, 1], [1, 3], [1, 1]),
            strided("backwards_from_before_start", [-9], [-12], [-1], shape=[5]),
            strided("rank6", [1, 0, 0, 1, 0, 2], [2, 3, 2, 3, 1, 0], [1, 2, 1, 1, 1, -1], shape=[2, 3, 2, 3, 2, 3]),
            strided("empty", [0, 1], [2, 3], [1, 1], shape=[0, 4]),
            strided("dynamic", [1, 0], [-1, 0], [1, -2], shape=[4, 5], then=[7, 2], begin_mask=2, end_mask=2),
            strided(
                "bounds",
                index([1], negative=[-4], backwards=[-1], clamped=[-99], crossed=[5], before_start=[-9]),
                index([6], negative=[-1], backwards=[-8], clamped=[99], crossed=[2], before_start=[-12]),
                index([2], backwards=[-3], long_stride=[99], before_start=[-1]),
                shape=[7],
            ),
        ],
    ),
)
