"""What a replay tells its user."""

from collections.abc import Iterator

from layercheck.backends import registry
from layercheck.bundles.reading import Bundle
from layercheck.core import machine
from layercheck.core.case import ComparisonMode
from layercheck.core.compare import compare
from layercheck.core.target import Target
from layercheck.pipeline.result import CheckResult
from layercheck.replay.replaying import find_alike


def describe_replay(bundle: Bundle, target: Target, checked: CheckResult) -> Iterator[str]:
    recorded = bundle.manifest
    fault, was_on = recorded.headline, Target(recorded.backend, recorded.device, recorded.precision)
    yield recorded.case
    yield f"Recorded on {was_on}: {fault.outcome} at {fault.stage}"
    yield from _changes(bundle, target)
    if _reference_moved(bundle, checked):
        yield "TensorFlow's own outputs here differ from the recorded ones. The verdict uses those from here."
    if not checked.verdict.failures:
        yield f"{target}: passes"
        return
    yield f"{target}: {'still fails' if find_alike(fault, checked) else 'fails in another way'}"
    yield from map(str, checked.verdict.failures)


def _changes(bundle: Bundle, target: Target) -> Iterator[str]:
    recorded = bundle.manifest
    then = {**recorded.versions, "CPU": recorded.cpu, "platform": recorded.platform}
    now = {**registry.versions(target.backend), "CPU": machine.this_cpu(), "platform": machine.this_platform()}
    return (f"  {name} was {then[name]}, is {value}" for name, value in now.items() if then.get(name, value) != value)


def _reference_moved(bundle: Bundle, checked: CheckResult) -> bool:
    return not bundle.case.stateful and any(
        compare(bundle.expected[set_name][name], outputs[name], check.tolerance).problem
        for set_name, outputs in checked.expected.items()
        for name, check in bundle.case.checks.items()
        if check.mode is ComparisonMode.VALUES and name in bundle.expected.get(set_name, {})
    )
