"""What a layer test sends to the reporter. It rides on the test's report, so it crosses xdist with no shared disk."""

import msgspec
import pytest

from layercheck.known.update import Observation
from layercheck.pytest_plugin.dissent import WrongAnswer, wrong_answers
from layercheck.pytest_plugin.evidence import Packed, pack_bundles
from layercheck.pytest_plugin.layer_test import LayerTest
from layercheck.pytest_plugin.reporter import PAYLOAD
from layercheck.results.records import CaseResult, NoVerdict


class Payload(msgspec.Struct):
    records: list[CaseResult | NoVerdict]
    notes: list[str]
    bundles: dict[str, Packed]
    wrong_answers: dict[str, WrongAnswer]
    observation: Observation | None = None


def attach_payload(report: pytest.TestReport, call: pytest.CallInfo[None], test: LayerTest) -> None:
    if report.when == "teardown" or (report.when == "setup" and report.passed):
        return
    finished = report.when == "call" and call.excinfo is None
    if finished and test.failures:
        _mark_as_known(report, test)
    payload = Payload(list(test.results), test.notes, pack_bundles(report, test), wrong_answers(report, test))
    if call.excinfo and not _ended_on_a_verdict(test):
        skipped = call.excinfo.errisinstance((pytest.skip.Exception, pytest.xfail.Exception))
        payload.records.append(
            NoVerdict(
                test=report.nodeid, status="skipped" if skipped else "broken", message=str(call.excinfo.value)[:2000]
            )
        )
    if finished and test.results and test.session.is_updating:
        payload.observation = _observe(test)
    setattr(report, PAYLOAD, msgspec.msgpack.encode(payload))
    # The item outlives its test, and a test that is run again starts afresh.
    test.results, test.failures, test.notes, test.failed_checks = [], [], [], []


def _ended_on_a_verdict(test: LayerTest) -> bool:
    return any(result.fixed or (result.failing and not result.known) for result in test.results)


def _mark_as_known(report: pytest.TestReport, test: LayerTest) -> None:
    if all(map(test.known.covers, test.failures)):
        report.outcome, report.wasxfail = "skipped", test.known.reasons(test.failures)
    elif test.session.is_updating:
        report.outcome, report.wasxfail = "skipped", "newly recorded"


def _observe(test: LayerTest) -> Observation:
    marked = [each for each in test.known.expectations if not each.entry.cases]
    failures = tuple(failure for failure in test.failures if not any(each.covers(failure) for each in marked))
    return Observation(
        test.name,
        test.item.path.stem,
        test.op,
        test.target,
        test.precisions,
        test.known.run,
        test.runtime_version,
        failures,
    )
