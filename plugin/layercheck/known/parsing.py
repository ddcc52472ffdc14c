"""Reads an entry as people write it, in a file or in a marker."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import msgspec

from layercheck.core import machine
from layercheck.core.verdict import Kind, Outcome, Stage
from layercheck.known.entry import Entry, Scope, Stamp

_LISTS = {
    *("outcome", "kind", "normalised_message", "backend", "device", "precision", "os", "arch"),
    *("checks", "inputs", "outputs", "cases", "except"),
}
_SPELLINGS: dict[str, Callable[[str], str]] = {
    "outcome": str.lower,
    "stage": str.lower,
    "kind": str.lower,
    "answer": str.lower,
    "folder": lambda text: text.replace("\\", "/"),
    "backend": str.lower,
    "device": str.upper,
    "precision": str.upper,
    "os": machine.canonical_os,
    "arch": machine.canonical_arch,
}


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
        "kind": Kind,
        "answer": ("zeros", "negated"),
        "precision": ("FP32", "FP16"),
        "os": ("linux", "macos", "windows"),
    }
    return next((f"; choose from {', '.join(values)}" for key, values in choices.items() if f".{key}" in problem), "")
