"""Turns a backend's execution of a case into a verdict."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from layercheck.core.cancellation import rounding_slack
from layercheck.core.case import Case, Promise
from layercheck.core.compare import Comparison, admits, compare, format_shape
from layercheck.core.execution import Execution
from layercheck.core.explain import Mismatch, explain
from layercheck.core.model import Shape, Tensors
from layercheck.core.promises import compare_promised
from layercheck.core.verdict import BrokenTestError, Failure, Outcome, Stage, Verdict

OwnComparison = Callable[[Tensors, Tensors], bool]
"""A test's replacement for the comparison of values. It takes actual and expected outputs by label."""
OWN_COMPARISON_REJECTED = "the test's own comparison rejected the outputs"


@dataclass(frozen=True)
class Judge:
    case: Case
    expected: Mapping[str, Tensors]
    """TensorFlow's outputs by input set."""
    rerun: Callable[[Tensors], Tensors]
    own_comparison: OwnComparison | None = None

    def verdict(self, execution: Execution) -> Verdict:
        if self.case.expect.refused:
            return _judge_refusal(execution)
        self._hold_reference_to_golden(execution)
        failures = [*execution.failures, *self._conversion_failures(execution)]
        error = 0.0
        for set_name, actual in execution.outputs.items():
            for name, comparison in self._compare_set(set_name, actual):
                error = max(error, comparison.error)
                if comparison.problem:
                    label = self.case.checks[name].label if name else None
                    cause = self._explain(set_name, name, actual) if name else None
                    failures.append(Failure(Outcome.MISMATCH, Stage.RUN, comparison.problem, set_name, label, cause))
        return Verdict(tuple(failures), error)

    def _explain(self, set_name: str, name: str, actual: Tensors) -> str | None:
        case, check = self.case, self.case.checks[name]
        if check.promise not in (Promise.VALUES, Promise.CAST):
            return None
        expected, rerun = self.expected[set_name], None if case.stateful else self.rerun
        return explain(Mismatch(name, expected, actual, check.tolerance, case.input_sets[set_name], case.ops, rerun))

    def _compare_set(self, set_name: str, actual: Tensors) -> Iterator[tuple[str | None, Comparison]]:
        case, expected, feeds = self.case, self.expected[set_name], self.case.input_sets[set_name]
        if actual.keys() != case.checks.keys():
            yield None, Comparison(self._count_problem(actual))
        if self.own_comparison:
            if actual.keys() == case.checks.keys() and not self.own_comparison(
                *map(self._by_label, (actual, expected))
            ):
                yield None, Comparison(OWN_COMPARISON_REJECTED)
            return
        slack = cache(lambda: rounding_slack(self.rerun, feeds, expected, case.model.precision))

        def compare_output(name: str) -> Comparison:
            check = case.checks[name]
            if check.promise is not Promise.VALUES:
                return compare_promised(check, name, expected, actual[name], lambda: self.rerun(feeds)[name])
            # A stateful graph's outputs move between runs whatever its inputs, so their spread means nothing.
            allowance = None if case.stateful else lambda: slack()[name]
            has_golden = name in case.golden and set_name == next(iter(case.input_sets))
            if has_golden and (problem := compare(case.golden[name], actual[name], check.tolerance, allowance).problem):
                return Comparison(f"the backend disagrees with the golden values, TensorFlow agrees: {problem}")
            return compare(expected[name], actual[name], check.tolerance, allowance)

        yield from ((name, compare_output(name)) for name in case.checks if name in actual)

    def _by_label(self, tensors: Tensors) -> Tensors:
        return {check.label: tensors[name] for name, check in self.case.checks.items()}

    def _count_problem(self, actual: Tensors) -> str:
        missing = [check.label for name, check in self.case.checks.items() if name not in actual]
        extra = [name for name in actual if name not in self.case.checks]
        details = [
            f"{kind}: {', '.join(names[:8])}" for kind, names in (("missing", missing), ("extra", extra)) if names
        ]
        return f"{len(actual)} outputs, expected {len(self.case.checks)} ({'; '.join(details)})"

    def _hold_reference_to_golden(self, execution: Execution) -> None:
        for name, golden in self.case.golden.items():
            check, first = self.case.checks[name], next(iter(self.case.input_sets))
            if problem := compare(golden, self.expected[first][name], check.tolerance).problem:
                actual = execution.outputs.get(first, {}).get(name)
                agrees = actual is not None and not compare(golden, actual, check.tolerance).problem
                backend = "agrees with them" if agrees else "doesn't give them either"
                raise BrokenTestError(
                    f"TensorFlow disagrees with the golden values of '{check.label}'; the backend {backend}: {problem}"
                )

    def _conversion_failures(self, execution: Execution) -> Iterator[Failure]:
        if execution.shapes is None:
            return
        if self.case.expect.folded and not execution.folded:
            yield Failure(Outcome.MISMATCH, Stage.CONVERT, "the graph was not folded to constants")
        for name, check in self.case.checks.items():
            if problem := self._shape_problem(name, execution.shapes.get(name), execution):
                yield Failure(Outcome.MISMATCH, Stage.CONVERT, problem, output=check.label)

    def _shape_problem(self, name: str, inferred: Shape, execution: Execution) -> str | None:
        required = self.case.expect.shapes.get(name, inferred)
        if inferred != required:
            return f"inferred shape is {format_shape(inferred)}, the test requires {format_shape(required)}"
        for set_name, expected in self.expected.items():
            real = expected[name].shape
            # An output that comes out in the wrong shape is reported once, where it is compared.
            produced = execution.outputs.get(set_name, {}).get(name)
            if not admits(inferred, real) and (produced is None or produced.shape == real):
                return f"inferred shape is {format_shape(inferred)}, but the output's shape is {format_shape(real)}"
        return None


def _judge_refusal(execution: Execution) -> Verdict:
    """Only an error is a refusal. A converter that lacks the op, or dies, has not judged the graph."""
    if execution.shapes is not None:
        return Verdict((Failure(Outcome.ACCEPTED, Stage.CONVERT, "the converter took a graph that it must refuse"),))
    return Verdict(tuple(failure for failure in execution.failures if failure.outcome is not Outcome.ERROR))
