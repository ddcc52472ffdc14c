import html
import os
import re
import subprocess
import sys
from importlib import metadata

import pytest
from made_up_runs import MARKUP, broken, case, write_run
from markdown_it import MarkdownIt

from layercheck.cli.main import main
from layercheck.scoreboard import markdown
from layercheck.scoreboard.coverage import claims_of
from layercheck.scoreboard.document import Listing, printable


@pytest.fixture
def report(tmp_path, capsys):
    """Returns the terminal's text with its padding squeezed, the Markdown and the page."""

    def run(*records, **start_fields):
        results, summary, page = (
            write_run(tmp_path / "r.jsonl", *records, **start_fields),
            tmp_path / "s",
            tmp_path / "p",
        )
        assert main(["report", str(results), "--markdown", str(summary), "--html", str(page)]) == 0
        return re.sub(" +", " ", capsys.readouterr().out), summary.read_text("utf-8"), page.read_text("utf-8")

    return run


@pytest.mark.parametrize(
    ("outcomes", "cell"),
    [
        (["pass", "pass"], "pass 2/2"),
        (["unsupported"], "unsupported 0/1"),
        (["pass", "unsupported"], "partial 1/2"),
        (["pass", "unsupported", "error"], "error 1/3"),
        (["error", "timeout"], "crash 0/2"),
        (["crash", "mismatch", "pass"], "wrong 1/3"),
        (["accepted"], "wrong 0/1"),
    ],
)
def test_a_cell_shows_its_worst_case_even_if_that_is_known(report, outcomes, cell):
    cases = [case("Add", outcome, name=n, known=outcome != "pass") for n, outcome in enumerate(outcomes)]
    terminal, summary, _ = report(*cases, case("Relu", backend="litert"))
    assert f"Add not run {cell}" in terminal
    assert f"| Add | not run | {cell} |" in summary


def test_a_class_case_is_under_each_op_of_its_graph_and_counts_once(report):
    terminal, summary, _ = report(case("Add"), case(None, "error", ops=["Placeholder", "Const", "Add", "Erf"]))
    assert "| Add | pass 1/1 (+1 failing in larger graphs) |" in summary
    assert "| Erf | error 0/1 (in larger graphs) |" in summary
    assert "Placeholder" not in summary
    assert "openvino FP32 1 0 1 0 0 0 0" in terminal


def test_each_device_has_a_column(report):
    summary = report(case(), case(outcome="mismatch", device="GPU"))[1]
    assert "| Op | openvino CPU | openvino GPU |\n| --- | --- | --- |\n| Add | pass 1/1 | wrong 0/1 |" in summary


def test_every_view_shows_a_missing_shard(report):
    for view in report(case(), shard=(1, 2)):
        assert "shard 2 of 2 is missing" in view
        assert "incomplete" in view.lower()


def test_a_broken_test_is_shown_and_not_counted(report):
    views = report(case(), broken())
    assert all("TensorFlow rejects this graph" in view for view in views)
    assert "openvino FP32 1 0 0 0 0 0 0" in views[0]


def test_coverage_counts_only_claimed_ops(report):
    terminal = report(case("Add"), case("Relu", "unsupported"), case("NoSuchOp"), case(backend="../mine"))[0]
    assert re.search(rf"openvino: ran 2 of the {len(claims_of('openvino').ops)} ops .*; 1 of those never", terminal)
    assert "../mine: there is no list" in terminal


@pytest.mark.parametrize("backend", ["openvino", "onnxruntime"])
def test_claims_are_sorted_op_names_from_a_named_converter(backend):
    claims = claims_of(backend)
    assert metadata.version(claims.converter.split()[0])
    assert claims.ops == sorted(set(claims.ops))
    assert "Conv2D" in claims.ops
    assert "PyFunc" not in claims.ops


def test_markup_stays_text(report):
    terminal, summary, page = report(case(MARKUP, "error", message=MARKUP), broken(MARKUP, MARKUP), cpu=MARKUP)
    rendered = MarkdownIt("commonmark").enable("table").render(summary)
    assert printable(MARKUP) in terminal
    assert f"<td>{printable(MARKUP)}</td>" in html.unescape(rendered)
    assert not re.search("<(img|script|a|em|code)[ >]", rendered)
    assert "\x1b" not in terminal + summary
    assert "<img" not in page


def test_a_job_summary_is_cut_to_what_github_takes():
    text = markdown.render_markdown([Listing("Long", ["é" * 1000] * 600)])
    assert len(text.encode()) < 2**20
    assert text.endswith(f"é{markdown.CUT}")


def test_results_are_never_overwritten(tmp_path, capsys):
    first, second = write_run(tmp_path / "1.jsonl", case()), write_run(tmp_path / "2", case("Relu"))
    before = first.read_bytes(), second.read_bytes()
    assert main(["report", "--html", str(first), str(second)]) == 2
    assert main(["report", str(second), "--markdown", str(second)]) == 2
    assert (first.read_bytes(), second.read_bytes()) == before
    assert "results file" in capsys.readouterr().err


def test_a_missing_file_is_named(tmp_path, capsys):
    assert main(["report", str(tmp_path / "absent.jsonl")]) == 2
    assert "absent.jsonl" in capsys.readouterr().err


def test_the_commands_need_no_runtime_and_no_unicode_terminal(tmp_path):
    results = write_run(tmp_path / "r.jsonl", case("Größe", "error"))
    script = (
        "import sys; from layercheck.cli.main import main; results, page = sys.argv[1:]\n"
        "sys.modules.update(dict.fromkeys('tensorflow openvino onnxruntime ai_edge_litert pytest numpy'.split()))\n"
        "sys.exit(main(['report', results, '--html', page]) or main(['diff', results, results]))"
    )
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    text = subprocess.check_output([sys.executable, "-c", script, results, tmp_path / "p"], env=environment, text=True)
    assert r"Gr\xf6\xdfe" in text
