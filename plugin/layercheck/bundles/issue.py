"""Writes issue.md. Text from a test or a runtime appears only inside code fences."""

import re

from layercheck.bundles import manifest as layout
from layercheck.bundles.manifest import Manifest
from layercheck.bundles.script import Script, requirements
from layercheck.core.verdict import Kind, Outcome
from layercheck.graphs.graph import PLUMBING

OPS_IN_TITLE = 4
FAILURES_SHOWN = 6
LONGEST_SCRIPT = 30_000
"""Trackers limit the length of an issue."""
SYMPTOMS: dict[Outcome | Kind, str] = {
    Kind.INFERRED_SHAPE: "gets the wrong inferred shape",
    Kind.NOT_FOLDED: "is not folded to constants",
    Outcome.UNSUPPORTED: "is not supported",
    Outcome.ERROR: "fails to {stage}",
    Outcome.ACCEPTED: "is converted from a graph that must be refused",
    Outcome.MISMATCH: "gives a different result from TensorFlow",
    Outcome.TIMEOUT: "hangs at the {stage} stage",
    Outcome.CRASH: "crashes the process at the {stage} stage",
}


def write_issue(manifest: Manifest, script: Script | None) -> str:
    failures = list(dict.fromkeys([manifest.headline, *manifest.failures]))[:FAILURES_SHOWN]
    blocks = [
        f"# {_title(manifest)}",
        "## What happens",
        _fenced("\n\n".join(map(str, failures))),
        "## How to reproduce it",
        *_steps(manifest, script),
        "## Environment",
        _fenced(_environment(manifest)),
        *manifest.notes,
    ]
    return "\n\n".join(blocks) + "\n"


def _title(manifest: Manifest) -> str:
    failure = manifest.headline
    ops = [manifest.op] if manifest.op else [op for op in manifest.ops if op not in PLUMBING] or ["Identity"]
    subject = ", ".join(ops) if len(ops) <= OPS_IN_TITLE else f"A graph of {len(ops)} kinds of op"
    symptom = SYMPTOMS.get(failure.kind or failure.outcome, SYMPTOMS[failure.outcome]).format(stage=failure.stage)
    details = ", ".join(filter(None, (manifest.dtype, manifest.device, manifest.precision)))
    return re.sub(r"[^\w ,()-]", "?", f"{subject} {symptom} ({details})")


def _steps(manifest: Manifest, script: Script | None) -> list[str]:
    if script is None:
        return ["In the attached folder, run:", _fenced("layercheck replay .", "sh")]
    is_short = len(script.text) <= LONGEST_SCRIPT
    attached = ", ".join(f"`{name}`" for name in script.needs + [layout.REPRO] * (not is_short))
    return [
        _fenced(f"pip install {requirements(manifest)}\npython {layout.REPRO}", "sh"),
        "The script exits with a non-zero status while the fault shows."
        + (f" Put these attached files in its folder: {attached}." if attached else ""),
        *[_fenced(script.text.rstrip(), "python")] * is_short,
    ]


def _environment(manifest: Manifest) -> str:
    facts = {
        **manifest.versions,
        "Python": manifest.python,
        "Platform": manifest.platform,
        "CPU": manifest.cpu,
        "Found by": f"layercheck {manifest.layercheck}, seed {manifest.seed}, {manifest.case}",
    }
    return "\n".join(f"{name}: {value}" for name, value in facts.items())


def _fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
