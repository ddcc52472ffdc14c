"""A known failure, as a TOML entry or a marker states it, and the one matcher for both."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import msgspec
from packaging.specifiers import SpecifierSet

from layercheck.core import machine
from layercheck.core.target import Target
from layercheck.core.verdict import Failure, Outcome, Stage

Precision = Literal["FP32", "FP16"]
FailingOutcome = Literal["mismatch", "unsupported", "error", "crash", "timeout", "accepted"]

_LISTS = {"outcome", "backend", "device", "precision", "os", "arch", "inputs", "outputs", "cases", "except"}
_SPELLINGS = {
    "outcome": str.lower,
    "stage": str.lower,
    "backend": str.lower,
    "device": str.upper,
    "precision": str.upper,
    "os": machine.canonical_os,
    "arch": machine.canonical_arch,
}


class Stamp(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The conditions under which an entry was recorded. Under others, a fix is reported but is not red."""

    versions: str
    platform: str
    seed: int | None = None
    """Left out where the failure comes before any input is fed."""

    @classmethod
    def of_run(cls, versions: Mapping[str, str], device: str, seed: int) -> Self:
        platform = machine.this_platform() + ("" if device == "CPU" else f" {device}")
        return cls(", ".join(f"{name} {version}" for name, version in versions.items()), platform, seed)

    def has_setting_of(self, run: "Stamp") -> bool:
        return self.platform == run.platform and self.seed in (None, run.seed)


class Scope(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Some cases, and where in them the failure is. An empty field is the entry's, and then means all."""

    id: str
    precision: tuple[Precision, ...] = ()
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()


class Entry(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    outcome: tuple[FailingOutcome, ...]
    reason: str = ""
    link: str = ""
    seen: str = ""
    """What the updater saw, to help whoever writes the reason. It matches nothing."""
    stage: Stage | None = None
    message: str = ""
    backend: tuple[str, ...] = ()
    device: tuple[str, ...] = ()
    precision: tuple[Precision, ...] = ()
    os: tuple[Literal["linux", "macos", "windows"], ...] = ()
    arch: tuple[str, ...] = ()
    versions: str = ""
    unstable: bool = False
    cpu_dependent: bool = False
    recorded: Stamp | None = None
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    cases: tuple[Scope, ...] = ()
    excepted: tuple[Scope, ...] = msgspec.field(default=(), name="except")

    def __post_init__(self) -> None:
        SpecifierSet(self.versions)
        if not self.outcome:
            raise ValueError("`outcome` is empty")

    @property
    def may_pass(self) -> bool:
        return self.unstable or self.cpu_dependent

    def applies(self, target: Target, runtime_version: str) -> bool:
        """Precision is left to the scopes, which may each have their own."""
        wanted = (self.backend, self.device, self.os, self.arch)
        present = (target.backend, target.device, machine.this_os(), machine.this_arch())
        if not all(value in choices for choices, value in zip(wanted, present, strict=True) if choices):
            return False
        return not self.versions or SpecifierSet(self.versions).contains(runtime_version, prereleases=True)

    def is_binding(self, run: Stamp) -> bool:
        """Whether it is red for this failure not to happen."""
        recorded = self.recorded or run
        return not self.may_pass and recorded.versions == run.versions and recorded.has_setting_of(run)

    def resolve(self, scope: Scope) -> Scope:
        return Scope(
            scope.id, scope.precision or self.precision, scope.inputs or self.inputs, scope.outputs or self.outputs
        )

    def describes(self, failure: Failure) -> bool:
        return (
            failure.outcome in self.outcome and self.stage in (None, failure.stage) and self.message in failure.message
        )


@dataclass(frozen=True)
class Expectation:
    """An entry that applies to one case on one target."""

    entry: Entry
    scope: Scope
    origin: str

    def covers(self, failure: Failure) -> bool:
        return (
            self.entry.describes(failure)
            and (not self.scope.inputs or failure.input_set in self.scope.inputs)
            and (not self.scope.outputs or failure.output in self.scope.outputs)
        )

    @property
    def expects_hang(self) -> bool:
        return Outcome.TIMEOUT in self.entry.outcome and not self.entry.may_pass


def parse_entry(fields: Mapping[str, Any]) -> Entry:
    """Raises ValueError with the field at fault."""
    try:
        return msgspec.convert(_normalise(fields), Entry)
    except msgspec.ValidationError as error:
        raise ValueError(f"{error}{_choices(str(error))}".replace("`$.", "`")) from None


def _normalise(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Lets people write one value for a list, a pattern for a scope, and keys and names in any letter case."""
    normal: dict[str, Any] = {}
    for written, value in fields.items():
        key = written.lower()
        if key in normal:
            raise ValueError(f"`{key}` is given twice")
        items = list(value) if isinstance(value, list | tuple) else [value]
        if key in ("cases", "except"):
            items = [{"id": item} if isinstance(item, str) else item for item in items]
        items = [_normalise(item) if isinstance(item, Mapping) else item for item in items]
        items = [_SPELLINGS[key](item) if key in _SPELLINGS and isinstance(item, str) else item for item in items]
        normal[key] = items if key in _LISTS or isinstance(value, list | tuple) else items[0]
    return normal


def _choices(problem: str) -> str:
    if "unknown field" in problem:
        owner = Scope if "$.cases" in problem or "$.except" in problem else Stamp if "$.recorded" in problem else Entry
        return f"; the keys are {', '.join(owner.__struct_encode_fields__)}"
    choices: dict[str, Iterable[str]] = {
        "outcome": list(Outcome)[1:],
        "stage": Stage,
        "precision": ("FP32", "FP16"),
        "os": ("linux", "macos", "windows"),
    }
    return next((f"; choose from {', '.join(values)}" for key, values in choices.items() if f".{key}" in problem), "")
