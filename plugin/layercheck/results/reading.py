"""Reads results files and merges them into one run, noting all that keeps it from being a whole run."""

import codecs
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import msgspec

from layercheck.core.errors import BadInputError
from layercheck.core.verdict import SEVERITY, Outcome
from layercheck.results.records import FORMAT, CaseResult, NoVerdict, Record, RunEnd, RunStart

MAX_FILE_BYTES = 512 * 2**20
MISSING_SHARDS_NAMED = 20
_DECODER = msgspec.json.Decoder(Record)

CaseKey = tuple[str, str, str, str]


@dataclass
class Run:
    starts: list[RunStart]
    cases: dict[CaseKey, CaseResult]
    broken: list[NoVerdict]
    skipped: list[NoVerdict]
    problems: list[str]
    """Why this is not one whole run. Every view must show them."""

    @property
    def environment(self) -> dict[str, str]:
        """The versions, seed, platform and CPU. Where shards differ, all their values are given."""
        return {name: " / ".join(values) for name, values in _environment(self.starts).items()}


@dataclass
class _Part:
    """What one pytest process wrote. Files joined end to end hold several."""

    source: str
    start: RunStart | None = None
    records: list[CaseResult | NoVerdict] = field(default_factory=list)
    end: RunEnd | None = None


class _Format(msgspec.Struct):
    """The one key that every format keeps."""

    format: int = FORMAT


def read_run(paths: Iterable[Path]) -> Run:
    """Each path is a results file, or a folder that is searched for *.jsonl."""
    parts = [part for path in paths for file in _files(path) for part in _read_parts(file)]
    starts = [part.start for part in parts if part.start]
    records = [record for part in parts for record in part.records]
    results = [record for record in records if isinstance(record, CaseResult)]
    cases = _worst_by_key(results)
    problems = [*_unfinished(parts), *_shard_problems(parts), *_mixtures(starts)]
    if len(cases) < len(results):
        problems.append(f"results that repeat a case: {len(results) - len(cases)}; the worst of each case is shown")
    if not cases:
        problems.append("no case was run")
    return Run(starts, cases, _without_verdict(records, "broken"), _without_verdict(records, "skipped"), problems)


def _files(path: Path) -> list[Path]:
    files = sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]
    if not files:
        raise BadInputError(f"{path}: this folder holds no results file (*.jsonl)")
    return files


def _read_parts(path: Path) -> list[_Part]:
    parts = [_Part(str(path))]
    for number, record in _records(path):
        if isinstance(record, RunStart):
            if parts[-1].start or parts[-1].records:
                parts.append(_Part(f"{path}:{number}"))
            parts[-1].start, parts[-1].end = record, None
        elif isinstance(record, RunEnd):
            parts[-1].end = record
        else:
            parts[-1].records.append(record)
    return parts


def _records(path: Path) -> Iterator[tuple[int, Record]]:
    lines = _content(path).rstrip().splitlines()
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                yield number, _decode(line)
        except RecursionError:
            raise BadInputError(f"{path}:{number}: this line is nested too deeply") from None
        except ValueError as error:
            if number == len(lines) and _is_torn(line):
                yield number, RunEnd(complete=False)
            else:
                raise BadInputError(f"{path}:{number}: {_explain(line, error)}") from None


def _content(path: Path) -> bytes:
    with path.open("rb") as stream:
        content = stream.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise BadInputError(f"{path}: a results file may hold {MAX_FILE_BYTES // 2**20} MiB; split the run into shards")
    return content.removeprefix(codecs.BOM_UTF8)


def _decode(line: bytes) -> Record:
    record: Record = _DECODER.decode(line)
    match record:
        case RunStart(format=version) if not 1 <= version <= FORMAT:
            raise msgspec.ValidationError(f"unknown format {version}")
        case RunStart(shard=shard) if shard and not 1 <= shard.group <= shard.splits:
            raise msgspec.ValidationError(f"there is no shard {shard.group} of {shard.splits}")
        case NoVerdict(status=status) if status not in ("broken", "skipped"):
            raise msgspec.ValidationError(f"unknown status {status!r}; choose from broken, skipped")
    return record


