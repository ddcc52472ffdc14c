"""Groups of ops that converters recognise and fuse into one."""

from math import inf, pi, sqrt

import numpy as np
import tensorflow as tf

from layercheck.catalogue import Data, Op, Sample, Values, catalogue

ACTIVATIONS = {
    "relu": tf.nn.relu,
    "relu6": tf.nn.relu6,
    "leaky_relu": lambda x: tf.nn.leaky_relu(x, 0.3),
    "elu": tf.nn.elu,
    "tanh": tf.tanh,
    "sigmoid": tf.sigmoid,
    "swish": lambda x: x * tf.sigmoid(x),
    "hard_swish": lambda x: x * tf.nn.relu6(x + 3) * (1 / 6),
}
IMAGE = [2, 5, 6, 3]
# Fusion may reorder the arithmetic, which moves overflows and the NaNs that infinities give.
REORDERED = ("nan", "inf", "neg_inf", "huge", "tiny")


def pattern(name, build, samples, without=REORDERED):
    return Op(name, samples, build=build, pattern=True, dtypes=["float32"], without=without)


def weights(*shape, between=(-1, 1)):
    return Data(shape, between=between, const=True, edges=False)


def conv_bias_activation(x, kernel, bias, activation="relu", depthwise=False):
    convolve = tf.nn.depthwise_conv2d if depthwise else tf.nn.conv2d
    return ACTIVATIONS[activation](tf.nn.bias_add(convolve(x, kernel, [1, 1, 1, 1], "SAME"), bias))


CONVOLUTION = {"x": Data(IMAGE), "kernel": weights(3, 2, 3, 5), "bias": weights(5)}
CONV_BIAS_ACTIVATION = [
    *(Sample(name, **CONVOLUTION, activation=name) for name in ACTIVATIONS),
    Sample("depthwise", x=Data(IMAGE), kernel=weights(3, 2, 3, 2), bias=weights(6), activation="relu6", depthwise=True),
]


def dense(x, kernel, bias, activation):
    return ACTIVATIONS[activation](tf.matmul(x, kernel) + bias)


DENSE = [
    Sample("relu", x=Data([4, 7]), kernel=weights(7, 19), bias=weights(19), activation="relu"),
    Sample("batched", x=Data([2, 4, 7]), kernel=weights(7, 19), bias=weights(19), activation="tanh"),
    Sample("bias_per_row", x=Data([4, 7]), kernel=weights(7, 4), bias=weights(4, 1), activation="relu6"),
]


def batch_norm(x, mean, variance, offset, scale, before=None, after=None, fused=False):
    x = x if before is None else tf.nn.conv2d(x, before, 1, "SAME")
    if fused:
        x = tf.compat.v1.nn.fused_batch_norm(x, scale, offset, mean, variance, 1e-3, is_training=False)[0]
    else:
        x = tf.nn.batch_normalization(x, mean, variance, offset, scale, 1e-3)
    return x if after is None else tf.nn.conv2d(x, after, 1, "SAME")


STATISTICS = {"mean": weights(3), "variance": weights(3, between=(0.1, 2)), "offset": weights(3), "scale": weights(3)}
BATCH_NORM = [
    Sample("after_conv", x=Data(IMAGE), before=weights(2, 3, 3, 3), **STATISTICS, flips=False),
    Sample("fused_after_conv", x=Data(IMAGE), before=weights(2, 3, 3, 3), **STATISTICS, fused=True),
    # Folded into the next convolution, the offset must not reach its padding.
    Sample("before_conv", x=Data(IMAGE), after=weights(3, 3, 3, 4), **STATISTICS),
    Sample("alone", x=Data([4, 3]), **STATISTICS),
]


def gelu_erf(x, divisor=2**0.5):
    return 0.5 * x * (1 + tf.math.erf(x / divisor))


def gelu_tanh(x, cubic=0.044715):
    return 0.5 * x * (1 + tf.tanh(sqrt(2 / pi) * (x + cubic * x**3)))


def gelu(name, build, **near_miss):
    samples = [
        Sample("base", x=Data([3, 67])),
        Sample("dynamic", x=Data([2, 5], then=[3, 17])),
        # With another constant it is not GELU, and must not be fused into it.
        Sample("near_miss", x=Data([3, 67]), **near_miss),
    ]
    return pattern(name, build, samples, without=["inf", "neg_inf"])


def layer_norm(x, scale, offset, axes=(-1,), epsilon=1e-5):
    mean, variance = tf.nn.moments(x, list(axes), keepdims=True)
    return (x - mean) * tf.math.rsqrt(variance + epsilon) * scale + offset


def rms_norm(x, scale):
    return x * tf.math.rsqrt(tf.reduce_mean(x**2, -1, keepdims=True) + 1e-5) * scale


