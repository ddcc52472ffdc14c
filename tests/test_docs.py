"""The docs' examples run, and their links lead somewhere."""

import re
import tomllib
from pathlib import Path

import pytest

from layercheck.known.files import parse_file

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples_pass(page, run, pytester):
    pytester.makepyfile(**{f"test_example_{index}": block for index, block in enumerate(blocks(page, "python"))})
    ran = run()
    assert ran.result.ret == pytest.ExitCode.OK
    assert len({case["id"].partition("::")[0] for case in ran.cases.values()}) == len(blocks(page, "python"))


def test_the_known_failures_example_is_a_valid_file():
    page = CHECKOUT / "docs/known-failures.md"
    (entry,) = parse_file(page, *blocks(page, "toml")).entries
    assert len(entry.cases) == 2


def test_the_example_backend_runs_the_readme_test(run, pytester):
    example = CHECKOUT / "docs/examples/layercheck-xla"
    source = (example / "layercheck_xla.py").read_text()
    points = tomllib.loads((example / "pyproject.toml").read_text())["project"]["entry-points"]["layercheck.backends"]
    installed = pytester.mkdir("layercheck_xla-1.0.dist-info")
    (installed / "METADATA").write_text("Name: layercheck-xla\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text(f"[layercheck.backends]\nxla = {points['xla']}\n")
    pytester.makepyfile(layercheck_xla=source, test_first=blocks(PAGES[0], "python")[0])
    run("--layer-backend=xla", spawn=True).expect(passed=1)
    assert len(source.splitlines()) < 60


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
