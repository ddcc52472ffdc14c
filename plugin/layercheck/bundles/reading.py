"""Reads a bundle, which may come from a stranger. Nothing in it is run, and repro.py is never opened."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError

import msgspec
import tensorflow as tf
from google.protobuf.message import DecodeError

from layercheck.bundles import manifest as layout
from layercheck.bundles import tensors
from layercheck.bundles.manifest import BUNDLE_LIMIT, FORMAT, Manifest, checksum
from layercheck.bundles.migration import from_format_1
from layercheck.core.case import Case, ComparisonMode
from layercheck.core.errors import BadInputError
from layercheck.core.model import Model, Tensors
from layercheck.core.target import PRECISIONS
from layercheck.graphs.graph import Graph
from layercheck.graphs.safety import refuse_unsafe_ops

READ_BY_REPLAY = (layout.GRAPH, layout.INPUTS, layout.GOLDEN, layout.EXPECTED, layout.ACTUAL)
LONGEST_TIMEOUT = 86_400
# What the parsers of JSON, zip, .npy and protobuf raise between them.
DAMAGE = (
    *(ValueError, KeyError, EOFError, RuntimeError, MemoryError, OverflowError, TokenError, TypeError, AttributeError),
    *(msgspec.ValidationError, zipfile.BadZipFile, zlib.error, DecodeError),
)


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    case: Case
    expected: dict[str, Tensors]
    actual: dict[str, Tensors]
    """As recorded, by input set. Empty where the backend gave nothing, or it didn't fit."""


def read_bundle(folder: Path) -> Bundle:
    if not (folder / layout.MANIFEST).is_file():
        cause = f"it has no {layout.MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise BadInputError(f"{folder} is not a bundle: {cause}")
    paths = [folder / name for name in (layout.MANIFEST, *READ_BY_REPLAY)]
    if sum(path.stat().st_size for path in paths if path.is_file()) > BUNDLE_LIMIT:
        raise BadInputError(f"{folder} is larger than a bundle's limit of {BUNDLE_LIMIT >> 20} MiB")
    try:
        manifest = _read_manifest(folder)
        sets = {name: tensors.decode(index, _read(folder, name, manifest)) for name, index in manifest.tensors.items()}
        case = _case(manifest, _read(folder, layout.GRAPH, manifest), sets)
    except DAMAGE as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise BadInputError(f"{folder} is damaged: {' '.join(cause.split())[:300]}") from None
    return Bundle(manifest, case, sets.get(layout.EXPECTED, {}), sets.get(layout.ACTUAL, {}))


def _read_manifest(folder: Path) -> Manifest:
    try:
        content = json.loads((folder / layout.MANIFEST).read_bytes())
    except ValueError as error:
        raise ValueError(f"{layout.MANIFEST} is not JSON: {error}") from None
    version = content.get("format") if isinstance(content, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise BadInputError(f"{folder} has format {version}, newer than this release's {FORMAT}; upgrade layercheck")
    return msgspec.convert(from_format_1(content) if version == 1 else content, Manifest)


def _read(folder: Path, name: str, manifest: Manifest) -> bytes:
    path = folder / name
    if name not in READ_BY_REPLAY or not path.is_file():
        raise KeyError(name)
    content = path.read_bytes()
    if checksum(content) != manifest.sha256.get(name):
        raise ValueError(f"{name} does not match its checksum")
    return content


def _case(manifest: Manifest, serialized: bytes, sets: dict[str, dict[str, Tensors]]) -> Case:
    graph = Graph(tf.compat.v1.GraphDef.FromString(serialized))
    refuse_unsafe_ops(graph)
    case = Case(
        manifest.case,
        Model(serialized, manifest.inputs, manifest.outputs, manifest.precision),
        sets[layout.INPUTS],
        manifest.checks,
        manifest.ops,
        op=manifest.op,
        dtype=manifest.dtype,
        golden=sets.get(layout.GOLDEN, {}).get("golden", {}),
        requirements=manifest.requirements,
        timeout=min(manifest.timeout, LONGEST_TIMEOUT),
        stateful=manifest.stateful,
    )
    if not _is_consistent(case, graph):
        raise ValueError(f"{layout.MANIFEST} does not describe the graph and inputs beside it")
    return case


def _is_consistent(case: Case, graph: Graph) -> bool:
    inputs, outputs = ({spec.name for spec in specs} for specs in (case.model.inputs, case.model.outputs))
    needing_operand = [
        check for check in case.checks.values() if check.mode in (ComparisonMode.CAST, ComparisonMode.SHUFFLED)
    ]
    return (
        case.model.precision in PRECISIONS
        and list(case.model.inputs) == graph.placeholders
        and bool(outputs)
        and case.golden.keys() <= outputs == case.checks.keys() <= graph.nodes.keys()
        and (bool(case.input_sets) or not case.requirements.runs)
        and all(feeds.keys() == inputs for feeds in case.input_sets.values())
        and all(check.indices in (None, *outputs) for check in case.checks.values())
        and all(check.operand for check in needing_operand)
    )
