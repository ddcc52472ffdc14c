import codecs
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_runs import QUICK, any_case, broken, case, distinct_cases, encode, start, write_run

from layercheck.core.errors import BadInputError
from layercheck.results import reading
from layercheck.results.reading import read_run
from layercheck.results.records import RunEnd

CLEAN = encode(start(), case("Add"), case("Relu", "mismatch", name="größe\u2028"), broken(), RunEnd(complete=True))


@pytest.fixture
def read(tmp_path):
    def read_bytes(content):
        (tmp_path / "r.jsonl").write_bytes(content)
        return read_run([tmp_path / "r.jsonl"])

    return read_bytes


def test_a_whole_run_has_no_problems(read):
    run = read(CLEAN)
    assert [result.op for result in run.cases.values()] == ["Add", "Relu"]
    assert (run.broken, run.problems) == ([broken()], [])


@pytest.mark.parametrize(
    "content",
    [codecs.BOM_UTF8 + CLEAN, CLEAN.replace(b"\n", b"\r\n"), b"\n" + CLEAN.replace(b"\n", b" \n\t\n"), CLEAN.rstrip()],
    ids=["bom", "crlf", "blank-lines", "no-last-newline"],
)
def test_a_file_saved_by_an_editor_reads_the_same(read, content):
    assert read(content) == read(CLEAN)


def test_a_run_killed_at_any_byte_keeps_its_whole_lines_and_is_incomplete(read):
    for size in range(len(CLEAN) - 1):
        run = read(CLEAN[:size])
        assert "incomplete" in run.problems[0]
        assert len(run.cases) == sum(b'"type":"case"' in line for line in CLEAN[: size + 1].split(b"\n")[:-1])


def test_a_run_that_stopped_early_is_incomplete(read):
    assert "incomplete" in read(CLEAN.replace(b'"complete":true', b'"complete":false')).problems[0]


def test_cases_cut_out_of_a_run_are_incomplete(read):
    assert "incomplete" in read(encode(case(), RunEnd(complete=True))).problems[0]


def test_a_run_of_nothing_is_not_clean(read):
    assert read(encode(start(), RunEnd(complete=True))).problems == ["no case was run"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"outcome":"pass"', b'"outcome":"passed"', r":2: .*'passed'.*choose from pass, unsupported"),
        (b'"known"', b'"knwon"', r":2: .*unknown field `knwon`"),
        (b'"known":false', b'"known":"no"', r":2: .*`\$.known`"),
        (b'"format":2', b'"format":3', r":1: .*format 3.*upgrade"),
        (b'"format":2', b'"novel":0,"format":3', r":1: .*format 3.*upgrade"),
        (b'"shard":null', b'"shard":{"group":4,"splits":3}', r":1: there is no shard 4 of 3"),
        (b'"broken"', b'"borken"', r":4: unknown status 'borken'"),
        (b'"bundle":null}', b'"bundle":', r":2: .*one JSON object on each line"),
        ("ö".encode(), b"\xf6", r":3: .*UTF-8"),
        (b"true}", b"yes}", r":5: .*one JSON object on each line"),
        (CLEAN, b"id,outcome", r":1: .*one JSON object on each line"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(read, old, new, message):
    with pytest.raises(BadInputError, match=rf"r\.jsonl{message}"):
        read(CLEAN.replace(old, new, 1))


def test_the_size_limit(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_FILE_BYTES", 2**20)
    assert read(CLEAN.ljust(2**20)).cases
    with pytest.raises(BadInputError, match="may hold 1 MiB"):
        read(CLEAN.ljust(2**20 + 1))


def test_a_folder_without_results_is_refused(tmp_path):
    with pytest.raises(BadInputError, match="no results file"):
        read_run([tmp_path])


@pytest.mark.parametrize(
    ("first", "second", "problem"),
    [
        ({"shard": (1, 3)}, {"shard": (3, 3)}, "shard 2 of 3 is missing"),
        ({"shard": (1, 1)}, {"shard": (1, 1)}, "shard 1 of 1 is given 2 times"),
        ({"shard": (1, 2)}, {"shard": (2, 3)}, "the shards come from different splits: 2 and 3 ways"),
        ({}, {"seed": 7}, "the files differ in seed: 0 and 7"),
        ({}, {"versions": {"openvino": "2.0"}}, "the files differ in openvino: 1.0 and 2.0"),
        ({}, {"platform": "macos aarch64"}, "the files differ in platform: linux x86_64 and macos aarch64"),
    ],
)
def test_files_that_are_not_one_run(tmp_path, first, second, problem):
    write_run(tmp_path / "a.jsonl", case("Add"), **first)
    write_run(tmp_path / "deeper" / "b.jsonl", case("Relu"), **second)
    assert problem in read_run([tmp_path]).problems


def test_backends_run_apart_on_different_cpus_are_one_run(tmp_path):
    write_run(tmp_path / "a.jsonl", case())
    write_run(tmp_path / "b.jsonl", case(backend="litert"), versions={"ai-edge-litert": "2"}, cpu="x86_64 AVX512")
    run = read_run([tmp_path])
    assert (len(run.cases), run.problems, run.environment["cpu"]) == (2, [], "x86_64 AVX2 / x86_64 AVX512")


def test_a_killed_shard_shows_in_files_joined_end_to_end(read):
    run = read(encode(start((1, 2)), case("Add"), start((2, 2)), case("Relu"), RunEnd(complete=True)))
    assert len(run.cases) == 2
    assert ["incomplete" in problem for problem in run.problems] == [True]


def test_a_pass_never_hides_a_failure_of_the_same_case(tmp_path):
    run = read_run([write_run(tmp_path / "r.jsonl", case(outcome="crash"), case())])
    assert [result.outcome for result in run.cases.values()] == ["crash"]
    assert "repeat a case: 1" in run.problems[0]


@QUICK
@given(distinct_cases, st.integers(2, 4), st.randoms())
def test_shards_in_any_order_equal_the_whole_run_and_none_can_be_left_out(tmp_path_factory, cases, splits, random):
    folder = tmp_path_factory.mktemp("shards")
    whole = read_run([write_run(folder / "whole.jsonl", *cases)])
    shards = [write_run(folder / f"{n}.jsonl", *cases[n::splits], shard=(n + 1, splits)) for n in range(splits)]
    random.shuffle(shards)
    merged = read_run(shards)
    assert (list(merged.cases.items()), merged.problems) == (list(whole.cases.items()), [])
    assert any("is missing" in problem for problem in read_run(shards[1:]).problems)


@QUICK
@given(st.lists(any_case, max_size=10), st.lists(any_case, max_size=10))
def test_overlapping_files_merge_the_same_in_either_order(tmp_path_factory, first, second):
    folder = tmp_path_factory.mktemp("overlap")
    paths = [write_run(folder / "a.jsonl", *first), write_run(folder / "b.jsonl", *second)]
    assert read_run(paths) == read_run(paths[::-1])


def test_the_first_format_stays_readable():
    run = read_run([Path(__file__).with_name("format_1")])
    assert not run.problems
    assert [(each.outcome, each.known, each.failing) for each in run.cases.values() if each.op == "Maximum"] == [
        ("mismatch", True, ["mismatch run nan out0"])
    ]
    assert len(run.cases) == 3
