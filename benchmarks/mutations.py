"""Corrupts OpenVINO's outputs across the catalogue, and counts the cases that turn red despite the known failures.

    python benchmarks/mutations.py [--seed N] [--every N] [--survivors] [OP ...]

Each case runs once on OpenVINO. Its outputs are then corrupted in each way and judged again. A case counts for a
corruption only if that changes one of its outputs, and is red only if a failure is not covered by a known one.
"""

import argparse
from collections import defaultdict
from contextlib import closing
from dataclasses import replace

import numpy as np
from catalogue_cases import LAYER_TESTS, catalogue_cases

from layercheck.backends import registry
from layercheck.core import dtypes
from layercheck.core.target import Target
from layercheck.core.verdict import Outcome
from layercheck.graphs.oracle import TensorFlowOracle
from layercheck.known.assessment import Known
from layercheck.known.entry import Stamp, Subject
from layercheck.known.files import KnownFailures, backend_files
from layercheck.known.patterns import compress
from layercheck.pipeline.procedure import Procedure
from layercheck.pipeline.runner import check, judge
from layercheck.worker.client import Worker

ALL_THAT_RUN, KNOWN_MISMATCH = "all that run", "float, with a known mismatch"


def wrong_rank(value):
    return value[None]


def zeros(value):
    return np.full_like(value, b"" if value.dtype == object else 0)


def negated(value):
    return value if value.dtype == object else np.logical_not(value) if value.dtype == bool else np.negative(value)


def half_as_large_again(value):
    """Integers are one too large."""
    if dtypes.name_of(value.dtype) in dtypes.INEXACT:
        return value * 1.5
    return value + 1 if value.dtype.kind in "iu" else value


def noise(value):
    rng = np.random.default_rng(0)
    if dtypes.name_of(value.dtype) in dtypes.INEXACT:
        return rng.uniform(-1, 1, value.shape) * (dtypes.magnitude(value) or 1)
    return value if value.dtype == object else rng.integers(0, 2 if value.dtype == bool else 99, value.shape)


MUTATIONS = (wrong_rank, zeros, negated, half_as_large_again, noise)


def mutated(execution, mutation):
    """None if nothing changes."""
    with np.errstate(all="ignore"):
        outputs = {
            set_name: {name: np.asarray(mutation(value)).astype(value.dtype) for name, value in values.items()}
            for set_name, values in execution.outputs.items()
        }
        pairs = [(outputs[key][name], old) for key, values in execution.outputs.items() for name, old in values.items()]
        is_same = all(
            new.shape == old.shape and ((new == old) | ((new != new) & (old != old))).all() for new, old in pairs
        )
    return None if is_same else replace(execution, outputs=outputs)


def measure(cases, seed):
    """By group of cases and mutation: whether each case turned red."""
    versions, red = registry.versions("openvino"), defaultdict(dict)
    entries = KnownFailures(backend_files(LAYER_TESTS / "known_failures", "openvino"))
    with closing(Worker("openvino")) as worker:
        for op, case in cases:
            subject = Subject(case.name, ".", op, Target("openvino"), versions["openvino"], seed)
            known = Known(entries.applicable(subject), Stamp.of_run(versions, "CPU", seed))
            procedure = Procedure(is_known=known.covers)
            result = check(case, worker, procedure)
            if known.damages_worker:
                worker.replace()
            assert all(map(known.covers, result.verdict.failures)), f"{case.name} is red as it is: {result.verdict}"
            has_mismatch = any(failure.outcome is Outcome.MISMATCH for failure in result.verdict.failures)
            groups = [ALL_THAT_RUN] + [KNOWN_MISMATCH] * (has_mismatch and case.dtype in dtypes.FLOATS)
            with TensorFlowOracle(case, result.expected) as oracle:
                for mutation in MUTATIONS:
                    if execution := mutated(result.execution, mutation):
                        failures = judge(case, oracle, execution, procedure).verdict.failures
                        for group in groups:
                            red[group, mutation.__name__][case.name] = not all(map(known.covers, failures))
    return dict(red)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--every", type=int, default=1, help="take one case in N")
    parser.add_argument("--survivors", action="store_true", help="list the cases that stay green")
    args = parser.parse_args()
    for (group, name), red in sorted(measure(catalogue_cases(args.ops, args.seed, args.every), args.seed).items()):
        print(f"{group}; {name}: {sum(red.values())} of {len(red)} turn red ({sum(red.values()) / len(red):.1%})")
        for pattern in compress(case for case, is_red in red.items() if not is_red) if args.survivors else ():
            print(f"  {pattern}")
