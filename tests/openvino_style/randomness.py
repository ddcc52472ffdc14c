"""Writes down what each source of random data gives to each case."""

import random
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from common.tf_layer_test_class import CommonTFLayerTest

seeded, unseeded, legacy = np.random.default_rng(5), np.random.default_rng(), np.random.RandomState()


class TestRandomness(CommonTFLayerTest):
    own = random.Random()

    @pytest.mark.parametrize("drawn_at_import", [np.random.randint(10**9)])
    @pytest.mark.parametrize("name", ["first", "second"])
    def test_draw(self, name, drawn_at_import):
        values = [source.random() for source in (np.random, random, seeded, unseeded, legacy, self.own)]
        values += [np.random.default_rng().random(), tf.keras.initializers.GlorotUniform()([1, 1]).numpy()]
        Path("drawn").mkdir(exist_ok=True)
        Path("drawn", name).write_text("\n".join(map(str, values)))
        self._test(tf.keras.Sequential([tf.keras.Input([2]), tf.keras.layers.ReLU()]))
