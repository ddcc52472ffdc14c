"""Puts what a layer test found on its pytest report."""

from dataclasses import replace

import msgspec
import pytest

from layercheck.bundles.manifest import BUNDLE_LIMIT, TOO_LARGE, size_of
from layercheck.core.verdict import Outcome
from layercheck.known.observation import Observation
from layercheck.pytest_plugin.channels import PAYLOAD
from layercheck.pytest_plugin.running.layer_test import LayerTest
from layercheck.pytest_plugin.running.progress import FailedCheck, LayerFailure, Progress
from layercheck.recording.agreement import WrongAnswer
from layercheck.recording.payload import PackedBundle, Payload
from layercheck.results.records import NoVerdict


def attach_payload(report: pytest.TestReport, call: pytest.CallInfo[None], test: LayerTest) -> None:
    progress = test.progress
    if report.when == "teardown" or (report.when == "setup" and report.passed):
        return
    if progress.is_in_body:  # A subtest's report. Its results go with those of the whole test.
        progress.has_failed_subtest |= report.failed
        progress.cut_short += _without_verdict(f"{report.nodeid} (subtest {len(progress.cut_short) + 1})", call)
        return
    finished = report.when == "call" and call.excinfo is None
    if finished and progress.failures and not progress.has_failed_subtest:
        _mark_as_known(report, test)
    is_red = report.failed or progress.has_failed_subtest
    payload = Payload([*progress.results, *progress.cut_short, *_without_verdict(report.nodeid, call)], progress.notes)
    if not test.context.is_updating:
        payload.bundles = _bundles(test, is_red) if is_red or not report.passed else {}
        payload.wrong_answers = _wrong_answers(test, is_red)
    elif finished and progress.results and not progress.cut_short:
        payload.observation = _observe(test)
    setattr(report, PAYLOAD, msgspec.msgpack.encode(payload))
    # The item outlives its test, and a test that is run again starts afresh.
    test.progress = Progress()


def _without_verdict(name: str, call: pytest.CallInfo[None]) -> list[NoVerdict]:
    error = call.excinfo.value if call.excinfo else None
    if error is None or (isinstance(error, LayerFailure) and error.is_verdict):
        return []
    skipped = isinstance(error, pytest.skip.Exception | pytest.xfail.Exception)
    return [NoVerdict(test=name, status="skipped" if skipped else "broken", message=str(error)[:2000])]


def _mark_as_known(report: pytest.TestReport, test: LayerTest) -> None:
    failures = test.progress.failures
    if all(map(test.known.covers, failures)):
        report.outcome, report.wasxfail = "skipped", test.known.reasons(failures)
    elif test.context.is_updating:
        report.outcome, report.wasxfail = "skipped", "newly recorded"


def _observe(test: LayerTest) -> Observation:
    marked = replace(test.known, entries=[each for each in test.known.entries if not each.entry.cases])
    failures = tuple(each for each in test.progress.failures if each.repeatable and not marked.covers(each))
    return Observation(test.subject, test.item.path.stem, test.precisions, test.known.run, failures)


def _bundles(test: LayerTest, is_red: bool) -> dict[str, PackedBundle]:
    bundles_known = test.context.settings.flag("bundle_known")
    failed_checks = (each for each in test.progress.failed_checks if bundles_known or (is_red and each.unexpected))
    return {failed.result.id: _pack(failed, test) for failed in failed_checks}


def _pack(failed: FailedCheck, test: LayerTest) -> PackedBundle:
    from layercheck.bundles.packing import pack

    # A known failure of the same case, even a worse one, must not be what repro.py shows.
    checked = failed.checked.narrowed_to(failed.unexpected or failed.checked.verdict.failures)
    try:
        files = pack(checked, failed.target, test.context.settings.seed, test.worker)
    except Exception as error:  # A third party's template, say. The verdict stands, and the run goes on.
        return PackedBundle(problem=f"packing it raised {type(error).__name__}: {error}")
    return PackedBundle(files) if size_of(files) <= BUNDLE_LIMIT else PackedBundle(problem=TOO_LARGE)


def _wrong_answers(test: LayerTest, is_red: bool) -> dict[str, WrongAnswer]:
    """Known mismatches are sent too: another backend's new one may agree with them."""
    return {
        failed.result.id: WrongAnswer.of(
            failed.checked, unexpected=is_red and any(each.outcome is Outcome.MISMATCH for each in failed.unexpected)
        )
        for failed in (test.progress.failed_checks if len(test.context.settings.backends) > 1 else ())
        if any(failure.outcome is Outcome.MISMATCH for failure in failed.checked.verdict.failures)
    }
