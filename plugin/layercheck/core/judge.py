"""Turns a backend's execution of a case into a verdict."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Protocol

from layercheck.core import dtypes
from layercheck.core.case import Case, ComparisonMode
from layercheck.core.compare import Comparison, Rounding, admits, compare
from layercheck.core.comparison_modes import compare_in_mode
from layercheck.core.differences import Difference, format_shape, rank_detail
from layercheck.core.execution import Execution
from layercheck.core.explain import Mismatch, explain
from layercheck.core.model import Shape, Tensors
from layercheck.core.rounding_noise import NudgedRun, measure_noise
from layercheck.core.unsettled import with_unsettled_excused
from layercheck.core.verdict import BrokenTestError, Failure, Kind, Outcome, Stage, Verdict

OwnComparison = Callable[[Tensors, Tensors], bool]
"""A test's replacement for the comparison of values. It takes actual and expected outputs by label."""
NAMES_SHOWN = 8


class Oracle(Protocol):
    """TensorFlow's side of one case."""

    @property
    def expected(self) -> Mapping[str, Tensors]:
        """Its outputs by input set."""

    def run(self, feeds: Tensors) -> Tensors: ...

    def nudged(self, feeds: Tensors) -> NudgedRun | None: ...


@dataclass(frozen=True)
class Judge:
    case: Case
    oracle: Oracle
    own_comparison: OwnComparison | None = None
    second_opinion: Mapping[str, Tensors] = field(default_factory=dict)
    """By input set, the outputs of TensorFlow's other kernels."""

    def verdict(self, execution: Execution) -> Verdict:
        if self.case.requirements.refused:
            return _judge_refusal(execution)
        self._hold_reference_to_golden(execution)
        failures = [*execution.failures, *self._conversion_failures(execution)]
        error = 0.0
        for set_name, actual in execution.outputs.items():
            for name, comparison in self._compare_set(set_name, actual):
                error = max(error, comparison.error)
                label = self.case.checks[name].label if name else None
                cause = self._explain(set_name, name, actual) if name and comparison.differences else None
                differences = (self._noting_fixed_inputs(each, set_name) for each in comparison.differences)
                failures += [_mismatch(each, Stage.RUN, set_name, label, cause) for each in differences]
        return Verdict(tuple(failures), error)

    def _noting_fixed_inputs(self, difference: Difference, set_name: str) -> Difference:
        size = difference.size and replace(difference.size, fixed_inputs=set_name in self.case.fixed_sets)
        return difference._replace(size=size)

    def _explain(self, set_name: str, name: str, actual: Tensors) -> str | None:
        case, check = self.case, self.case.checks[name]
        if check.mode not in (ComparisonMode.VALUES, ComparisonMode.CAST):
            return None
        expected, rerun = self.oracle.expected[set_name], None if case.stateful else self.oracle.run
        return explain(Mismatch(name, expected, actual, check.tolerance, case.input_sets[set_name], case.ops, rerun))

    def _compare_set(self, set_name: str, actual: Tensors) -> Iterator[tuple[str | None, Comparison]]:
        case, expected, feeds = self.case, self.oracle.expected[set_name], self.case.input_sets[set_name]
        is_whole = actual.keys() == case.checks.keys()
        if not is_whole:
            yield None, Comparison((self._count_difference(actual),))
        if self.own_comparison:
            if is_whole and not self.own_comparison(*map(self._by_label, (actual, expected))):
                yield (
                    None,
                    Comparison((Difference(Kind.OWN_COMPARISON, "the test's own comparison rejected the outputs"),)),
                )
            return
        noise = cache(lambda: measure_noise(self.oracle.nudged(feeds), expected, case.model.precision))
        input_magnitude = cache(lambda: max(map(dtypes.magnitude, feeds.values()), default=0.0))

        def compare_output(name: str) -> Comparison:
            check = case.checks[name]
            if check.mode is not ComparisonMode.VALUES:
                return compare_in_mode(check, name, expected, actual, lambda: self.oracle.run(feeds)[name])
            # Such an output moves between runs whatever its inputs, so its spread means nothing.
            rounding = Rounding(None if check.stateful else lambda: noise()[name], input_magnitude)
            return self._compare_values(set_name, name, actual, rounding)

        yield from ((name, compare_output(name)) for name in case.checks if name in actual)

    def _compare_values(self, set_name: str, name: str, actual: Tensors, rounding: Rounding) -> Comparison:
        want, got, tolerance = self.oracle.expected[set_name][name], actual[name], self.case.checks[name].tolerance
        has_golden = name in self.case.golden and set_name == next(iter(self.case.input_sets))
        if has_golden and (differences := compare(self.case.golden[name], got, tolerance, rounding).differences):
            preface = "the backend disagrees with the golden values, TensorFlow agrees"
            return Comparison(tuple(each._replace(message=f"{preface}: {each.message}") for each in differences))
        if (other := self.second_opinion.get(set_name, {}).get(name)) is not None:
            got = with_unsettled_excused(want, other, got, tolerance)
        return compare(want, got, tolerance, rounding)

    def _by_label(self, tensors: Tensors) -> Tensors:
        return {check.label: tensors[name] for name, check in self.case.checks.items()}

    def _count_difference(self, actual: Tensors) -> Difference:
        missing = [check.label for name, check in self.case.checks.items() if name not in actual]
        extra = [name for name in actual if name not in self.case.checks]
        parts = [f"missing: {', '.join(missing[:NAMES_SHOWN])}"] * bool(missing)
        detail = "; ".join(parts + ["extra"] * bool(extra))
        parts += [f"extra: {', '.join(extra[:NAMES_SHOWN])}"] * bool(extra)
        return Difference(
            Kind.COUNT, f"{len(actual)} outputs, expected {len(self.case.checks)} ({'; '.join(parts)})", detail
        )

    def _hold_reference_to_golden(self, execution: Execution) -> None:
        for name, golden in self.case.golden.items():
            check, first = self.case.checks[name], next(iter(self.case.input_sets))
            if problem := compare(golden, self.oracle.expected[first][name], check.tolerance).problem:
                actual = execution.outputs.get(first, {}).get(name)
                agrees = actual is not None and not compare(golden, actual, check.tolerance).problem
                backend = "agrees with them" if agrees else "doesn't give them either"
                raise BrokenTestError(
                    f"TensorFlow disagrees with the golden values of '{check.label}'; the backend {backend}: {problem}"
                )

    def _conversion_failures(self, execution: Execution) -> Iterator[Failure]:
        if execution.shapes is None:
            return
        if self.case.requirements.folded and not execution.folded:
            yield _mismatch(Difference(Kind.NOT_FOLDED, "the graph was not folded to constants"), Stage.CONVERT)
        for name, check in self.case.checks.items():
            if difference := self._inferred_shape_difference(name, execution.shapes.get(name), execution):
                yield _mismatch(difference, Stage.CONVERT, output=check.label)

    def _inferred_shape_difference(self, name: str, inferred: Shape, execution: Execution) -> Difference | None:
        def differs(source: str, right: Shape) -> Difference:
            message = f"inferred shape is {format_shape(inferred)}, {source} {format_shape(right)}"
            return Difference(Kind.INFERRED_SHAPE, message, rank_detail(inferred, right))

        required = self.case.requirements.shapes.get(name, inferred)
        if inferred != required:
            return differs("the test requires", required)
        for set_name, expected in self.oracle.expected.items():
            real = expected[name].shape
            # An output that comes out in the wrong shape is reported once, where it is compared.
            produced = execution.outputs.get(set_name, {}).get(name)
            if not admits(inferred, real) and (produced is None or produced.shape == real):
                return differs("but the output's shape is", real)
        return None


def _mismatch(
    difference: Difference,
    stage: Stage,
    input_set: str | None = None,
    output: str | None = None,
    explanation: str | None = None,
) -> Failure:
    kind, message, detail, size = difference
    return Failure(Outcome.MISMATCH, stage, message, input_set, output, explanation, kind, detail, size)


def _judge_refusal(execution: Execution) -> Verdict:
    """Only the converter's own error counts. One that lacks the op, dies or is never reached has judged nothing."""
    if execution.shapes is not None:
        return Verdict((Failure(Outcome.ACCEPTED, Stage.CONVERT, "the converter took a graph that it must refuse"),))
    return Verdict(() if execution.refused else tuple(execution.failures))
