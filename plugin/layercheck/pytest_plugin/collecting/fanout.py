"""Turns a layer test into one pytest item per target, and a catalogue into one per case and target."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pytest

from layercheck.core.target import PRECISIONS, Target
from layercheck.pytest_plugin.collecting.detection import CATALOGUE_ATTRIBUTE, parametrized
from layercheck.pytest_plugin.settings import Settings

if TYPE_CHECKING:
    from layercheck.catalogue.variants import Variant

PARAMETER = "layer_target"
TARGET_ARGUMENTS = {"ie_device": "device", "precision": "precision"}


@dataclass(frozen=True)
class Assignment:
    """The hidden parameter that marks an item as a layer test."""

    target: Target
    id: str
    variant: "Variant | None" = None

    def __repr__(self) -> str:
        return self.id


def fan_out(metafunc: pytest.Metafunc, settings: Settings) -> None:
    metafunc.fixturenames.append(PARAMETER)
    if hasattr(metafunc.function, CATALOGUE_ATTRIBUTE):
        _fan_out_catalogue(metafunc, settings)
        return
    # A conftest or a parametrize marker may have chosen the devices or precisions already.
    taken = TARGET_ARGUMENTS.keys() & parametrized(metafunc).keys()
    ours = [name for name in TARGET_ARGUMENTS if name in metafunc.fixturenames and name not in taken]
    blank = {TARGET_ARGUMENTS[name]: "" for name in taken}
    targets = dict.fromkeys(target._replace(**blank) for target in settings.targets)
    assignments = [Assignment(target, "-".join(filter(None, target))) for target in targets]
    values = [(each, *(getattr(each.target, TARGET_ARGUMENTS[name]) for name in ours)) for each in assignments]
    metafunc.parametrize([PARAMETER, *ours], values, ids=[each.id for each in assignments])


def _fan_out_catalogue(metafunc: pytest.Metafunc, settings: Settings) -> None:
    from layercheck.catalogue.variants import variants_of

    wanted = {name.lower() for name in settings.ops}
    precommit = [pytest.mark.precommit, pytest.mark.precommit_tf_fe]
    parameters = [
        pytest.param(
            Assignment(target, str(target), variant), id=f"{variant.name}-{target}", marks=precommit * variant.precommit
        )
        for op in getattr(metafunc.function, CATALOGUE_ATTRIBUTE)
        if not wanted or op.name.lower() in wanted
        for variant in variants_of(op)
        for target in settings.targets
        if target.precision in variant.precisions
    ]
    metafunc.parametrize(PARAMETER, parameters)


def assignment_of(item: pytest.Item) -> Assignment | None:
    parameters = getattr(getattr(item, "callspec", None), "params", {})
    assignment = parameters.get(PARAMETER)
    if not isinstance(assignment, Assignment):
        return None
    if all(assignment.target):
        return assignment
    chosen = {field: str(parameters[name]).upper() for name, field in TARGET_ARGUMENTS.items() if name in parameters}
    return replace(assignment, target=assignment.target._replace(**chosen))


def case_name(item: pytest.Item, assignment: Assignment) -> str:
    """The item's id without its target or its folder: the same for every backend and wherever pytest is started."""
    if assignment.variant:
        return assignment.variant.name
    before, _, after = item.nodeid.partition("::")[2].rpartition(assignment.id)
    return f"{item.path.name}::{before.removesuffix('-')}{after}".removesuffix("[]")


def precisions_of(assignment: Assignment) -> tuple[str, ...]:
    return assignment.variant.precisions if assignment.variant else PRECISIONS
