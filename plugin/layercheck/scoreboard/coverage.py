"""Holds the ops that were run against those that a backend's converter claims."""

from dataclasses import dataclass
from importlib import resources

from layercheck.core.verdict import Outcome
from layercheck.scoreboard.board import Board


@dataclass(frozen=True)
class Claims:
    converter: str
    """Its name and the version that the list was taken from."""
    ops: list[str]


@dataclass(frozen=True)
class Coverage:
    claims: Claims
    untested: list[str]
    never_passing: list[str]

    @property
    def tested(self) -> int:
        return len(self.claims.ops) - len(self.untested)


def claims_of(backend: str) -> Claims | None:
    for file in resources.files("layercheck.backends.claims").iterdir():
        if file.name == f"{backend}.txt":
            header, *ops = file.read_text(encoding="utf-8").splitlines()
            return Claims(header.removeprefix("# "), ops)
    return None


def coverage_of(board: Board, column: str) -> Coverage | None:
    claims = claims_of(board.columns[column])
    if claims is None:
        return None
    cells = {op: board.rows[op][column] for op in claims.ops if column in board.rows.get(op, {})}
    never_passing = [op for op, cell in cells.items() if all(each.outcome != Outcome.PASS for each in cell.deciding)]
    return Coverage(claims, [op for op in claims.ops if op not in cells], never_passing)
