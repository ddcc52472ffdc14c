"""Elementwise ops of two operands."""

from layercheck.catalogue import binary, catalogue

test_op = catalogue(
    binary("AddV2", rtol=2e-7),
    binary("Equal"),
)
