"""The scoreboard in brief, for the terminal and a job summary."""

from collections import Counter
from collections.abc import Iterator, Sequence

from layercheck.core.verdict import Outcome
from layercheck.results.reading import Run
from layercheck.results.records import CaseResult, NoVerdict
from layercheck.scoreboard.board import Board, Cell, target_of
from layercheck.scoreboard.coverage import coverage_of
from layercheck.scoreboard.document import Block, Heading, Listing, Paragraph, Table, first, headline
from layercheck.scoreboard.status import is_new_failure, status_of

LISTED = 30


def overview(board: Board) -> Iterator[Block]:
    run = board.run
    yield Heading(f"Scoreboard: {verdict_on(run)}")
    if run.problems:
        yield Listing("This is not one whole run", run.problems, alarming=True)
    yield Paragraph(", ".join(f"{name} {value}" for name, value in run.environment.items()))
    yield _totals(board)
    if board.columns:
        yield Listing("Coverage of claimed ops", [_coverage(board, column) for column in board.columns])
    if new := [describe(result) for result in run.cases.values() if is_new_failure(result)]:
        yield Listing("Failures that are not known", first(new, LISTED), alarming=True)
    if run.broken:
        yield broken_listing("Broken tests, not counted against a backend", run.broken, LISTED)


def op_table(board: Board) -> Table:
    rows = [[op, *(_cell(cells.get(column)) for column in board.columns)] for op, cells in board.rows.items()]
    return Table(["Op", *board.columns], rows, folded_as="Each op: its worst result, and how many cases pass")


def verdict_on(run: Run) -> str:
    counts = {
        "results": len(run.cases),
        "new failures": sum(map(is_new_failure, run.cases.values())),
        "known failures": sum(result.known and result.outcome != Outcome.PASS for result in run.cases.values()),
    }
    rare = {
        "known failures that no longer happen": sum(result.fixed for result in run.cases.values()),
        "broken tests": len(run.broken),
        "skipped tests": len(run.skipped),
    }
    counts |= {name: count for name, count in rare.items() if count}
    text = ", ".join(f"{name} {count:,}" for name, count in counts.items())
    return f"INCOMPLETE OR MIXED RUN; {text}" if run.problems else text


def describe(result: CaseResult) -> str:
    return f"{name_of(result)}: {headline(result.message) or result.outcome}"


def name_of(result: CaseResult) -> str:
    target = target_of(result)
    return result.id if target in result.id else f"{result.id} on {target}"


def broken_listing(title: str, tests: Sequence[NoVerdict], limit: int | None) -> Listing:
    return Listing(title, first([f"{each.test}: {headline(each.message)}" for each in tests], limit), alarming=True)


def _totals(board: Board) -> Table:
    rows = []
    for column in board.columns:
        counts = Counter((result.precision, result.outcome) for result in board.results[column])
        for precision in sorted({precision for precision, _ in counts}, reverse=True):
            rows.append([column, precision, *(f"{counts[precision, outcome]:,}" for outcome in Outcome)])
    return Table(["Backend", "Precision", *Outcome], rows)


def _coverage(board: Board, column: str) -> str:
    coverage = coverage_of(board, column)
    if coverage is None:
        return f"{column}: there is no list of the ops that its converter claims"
    return (
        f"{column}: ran {coverage.tested} of the {len(coverage.claims.ops)} ops that {coverage.claims.converter} "
        f"claims; {len(coverage.never_passing)} of those never pass"
    )


def _cell(cell: Cell | None) -> str:
    if cell is None:
        return "not run"
    outcomes = [result.outcome for result in cell.deciding]
    text = f"{status_of(set(outcomes)).word} {outcomes.count(Outcome.PASS)}/{len(outcomes)}"
    if not cell.own:
        return f"{text} (in larger graphs)"
    failing = sum(result.outcome != Outcome.PASS for result in cell.shared)
    return f"{text} (+{failing} failing in larger graphs)" if failing else text
