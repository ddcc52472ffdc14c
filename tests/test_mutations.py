"""A sample of benchmarks/mutations.py: the project's own known failures hide no planted wrong answer."""

from importlib import import_module
from pathlib import Path


def test_corrupted_outputs_turn_the_catalogue_red(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    benchmark = import_module("mutations")
    red = benchmark.measure(benchmark.catalogue_cases(every=7), seed=0)
    ranks = red[benchmark.ALL_THAT_RUN, "wrong_rank"]
    assert len(ranks) > 500
    assert [case for case, is_red in ranks.items() if not is_red] == []
    # The sample is too small for a share of each kind of wrong value.
    values = [
        is_red
        for (group, mutation), cases in red.items()
        if group == benchmark.KNOWN_MISMATCH and mutation != "wrong_rank"
        for is_red in cases.values()
    ]
    assert len(values) > 150
    assert sum(values) >= 0.9 * len(values)
