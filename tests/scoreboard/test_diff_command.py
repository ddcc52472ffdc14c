import pytest
from hypothesis import given
from made_up_runs import QUICK, broken, case, distinct_cases, encode, start, write_run

from layercheck.cli.main import main
from layercheck.core.signature import Signature
from layercheck.core.verdict import Kind, Outcome, Size, Stage
from layercheck.results.reading import read_run
from layercheck.results.records import FailureRecord
from layercheck.scoreboard.diff import ChangeKind, diff_runs


def diff_of(folder, old, new):
    return diff_runs(read_run([write_run(folder / "old", *old)]), read_run([write_run(folder / "new", *new)]))


def ids(diff, *kinds):
    return {change.result.id for kind in kinds for change in diff.changes[kind]}


@pytest.fixture
def command(capsys):
    return lambda *arguments: (main(["diff", *map(str, arguments)]), capsys.readouterr().out)


def failing(*places, outcome="mismatch"):
    return case(outcome=outcome, known=True, failing=list(places))


def wrong_by(error, kind=Kind.VALUES):
    failure = FailureRecord(Signature(Outcome.MISMATCH, Stage.RUN, kind), "nan", "y", Size(error, 5, 5))
    return case(outcome="mismatch", known=True, failing=[failure.place], failures=[failure])


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        (case(), case(outcome="unsupported"), ChangeKind.REGRESSION),
        (case(), case(outcome="mismatch", known=True), ChangeKind.REGRESSION),
        (case(outcome="unsupported", known=True), case(outcome="mismatch", known=True), ChangeKind.REGRESSION),
        (case(outcome="crash", known=True), case(outcome="mismatch"), ChangeKind.REGRESSION),
        (case(outcome="error", failing=["a"]), case(outcome="error", failing=["a", "b"]), ChangeKind.REGRESSION),
        (case(outcome="error", failing=["a", "b"]), case(outcome="error", failing=["a"]), ChangeKind.CHANGED),
        (case(outcome="crash", known=True), case(outcome="unsupported", known=True), ChangeKind.CHANGED),
        (case(outcome="crash"), case(), ChangeKind.FIX),
        (case(outcome="crash"), case(outcome="crash", known=True, message="other words"), None),
        (case(outcome="mismatch", known=True), case(outcome="mismatch"), ChangeKind.REGRESSION),
        (failing("mismatch run nan y"), failing("mismatch run ordinary y"), ChangeKind.REGRESSION),
        (failing("mismatch run nan y"), failing("mismatch run nan z"), ChangeKind.REGRESSION),
        (failing("crash run nan", outcome="crash"), failing("mismatch run inf y"), ChangeKind.REGRESSION),
        (failing("crash run nan", outcome="crash"), failing("mismatch run nan y"), ChangeKind.CHANGED),
        (failing("crash load", outcome="crash"), failing("mismatch run inf y"), ChangeKind.CHANGED),
        (wrong_by(1e-3), wrong_by(0.5), ChangeKind.REGRESSION),
        (wrong_by(1e-3), wrong_by(0, Kind.NON_FINITE), ChangeKind.REGRESSION),
        (wrong_by(1e-3), wrong_by(2e-3), None),
        (failing("mismatch run nan y"), wrong_by(0.5), None),
        (case(error=2e-7), case(error=5e-5), ChangeKind.GROWTH),
        (case(error=2e-7), case(error=6e-7), None),
        (case(error=0), case(error=2e-7), None),
        (case(dtype="float64", error=0), case(dtype="float64", error=6e-8), ChangeKind.GROWTH),
    ],
)
def test_what_a_change_counts_as(tmp_path, old, new, kind):
    diff = diff_of(tmp_path, [old], [new])
    assert [found for found, changes in diff.changes.items() if changes] == ([kind] if kind else [])
    assert diff.is_clean == (kind != ChangeKind.REGRESSION)


def test_a_regression_is_listed_under_its_op_with_the_versions(tmp_path, command):
    old = write_run(tmp_path / "old.jsonl", case("Add"), case("Relu"))
    new = write_run(tmp_path / "new.jsonl", case("Add"), case("Relu", "mismatch"), versions={"openvino": "2.0"})
    status, text = command(old, new, "--markdown", tmp_path / "diff.md")
    assert status == 1
    assert "openvino: 1.0 -> 2.0" in text
    assert f"Regressions (1)\nRelu\n  {case('Relu').id}: pass -> mismatch" in text
    assert "Add" not in text
    assert "### Regressions (1)\n\n**Relu**" in (tmp_path / "diff.md").read_text()


def test_fixes_and_added_cases_exit_0(tmp_path, command):
    old = write_run(tmp_path / "old.jsonl", case("Add", "crash"))
    status, text = command(old, write_run(tmp_path / "new.jsonl", case("Add"), case("Relu")))
    assert status == 0
    assert "fixes 1, added cases 1" in text


def test_a_shard_that_both_nights_lack_is_not_clean(tmp_path, command):
    for night in ("old", "new"):
        write_run(tmp_path / night / "1.jsonl", case(), shard=(1, 2))
    status, text = command(tmp_path / "old", tmp_path / "new")
    assert status == 1
    assert "new run: shard 2 of 2 is missing" in text
    assert "no case changed" not in text


def test_a_killed_run_is_not_clean(tmp_path, command):
    (tmp_path / "new.jsonl").write_bytes(encode(start(), case()))
    status, text = command(write_run(tmp_path / "old.jsonl", case()), tmp_path / "new.jsonl")
    assert status == 1
    assert "INCOMPLETE" in text


def test_a_test_that_broke_is_no_regression_and_is_not_clean(tmp_path):
    diff = diff_of(tmp_path, [case(), broken("a")], [case(), broken("a"), broken("b")])
    assert (diff.newly_broken, diff.changes[ChangeKind.REGRESSION], diff.is_clean) == ([broken("b")], [], False)


def test_long_lists_are_shortened_unless_all_is_asked_for(tmp_path, command):
    old = write_run(tmp_path / "old.jsonl", case())
    new = write_run(tmp_path / "new.jsonl", case(), *(case(name=n) for n in range(14)), case("Add", "crash", name="z"))
    assert "and 5 more" in command(old, new)[1]
    assert "crash" in command(old, new)[1]
    assert command(old, new, "--all")[1].count("test_op[") == 15


@QUICK
@given(distinct_cases)
def test_a_run_does_not_differ_from_itself(tmp_path_factory, cases):
    diff = diff_of(tmp_path_factory.mktemp("diff"), cases, cases[::-1])
    assert diff.is_clean
    assert not ids(diff, *ChangeKind)


@QUICK
@given(distinct_cases, distinct_cases)
def test_a_diff_mirrors_its_reverse_and_a_lost_pass_is_never_clean(tmp_path_factory, old, new):
    folder = tmp_path_factory.mktemp("diff")
    forward, backward = diff_of(folder, old, new), diff_of(folder, new, old)
    assert ids(forward, ChangeKind.ADDED) == ids(backward, ChangeKind.MISSING)
    assert ids(forward, ChangeKind.FIX) <= ids(backward, ChangeKind.REGRESSION)
    lost = {each.id for each in old if each.outcome == "pass"} - {each.id for each in new if each.outcome == "pass"}
    assert lost <= ids(forward, ChangeKind.REGRESSION, ChangeKind.MISSING)
    assert not (lost and forward.is_clean)
