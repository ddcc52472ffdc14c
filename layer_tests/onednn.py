"""Forms of ops that TensorFlow runs on a CPU only with oneDNN, which is off on some processors."""

import pytest
import tensorflow as tf
from tensorflow.python.util._pywrap_util_port import IsMklEnabled


def skipping_without_onednn(op, *, also_dilated=False):
    """A `build` for the raw op. It skips channels-first samples, and dilated ones if asked, where oneDNN is off."""

    def build(**arguments):
        channels_first = arguments.get("data_format", "").startswith("NC")
        dilated = also_dilated and "dilations" in arguments
        if (channels_first or dilated) and not IsMklEnabled():
            pytest.skip(f"TensorFlow runs this form of {op} only with oneDNN")
        return getattr(tf.raw_ops, op)(**arguments)

    return build
