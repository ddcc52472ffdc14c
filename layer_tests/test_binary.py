"""Arithmetic on two operands that broadcast."""

from dataclasses import replace

import numpy as np

from layercheck.catalogue import EDGES, Data, Sample, Values, binary, catalogue
from layercheck.catalogue.families import is_divisor

ONE_ROUNDING = 2e-7
# A converter may multiply by the reciprocal, and a complex quotient takes several steps.
FEW_ROUNDINGS = 1e-6
# Keeps quotients within the range of f16.
AWAY_FROM_ZERO = 0.25


def is_exponent(value):
    """TensorFlow refuses negative integer powers."""
    return not isinstance(value, int) or value >= 0


def with_constant(name, *, x=None, y=None):
    """A constant that invites a rewrite, which must also hold for NaN, infinities and zeros."""
    x, y = (Data([67]) if value is None else Values(value, const=True) for value in (x, y))
    return Sample(name, x=x, y=y, sets=EDGES)


def division(name, *, rtol=FEW_ROUNDINGS, **options):
    return binary(name, where=(None, is_divisor), step=AWAY_FROM_ZERO, rtol=rtol, **options)


def whole_division(name):
    # Some tiny operands have a quotient within rounding of a whole number, so the precision decides the result.
    return division(name, without=["tiny"], more=[MULTIPLES, *INTEGER_DIVISIONS])


def alias(op):
    """An op with the kernel of another one needs only its first sample."""
    return replace(op, samples=lambda dtype: list(op.samples(dtype))[:1])


# Whole quotients, which come out one too low through a rounded reciprocal.
MULTIPLES = Sample("multiples", x=Values(np.arange(-8, 9) * 41), y=Values(41), on=["float32", "int32"], flips=True)
# Operands past the 24 bits of f32, but with no overflow and no pair that traps.
LARGE = Sample(
    "large", x=Values([2**24 + 1, 2**31 - 1, -(2**31) + 1, 10**9 + 7]), y=Values([2, 7, 10, -3]), on=["int32", "int64"]
)
# The division instruction traps on this pair. It stands alone because a vector loop may divide in another way.
TRAP = Sample("trap", x=Values([-(2**31), 7]), y=Values([-1, 2]), on=["int32"])
INTEGER_DIVISIONS = [LARGE, TRAP]
# Powers that fit their dtype, but not the mantissa of f32 or of f64.
LARGE_POWERS = [
    Sample("large", x=Values([3, -5, 7, 46339]), y=Values([19, 13, 11, 2]), on=["int32"]),
    Sample("large", x=Values([3, -7, 2]), y=Values([39, 21, 40]), on=["int64"]),
]
POWERS = {"zeroth": 0, "square": 2, "root": 0.5, "inverse": -1, "inverse_root": -0.5}
ZERO_FIRST, ZERO_SECOND = with_constant("zero_x", x=0), with_constant("zero_y", y=0)

test_op = catalogue(
    binary("AddV2", rtol=ONE_ROUNDING, more=[Sample("rank7", x=Data([2, 1, 1, 2, 3, 2, 2]), y=Data([3, 2, 2]))]),
    alias(binary("Add", rtol=ONE_ROUNDING)),
    binary("Sub", rtol=ONE_ROUNDING, more=[ZERO_FIRST]),
    binary("Mul", rtol=ONE_ROUNDING, more=[ZERO_SECOND, with_constant("negate", y=-1)]),
    binary("MulNoNan", rtol=ONE_ROUNDING, more=[ZERO_FIRST]),
    binary("SquaredDifference", rtol=FEW_ROUNDINGS),
    binary("Maximum"),
    binary("Minimum"),
    division("Div", more=INTEGER_DIVISIONS),
    division("RealDiv", more=[ZERO_SECOND, with_constant("reciprocal", x=1)]),
    binary("DivNoNan", step=AWAY_FROM_ZERO, rtol=FEW_ROUNDINGS),
    division("Xdivy"),
    whole_division("FloorDiv"),
    whole_division("TruncateDiv"),
    division("FloorMod", rtol=ONE_ROUNDING, more=INTEGER_DIVISIONS),
    division("Mod", rtol=0, more=INTEGER_DIVISIONS),
    division("TruncateMod", rtol=0, more=INTEGER_DIVISIONS),
    binary(
        "Pow",
        # Ordinary powers fit int8.
        between=((-3, 4), (-2, 5)),
        where=(None, is_exponent),
        step=AWAY_FROM_ZERO,
        more=[
            Sample("positive_base", x=Data([67], between=(0.5, 4)), y=Data([67])),
            with_constant("base_two", x=2),
            *(with_constant(name, y=power) for name, power in POWERS.items()),
            *LARGE_POWERS,
        ],
    ),
    binary("Atan2"),
    binary("Xlogy", between=(None, (0.05, 9))),
    binary("Xlog1py", between=(None, (-0.9, 9))),
)
