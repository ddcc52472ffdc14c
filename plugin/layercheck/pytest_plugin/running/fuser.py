"""--layer-fuse: when a catalogue case's turn comes, it is run in one model with the cases that follow it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import pytest

from layercheck.core.case import Case
from layercheck.core.verdict import Failure, Outcome, Stage
from layercheck.graphs import batching
from layercheck.pipeline.batch import check_together
from layercheck.pipeline.result import CheckResult
from layercheck.pytest_plugin.running.fixtures import LAYER_TEST
from layercheck.pytest_plugin.running.layer_test import LayerTest
from layercheck.pytest_plugin.settings import FUSED_BLOCK

MOST_CASES = 48


@dataclass
class _Batch:
    size: int
    checked: dict[str, CheckResult] = field(default_factory=dict)
    failure: Failure | None = None
    """How the model failed as a whole, until one of its cases fails like that alone."""
    waiting: int = 0


class Fuser:
    def __init__(self, items: Sequence[pytest.Item]) -> None:
        self._items = items
        self._positions = {item: position for position, item in enumerate(items)}
        self._planned: set[pytest.Item] = set()
        self._cases: dict[pytest.Item, Case] = {}
        self._batches: dict[pytest.Item, _Batch] = {}

    def check(self, test: LayerTest) -> CheckResult:
        if test.item not in self._planned:
            self._run_rest_of_block(test)
        case = self._cases.pop(test.item, None) or test.variant_case()
        batch = self._batches.pop(test.item, None)
        fused = batch.checked.pop(case.name, None) if batch else None
        if fused and _is_as_known(test, fused):
            return fused
        alone = test.run_alone(case)
        return _with_what_fusing_showed(test, alone, fused, batch) if batch else alone

    def _run_rest_of_block(self, first: LayerTest) -> None:
        position = self._positions[first.item]
        tests = [
            item.stash.get(LAYER_TEST, None)
            for item in self._items[position : (position // FUSED_BLOCK + 1) * FUSED_BLOCK]
        ]
        groups: dict[bool, list[pytest.Item]] = {False: [], True: []}
        for test in tests:
            if test and test.variant and test.target == first.target and test.item not in self._planned:
                self._planned.add(test.item)
                # A case that can't be built says so when its own turn comes.
                with suppress(Exception, pytest.skip.Exception, pytest.xfail.Exception):
                    if _is_expected_to_run(test):
                        case = self._cases[test.item] = test.variant_case()
                        groups[batching.is_dynamic(case)] += [test.item] * batching.can_fuse(case)
        for items in groups.values():
            count = -(-len(items) // MOST_CASES)
            for part in range(count):
                self._run_batch(first, items[part * len(items) // count : (part + 1) * len(items) // count])

    def _run_batch(self, first: LayerTest, items: Sequence[pytest.Item]) -> None:
        if len(items) < 2:
            return
        procedures = [item.stash[LAYER_TEST].procedure() for item in items]
        results = check_together([self._cases[item] for item in items], first.worker, procedures)
        batch = _Batch(len(items), waiting=len(items))
        if isinstance(results, Failure):
            batch.failure = results
        else:
            batch.checked = {result.case.name: result for result in results}
        self._batches.update(dict.fromkeys(items, batch))


def _is_expected_to_run(test: LayerTest) -> bool:
    """A case that is known not to convert, load or run would take the others with it."""
    entries = [each.entry for each in test.known.entries]
    return all(entry.outcome == (Outcome.MISMATCH,) and entry.stage is not Stage.CONVERT for entry in entries)


def _is_as_known(test: LayerTest, checked: CheckResult) -> bool:
    failures = checked.verdict.failures
    return all(map(test.known.covers, failures)) and not test.known.unmet(failures, checked.case.input_sets)


def _with_what_fusing_showed(
    test: LayerTest, alone: CheckResult, fused: CheckResult | None, batch: _Batch
) -> CheckResult:
    batch.waiting -= 1
    if batch.failure and any(failure.outcome is batch.failure.outcome for failure in alone.verdict.failures):
        batch.failure = None
    if batch.failure and not batch.waiting:
        headline = " ".join(str(batch.failure).split())[:300]
        note = f"only when fused: the {batch.size} cases up to {test.name} fail as one model, and none does alone"
        return replace(alone, note=f"{note} ({headline})")
    covers = test.known.covers
    if fused is None or not all(map(covers, alone.verdict.failures)) or all(map(covers, fused.verdict.failures)):
        return alone
    circumstance = f"This happens only when fused with {batch.size - 1} other cases, not alone."
    failures = tuple(
        each if covers(each) else replace(each, circumstance=circumstance) for each in fused.verdict.failures
    )
    return replace(fused, verdict=replace(fused.verdict, failures=failures))
