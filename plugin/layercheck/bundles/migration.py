"""Reads the bundle.json of earlier formats."""

import re
from typing import Any

from layercheck.core.differences import rank_detail
from layercheck.core.model import Shape
from layercheck.core.verdict import Kind

# Format 1 told the kind of a mismatch only in words.
_WORDING = {
    Kind.OWN_COMPARISON: r"own comparison",
    Kind.NOT_FOLDED: r"not folded",
    Kind.INFERRED_SHAPE: r"inferred shape is (.*), (?:the test requires|but the output's shape is) (.*)",
    Kind.SHAPE: r"shape is (.*), expected (.*)",
    Kind.DTYPE: r"dtype is (\w+), expected (\w+)",
    Kind.COUNT: r"outputs, expected \d+ \((missing: [^;)]*)?(?:; )?(extra)?",
    Kind.DISTRIBUTION: r"a random sample|not a shuffle|not shuffled",
    Kind.NON_FINITE: r"NaN and infinities match only themselves",
    Kind.VALUES: r"",
}
_RANDOM_DETAILS = {
    "not a shuffle": "slices lost",
    "not shuffled": "not shuffled",
    "holds NaN": "not finite",
    "spans": "out of range",
    "throughout": "constant",
    "another distribution": "another distribution",
}


def from_format_1(manifest: dict[str, Any]) -> dict[str, Any]:
    checks = {
        name: check | {"mode": check.get("promise", "values"), "stateful": manifest["stateful"]}
        for name, check in manifest["checks"].items()
    }
    failures = [
        each | _kind_and_detail(each["message"]) if each["outcome"] == "mismatch" else each
        for each in manifest["failures"]
    ]
    return manifest | {"checks": checks, "failures": failures, "requirements": manifest["expect"]}


def _kind_and_detail(message: str) -> dict[str, str]:
    kind, found = next((kind, found) for kind, words in _WORDING.items() if (found := re.search(words, message)))
    match kind:
        case Kind.SHAPE | Kind.INFERRED_SHAPE:
            detail = rank_detail(_shape(found[1]), _shape(found[2]))
        case Kind.DTYPE:
            detail = f"{found[1]} for {found[2]}"
        case Kind.DISTRIBUTION:
            detail = next((detail for words, detail in _RANDOM_DETAILS.items() if words in message), "")
        case _:
            detail = "; ".join(filter(None, found.groups()))
    return {"kind": kind, "detail": detail}


def _shape(text: str) -> Shape:
    return None if text == "unknown rank" else (None,) * len(re.findall(r"\d+|\?", text))
