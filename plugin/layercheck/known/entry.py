"""A known failure, as a TOML entry or a marker states it, and the one matcher for both."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import msgspec
from msgspec.structs import replace
from packaging.specifiers import SpecifierSet

from layercheck.core import machine
from layercheck.core.signature import Bound, Signature
from layercheck.core.target import Target
from layercheck.core.verdict import Answer, Failure, Kind, Stage

Precision = Literal["FP32", "FP16"]
FailingOutcome = Literal["mismatch", "unsupported", "error", "crash", "timeout", "accepted"]

CheckNumber = Annotated[int, msgspec.Meta(ge=1)]
Limit = Annotated[float, msgspec.Meta(ge=0)]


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


@dataclass(frozen=True)
class Subject:
    """One case on one target, as entries name it."""

    case: str
    folder: str
    op: str | None
    target: Target
    runtime_version: str
    seed: int


class Scope(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Some cases, where in them the failure is, and how large. An empty field is the entry's, and then means all."""

    id: str
    precision: tuple[Precision, ...] = ()
    checks: tuple[CheckNumber, ...] = ()
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    max_error: Limit | None = None
    max_share: Limit | None = None
    answer: Answer | None = None

    @property
    def bound(self) -> Bound:
        return Bound(self.max_error, self.max_share, self.answer)


_INHERITED = Scope.__struct_fields__[1:]


class Entry(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    outcome: tuple[FailingOutcome, ...]
    reason: str = ""
    link: str = ""
    seen: str = ""
    """What the updater saw, to help whoever writes the reason. It matches nothing."""
    stage: Stage | None = None
    kind: tuple[Kind, ...] = ()
    message: str = ""
    normalised_message: tuple[str, ...] = ()
    backend: tuple[str, ...] = ()
    device: tuple[str, ...] = ()
    precision: tuple[Precision, ...] = ()
    os: tuple[Literal["linux", "macos", "windows"], ...] = ()
    arch: tuple[str, ...] = ()
    versions: str = ""
    unstable: bool = False
    cpu_dependent: bool = False
    recorded: Stamp | None = None
    folder: str | None = None
    checks: tuple[CheckNumber, ...] = ()
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    max_error: Limit | None = None
    max_share: Limit | None = None
    answer: Answer | None = None
    cases: tuple[Scope, ...] = ()
    excepted: tuple[Scope, ...] = msgspec.field(default=(), name="except")

    def __post_init__(self) -> None:
        SpecifierSet(self.versions)
        if not self.outcome:
            raise ValueError("`outcome` is empty")

    @property
    def may_pass(self) -> bool:
        return self.unstable or self.cpu_dependent

    def applies(self, subject: Subject) -> bool:
        """Precision is left to the scopes, which may each have their own."""
        wanted = (self.backend, self.device, self.os, self.arch)
        present = (subject.target.backend, subject.target.device, machine.this_os(), machine.this_arch())
        if not all(value in choices for choices, value in zip(wanted, present, strict=True) if choices):
            return False
        if not self.reaches(subject.folder):
            return False
        return not self.versions or SpecifierSet(self.versions).contains(subject.runtime_version, prereleases=True)

    def reaches(self, folder: str) -> bool:
        return self.folder is None or posixpath.normpath(self.folder) == folder

    def is_binding(self, run: Stamp) -> bool:
        """Whether it is red for this failure not to happen."""
        recorded = self.recorded or run
        return not self.may_pass and recorded.versions == run.versions and recorded.has_setting_of(run)

    def resolve(self, scope: Scope) -> Scope:
        return replace(
            scope, **{name: getattr(self, name) for name in _INHERITED if getattr(scope, name) in ((), None)}
        )

    def abbreviate(self, scope: Scope) -> Scope:
        """The opposite of `resolve`."""
        blank = Scope(scope.id)
        same = [name for name in _INHERITED if getattr(scope, name) == getattr(self, name)]
        return replace(scope, **{name: getattr(blank, name) for name in same})

    def describes(self, failure: Failure, op: str | None) -> bool:
        if failure.outcome not in self.outcome or self.stage not in (None, failure.stage):
            return False
        if failure.kind and self.kind and failure.kind not in self.kind:
            return False
        # A crash or a wrong value has no such message, and one entry may list those outcomes too.
        normalised = Signature.of(failure, op).message if self.normalised_message else ""
        return self.message in failure.message and (not normalised or normalised in self.normalised_message)


@dataclass(frozen=True)
class ApplicableEntry:
    """An entry, with one of its scopes that names a certain case."""

    entry: Entry
    scope: Scope
    origin: str
    subject: Subject

    def covers(self, failure: Failure) -> bool:
        return self.is_about(failure) and self.bound_for(failure).admits(failure.size)

    def bound_for(self, failure: Failure) -> Bound:
        is_recorded_seed = self.entry.recorded is None or self.entry.recorded.seed in (None, self.subject.seed)
        return self.scope.bound if is_recorded_seed else self.scope.bound.for_another_seed(failure.size)

    def is_about(self, failure: Failure) -> bool:
        """Whatever its size."""
        scope = self.scope
        return (
            (not scope.checks or failure.check in scope.checks)
            and (not scope.inputs or failure.input_set in scope.inputs)
            and (not scope.outputs or failure.output in scope.outputs)
            and self.entry.describes(failure, self.subject.op)
        )
