"""Everyday layers, called through TensorFlow's Python API and Keras as models call them."""

import keras
import numpy as np
import pytest
import tensorflow as tf

pytestmark = [pytest.mark.precommit_tf_fe, pytest.mark.nightly]


def weights(*shape):
    return np.random.uniform(-1, 1, shape).astype(np.float32)


LAYERS = {
    "add": lambda x: x + weights(4),
    "argmax": lambda x: tf.argmax(x, axis=-1),
    "avg_pool": lambda x: tf.nn.avg_pool2d(x, 3, 2, "SAME"),
    "cast": lambda x: tf.cast(x * 4, tf.int32),
    "clip": lambda x: tf.clip_by_value(x, -1.5, 0.75),
    "concat": lambda x: tf.concat([x, -x], axis=2),
    "conv": lambda x: tf.nn.conv2d(x, weights(3, 2, 4, 5), [2, 1], "SAME"),
    "depthwise_conv": lambda x: tf.nn.depthwise_conv2d(x, weights(2, 2, 4, 2), [1, 1, 1, 1], "VALID"),
    "gather": lambda x: tf.gather(x, [5, 0, 5], axis=1),
    "matmul": lambda x: tf.reshape(x, [-1, 4]) @ weights(4, 3),
    "max_pool": lambda x: tf.nn.max_pool2d(x, 2, 2, "VALID"),
    "mean": lambda x: tf.reduce_mean(x, [1, 2]),
    "multiply": lambda x: x * weights(7, 1),
    "pad": lambda x: tf.pad(x, [[0, 0], [2, 1], [0, 3], [0, 0]]),
    "relu": tf.nn.relu,
    "resize": lambda x: tf.image.resize(x, [12, 14]),
    "sigmoid": tf.sigmoid,
    "slice": lambda x: x[:, 1:, ::2, -1],
    "softmax": tf.nn.softmax,
    "transpose": lambda x: tf.transpose(x, [0, 3, 1, 2]),
    "where": lambda x: tf.where(x > 0.25, x, 0.1 * x),
}
KERAS_LAYERS = {
    "batch_norm": lambda: keras.layers.BatchNormalization(moving_mean_initializer="random_normal"),
    "dense": lambda: keras.layers.Dense(5, activation="tanh", bias_initializer="random_normal"),
    "separable_conv": lambda: keras.layers.SeparableConv2D(3, 2),
}
IMAGES = tf.TensorSpec([2, 6, 7, 4])


@pytest.mark.parametrize("name", LAYERS)
def test_function(layer_check, name):
    layer_check(LAYERS[name], IMAGES)


@pytest.mark.parametrize("name", KERAS_LAYERS)
def test_keras(layer_check, name):
    layer_check(keras.Sequential([keras.Input([6, 7, 4]), KERAS_LAYERS[name]()]), IMAGES)
