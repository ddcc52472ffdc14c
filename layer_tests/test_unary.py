"""Elementwise ops of one operand, and activations."""

from math import inf, nan

from layercheck.catalogue import EDGES, Data, Sample, Values, catalogue, unary
from layercheck.catalogue.families import is_divisor

ONE_ROUNDING = 2e-7
FEW_ROUNDINGS = 1e-6
POSITIVE = (0.05, 9)
UNIT = (-0.99, 0.99)


def at(name, values, operand="x"):
    """Values where one op's usual formula or approximation breaks down."""
    return Sample(name, **{operand: Values(values)})


def rounding(name):
    # Adding 0.5 and flooring goes wrong just below a half, and at odd numbers past 2^23.
    near_steps = at("near_steps", [0.49999997, -0.49999997, 0.99999994, -1.0000001, 2.5000002, 1000.5, 1001.5])
    return unary(name, rtol=0, more=[near_steps, at("whole", [8388607.5, 8388609, -8388609, 2.0**31, -5e9, 0.7])])


def leaky(name, alpha):
    return Sample(name, features=Data([67]), alpha=alpha, sets=EDGES)


NEAR_OVERFLOW = at("near_overflow", [-89.2, -88.5, 87.5, 88.5, 89.2])
MANY_TURNS = at("many_turns", [100.5, -1000.25, 31416, 60000])
NEAR_ONE = at("near_one", [0.99951172, -0.99951172, 0.99902344])
SMALL = [1e-4, -2e-4, 5e-4, -1e-3]
WIDE = [-80, -30, -17, -9, -5, 5, 9, 17, 30, 80, 89]

test_op = catalogue(
    unary("Abs"),
    unary("Neg"),
    unary("Sign", rtol=0),
    unary("Square", rtol=ONE_ROUNDING),
    unary("Sqrt", between=POSITIVE, rtol=FEW_ROUNDINGS),
    unary("Rsqrt", between=POSITIVE, rtol=FEW_ROUNDINGS),
    unary("Reciprocal", between=POSITIVE, where=is_divisor, rtol=FEW_ROUNDINGS),
    unary("Inv", between=POSITIVE, where=is_divisor, rtol=FEW_ROUNDINGS),
    rounding("Ceil"),
    rounding("Floor"),
    rounding("Rint"),
    rounding("Round"),
    unary("Exp", more=[at("near_overflow", [87.5, 88.5, 88.7]), at("tail", [-80, -83, -87])]),
    unary("Expm1", more=[at("small", SMALL)]),
    unary("Log", between=POSITIVE, more=[at("near_one", [0.99951172, 1.0009766])]),
    unary("Log1p", between=(-0.9, 9), more=[at("small", SMALL)]),
    unary("Erf", more=[at("wide", WIDE)]),
    unary("Erfc", more=[at("tail", [4, 4.5, 5, 9])]),
    unary("Sin", more=[MANY_TURNS]),
    unary("Cos", more=[MANY_TURNS]),
    unary("Tan", between=(-1.5, 1.5), more=[MANY_TURNS]),
    unary("Asin", between=UNIT, more=[NEAR_ONE]),
    unary("Acos", between=UNIT, more=[NEAR_ONE]),
    unary("Atan"),
    unary("Sinh", more=[NEAR_OVERFLOW]),
    unary("Cosh", more=[NEAR_OVERFLOW]),
    unary("Tanh", more=[at("wide", WIDE)]),
    unary("Asinh", more=[at("far_negative", [-50, -3000, -60000])]),
    unary("Acosh", between=(1.05, 9)),
    unary("Atanh", between=UNIT, more=[NEAR_ONE]),
    unary("IsFinite", scalars=[1.5, inf, nan], telling=["inf"]),
    unary("IsInf", scalars=[-inf, 1.5, nan], telling=["inf"]),
    unary("IsNan", scalars=[nan, 1.5, inf], telling=["nan"]),
    unary("Invert", scalars=[5, -1]),
    unary("LogicalNot", scalars=[False, True]),
    unary("Relu"),
    unary("Relu6", between=(-4, 10)),
    unary("LeakyRelu", rtol=ONE_ROUNDING, more=[leaky("steep", 2.5), leaky("negative", -0.5), leaky("flat", 0.0)]),
    # TensorFlow computes exp(x) - 1 in these two, and so is itself wrong for tiny x.
    unary("Elu", without=["tiny"], more=[at("wide", WIDE, "features")]),
    unary("Selu", without=["tiny"], more=[at("wide", WIDE, "features")]),
    unary("Sigmoid", more=[at("wide", WIDE), at("tail", [-17, -18, -20, -30])]),
    unary("Softplus", more=[at("wide", WIDE, "features"), at("tail", [-17, -18, -20, -30], "features")]),
    unary("Softsign", rtol=FEW_ROUNDINGS),
)
