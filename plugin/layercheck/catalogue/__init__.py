"""Declare ops in a line or a few, and get a pytest case for each dtype, attribute and edge that they name."""

from collections.abc import Callable
from typing import Any

import pytest

from layercheck.catalogue.edges import EDGES
from layercheck.catalogue.entries import Op, Sample
from layercheck.catalogue.families import binary, reduction, unary
from layercheck.catalogue.operands import Data, Values
from layercheck.catalogue.registry import cpu_dtypes
from layercheck.core.dtypes import COMPLEX, FLOATS, INTEGERS, SIGNED, UNSIGNED

__all__ = [
    "COMPLEX",
    "EDGES",
    "FLOATS",
    "INTEGERS",
    "SIGNED",
    "UNSIGNED",
    "Data",
    "Op",
    "Sample",
    "Values",
    "binary",
    "catalogue",
    "cpu_dtypes",
    "reduction",
    "unary",
]


def catalogue(*ops: Op) -> Callable[..., None]:
    """Returns the test function for these entries. Give it a name that pytest collects, such as `test_op`."""

    def test_op(layer_check: Any) -> None:
        layer_check.runner.check_variant()

    vars(test_op)["layercheck_ops"] = ops
    pytest.mark.nightly(test_op)
    return test_op
