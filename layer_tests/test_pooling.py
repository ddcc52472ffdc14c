"""Average and maximum pooling."""

from onednn import skipping_without_onednn

from layercheck.catalogue import Data, Op, Sample, Values, catalogue

IMAGE = [2, 7, 8, 3]
VOLUME = [2, 5, 6, 7, 2]
# Whether a sum of huge values overflows depends on the order of its terms.
OPEN_FOR_AVERAGE = ("huge",)
# TensorFlow's kernels start from the lowest finite number, so they never return -inf, and differ over NaN.
OPEN_FOR_MAXIMUM = ("nan", "neg_inf")


def window(name, operand, size, strides, padding, **more):
    """`size` and `strides` name only the spatial axes."""
    channels_first = more.get("data_format", "").startswith("NC")
    ksize, strides = ([1, 1, *spatial] if channels_first else [1, *spatial, 1] for spatial in (size, strides))
    return Sample(name, input=operand, ksize=ksize, strides=strides, padding=padding, **more)


def pooling(name, samples, operand="input", **options):
    raw_op = skipping_without_onednn(name)
    return Op(name, samples, build=lambda input, **more: raw_op(**{operand: input}, **more), **options)


PLANAR = [
    window("base", Data([2, 6, 8, 3]), [2, 2], [2, 2], "VALID"),
    # Negative values show padding that is taken for zeros.
    window("same", Data(IMAGE, between=(-3, -1)), [3, 4], [2, 3], "SAME"),
    window("valid", Data([1, 7, 8, 19]), [2, 3], [3, 2], "VALID"),
    window("stride_past_window", Data(IMAGE), [1, 2], [4, 5], "SAME"),
    window("window_past_image", Data([2, 2, 3, 3]), [5, 4], [1, 1], "SAME"),
    window("whole_image", Data(IMAGE), [7, 8], [1, 1], "VALID"),
    window("dynamic", Data(IMAGE, then=[1, 10, 9, 3]), [3, 4], [2, 3], "SAME"),
    window("dynamic_wide_stride", Data(IMAGE, then=[1, 10, 9, 3]), [3, 2], [2, 3], "SAME"),
]
# MaxPoolWithArgmax takes neither of these.
UNINDEXED = [
    window("nchw", Data([2, 3, 7, 8]), [3, 2], [2, 3], "SAME", data_format="NCHW"),
    window("empty_batch", Data([0, 4, 4, 3]), [2, 2], [2, 2], "VALID"),
]
SPATIAL = [
    window("base", Data([2, 4, 4, 6, 3]), [2, 2, 2], [2, 2, 2], "VALID"),
    window("same", Data(VOLUME, between=(-3, -1)), [2, 3, 4], [1, 2, 3], "SAME"),
    window("valid", Data([1, 5, 6, 7, 19]), [3, 1, 2], [2, 3, 1], "VALID"),
    # Where SAME would need negative padding, TensorFlow's 3D kernels differ with and without oneDNN.
    window("stride_past_window", Data(VOLUME), [1, 2, 1], [2, 4, 3], "SAME"),
    window("ncdhw", Data([2, 2, 5, 6, 7]), [2, 3, 4], [1, 2, 3], "SAME", data_format="NCDHW"),
    window("dynamic", Data(VOLUME, then=[1, 4, 7, 5, 2]), [2, 3, 2], [2, 2, 1], "SAME"),
]
MAXIMUM_ONLY = [
    window(
        "explicit",
        Data(IMAGE, between=(-3, -1)),
        [3, 4],
        [2, 1],
        "EXPLICIT",
        explicit_paddings=[0, 0, 1, 2, 3, 0, 0, 0],
    ),
    Sample("across_channels", input=Data([2, 3, 4, 6]), ksize=[1, 1, 1, 3], strides=[1, 1, 1, 3], padding="VALID"),
]
FED_WINDOW = Sample(
    "fed_window",
    input=Data(IMAGE),
    ksize=Values([1, 3, 2, 1], dtype="int32"),
    strides=Values([1, 2, 3, 1], dtype="int32"),
    padding="SAME",
)
INDEXED = [
    window("batch_in_index", Data(IMAGE), [2, 3], [2, 3], "SAME", include_batch_in_index=True, sets=["ties", "zeros"]),
    window("padded_tiles", Data(IMAGE, between=(-3, -1)), [3, 5], [3, 5], "SAME"),
    window("one_plane", Data([1, 6, 8, 1]), [2, 2], [2, 2], "VALID", sets=["ties", "zeros"]),
]

test_op = catalogue(
    pooling("AvgPool", PLANAR + UNINDEXED, "value", without=OPEN_FOR_AVERAGE),
    pooling("AvgPool3D", SPATIAL, without=OPEN_FOR_AVERAGE),
    pooling("MaxPool", PLANAR + UNINDEXED + MAXIMUM_ONLY, without=OPEN_FOR_MAXIMUM),
    pooling("MaxPoolV2", [*PLANAR[:2], FED_WINDOW], without=OPEN_FOR_MAXIMUM),
    pooling("MaxPool3D", SPATIAL, without=OPEN_FOR_MAXIMUM),
    pooling("MaxPoolWithArgmax", PLANAR + INDEXED, without=OPEN_FOR_MAXIMUM),
)
