"""Turns a failed check into the files of a bundle."""

import json
import platform
import re
from collections.abc import Mapping
from importlib import metadata

import msgspec

from layercheck.backends import registry
from layercheck.bundles import manifest as layout
from layercheck.bundles import tensors
from layercheck.bundles.issue import write_issue
from layercheck.bundles.manifest import BUNDLE_LIMIT, FORMAT, Index, Manifest, checksum, size_of
from layercheck.bundles.script import has_template, write_script
from layercheck.core import machine
from layercheck.core.errors import BadInputError
from layercheck.core.model import Tensors
from layercheck.core.target import Target
from layercheck.core.verdict import Kind
from layercheck.pipeline.result import CheckResult
from layercheck.worker.client import Worker
from layercheck.worker.messages import Job

ROOM_FOR_TEXT = 1 << 20


def pack(checked: CheckResult, target: Target, seed: int, worker: Worker) -> dict[str, bytes]:
    """File name to content, for a check that failed. What a replay can do without is left out if it doesn't fit."""
    if not checked.verdict.failures:
        raise ValueError(f"{checked.case.name} passed, so there is nothing to bundle")
    files, indexes, notes = {layout.GRAPH: checked.case.model.graph}, {}, _caveats(checked, target)
    for name, sets in _tensor_files(checked).items():
        index, content = tensors.encode(sets)
        if name in (layout.INPUTS, layout.GOLDEN) or _fits(files, len(content)):
            indexes[name], files[name] = index, content
        else:
            notes.append(_left_out(name))
    manifest = _describe(checked, target, seed, notes, indexes, files)
    files |= _converted_files(checked, target, worker, files, manifest.notes)
    script = write_script(manifest, checked) if has_template(target.backend) else None
    if script:
        files[layout.REPRO] = script.text.encode()
    files[layout.ISSUE] = write_issue(manifest, script).encode(errors="backslashreplace")
    files[layout.MANIFEST] = f"{json.dumps(msgspec.to_builtins(manifest), indent=1)}\n".encode()
    return files


def _tensor_files(checked: CheckResult) -> dict[str, Mapping[str, Tensors]]:
    case = checked.case
    optional = {
        layout.GOLDEN: {"golden": case.golden} if case.golden else {},
        layout.ACTUAL: checked.execution.outputs,
        layout.EXPECTED: checked.expected,
    }
    return {layout.INPUTS: case.input_sets} | {name: sets for name, sets in optional.items() if sets}


def _caveats(checked: CheckResult, target: Target) -> list[str]:
    notes = []
    if not has_template(target.backend):
        notes.append(f"There is no {layout.REPRO}: this backend has no template for one. Use `layercheck replay`.")
    if any(failure.kind is Kind.OWN_COMPARISON for failure in checked.verdict.failures):
        notes.append(
            f"The test's own comparison is code, which a bundle doesn't hold. {layout.REPRO} uses the default."
        )
    if not all(failure.repeatable for failure in checked.verdict.failures):
        notes.append(f"It failed only in a process that had run other models, so {layout.REPRO} may not show it.")
    return notes


def _converted_files(
    checked: CheckResult, target: Target, worker: Worker, others: Mapping[str, bytes], notes: list[str]
) -> dict[str, bytes]:
    """Converts again: sending every case's model back would slow down all those that pass."""
    case = checked.case
    if checked.execution.shapes is None:
        notes.append("There is no converted model: the conversion failed.")
        return {}
    try:
        execution = worker.run(
            case.name, Job(case.model, target.device, None, send_files=True), lambda *step: case.timeout
        )
    except BadInputError:
        notes.append("There is no converted model: the backend did not start again.")
        return {}
    if execution.shapes is None:
        notes.append(f"There is no converted model: a second conversion ended in '{execution.failures[0].outcome}'.")
    files = {
        f"{layout.CONVERTED}/{re.sub(r'[^A-Za-z0-9_.-]', '_', name)}": content
        for name, content in execution.files.items()
        if content != case.model.graph
    }
    if not _fits(others, size_of(files)):
        notes.append(_left_out("The converted model"))
        return {}
    return files


def _fits(files: Mapping[str, bytes], more: int) -> bool:
    return size_of(files) + more + ROOM_FOR_TEXT <= BUNDLE_LIMIT


def _left_out(what: str) -> str:
    return f"{what} is left out, to keep the bundle within {BUNDLE_LIMIT >> 20} MiB."


def _describe(
    checked: CheckResult,
    target: Target,
    seed: int,
    notes: list[str],
    indexes: dict[str, Index],
    files: Mapping[str, bytes],
) -> Manifest:
    case = checked.case
    return Manifest(
        format=FORMAT,
        case=case.name,
        backend=target.backend,
        device=target.device,
        precision=case.model.precision,
        seed=seed,
        versions=registry.versions(target.backend) | {"numpy": metadata.version("numpy")},
        layercheck=metadata.version("pytest-layercheck"),
        python=platform.python_version(),
        cpu=machine.this_cpu(),
        platform=machine.this_platform(),
        failures=checked.verdict.failures,
        notes=notes,
        ops=case.ops,
        op=case.op,
        dtype=case.dtype,
        inputs=case.model.inputs,
        outputs=case.model.outputs,
        checks=dict(case.checks),
        requirements=case.requirements,
        timeout=case.timeout,
        stateful=case.stateful,
        tensors=indexes,
        sha256={name: checksum(content) for name, content in files.items()},
    )
