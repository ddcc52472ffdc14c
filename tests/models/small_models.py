import keras
import numpy as np
import tensorflow as tf


def graph_of(build, shape=(2, 4), dtype=tf.float32):
    """`build` takes the input `x`. The graph's terminal nodes are its outputs."""
    with tf.Graph().as_default() as graph:
        build(tf.compat.v1.placeholder(dtype, shape, "x"))
    return graph.as_graph_def()


def chain(x, length, names=None):
    """One node per layer. They neither shrink nor magnify an error."""
    for index in range(length):
        x = tf.raw_ops.Mul(x=x, y=np.float32(-1.25 if index % 2 else 0.8), name=(names or {}).get(index, "layer"))
    return x


def dense_model(*layers):
    keras.utils.set_random_seed(0)
    inputs = keras.Input((4,), name="features")
    x = keras.layers.Dense(5, activation="tanh")(inputs)
    for layer in layers:
        x = layer(x)
    return keras.Model(inputs, keras.layers.Dense(2)(x))
