"""The cases of the catalogue in layer_tests/, without pytest."""

import runpy
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from layercheck.catalogue.drafting import case_for
from layercheck.catalogue.variants import variants_of
from layercheck.core.inputs import seed_for

LAYER_TESTS = Path(__file__).resolve().parents[1] / "layer_tests"


def catalogue_cases(ops=(), seed=0, every=1):
    """At FP32. With `every` at N, one case in N."""
    variants = [each for op in _catalogue_ops() if op.name in (ops or [op.name]) for each in variants_of(op)]
    for variant in variants[::every]:
        with suppress(pytest.skip.Exception):
            yield variant.op.name, case_for(variant, seed_for(seed, variant.name), "FP32")


def _catalogue_ops():
    sys.path.insert(0, str(LAYER_TESTS))
    for path in sorted(LAYER_TESTS.glob("test_*.py")):
        for value in runpy.run_path(str(path)).values():
            yield from getattr(value, "__dict__", {}).get("layercheck_ops", ())
