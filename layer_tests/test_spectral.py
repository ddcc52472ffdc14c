"""Fourier transforms of one, two and three axes."""

import tensorflow as tf

from layercheck.catalogue import COMPLEX, Data, Op, Sample, Values, catalogue

REAL_OF = {"complex64": "float32", "complex128": "float64"}
COMPLEX_OF = {real: whole for whole, real in REAL_OF.items()}
# Which outputs a NaN or an overflow reaches, and in which part, depends on the algorithm.
OPEN = ("nan", "inf", "neg_inf", "huge", "tiny")
# The sizes of the transformed axes. An op of lower rank takes the last of them.
EVEN, ODD, ONES = [2, 4, 8], [3, 5, 7], [1, 1, 1]
CROPPED, PADDED = [2, 2, 4], [4, 8, 16]


def transform(name, samples, **options):
    def build(magnitude=False, pad=False, **arguments):
        if pad:
            # The raw ops refuse an input that is too short. These wrappers pad it first.
            result = getattr(tf.signal, name.lower())(arguments["input"], arguments["fft_length"])
        else:
            result = getattr(tf.raw_ops, name)(**arguments)
        # Some converters take a transform only where ComplexAbs follows it.
        return tf.abs(result) if magnitude else result

    # Each output sums the whole signal, about a hundred terms over several axes, and its error grows with that sum.
    return Op(name, samples, build=build, without=OPEN, rtol=1e-4 if name.endswith("D") else 1e-5, **options)


def complex_transform(name, rank):
    even, odd, ones = (sizes[-rank:] for sizes in (EVEN, ODD, ONES))
    samples = [
        Sample("base", input=Data([3, *even])),
        Sample("odd", input=Data([2, 3, *odd])),
        Sample("unbatched", input=Data(odd)),
        Sample("length_one", input=Data([3, *ones])),
        Sample("magnitude", input=Data([3, *even]), magnitude=True),
        Sample("empty_batch", input=Data([0, *even])),
        Sample("dynamic", input=Data([3, *even], then=[2, *odd])),
    ]
    return transform(name, samples, dtypes=COMPLEX)


def lengths(sizes, rank):
    return Values(sizes[-rank:], dtype="int32", const=True)


def real_transform(name, rank):
    def samples(dtype):
        def sample(label, sizes, length, batch=(3,), then=None, **more):
            signal = Data([*batch, *sizes[-rank:]], then=then)
            return Sample(label, input=signal, fft_length=lengths(length, rank), Tcomplex=COMPLEX_OF[dtype], **more)

        yield sample("base", EVEN, EVEN)
        yield sample("odd", ODD, ODD, batch=(2, 3))
        yield sample("cropped", ODD, CROPPED)
        yield sample("length_one", ONES, ONES)
        yield sample("empty_batch", EVEN, EVEN, batch=(0,))
        yield sample("dynamic", EVEN, EVEN, then=[2, *PADDED[-rank:]])
        yield sample("magnitude", EVEN, EVEN, magnitude=True, on="all")
        yield sample("magnitude_dynamic", EVEN, EVEN, then=[2, *EVEN[-rank:]], magnitude=True)
        yield sample("magnitude_unbatched", EVEN, EVEN, batch=(), magnitude=True)
        yield sample("magnitude_odd", ODD, ODD, magnitude=True)
        yield sample("magnitude_cropped", ODD, CROPPED, magnitude=True)
        yield sample("magnitude_padded", ODD, PADDED, magnitude=True, pad=True)
        yield sample("magnitude_length_one", ONES, ONES, magnitude=True)
        yield sample("magnitude_length_two", [2, 2, 2], [2, 2, 2], magnitude=True)

    return transform(name, samples, dtypes=list(COMPLEX_OF))


def inverse_real_transform(name, rank):
    def samples(dtype):
        def sample(label, sizes, length, batch=(3,), then=None, **more):
            spectrum = Data([*batch, *sizes[-rank:-1], sizes[-1] // 2 + 1], then=then)
            return Sample(label, input=spectrum, fft_length=lengths(length, rank), Treal=REAL_OF[dtype], **more)

        yield sample("base", EVEN, EVEN)
        yield sample("odd", ODD, ODD, batch=(2, 3))
        yield sample("unbatched", EVEN, EVEN, batch=())
        yield sample("cropped", ODD, CROPPED)
        yield sample("padded", ODD, PADDED, pad=True)
        yield sample("length_one", ONES, ONES)
        yield sample("empty_batch", EVEN, EVEN, batch=(0,))
        yield sample("dynamic", EVEN, EVEN, then=[2, *PADDED[-rank:]])

    return transform(name, samples, dtypes=COMPLEX)


RANKS = {"": 1, "2D": 2, "3D": 3}

test_op = catalogue(
    *(complex_transform(f"{name}{suffix}", rank) for name in ("FFT", "IFFT") for suffix, rank in RANKS.items()),
    *(real_transform(f"RFFT{suffix}", rank) for suffix, rank in RANKS.items()),
    *(inverse_real_transform(f"IRFFT{suffix}", rank) for suffix, rank in RANKS.items()),
)
