"""While loops whose trip counts are only known at run time."""

import pytest
import tensorflow as tf

pytestmark = [pytest.mark.precommit_tf_fe, pytest.mark.nightly, pytest.mark.layer_op("StatelessWhile")]


def repeat(count, step, value):
    return tf.while_loop(lambda index, _: index < count, lambda index, x: (index + 1, step(index, x)), (0, value))[1]


@pytest.mark.parametrize("count", [0, 1, 5])
def test_simple(layer_check, count):
    layer_check(lambda x, n: repeat(n, lambda _, y: 0.5 * y + x * x, x), tf.TensorSpec([3, 4]), count)


@pytest.mark.parametrize("count", [1, 4])
def test_nested(layer_check, count):
    def triangle(x, n):
        return repeat(n, lambda outer, y: repeat(outer + 1, lambda _, z: 0.75 * z + x * x, y), x)

    layer_check(triangle, tf.TensorSpec([2, 5]), count)
