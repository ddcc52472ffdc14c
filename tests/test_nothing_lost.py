"""An output replaces only a file of its own kind, and trouble never looks like a verdict."""

from pathlib import Path

import pytest
import tensorflow as tf

from layercheck.cli.main import main

TEST = "def test_a(layer_check): layer_check(lambda x: -x, 1.5)\n"


@pytest.fixture
def results(run, pytester):
    pytester.makepyfile(test_a=TEST)
    run().expect(passed=1)
    return pytester.path / "results.jsonl"


@pytest.mark.parametrize(
    ("name", "text"), [("test_b.py", TEST), ("__init__.py", ""), ("data.jsonl", '{"type": "cat"}')]
)
def test_the_results_replace_no_other_file(pytester, name, text):
    pytester.makepyfile(test_a=TEST)
    Path(name).write_text(text)
    refused = pytester.runpytest("--layer-results", name, "test_a.py")
    assert (refused.ret, Path(name).read_text()) == (pytest.ExitCode.USAGE_ERROR, text)
    refused.stderr.fnmatch_lines([f"ERROR: *{name} exists and is not a results file*"])


@pytest.mark.parametrize(
    "mistake",
    ["--layer-op=Rleu", "absent.py", "test_a.py::test_absent", "-m=a b", "--layer-op=Rleu -n1", "absent.py -n1"],
)
def test_a_usage_error_spares_the_last_results(pytester, results, mistake):
    before = results.read_text()
    arguments = mistake.split() if "-n1" in mistake else [mistake]
    assert (pytester.runpytest_subprocess if "-n1" in mistake else pytester.runpytest)(
        f"--layer-results={results}", *arguments
    ).ret > 1
    assert results.read_text() == before


def test_a_run_without_tests_leaves_no_stale_results(pytester, results):
    pytester.runpytest(f"--layer-results={results}", "-k", "nothing")
    assert '"case"' not in results.read_text()


@pytest.mark.parametrize(
    ("name", "text"),
    [("test_a.py", TEST), ("README.md", "# Mine\n"), ("index.html", "<!doctype html><title>Mine</title>")],
)
@pytest.mark.parametrize("command", ["report --html", "report --markdown", "diff results.jsonl --markdown"])
def test_a_view_replaces_only_its_own_kind(results, command, name, text):
    Path(name).write_text(text)
    assert main([*command.split(), name, "results.jsonl"]) == 2
    assert Path(name).read_text() == text
    assert [main([*command.split(), "view", "results.jsonl"]) for _ in range(2)] == [0, 0]


def test_no_view_is_written_if_another_is_refused(results):
    assert main(["report", "results.jsonl", "--html", "page.html", "--markdown", "test_a.py"]) == 2
    assert not Path("page.html").exists()


def test_two_models_of_one_name_get_two_bundles(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("first", "second"):
        with tf.Graph().as_default() as graph:
            tf.tanh(tf.compat.v1.placeholder(tf.float32, [3], "x"), name="fault__zeros")
        tf.io.write_graph(graph, folder, "frozen.pb", as_text=False)
    for folder in ("first", "second", "first"):
        assert main(["model", f"{folder}/frozen.pb", "--backend=faulty", "--html=page.html"]) == 1
    assert len(list(tmp_path.glob(".layercheck/bundles/*/bundle.json"))) == 2


@pytest.mark.parametrize(
    "line",
    ['{"type": "run", "versions": ' + "[" * 99_999, '{"a": ' * 99_999 + "1" + "}" * 99_999],
    ids=["list", "table"],
)
def test_an_over_nested_results_file_is_bad_input(tmp_path, line):
    (tmp_path / "deep.jsonl").write_text(f"{line}\n{line}\n")
    assert main(["diff", str(tmp_path), str(tmp_path)]) == 2


def test_an_internal_error_is_no_verdict(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("layercheck.cli.diff.read_run", lambda paths: 1 / 0)
    assert main(["diff", "old", "new"]) == 3
    assert "ZeroDivisionError" in capsys.readouterr().err
