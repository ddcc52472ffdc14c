"""Lists the catalogue cases that would pass on a backend that returns zeros, or one that returns an input.

    python benchmarks/blind_spots.py [--seed N] [OP ...]

These stand-ins get every dtype and shape right, so only the values can give them away. A case is left out where all
its outputs are empty. What is listed should be an op that truly is of that kind, such as ZerosLike or Identity.
"""

import argparse
import runpy
import sys
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from layercheck.catalogue.drafting import case_for
from layercheck.catalogue.variants import variants_of
from layercheck.core.execution import Execution
from layercheck.core.inputs import seed_for
from layercheck.known.patterns import compress
from layercheck.pipeline.runner import make_judge

LAYER_TESTS = Path(__file__).resolve().parents[1] / "layer_tests"


def zeros(expected, feeds):
    return np.full_like(expected, b"" if expected.dtype == object else 0)


def first_input(expected, feeds):
    """The first input that has the output's dtype and shape. Without one, such a backend fails in any case."""
    alike = (value for value in feeds.values() if (value.dtype, value.shape) == (expected.dtype, expected.shape))
    return next(alike, np.empty([0] * (expected.ndim + 1)))


def fooled_by(variant, seed):
    case = case_for(variant, seed_for(seed, variant.name), "FP32")
    with ExitStack() as stack:
        judge = make_judge(case, stack)
        if not any(outputs[name].size for outputs in judge.expected.values() for name in case.checks):
            return
        for backend in (zeros, first_input):
            outputs = {
                set_name: {name: backend(judge.expected[set_name][name], feeds) for name in case.checks}
                for set_name, feeds in case.input_sets.items()
            }
            if not judge.verdict(Execution({}, outputs=outputs)).failures:
                yield backend.__name__


def catalogue_ops():
    sys.path.insert(0, str(LAYER_TESTS))
    for path in sorted(LAYER_TESTS.glob("test_*.py")):
        for value in runpy.run_path(str(path)).values():
            yield from getattr(value, "__dict__", {}).get("layercheck_ops", ())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    passing = defaultdict(list)
    variants = [each for op in catalogue_ops() if op.name in (args.ops or [op.name]) for each in variants_of(op)]
    for variant in variants:
        try:
            for backend in fooled_by(variant, args.seed):
                passing[backend].append(variant.name)
        except pytest.skip.Exception:
            continue
    for backend in ("zeros", "first_input"):
        print(f"{backend}: {len(passing[backend])} of {len(variants)} cases pass")
        print("".join(f"  {pattern}\n" for pattern in compress(passing[backend])))
