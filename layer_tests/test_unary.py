"""Elementwise ops of one operand."""

from layercheck.catalogue import catalogue, unary

test_op = catalogue(
    unary("Abs"),
    unary("Exp"),
    unary("Floor", rtol=0),
    unary("Relu"),
    unary("Sigmoid"),
)
