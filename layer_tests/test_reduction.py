"""Ops that reduce along axes."""

from layercheck.catalogue import catalogue, reduction

test_op = catalogue(
    reduction("Max"),
)
