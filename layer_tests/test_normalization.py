"""Batch and response normalisation, softmax, and the losses built on it."""

from math import inf

import numpy as np
import tensorflow as tf

from layercheck.catalogue import Data, Op, Sample, Values, catalogue

IMAGE = [2, 4, 5, 3]


def normalised(name, x, channels=3, *, const=True, ports=1, is_training=False, **more):
    def per_channel(between=None):
        return Data([channels], dtype="float32", between=between, const=const, edges=False)

    statistics = {"mean": per_channel(), "variance": per_channel((0.01, 2))}
    operands = {"x": x, "scale": per_channel(), "offset": per_channel(), **statistics}
    return Sample(name, **operands, ports=ports, is_training=is_training, **more)


def batch_norm(name, *more):
    def build(ports, **arguments):
        # The ports after the third are scratch space for the gradient, with no defined content.
        return getattr(tf.raw_ops, name)(**arguments)[:ports]

    samples = [
        normalised("base", Data(IMAGE), flips=False),
        normalised("all_ports", Data(IMAGE), ports=3),
        normalised("training", Data(IMAGE), is_training=True),
        normalised("training_all_ports", Data(IMAGE), is_training=True, ports=3),
        *more,
    ]
    # Whether a huge value overflows depends on how the scale and the variance are folded together.
    return Op(name, samples, build=build, without=["huge"])


BATCH_NORM_FORMS = [
    normalised("fed_parameters", Data([2, 3, 2, 19]), 19, const=False),
    normalised("epsilon", Data(IMAGE), epsilon=0.25),
    normalised("nchw", Data([2, 3, 4, 5]), data_format="NCHW"),
    normalised("ndhwc", Data([2, 2, 4, 5, 3]), data_format="NDHWC"),
    normalised("ncdhw", Data([2, 3, 2, 4, 5]), data_format="NCDHW"),
    normalised("training_nchw", Data([2, 3, 4, 5]), data_format="NCHW", is_training=True),
    normalised("training_ndhwc", Data([2, 2, 4, 5, 3]), data_format="NDHWC", is_training=True),
    normalised("moving_average", Data(IMAGE), is_training=True, exponential_avg_factor=0.25, ports=3),
    normalised("moving_average_port0", Data(IMAGE), is_training=True, exponential_avg_factor=0.25),
    normalised("empty_batch", Data([0, 4, 5, 3])),
    normalised("dynamic", Data(IMAGE, then=[3, 2, 7, 3])),
    normalised("training_dynamic", Data(IMAGE, then=[3, 2, 7, 3]), is_training=True),
]
LRN = [
    Sample("base", input=Data([2, 2, 3, 7]), depth_radius=2, bias=2.0, alpha=0.125, beta=0.75),
    Sample("defaults", input=Data([1, 2, 3, 19])),
    Sample("radius_zero", input=Data([1, 2, 3, 4]), depth_radius=0),
    Sample("radius_past_depth", input=Data([1, 2, 3, 4]), depth_radius=6, beta=1.0),
    Sample("odd_power", input=Data([1, 2, 3, 19]), depth_radius=1, bias=0.5, alpha=2.0, beta=0.3),
    Sample("empty_batch", input=Data([0, 2, 3, 4])),
    Sample("dynamic", input=Data([2, 2, 3, 7], then=[1, 3, 5, 7]), depth_radius=2),
]
FAR_APART = Values(
    [[1, 2, 3]],
    masked=[[1, -inf, 3]],
    lowered=[[1, -1e4, 3]],
    large=[[1000, 1001, 1002]],
    very_negative=[[-1000, -1001, -1002]],
    spread=[[-60, 0, 60]],
)
SOFTMAX = [
    Sample("base", logits=Data([19, 5])),
    Sample("far_apart", logits=FAR_APART),
    Sample("vector", logits=Data([67])),
    Sample("rank4", logits=Data([2, 3, 4, 5])),
    Sample("one_class", logits=Data([3, 1])),
    Sample("empty_batch", logits=Data([0, 3])),
    Sample("dynamic", logits=Data([2, 5], then=[3, 17])),
]


def distributions(*shape):
    weights = np.random.default_rng(0).uniform(0.1, 1, shape)
    return Values(weights / weights.sum(-1, keepdims=True))


def loss(name, samples):
    """The second port is the gradient, which a model that only predicts leaves unused."""

    def build(ports=1, **arguments):
        return getattr(tf.raw_ops, name)(**arguments)[:ports]

    # Some of TensorFlow's kernels multiply the other classes' infinite terms by zero, and some skip them.
    return Op(name, samples, build=build, without=["inf", "neg_inf", "huge"])


DENSE_LOSS = [
    Sample("base", features=Data([7, 5]), labels=distributions(7, 5)),
    Sample("both_ports", features=Data([3, 19]), labels=distributions(3, 19), ports=2),
    Sample(
        "far_apart",
        features=Values([[1, 2, 3]], large=[[1000, 1001, 1002]], spread=[[-60, 0, 60]]),
        labels=distributions(1, 3),
    ),
    Sample("broadcast", features=Data([3, 5]), labels=distributions(1, 5)),
    Sample("empty_batch", features=Data([0, 5]), labels=Data([0, 5])),
    Sample("dynamic", features=Data([2, 5], then=[3, 5]), labels=Data([2, 5], then=[3, 5], between=(0, 0.4))),
]
CLASSES = Values([1, 3, 0, 2, 4], dtype="int32", repeated=[2] * 5, boundary=[0, 4, 4, 0, 4])
SPARSE_LOSS = [
    Sample("base", features=Data([5, 5]), labels=CLASSES),
    Sample("both_ports", features=Data([5, 19]), labels=CLASSES, ports=2),
    Sample("int64_labels", features=Data([3, 19]), labels=Values([18, 0, 7], dtype="int64")),
    Sample("far_apart", features=FAR_APART, labels=Values([0], dtype="int32")),
    Sample("empty_batch", features=Data([0, 5]), labels=Data([0], dtype="int32")),
    Sample("dynamic", features=Data([2, 5], then=[3, 17]), labels=Values([4, 1], dtype="int32", reshaped=[16, 0, 3])),
]

test_op = catalogue(
    batch_norm("FusedBatchNorm"),
    batch_norm("FusedBatchNormV2"),
    batch_norm("FusedBatchNormV3", *BATCH_NORM_FORMS),
    # TensorFlow's own kernels multiply by a band matrix or keep a running sum, which spreads NaN past the window.
    Op("LRN", LRN, without=["nan", "inf", "neg_inf", "huge"]),
    # With oneDNN, TensorFlow gives zeros for a row that holds NaN or +inf. Without it, it gives NaN.
    Op("Softmax", SOFTMAX, without=["nan", "inf"]),
    Op("LogSoftmax", SOFTMAX),
    loss("SoftmaxCrossEntropyWithLogits", DENSE_LOSS),
    loss("SparseSoftmaxCrossEntropyWithLogits", SPARSE_LOSS),
)
