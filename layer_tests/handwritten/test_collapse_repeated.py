"""tf.nn.collapse_repeated against literal outputs, which must keep the inputs' dtype."""

import numpy as np
import pytest
import tensorflow as tf

pytestmark = [pytest.mark.precommit_tf_fe, pytest.mark.nightly]

MIXED = [[1, 3, 0, 0], [1, 4, 0, 0], [4, 2, 9, 4]], [2, 3, 4]
# labels, lengths, collapsed labels, new lengths
TABLE = {
    "all_alike": ([[1, 1, 1, 1, 1]] * 3, [4, 5, 1], [[1], [1], [1]], [1, 1, 1]),
    "two_runs": ([[1, 1, 1, 2, 2]] * 3, [5, 4, 3], [[1, 2], [1, 2], [1, 0]], [2, 2, 1]),
    "mixed": ([[1, 3, 3, 3, 0], [1, 4, 4, 4, 0], [4, 2, 2, 9, 4]], [4, 5, 5], *MIXED),
    "padded": ([[1, 3, 3, 3, 0, 0, 0], [1, 4, 4, 4, 0, 1, 2], [4, 2, 2, 9, 4, 0, 0]], [4, 5, 5], *MIXED),
}


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize("row", TABLE)
def test_collapse(layer_check, row, dtype):
    labels, lengths, *golden = (np.array(values, dtype) for values in TABLE[row])
    layer_check(tf.nn.collapse_repeated, labels, lengths, golden=golden)
