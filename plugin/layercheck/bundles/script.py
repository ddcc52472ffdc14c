"""Writes repro.py. Names from the user's graph enter it only as string literals."""

import inspect
import re
import sys
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import jinja2

from layercheck.backends import registry
from layercheck.bundles import literals
from layercheck.bundles import manifest as layout
from layercheck.bundles.manifest import Manifest
from layercheck.core import dtypes
from layercheck.core.case import Case, ComparisonMode
from layercheck.core.verdict import Kind
from layercheck.pipeline.result import CheckResult
from layercheck.worker import telemetry


class Script(NamedTuple):
    text: str
    needs: list[str]
    """The files that it reads from its own folder."""


def has_template(backend: str) -> bool:
    return _template_path(backend).is_file()


def write_script(manifest: Manifest, checked: CheckResult) -> Script:
    case, failure = checked.case, manifest.headline
    set_name = failure.input_set or next(iter(case.input_sets), "")
    expected = checked.expected.get(set_name, {})
    graph = literals.graph_text(case.model.graph)
    earlier, feeds = (_spell(manifest, case, name) for name in (_set_before(checked, set_name), set_name))
    needs = [layout.GRAPH] * (graph is None) + [layout.INPUTS] * (earlier.from_file or feeds.from_file)
    # Where one output is wrong, another may be wrong in a way that is already known.
    failing = {each.output for each in manifest.failures if each.input_set == failure.input_set}
    compared = [name for name, check in case.checks.items() if failure.output is None or check.label in failing]
    text = _template(manifest.backend).render(
        goal=_goal(manifest),
        backend=_backend_module(manifest.backend),
        graph=graph,
        needs=needs,
        miscounted=len(checked.execution.outputs.get(set_name, case.checks)) != len(case.checks),
        earlier=earlier.sources,
        feeds=feeds.sources,
        model=case.model,
        device=manifest.device,
        dtypes={spec.dtype for spec in (*case.model.inputs, *case.model.outputs)},
        checks={name: case.checks[name] for name in compared},
        modes={case.checks[name].mode for name in compared},
        tolerances={name: _tolerance(checked, name, set_name) for name in compared if name in expected},
        required_shapes=case.requirements.shapes,
        timeout=min(case.timeout, 3600),
        requirements=requirements(manifest),
        telemetry=telemetry,
        ComparisonMode=ComparisonMode,
    )
    return Script(text, needs)


class _Spelt(NamedTuple):
    sources: dict[str, str]
    from_file: bool


def _spell(manifest: Manifest, case: Case, set_name: str) -> _Spelt:
    spelt = {name: literals.tensor_literal(value) for name, value in case.input_sets.get(set_name, {}).items()}
    stored = manifest.tensors[layout.INPUTS].get(set_name, {})
    sources = {name: text or literals.tensor_from_file(layout.INPUTS, stored[name]) for name, text in spelt.items()}
    return _Spelt(sources, None in spelt.values())


def _set_before(checked: CheckResult, set_name: str) -> str:
    """The input set that ran just before, if it had other shapes. Otherwise the empty name."""
    sets = checked.case.input_sets
    before = next((first for first, second in pairwise(sets) if second == set_name), "")
    ran = before in checked.execution.outputs
    return (
        before if ran and any(value.shape != sets[set_name][name].shape for name, value in sets[before].items()) else ""
    )


def requirements(manifest: Manifest) -> str:
    return " ".join(re.sub(r"[^\w.=+!-]", "", f"{name}=={version}") for name, version in manifest.versions.items())


def _goal(manifest: Manifest) -> str:
    """What the script must show to be right: "refusal", "conversion", "folding", "shapes" or "values"."""
    failure = manifest.headline
    if manifest.requirements.refused:
        return "refusal"
    if failure.kind in (Kind.INFERRED_SHAPE, Kind.NOT_FOLDED):
        return "shapes" if failure.kind is Kind.INFERRED_SHAPE else "folding"
    return "conversion" if manifest.requirements.convert_only else "values"


def _tolerance(checked: CheckResult, name: str, set_name: str) -> dict[str, float]:
    """The arguments of the script's `agree` that aren't its defaults."""
    tolerance, magnitude = checked.case.checks[name].tolerance, dtypes.magnitude(checked.expected[set_name][name])
    largest_input = max(map(dtypes.magnitude, checked.case.input_sets[set_name].values()), default=0.0)
    absolute = tolerance.absolute(magnitude) if magnitude else tolerance.around_zeros(largest_input)
    clear = tolerance.clear_of_zero(magnitude)
    arguments = {"rtol": tolerance.rtol, "atol": absolute, "clear_of_zero": clear if clear < 2 * absolute else 0}
    return {key: float(f"{value:.6g}") for key, value in arguments.items() if value}


@cache
def _backend_module(backend: str) -> ModuleType:
    return sys.modules[type(registry.create_backend(backend)).__module__]


def _template_path(backend: str) -> Path:
    module = Path(inspect.getfile(_backend_module(backend)))
    return module.parent / "repro" / f"{module.stem}.py.j2"


@cache
def _template(backend: str) -> jinja2.Template:
    loaders = [
        jinja2.DictLoader({"backend": _template_path(backend).read_text(encoding="utf-8")}),
        jinja2.PackageLoader("layercheck.bundles", ""),
    ]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["py"] = ascii
    environment.filters["tensor"] = lambda node: ascii(f"{node}:0")
    return environment.get_template("repro.py.j2")
