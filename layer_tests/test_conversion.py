"""Ops that change how values are held: casts, quantisation, complex numbers and strings."""

from functools import partial
from math import inf, nan

import numpy as np

from layercheck.catalogue import COMPLEX, EDGES, FLOATS, INTEGERS, Data, Op, Sample, Values, catalogue

NUMBERS = (*FLOATS, *INTEGERS, "bool", *COMPLEX)
PART = {"complex64": "float32", "complex128": "float64"}
WHOLE = {part: whole for whole, part in PART.items()}
# Every dtype goes to and from f32 and i32. These add narrowing, changes of sign, and tests for zero.
MORE_CASTS = {
    "float64": ["float16", "int64", "bool"],
    "float16": ["bfloat16", "bool"],
    "int64": ["float64", "uint8", "uint64", "bool"],
    "int8": ["uint8", "bool"],
    "int16": ["int8"],
    "uint8": ["int8", "int64", "bool"],
    "uint32": ["int64"],
    "bool": ["int64", "uint8"],
    "complex64": ["complex128"],
}
CHANGING = Data([2, 5], then=[3, 17])


def cast_samples(dtype):
    targets = ["float32", "int32", *(NUMBERS if dtype in ("float32", "int32") else MORE_CASTS.get(dtype, []))]
    for target in dict.fromkeys(targets):
        if target != dtype:
            yield Sample(f"to_{target}", x=Data([67], between=(-100, 100)), DstT=target, on=[dtype], sets=EDGES)
    yield Sample("truncate", x=Values([1.0007, -2.7189, 0.3333]), DstT="float16", Truncate=True)
    yield Sample("near_whole", x=Values([0.99999994, -0.99999994, 2.9999998, 1000.5]), DstT="int32")
    yield Sample("past31", x=Values([2.0**31, -5e9, 2.0**53, 1.5]), DstT="int64")
    yield Sample("scalar", x=Values(-2.7), DstT="int32")
    yield Sample("empty", x=Data([0, 3]), DstT="int32")
    yield Sample("dynamic", x=CHANGING, DstT="int32")


# Fixed values: with random ones, the seed would decide whether one lies within rounding of a step.
# NaN is left out, because TensorFlow's clamp doesn't say what becomes of it.
SPREAD = np.linspace(-2.9, 3.1, 24).reshape(2, 4, 3)
LEVELS = Values(SPREAD, far=np.resize([inf, -inf, 6e4, -6e4, 0], SPREAD.shape))
# With this range a step is 1/64, so the halves are exact.
EXACT_RANGE = (-2.0, 127 / 64)
HALVES = Values((np.arange(-6, 6).reshape(4, 3) + 0.5) / 64)


def fake_quant(name, bound=float, *more):
    """`bound` turns a number into the form in which the op takes its range."""

    def sample(label, low, high, inputs=LEVELS, **attributes):
        return Sample(label, inputs=inputs, min=bound(low), max=bound(high), **attributes)

    samples = [
        sample("base", *EXACT_RANGE),
        sample("halves", *EXACT_RANGE, HALVES),
        sample("nudged", -1.2, 2.3),
        sample("zero_point_tie", -2.5 / 64, 252.5 / 64),
        sample("positive_range", 0.5, 2.5),
        sample("negative_range", -2.5, -0.5),
        sample("narrow_range", -1.2, 2.3, narrow_range=True),
        sample("two_bits", -1.2, 2.3, num_bits=2),
        sample("four_bits_narrow", -1.2, 2.3, num_bits=4, narrow_range=True),
        sample("sixteen_bits", -1.2, 2.3, num_bits=16),
        sample("empty", *EXACT_RANGE, Data([0, 3])),
        # Beyond the range, and so away from any step.
        sample("dynamic", *EXACT_RANGE, Data([2, 3], then=[5, 3], where=lambda value: abs(value) > 2)),
    ]
    return Op(name, [*samples, *more])


def of_complex(name, operand="input", *, real_result=True, **options):
    def samples(dtype):
        def sample(label, value):
            return Sample(label, **{operand: value}, **({"Tout": PART[dtype]} if real_result else {}))

        yield sample("base", Data([67]))
        # The squares of the parts leave the range of f32.
        yield sample(
            "extremes", Values([3 + 4j, -1 - 2j], large=[3e30 + 4e30j, -1e25j], small=[3e-30 + 4e-30j, -1e-25])
        )
        yield sample("infinite", Values([complex(inf, 1), complex(-2, -inf), complex(-inf, inf)]))
        yield sample("scalar", Values(-1.5 + 2j))
        yield sample("empty", Data([0, 3]))
        yield sample("dynamic", CHANGING)

    return Op(name, samples, elementwise=True, **options)


