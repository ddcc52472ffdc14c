"""Tests that use the `layer_check` fixture, small and large."""

import numpy as np
import pytest
import tensorflow as tf


@pytest.mark.parametrize("size", range(2, 42))
def test_function(layer_check, size):
    layer_check(lambda x: tf.nn.relu(x * 0.5 + 1), tf.TensorSpec([size, 9]))


@pytest.mark.parametrize("size", range(2, 22))
def test_keras(layer_check, size):
    layer_check(tf.keras.Sequential([tf.keras.Input([9]), tf.keras.layers.Dense(size, "tanh")]))


def test_100_megabytes(layer_check):
    layer_check(tf.tanh, np.random.default_rng().standard_normal(25_000_000, np.float32))
