"""Lists the catalogue cases that would pass on a backend that returns zeros, or one that returns an input.

    python benchmarks/blind_spots.py [--seed N] [OP ...]

These stand-ins get every dtype and shape right, so only the values can give them away. A case is left out where all
its outputs are empty. What is listed should be an op that truly is of that kind, such as ZerosLike or Identity.
"""

import argparse
from collections import defaultdict

import numpy as np
from catalogue_cases import catalogue_cases

from layercheck.core.execution import Execution
from layercheck.graphs.oracle import TensorFlowOracle
from layercheck.known.patterns import compress
from layercheck.pipeline.runner import judge


def zeros(expected, feeds):
    return np.full_like(expected, b"" if expected.dtype == object else 0)


def first_input(expected, feeds):
    """The first input that has the output's dtype and shape. Without one, such a backend fails in any case."""
    alike = (value for value in feeds.values() if (value.dtype, value.shape) == (expected.dtype, expected.shape))
    return next(alike, np.empty([0] * (expected.ndim + 1)))


def fooled_by(case):
    with TensorFlowOracle(case) as oracle:
        if not any(outputs[name].size for outputs in oracle.expected.values() for name in case.checks):
            return
        for backend in (zeros, first_input):
            outputs = {
                set_name: {name: backend(oracle.expected[set_name][name], feeds) for name in case.checks}
                for set_name, feeds in case.input_sets.items()
            }
            if not judge(case, oracle, Execution({}, outputs=outputs)).verdict.failures:
                yield backend.__name__


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    passing, total = defaultdict(list), 0
    for _, case in catalogue_cases(args.ops, args.seed):
        total += 1
        for backend in fooled_by(case):
            passing[backend].append(case.name)
    for backend in ("zeros", "first_input"):
        print(f"{backend}: {len(passing[backend])} of {total} cases pass")
        print("".join(f"  {pattern}\n" for pattern in compress(passing[backend])))