def complex_samples(dtype):
    sample = partial(Sample, Tout=WHOLE[dtype])
    yield sample("base", real=Data([67]), imag=Data([67]))
    yield sample("broadcast", real=Data([2, 1, 5]), imag=Data([3, 1]))
    yield sample("scalars", real=Values(1.5), imag=Values(-2))
    yield sample("empty", real=Data([0, 3]), imag=Data([0, 3]))
    yield sample("dynamic", real=CHANGING, imag=CHANGING)


text = partial(Values, dtype="string")


def number_samples(dtype):
    limits = np.finfo(dtype) if dtype in FLOATS else np.iinfo(dtype)
    numbers = text(
        ["12", "0", "345"], padded=[" 12", "7 ", "007"], limits=[str(limits.min), str(limits.max), "16777217"]
    )
    sample = partial(Sample, out_type=dtype)
    yield sample("base", string_tensor=numbers)
    yield sample("notations", string_tensor=text(["-1.5", "+2e3", ".25"], special=["inf", "-inf", "nan"]))
    yield sample("scalar", string_tensor=text("-2.5"))
    yield sample("empty", string_tensor=Data([0, 3], dtype="string"))


def matching(name, pattern):
    return Sample(name, input=text(["", "a", "abc", "xabc", "abcx", "ABC", "12.5", "naïve", "検査"]), pattern=pattern)


FRACTIONS = Values([1.5, -0.126, 12345.678, 0])

test_op = catalogue(
    Op("Cast", cast_samples, dtypes=NUMBERS, type_attr="SrcT", rtol=0, elementwise=True),
    fake_quant("FakeQuantWithMinMaxArgs", float, Sample("scalar", inputs=Values(1.3))),
    fake_quant("FakeQuantWithMinMaxVars"),
    fake_quant(
        "FakeQuantWithMinMaxVarsPerChannel",
        lambda bound: [bound, bound * 2 if bound > 0 else bound / 2, bound],
    ),
    Op("Complex", complex_samples, elementwise=True),
    of_complex("Real"),
    of_complex("Imag"),
    of_complex("Conj", real_result=False),
    of_complex("ComplexAbs", "x", rtol=1e-6),
    of_complex("Angle"),
    Op(
        "AsString",
        [
            # Values that every dtype holds.
            Sample("base", input=Values([0, 1, 7, 100])),
            Sample("fractions", input=FRACTIONS),
            Sample("special", input=Values([nan, inf, -inf])),
            Sample("limits", input=Data([8]), on=["int32", "int64"], sets=["limits", "past53"]),
            Sample("precision", input=FRACTIONS, precision=2),
            Sample("scientific", input=FRACTIONS, scientific=True),
            Sample("shortest", input=FRACTIONS, shortest=True),
            Sample("width_and_fill", input=Values([5, -12, 123456]), width=4, fill="0", on=["int32"]),
            Sample("scalar", input=Values(-12), on=["int32"]),
            Sample("empty", input=Data([0, 3]), on=["int32"]),
        ],
    ),
    Op("StringToNumber", number_samples, rtol=0),
    Op(
        "StringJoin",
        [
            Sample("base", inputs=[Data([2, 9])] * 2),
            Sample("separator", inputs=[Data([9])] * 3, separator=", "),
            Sample("with_scalar", inputs=[text("left"), Data([2, 3])], separator="/"),
            Sample("scalars", inputs=[text("left"), text("right")]),
            Sample("empty", inputs=[Data([0, 3])] * 2),
            Sample("dynamic", inputs=[CHANGING] * 2),
        ],
    ),
    Op(
        "StaticRegexFullMatch",
        [
            matching("base", "abc"),
            matching("alternatives", r"a|\d+\.\d*|"),
            matching("two_characters", ".."),
            matching("ignore_case", "(?i)a.c"),
            Sample("scalar", input=text("abc", other="abd"), pattern="a.c"),
            Sample("empty", input=Data([0, 3]), pattern="a"),
        ],
    ),
)
