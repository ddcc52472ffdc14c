"""Convolutions, their transposes, and the bias that follows them."""

from onednn import skipping_without_onednn

from layercheck.catalogue import Data, Op, Sample, Values, catalogue

IMAGE = [2, 7, 8, 3]
VOLUME = [2, 5, 6, 7, 2]


def weights(shape):
    # Whether an infinite weight times the padding gives NaN depends on the algorithm, so weights have no edges.
    return Data(shape, const=True, edges=False)


def forward(name, shape, kernel, strides=None, padding="VALID", then=None, **more):
    strides = strides or [1] * len(shape)
    return Sample(name, input=Data(shape, then=then), filter=weights(kernel), strides=strides, padding=padding, **more)


def transposed(name, sizes, kernel, shape, strides=None, padding="VALID", **more):
    """`sizes` is the shape of the result, and `shape` that of the operand."""
    return Sample(
        name,
        input_sizes=Values(sizes, dtype="int32", const=True),
        filter=weights(kernel),
        out_backprop=Data(shape),
        strides=strides or [1] * len(shape),
        padding=padding,
        **more,
    )


def convolution(name, samples, *, also_dilated=True, **options):
    # Whether a sum of huge products overflows depends on the order of its terms, and tiny products are flushed or not.
    build = skipping_without_onednn(name, also_dilated=also_dilated)
    return Op(name, samples, build=build, without=["huge", "tiny"], **options)


