"""A sample of benchmarks/mutations.py: the project's own known failures hide no planted wrong answer."""

from importlib import import_module
from pathlib import Path


def test_corrupted_outputs_turn_the_catalogue_red(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    benchmark = import_module("mutations")
    red = benchmark.measure(benchmark.catalogue_cases(every=13), seed=0)
    ranks = red[benchmark.ALL_THAT_RUN, "wrong_rank"]
    assert len(ranks) > 250
    assert [case for case, is_red in ranks.items() if not is_red] == []
    for mutation in benchmark.MUTATIONS:
        cases = red[benchmark.KNOWN_MISMATCH, mutation.__name__]
        assert len(cases) > 20
        assert sum(cases.values()) >= 0.9 * len(cases), mutation.__name__