AFFINE = {"scale": weights(19), "offset": weights(19)}
LAYER_NORM = [
    Sample("base", x=Data([2, 3, 19]), **AFFINE),
    Sample("large_epsilon", x=Data([2, 3, 19]), **AFFINE, epsilon=0.5),
    Sample("two_axes", x=Data([2, 3, 19]), **AFFINE, axes=(1, 2)),
    Sample("middle_axis", x=Data([2, 7, 19]), **AFFINE, axes=(1,)),
    # A variance taken as E[x^2] - E[x]^2 cancels here.
    Sample("far_from_zero", x=Data([2, 3, 19], between=(97, 103)), **AFFINE),
    Sample("dynamic", x=Data([2, 3, 19], then=[1, 5, 19]), **AFFINE),
]
RMS_NORM = [
    Sample("base", x=Data([2, 3, 19]), scale=weights(19)),
    Sample("dynamic", x=Data([2, 3, 19], then=[1, 5, 19]), scale=weights(19)),
]


def attention(query, key, value, mask=None, allowed=None):
    scores = tf.matmul(query, key, transpose_b=True) * (1 / sqrt(query.shape[-1]))
    scores = scores if mask is None else scores + mask
    scores = scores if allowed is None else tf.where(allowed, scores, -1e4)
    return tf.matmul(tf.nn.softmax(scores), value)


def heads(length, count=3, then=None):
    return Data([2, count, length, 8], between=(-1, 1), then=then and [1, count, then, 8])


CAUSAL = np.tri(5, dtype=bool)
SELF = {"query": heads(5), "key": heads(5), "value": heads(5)}
ATTENTION = [
    Sample("base", **SELF),
    Sample("cross", query=heads(3), key=heads(19), value=heads(19)),
    Sample("shared_keys", query=heads(5), key=heads(7, 1), value=heads(7, 1)),
    Sample("added_mask", **SELF, mask=Values(np.where(CAUSAL, 0, -1e4), infinite=np.where(CAUSAL, 0, -inf))),
    Sample("boolean_mask", **SELF, allowed=Values(CAUSAL, dtype="bool", row_hidden=np.tri(5, k=-1))),
    Sample("dynamic", query=heads(5, then=1), key=heads(5, then=9), value=heads(5, then=9)),
]
STEPS, BATCH, FEATURES, UNITS = 3, 2, 4, 5


def lstm_step(x, state, kernel, bias):
    hidden, cell = state
    entry, candidate, forget, output = tf.split(tf.matmul(tf.concat([x, hidden], 1), kernel) + bias, 4, 1)
    cell = tf.sigmoid(forget) * cell + tf.sigmoid(entry) * tf.tanh(candidate)
    return [tf.sigmoid(output) * tf.tanh(cell), cell]


def gru_step(x, state, kernel, bias):
    (hidden,) = state
    gates = tf.matmul(tf.concat([x, hidden], 1), kernel[:, : 2 * UNITS]) + bias[: 2 * UNITS]
    reset, update = tf.split(tf.sigmoid(gates), 2, 1)
    candidate = tf.tanh(tf.matmul(tf.concat([x, reset * hidden], 1), kernel[:, 2 * UNITS :]) + bias[2 * UNITS :])
    return [update * hidden + (1 - update) * candidate]


def unrolled(step, x, state):
    for item in tf.unstack(x):
        state = step(item, state)
    return state


def scanned(step, x, state):
    """A loop over tensor lists, as Keras builds it."""
    return tf.scan(lambda state, item: step(item, state), x, state)[0]


def indexed(step, x, state):
    def advance(time, state):
        return [time + 1, step(x[time], state)]

    return tf.while_loop(lambda time, _: time < tf.shape(x)[0], advance, [0, state])[1]


def recurrent(name, step, states, gates):
    def build(x, state, kernel, bias, run=unrolled):
        return run(lambda item, state: step(item, state, kernel, bias), x, state)

    shared = {
        "state": [Data([BATCH, UNITS], between=(-1, 1))] * states,
        "kernel": weights(FEATURES + UNITS, gates * UNITS),
        "bias": weights(gates * UNITS),
    }
    samples = [
        Sample("cell", x=Data([1, BATCH, FEATURES]), **shared, flips=False),
        Sample("unrolled", x=Data([STEPS, BATCH, FEATURES]), **shared),
        Sample("scanned", x=Data([STEPS, BATCH, FEATURES]), **shared, run=scanned),
        Sample("indexed", x=Data([STEPS, BATCH, FEATURES]), **shared, run=indexed),
        Sample("dynamic_steps", x=Data([STEPS, BATCH, FEATURES], then=[5, BATCH, FEATURES]), **shared, run=scanned),
    ]
    return pattern(name, build, samples)


test_op = catalogue(
    pattern("ConvBiasActivation", conv_bias_activation, CONV_BIAS_ACTIVATION),
    pattern("Dense", dense, DENSE),
    pattern("BatchNorm", batch_norm, BATCH_NORM),
    gelu("GeluErf", gelu_erf, divisor=1.4),
    gelu("GeluTanh", gelu_tanh, cubic=0.045),
    pattern("LayerNorm", layer_norm, LAYER_NORM),
    pattern("RmsNorm", rms_norm, RMS_NORM),
    pattern("Attention", attention, ATTENTION),
    recurrent("LSTM", lstm_step, states=2, gates=4),
    recurrent("GRU", gru_step, states=1, gates=3),
)
