"""A diff in words, grouped by op."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from layercheck.core.verdict import Outcome
from layercheck.results.records import CaseResult
from layercheck.scoreboard.board import ops_of
from layercheck.scoreboard.diff import Change, ChangeKind, Diff
from layercheck.scoreboard.document import Block, Heading, Listing, Paragraph, first, headline
from layercheck.scoreboard.summary import broken_listing, name_of


def describe_diff(diff: Diff, cases_per_op: int | None) -> Iterator[Block]:
    yield Heading(f"Diff: {_verdict(diff)}")
    if diff.problems:
        yield Listing("These are not two whole runs", diff.problems, alarming=True)
    if diff.environment:
        yield Listing("Changed", [f"{name}: {old} -> {new}" for name, (old, new) in diff.environment.items()])
    else:
        yield Paragraph("The versions, seed and machine are the same.")
    if diff.newly_broken:
        yield broken_listing("Newly broken tests, not counted against a backend", diff.newly_broken, cases_per_op)
    for kind, changes in diff.changes.items():
        if changes:
            yield Heading(f"{kind.value} ({len(changes):,})")
        for op, group in _by_op(changes).items():
            yield Listing(op, first([_line(kind, change) for change in group], cases_per_op))


def _verdict(diff: Diff) -> str:
    counts = [f"{kind.value.lower()} {len(changes):,}" for kind, changes in diff.changes.items() if changes]
    counts += [f"newly broken tests {len(diff.newly_broken):,}"] if diff.newly_broken else []
    if diff.problems:
        return ", ".join(["INCOMPLETE OR MIXED RUN", *counts])
    return ", ".join(counts) or "no case changed"


def _by_op(changes: Iterable[Change]) -> dict[str, list[Change]]:
    groups = defaultdict(list)
    # Failures lead, so that a shortened list of added cases still shows them.
    for change in sorted(changes, key=lambda change: (change.result.outcome == Outcome.PASS, change.result.known)):
        groups[" + ".join(ops_of(change.result))].append(change)
    return dict(sorted(groups.items()))


def _line(kind: ChangeKind, change: Change) -> str:
    result, before = change.result, change.before
    if kind == ChangeKind.MISSING:
        return f"{name_of(result)}: was {_state(result)}"
    if before and kind == ChangeKind.GROWTH:
        return f"{name_of(result)}: error {before.error:.1e} -> {result.error:.1e}"
    states = " -> ".join(_state(each) for each in (before, result) if each)
    return f"{name_of(result)}: {states}" + (f"; {headline(result.message)}" if result.message else "")


def _state(result: CaseResult) -> str:
    places = f" in {len(result.failing)} places" if len(result.failing) > 1 else ""
    return f"{result.outcome}{places}" + (" (known)" if result.known else "")
