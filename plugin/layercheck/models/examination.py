"""All that `layercheck model` does for one target, and the words for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from layercheck.bundles.packing import pack
from layercheck.bundles.store import BundleStore
from layercheck.core import dtypes
from layercheck.core.differences import format_shape
from layercheck.core.target import Target
from layercheck.core.verdict import BrokenTestError
from layercheck.graphs.cases import Draft
from layercheck.models.diagnosis import diagnose, prober_for
from layercheck.models.findings import Cause, Finding, quote_failure
from layercheck.models.profile import Layer, measure_layers
from layercheck.models.request import Request
from layercheck.models.trials import Bench, Trial
from layercheck.scoreboard.document import headline


@dataclass(frozen=True)
class Examination:
    """Holds no graph or tensor, so that each target's memory is free before the next starts."""

    target: Target
    agrees: bool
    title: str
    lines: Sequence[str]
    layers: Sequence[Layer] = field(default_factory=list)


def examine(
    bench: Bench, draft: Draft, store: BundleStore, request: Request, path: Path, *, with_layers: bool
) -> Examination:
    whole = bench.whole(draft)
    symptom = whole.checked.verdict.worst
    finding = diagnose(bench, whole, symptom) if symptom else None
    lines = [*_inputs(whole), *warnings_about(whole), *filter(None, [whole.checked.note])]
    if finding:
        lines += _whole_failure(whole, finding)
        lines += [
            *finding.lines,
            f"It took {bench.conversions} conversions.",
            *_bundle(bench, finding, store, request, path),
        ]
    else:
        lines.append(f"The largest error is {whole.checked.verdict.error:.1e}, relative to the largest output value.")
        if (follow_up := whole.checked.follow_up) and follow_up.execution.outputs:
            lines.append(f"That includes {len(follow_up.case.checks)} more tensors, where the outputs say too little.")
    layers = []
    if with_layers and whole.ran:
        try:
            layers = measure_layers(prober_for(bench, whole), finding.nodes if finding else ())
        except BrokenTestError as error:
            lines.append(f"The layers can't be measured: {headline(str(error))}")
    title = f"{bench.target}: {symptom.outcome if symptom else 'agrees with TensorFlow'}"
    return Examination(bench.target, symptom is None, title, lines, layers)


def warnings_about(whole: Trial) -> Iterator[str]:
    """Agreement on such outputs says little about the layers before them."""
    for label, tensor in whole.tensors.items():
        value = whole.expected[tensor]
        if (
            value.size
            and dtypes.name_of(value.dtype) in dtypes.INEXACT
            and not (np.isfinite(value) & (value != 0)).any()
        ):
            yield f"Warning: TensorFlow's '{label}' holds only zeros, NaN or infinities. Give realistic inputs."


def _inputs(whole: Trial) -> Iterator[str]:
    (feeds,) = whole.checked.case.input_sets.values()
    if shapes := [f"{dtypes.name_of(value.dtype)}{format_shape(value.shape)}" for value in feeds.values()]:
        yield headline(f"Inputs: {', '.join(shapes)}")


def _whole_failure(whole: Trial, finding: Finding) -> list[str]:
    if finding.cause is Cause.REFUSAL:
        return [f"The whole model: {headline(str(whole.checked.verdict.worst))}"]
    return ["The whole model:", *quote_failure(whole)]


def _bundle(bench: Bench, finding: Finding, store: BundleStore, request: Request, path: Path) -> Iterator[str]:
    if finding.evidence:
        bench.announce(f"{bench.target}: writing a bundle")
        files = pack(finding.evidence.checked, bench.target, request.seed, bench.worker)
        folder = store.save(f"{bench.name}-{bench.target}", files, source=f"{path.resolve()} {request}")
        yield f"Bundle: {folder}" if folder else f"No bundle was written: {store.problem}."
