"""Files a run's cases by op and backend."""

from collections import defaultdict
from dataclasses import dataclass, field

from layercheck.results.reading import Run
from layercheck.results.records import CaseResult

SCAFFOLDING = frozenset({"Placeholder", "Const", "Identity", "NoOp"})
NO_OP = "(no op)"


@dataclass
class Cell:
    own: list[CaseResult] = field(default_factory=list)
    shared: list[CaseResult] = field(default_factory=list)
    """Cases whose graphs hold other ops too, any of which may be the cause of a failure."""

    @property
    def deciding(self) -> list[CaseResult]:
        return self.own or self.shared


@dataclass
class Board:
    run: Run
    columns: dict[str, str]
    """Each column's backend. A column is named after its backend, and its device where the run has several."""
    rows: dict[str, dict[str, Cell]]
    results: dict[str, list[CaseResult]]
    """Each column's cases, once each, though a case may be in several rows."""


def build_board(run: Run) -> Board:
    has_devices = len({result.device for result in run.cases.values()}) > 1
    rows: dict[str, dict[str, Cell]] = defaultdict(lambda: defaultdict(Cell))
    results: dict[str, list[CaseResult]] = defaultdict(list)
    for result in run.cases.values():
        column = f"{result.backend} {result.device}" if has_devices else result.backend
        results[column].append(result)
        ops = ops_of(result)
        for op in ops:
            cell = rows[op][column]
            (cell.own if len(ops) == 1 else cell.shared).append(result)
    columns = {column: results[column][0].backend for column in sorted(results)}
    return Board(run, columns, {op: dict(rows[op]) for op in sorted(rows, key=str.casefold)}, dict(results))


def ops_of(result: CaseResult) -> list[str]:
    """The op under test. A case that names none is about the ops in its graph, less those that every graph has."""
    if result.op:
        return [result.op]
    return sorted(set(result.ops) - SCAFFOLDING or set(result.ops)) or [NO_OP]


def target_of(result: CaseResult) -> str:
    return f"{result.backend}-{result.device}-{result.precision}"