def _is_torn(line: bytes) -> bool:
    """A killed run can leave the first part of a line."""
    try:
        msgspec.json.decode(line, type=msgspec.Raw)
    except RecursionError:
        return False
    except msgspec.DecodeError as error:
        # A line cut inside a number is reported as malformed, not as truncated.
        return line.lstrip().startswith(b"{") and ("truncated" in str(error) or not line.endswith(b"}"))
    return False


def _explain(line: bytes, error: ValueError) -> str:
    if not isinstance(error, msgspec.ValidationError):
        return f"{error}. A results file is UTF-8, with one JSON object on each line"
    if (version := _format_of(line)) > FORMAT:
        return f"this file has format {version}, and this layercheck reads formats 1 to {FORMAT}; upgrade layercheck"
    return f"{error}; choose from {', '.join(Outcome)}" if "$.outcome" in str(error) else str(error)


def _format_of(line: bytes) -> int:
    try:
        return msgspec.json.decode(line, type=_Format).format
    except (ValueError, RecursionError):
        return FORMAT


def _worst_by_key(results: Iterable[CaseResult]) -> dict[CaseKey, CaseResult]:
    """The order of the files changes neither which result is kept nor the order of the cases."""
    cases: dict[CaseKey, CaseResult] = {}
    for result in results:
        key = (result.id, result.backend, result.device, result.precision)
        cases[key] = max(cases[key], result, key=_badness) if key in cases else result
    return {key: cases[key] for key in sorted(cases)}


def _badness(result: CaseResult) -> tuple[int, bool, float, bytes]:
    return SEVERITY[result.outcome], not result.known, result.error, msgspec.json.encode(result)


def _without_verdict(records: Iterable[CaseResult | NoVerdict], status: str) -> list[NoVerdict]:
    found = (record for record in records if isinstance(record, NoVerdict) and record.status == status)
    return sorted(found, key=lambda record: (record.test, record.message))


def _unfinished(parts: Iterable[_Part]) -> Iterator[str]:
    for part in parts:
        if not part.start:
            yield f"{part.source} is incomplete: it lacks the line that starts a run"
        elif not (part.end and part.end.complete):
            yield f"{part.source} is incomplete: the run was killed, stopped early or could not collect every test"


def _shard_problems(parts: Iterable[_Part]) -> Iterator[str]:
    groups: dict[int, Counter[int]] = defaultdict(Counter)
    for part in parts:
        if part.start and part.start.shard:
            groups[part.start.shard.splits][part.start.shard.group] += 1
    if len(groups) > 1:
        yield f"the shards come from different splits: {' and '.join(map(str, sorted(groups)))} ways"
    for splits, seen in sorted(groups.items()):
        missing = (group for group in range(1, splits + 1) if group not in seen)
        yield from (f"shard {group} of {splits} is missing" for group in islice(missing, MISSING_SHARDS_NAMED))
        yield from (f"shard {group} of {splits} is given {n} times" for group, n in sorted(seen.items()) if n > 1)


def _mixtures(starts: Sequence[RunStart]) -> Iterator[str]:
    for name, values in _environment(starts).items():
        # The machines of one CI pool seldom have the same CPU.
        if len(values) > 1 and name != "cpu":
            yield f"the files differ in {name}: {' and '.join(values)}"


def _environment(starts: Sequence[RunStart]) -> dict[str, list[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    versions = sorted(pair for start in starts for pair in start.versions.items())
    machines = [{"seed": str(start.seed), "platform": start.platform, "cpu": start.cpu} for start in starts]
    for name, value in versions + [pair for machine in machines for pair in machine.items()]:
        found[name].add(value)
    return {name: sorted(values) for name, values in found.items()}
