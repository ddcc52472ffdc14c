"""Random ops. Seeded ones are compared by value, and unseeded ones by range and distribution."""

from functools import partial
from math import inf

import numpy as np
import tensorflow as tf

from layercheck.catalogue import Data, Op, Sample, Values, catalogue

SEEDS = {"seed": 11, "seed2": 29}
MANY = [40, 100]
i32 = partial(Values, dtype="int32")

# A seeded sample has one input set, because a second run goes on from where the first left the stream.


def floats(dtype):
    sample = partial(Sample, dtype=dtype)
    yield sample("base", shape=MANY)
    yield sample("seeded", shape=[3, 7], **SEEDS, on="all")
    yield sample("seeded_fed_shape", shape=i32([3, 7]), **SEEDS)
    yield sample("first_seed_only", shape=[9], seed=11)
    yield sample("second_seed_only", shape=[9], seed2=29)
    yield sample("int64_shape", shape=np.int64(MANY))
    yield sample("scalar", shape=np.int32([]), **SEEDS)
    yield sample("empty", shape=[0, 3])
    yield sample("dynamic", shape=i32(MANY, other=[300, 10]))


def integers(dtype):
    def sample(name, low, high, shape=MANY, **how):
        return Sample(name, shape=shape, minval=np.dtype(dtype).type(low), maxval=np.dtype(dtype).type(high), **how)

    yield sample("base", 3, 12)
    yield sample("negative", -4, 3, on="all")
    yield sample("one_value", 5, 6)
    yield sample("seeded", -50, 50, [3, 7], **SEEDS, on="all")
    yield sample("past24", 2**30 + 1, 2**30 + 9)
    yield sample("empty", 0, 5, [0, 3])
    if dtype == "int64":
        yield sample("past32", 2**40, 2**41, on="all")


SHUFFLES = [
    Sample("base", value=Data([40, 3]), sets=[]),
    Sample("vector", value=Data([67])),
    Sample("seeded", value=Data([20, 3]), **SEEDS),
    Sample("one_row", value=Data([1, 3])),
    Sample("scalar", value=Values(2.5)),
    Sample("empty", value=Data([0, 3])),
    Sample("dynamic", value=Data([20, 2], then=[33, 2])),
]
LOGITS = [[0.5, -1, 2, 1]]
# Reversed as well, or an output left over from the run before would pass.
SHIFTED = np.flip(LOGITS) + 200
DRAWS = [
    Sample("base", logits=Values(LOGITS, shifted=SHIFTED, masked=[[-inf, 1, -inf, 0]]), num_samples=3000),
    Sample("int32_output", logits=Values(LOGITS), num_samples=3000, output_dtype=tf.int32),
    # Each row has one possible class, so the stream doesn't matter and the rows can be told apart.
    Sample("certain", logits=Values([[-99, -99, 9], [9, -99, -99], [-99, 9, -99]]), num_samples=5, **SEEDS),
    Sample("seeded", logits=Values(LOGITS * 2), num_samples=20, **SEEDS),
    Sample("no_samples", logits=Values(LOGITS), num_samples=0),
]


def crops(covered):
    """All are seeded, as one box is too small a sample. All but `seeded` leave the whole image as the only answer."""
    whole = {"min_object_covered": covered(1.0), "area_range": [0.99, 1.0], "aspect_ratio_range": [0.99, 1.01]}
    sample = partial(Sample, image_size=Values([20, 20, 3]), bounding_boxes=np.float32([[[0, 0, 1, 1]]]), **SEEDS)
    return [
        sample("base", **whole),
        sample("no_boxes", **whole, bounding_boxes=np.zeros((1, 0, 4), "f"), use_image_if_no_bounding_boxes=True),
        sample("seeded", min_object_covered=covered(0.1), max_attempts=20),
    ]


test_op = catalogue(
    Op("RandomUniform", floats, type_attr="dtype"),
    Op("RandomStandardNormal", floats, type_attr="dtype"),
    Op("RandomUniformInt", integers, type_attr="Tout"),
    Op("RandomShuffle", SHUFFLES, dtypes=("float32", "float64", "int32", "int64")),
    Op("Multinomial", DRAWS),
    Op("SampleDistortedBoundingBox", crops(float), dtypes=("int32", "int64")),
    Op("SampleDistortedBoundingBoxV2", crops(np.float32), dtypes=("int32", "int64")),
)