UNEVEN_PADS = [0, 0, 1, 2, 3, 0, 0, 0]
CONV_2D = [
    forward("base", [2, 5, 6, 2], [2, 2, 2, 3], padding="SAME"),
    forward("strides_same", IMAGE, [3, 2, 3, 5], [1, 2, 3, 1], "SAME"),
    forward("strides_valid", IMAGE, [2, 3, 3, 5], [1, 3, 2, 1]),
    forward("dilations", IMAGE, [3, 2, 3, 5], padding="SAME", dilations=[1, 2, 3, 1]),
    forward("strided_dilations", IMAGE, [2, 3, 3, 5], [1, 2, 1, 1], "SAME", dilations=[1, 3, 2, 1]),
    forward("explicit", IMAGE, [3, 2, 3, 5], [1, 2, 1, 1], "EXPLICIT", explicit_paddings=UNEVEN_PADS),
    forward("nchw", [2, 3, 7, 8], [3, 2, 3, 5], [1, 1, 2, 3], "SAME", data_format="NCHW"),
    forward("groups", [2, 5, 6, 4], [3, 2, 2, 6]),
    forward("pointwise", [1, 4, 5, 19], [1, 1, 19, 17], [1, 2, 3, 1], "SAME"),
    forward("kernel_past_image", [1, 2, 3, 2], [5, 4, 2, 3], padding="SAME"),
    forward("whole_image", [2, 3, 4, 2], [3, 4, 2, 5]),
    # With oneDNN, TensorFlow gives an empty result the shape of the input. So here the two shapes are equal.
    forward("empty_batch", [0, 5, 6, 2], [2, 2, 2, 2], padding="SAME"),
    forward("dynamic", IMAGE, [3, 2, 3, 5], [1, 2, 3, 1], "SAME", then=[1, 10, 9, 3]),
]
CONV_3D = [
    forward("base", [2, 3, 4, 5, 1], [2, 1, 2, 1, 3], padding="SAME"),
    forward("strides_same", VOLUME, [2, 3, 4, 2, 3], [1, 1, 2, 3, 1], "SAME"),
    forward("strides_valid", VOLUME, [3, 1, 2, 2, 17], [1, 2, 3, 1, 1]),
    forward("dilations", VOLUME, [3, 2, 2, 2, 3], padding="SAME", dilations=[1, 1, 2, 3, 1]),
    forward("ncdhw", [2, 2, 5, 6, 7], [2, 3, 4, 2, 3], [1, 1, 1, 2, 3], "SAME", data_format="NCDHW"),
    forward("empty_batch", [0, 3, 4, 5, 2], [2, 2, 2, 2, 2], padding="SAME"),
    forward("dynamic", VOLUME, [2, 3, 2, 2, 3], [1, 2, 2, 1, 1], "SAME", then=[1, 4, 7, 5, 2]),
]
# TensorFlow takes only equal strides here.
DEPTHWISE = [
    forward("base", [2, 5, 6, 3], [2, 2, 3, 1], padding="SAME"),
    forward("multiplier", IMAGE, [3, 2, 3, 2], [1, 2, 2, 1], "SAME"),
    forward("vector_tail", [1, 7, 8, 19], [2, 3, 19, 1], [1, 3, 3, 1]),
    forward("one_channel", [2, 5, 6, 1], [3, 3, 1, 4]),
    forward("dilations", IMAGE, [3, 2, 3, 2], padding="SAME", dilations=[1, 2, 3, 1]),
    forward("explicit", IMAGE, [3, 2, 3, 2], padding="EXPLICIT", explicit_paddings=UNEVEN_PADS),
    forward("nchw", [2, 3, 7, 8], [3, 2, 3, 2], [1, 1, 2, 2], "SAME", data_format="NCHW"),
    forward("empty_batch", [0, 5, 6, 3], [2, 2, 3, 1], padding="SAME"),
    forward("dynamic", IMAGE, [3, 2, 3, 2], [1, 2, 2, 1], "SAME", then=[1, 10, 9, 3]),
]
TRANSPOSED_2D = [
    transposed("base", [2, 6, 8, 3], [3, 3, 3, 2], [2, 3, 4, 2], [1, 2, 2, 1], "SAME"),
    transposed("uneven_same", IMAGE, [3, 4, 3, 5], [2, 4, 3, 5], [1, 2, 3, 1], "SAME"),
    transposed("uneven_valid", IMAGE, [2, 3, 3, 5], [2, 2, 3, 5], [1, 3, 2, 1]),
    transposed("stride_past_kernel", IMAGE, [1, 2, 3, 5], [2, 4, 3, 5], [1, 2, 3, 1], "SAME"),
    transposed("unit_strides", IMAGE, [2, 3, 3, 17], [2, 7, 8, 17], padding="SAME"),
    transposed("dilations", IMAGE, [3, 2, 3, 5], [2, 3, 5, 5], dilations=[1, 2, 3, 1]),
    transposed("dilations_same", IMAGE, [3, 2, 3, 5], [2, 7, 8, 5], padding="SAME", dilations=[1, 2, 3, 1]),
    transposed("explicit", IMAGE, [3, 2, 3, 5], [2, 8, 10, 5], padding="EXPLICIT", explicit_paddings=UNEVEN_PADS),
    transposed("nchw", [2, 3, 6, 9], [3, 4, 3, 5], [2, 5, 3, 3], [1, 1, 2, 3], "SAME", data_format="NCHW"),
    transposed("spatial_sizes", [7, 8], [2, 3, 3, 5], [2, 6, 6, 5]),
    transposed("empty_batch", [0, 7, 8, 3], [2, 3, 3, 5], [0, 6, 6, 5]),
    Sample(
        "dynamic",
        input_sizes=Values([2, 6, 8, 3], dtype="int32", reshaped=[1, 9, 5, 3]),
        filter=weights([3, 3, 3, 2]),
        out_backprop=Data([2, 3, 4, 2], then=[1, 5, 3, 2]),
        strides=[1, 2, 2, 1],
        padding="SAME",
    ),
]
TRANSPOSED_3D = [
    transposed("base", [2, 4, 4, 6, 3], [2, 2, 3, 3, 2], [2, 2, 2, 3, 2], [1, 2, 2, 2, 1], "SAME"),
    transposed("uneven_same", VOLUME, [2, 3, 4, 2, 3], [2, 5, 3, 3, 3], [1, 1, 2, 3, 1], "SAME"),
    transposed("uneven_valid", VOLUME, [3, 1, 2, 2, 3], [2, 2, 2, 6, 3], [1, 2, 3, 1, 1]),
    transposed("dilations", VOLUME, [3, 2, 2, 2, 3], [2, 3, 4, 4, 3], dilations=[1, 1, 2, 3, 1]),
    transposed("ncdhw", [2, 2, 5, 6, 7], [2, 3, 4, 2, 3], [2, 3, 4, 4, 4], data_format="NCDHW"),
]
BIAS = [
    Sample("base", value=Data([2, 3, 4, 19]), bias=Data([19])),
    # With equal sizes, a bias on the wrong axis gives wrong values where it would otherwise give an error.
    Sample("cube", value=Data([3, 3, 3]), bias=Data([3], const=True)),
]
BIAS_LAYOUTS = [
    *(
        Sample(f"nchw_rank{rank}", value=Data([3] * rank), bias=Data([3], const=True), data_format="NCHW")
        for rank in (3, 4, 5)
    ),
    Sample("empty", value=Data([0, 3]), bias=Data([3])),
    Sample("dynamic", value=Data([2, 5], then=[3, 17]), bias=Data([5], then=[17])),
]

test_op = catalogue(
    convolution("Conv2D", CONV_2D, also_dilated=False),
    convolution("Conv3D", CONV_3D),
    convolution("DepthwiseConv2dNative", DEPTHWISE),
    convolution("Conv2DBackpropInput", TRANSPOSED_2D),
    convolution("Conv3DBackpropInputV2", TRANSPOSED_3D),
    Op("BiasAdd", BIAS + BIAS_LAYOUTS, rtol=2e-7, elementwise=True),
    Op("BiasAddV1", BIAS, rtol=2e-7, elementwise=True, dtypes=["float32", "float64", "float16", "int32", "int64"]),
)
