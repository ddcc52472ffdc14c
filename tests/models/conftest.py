from pathlib import Path

import pytest

from layercheck.cli.main import main
from layercheck.core.target import Target
from layercheck.worker.client import Worker


@pytest.fixture(scope="package")
def rewriting_worker(tmp_path_factory):
    """Only the worker's process needs to find this backend."""
    site = tmp_path_factory.mktemp("site")
    (site / "rewriting-1.dist-info").mkdir()
    (site / "rewriting-1.dist-info/METADATA").write_text("Name: rewriting\nVersion: 1\n")
    (site / "rewriting-1.dist-info/entry_points.txt").write_text(
        "[layercheck.backends]\nrewriting = rewriting_backend:Rewriting\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        patch.syspath_prepend(Path(__file__).parent)
        worker = Worker("rewriting")
    yield worker
    worker.close()


@pytest.fixture
def bench(rewriting_worker):
    from layercheck.models.trials import Bench

    return Bench("model", Target("rewriting"), rewriting_worker)


@pytest.fixture
def search(bench):
    """Checks a graph that must fail, and gives the finding."""
    from layercheck.models.diagnosis import diagnose
    from layercheck.models.loading import draft_of
    from layercheck.models.request import Request

    def find_cause(graph, **options):
        whole = bench.attempt("whole", draft_of(graph, Request(**options)))
        assert not whole.passed
        return diagnose(bench, whole, whole.checked.verdict.worst)

    return find_cause


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    """Runs `layercheck model` in an empty folder. Gives the exit status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        capfd.readouterr()
        return main(["model", *map(str, arguments)]), *capfd.readouterr()

    return run_command
