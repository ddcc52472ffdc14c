"""The scoreboard as one HTML file that needs no other."""

from collections import Counter
from collections.abc import Iterator
from importlib import resources
from typing import Any

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from layercheck.core.verdict import Outcome
from layercheck.results.records import CaseResult
from layercheck.scoreboard.board import Board, Cell
from layercheck.scoreboard.coverage import coverage_of
from layercheck.scoreboard.status import STATUS_OF, Status, is_new_failure

UNSWEPT = "other"
DTYPE_ORDER = ("float", "bfloat", "int", "uint", "bool", "complex", "string")
TESTS_LISTED = 200


def render_page(board: Board) -> str:
    templates = Environment(loader=PackageLoader(__package__, ""), autoescape=True, undefined=StrictUndefined)
    run = board.run
    return templates.get_template("page.html.j2").render(
        run=run,
        started=min((start.started for start in run.starts), default=""),
        new_failures=sum(map(is_new_failure, run.cases.values())),
        fixed=[result for result in run.cases.values() if result.fixed],
        coverage={column: coverage_of(board, column) for column in board.columns},
        statuses=list(Status),
        listed=TESTS_LISTED,
        index=_json(_index(board)),
        # Each op's cases are a block of their own, which the browser parses only when it needs them.
        cases=[_json([_case(*filed) for filed in _filed(cells)]) for cells in board.rows.values()],
        style=_asset("page.css"),
        script=_asset("page.js"),
    )


def _index(board: Board) -> dict[str, Any]:
    """All that the first screen needs."""
    results = board.run.cases.values()
    return {
        "columns": list(board.columns),
        "precisions": sorted({result.precision for result in results}, reverse=True),
        "dtypes": sorted({result.dtype or UNSWEPT for result in results}, key=_dtype_rank),
        "statuses": {status.word: status.symbol for status in Status},
        "statusOf": {outcome.value: status.word for outcome, status in STATUS_OF.items()},
        "ops": [[op, _tallies(cells)] for op, cells in board.rows.items()],
    }


def _tallies(cells: dict[str, Cell]) -> list[tuple[object, ...]]:
    return [(*facets, count) for facets, count in Counter(_facets(*filed) for filed in _filed(cells)).items()]


def _filed(cells: dict[str, Cell]) -> Iterator[tuple[CaseResult, str, bool]]:
    for column, cell in cells.items():
        yield from ((result, column, False) for result in cell.own)
        yield from ((result, column, True) for result in cell.shared)


def _facets(result: CaseResult, column: str, shared: bool) -> tuple[object, ...]:
    """What the page filters by, in the order in which page.js unpacks it."""
    return column, result.precision, result.dtype or UNSWEPT, result.outcome, int(is_new_failure(result)), int(shared)


def _case(result: CaseResult, column: str, shared: bool) -> tuple[object, ...]:
    brief = (*_facets(result, column, shared), result.case)
    if result.outcome == Outcome.PASS:
        return brief
    return *brief, result.id, result.message, result.reason, result.rerun, result.bundle


def _dtype_rank(dtype: str) -> tuple[int, int, str]:
    family = dtype.rstrip("0123456789")
    return DTYPE_ORDER.index(family) if family in DTYPE_ORDER else len(DTYPE_ORDER), len(dtype), dtype


def _json(value: object) -> Markup:
    # Only "<" can end a script element or start a comment in one.
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))


def _asset(name: str) -> Markup:
    return Markup(resources.files(__package__).joinpath(name).read_text(encoding="utf-8"))
