"""Decides, once a test's report is final, which of its failed checks leave a bundle, and packs them."""

from dataclasses import replace
from typing import TYPE_CHECKING

import msgspec
import pytest

from layercheck.bundles.manifest import BUNDLE_LIMIT, TOO_LARGE, size_of
from layercheck.core.verdict import Verdict
from layercheck.pytest_plugin.layer_test import FailedCheck, LayerTest

if TYPE_CHECKING:
    from layercheck.pipeline.runner import Checked


class Packed(msgspec.Struct):
    files: dict[str, bytes] = {}
    problem: str | None = None


def pack_bundles(report: pytest.TestReport, test: LayerTest) -> dict[str, Packed]:
    """By result id."""
    if test.session.is_updating or report.passed:
        return {}
    bundles_known = test.session.settings.flag("bundle_known")
    return {
        failed.result.id: _pack(_about_the_unexpected(failed), test)
        for failed in test.failed_checks
        if bundles_known or (report.failed and failed.unexpected)
    }


def _about_the_unexpected(failed: FailedCheck) -> "Checked":
    """So that a known failure of the same case, even a worse one, isn't what repro.py shows."""
    checked = failed.checked
    return replace(checked, verdict=Verdict(tuple(failed.unexpected))) if failed.unexpected else checked


def _pack(checked: "Checked", test: LayerTest) -> Packed:
    from layercheck.bundles.packing import pack

    try:
        files = pack(checked, test.target, test.session.settings.seed, test.session.workers[test.target.backend])
    except Exception as error:  # A third party's template, say. The verdict stands, and the run goes on.
        return Packed(problem=f"packing it raised {type(error).__name__}: {error}")
    return Packed(files) if size_of(files) <= BUNDLE_LIMIT else Packed(problem=TOO_LARGE)
