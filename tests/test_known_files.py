"""Reading and updating known-failure files, without a pytest run."""

import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from layercheck.core.errors import BadInputError
from layercheck.core.signature import Bound
from layercheck.core.target import PRECISIONS, Target
from layercheck.core.verdict import Failure, Kind, Outcome, Size, Stage
from layercheck.known import files, patterns
from layercheck.known.assessment import Known
from layercheck.known.entry import Stamp, Subject
from layercheck.known.observation import Observation
from layercheck.known.scopes import Place, places_of, scopes_for
from layercheck.known.update import update

STAMP = Stamp("runtime 1", "linux x86_64", 0)
CLEAN = (
    'format = 1\n[[failure]]\nreason = "why"\noutcome = "mismatch"\nos = "linux"\nprecision = "FP32"\ncases = ["A-b"]\n'
)
NAMES = st.text("ab-{},*\\[é ", min_size=1, max_size=6)
CASES = [f"{op}-{dtype}-base" for op in ("Add", "Mul") for dtype in ("float32", "int32")]
RUNS = [(case, precision) for case in CASES for precision in (PRECISIONS if "float" in case else ["FP32"])]


def wrong(inputs, output, **fields):
    return Failure(
        Outcome.MISMATCH, Stage.RUN, "", inputs, output, **{"kind": Kind.VALUES, "size": Size(1e-3, 9, 9)} | fields
    )


FAILURES = [
    Failure(Outcome.UNSUPPORTED, Stage.CONVERT, "no such op"),
    *(wrong(inputs, output) for inputs in ("nan", "inf") for output in ("y", "z")),
    wrong("nan", "y", check=2),
    wrong("nan", "y", kind=Kind.NON_FINITE),
    wrong("nan", "y", size=Size(1e-3, 9, 9, "zeros")),
    Failure(Outcome.UNSUPPORTED, Stage.CONVERT, "no such dtype"),
]
OUTCOMES = st.dictionaries(st.sampled_from(RUNS), st.frozensets(st.sampled_from(FAILURES)))


def subject(case, precision="FP32"):
    return Subject(case, ".", case[:3], Target("b", "CPU", precision), "1", 0)


def observe(case, *failures, precision="FP32", stamp=STAMP):
    precisions = PRECISIONS if "float" in case else ("FP32",)
    return Observation(subject(case, precision), "test_ops", precisions, stamp, failures)


def known_of(folder, case, precision="FP32"):
    found = files.KnownFailures(files.backend_files(folder, "b")).applicable(subject(case, precision))
    return Known(found, STAMP)


@given(st.sets(NAMES))
def test_compressed_patterns_stand_for_exactly_their_names(names):
    expanded = [each for pattern in patterns.compress(names) for each in patterns.expand(pattern)]
    assert sorted(map(patterns.unescape, expanded)) == sorted(names)
    assert not any(map(patterns.has_wildcard, expanded))


@given(NAMES, NAMES, NAMES)
def test_a_wildcard_stands_for_any_text(start, middle, end):
    pattern = f"{patterns.escape(start)}*{patterns.escape(end)}"
    assert patterns.wildcard_matches(pattern, start + middle + end)
    assert not patterns.wildcard_matches(pattern, (start + end)[1:])


@given(
    st.sets(st.builds(Place, *map(st.sampled_from, (CASES, ["FP32"], "pqr", "yz", [1, 2], [Bound(), Bound(0.1, 0.3)]))))
)
def test_scopes_name_exactly_their_places(places):
    assert {place for scope in scopes_for(places, {}) for place in places_of(scope)} == places


@settings(max_examples=60)
@given(history=st.lists(OUTCOMES, min_size=1, max_size=3))
def test_after_partial_updates_each_case_is_known_as_it_last_ran(tmp_path_factory, history):
    folder, latest = tmp_path_factory.mktemp("known"), {}
    for outcomes in history:
        seen = [observe(case, *failures, precision=precision) for (case, precision), failures in outcomes.items()]
        update(folder, seen)
        assert update(folder, seen) == []
        latest |= outcomes
    for run in RUNS:
        assert set(filter(known_of(folder, *run).covers, FAILURES)) == latest.get(run, set())


def test_an_update_keeps_comments_reasons_and_line_ends(tmp_path):
    text = """# About this file.
format = 1

# About the first.
[[failure]]
reason = "first"
outcome = "unsupported"
cases = ["Mul-int32-base"]

# --- A heading

# About the second.
[[failure]]
reason = "second"  # inline
outcome = "unsupported"
cases = [
    "Sub-int32-base",  # did not run
    "Add-{int32,int8}-base",
]
"""
    (tmp_path / "b.toml").write_text(text, newline="\r\n")
    update(tmp_path, [observe("Mul-int32-base"), observe("Add-int32-base")])
    first = text[text.index("# About the first") : text.index("# --- A")]
    wanted = text.replace(first, "").replace("{int32,int8}", "int8")
    assert (tmp_path / "b.toml").read_bytes().decode() == wanted.replace("\n", "\r\n")


def test_a_fixed_case_under_a_wildcard_becomes_an_exception(tmp_path):
    (tmp_path / "b.toml").write_text('[[failure]]\noutcome = "unsupported"\ncases = "Add-*"\n')
    update(tmp_path, [observe("Add-float32-base"), observe("Add-int32-base", FAILURES[0])])
    assert not known_of(tmp_path, "Add-float32-base").entries
    for run in [("Add-float32-base", "FP16"), ("Add-int32-base", "FP32"), ("Add-int8-base", "FP32")]:
        assert known_of(tmp_path, *run).covers(FAILURES[0])


def test_a_pass_on_another_seed_or_platform_drops_nothing(tmp_path):
    update(tmp_path, [observe("Add-int32-base", FAILURES[1])])
    for stamp in (Stamp("runtime 1", "linux x86_64", 5), Stamp("runtime 1", "macos aarch64", 0)):
        assert update(tmp_path, [observe("Add-int32-base", stamp=stamp)]) == []


def test_an_update_on_new_versions_drops_fixes_and_restamps_the_rest(tmp_path):
    update(tmp_path, [observe("Add-int32-base", FAILURES[0]), observe("Mul-int32-base", FAILURES[0])])
    newer = Stamp("runtime 2", "linux x86_64", 0)
    update(tmp_path, [observe("Add-int32-base", stamp=newer), observe("Mul-int32-base", FAILURES[0], stamp=newer)])
    (entry,) = files.backend_files(tmp_path, "b")[0].entries
    assert (entry.recorded.versions, [scope.id for scope in entry.cases]) == ("runtime 2", ["Mul-int32-base"])


def test_entries_given_the_same_reason_are_joined(tmp_path):
    seen = [observe("Add-int32-base", FAILURES[1]), observe("Mul-int32-base", FAILURES[1])]
    (path,) = update(tmp_path, seen)
    path.write_text(path.read_text().replace('reason = ""', 'reason = "one cause"'))
    update(tmp_path, seen)
    (entry,) = files.read_file(path).entries
    assert [scope.id for scope in entry.cases] == ["{Add,Mul}-int32-base"]


FORMAT_1 = """format = 1

# Looked into.
[[failure]]
reason = "one # cause"  # twice
outcome = "mismatch"
stage = "run"
recorded = {versions = "runtime 1", platform = "linux x86_64", seed = 0}
cases = [{id = "{Add,Mul}-int32-base", inputs = "nan", outputs = "y"}]
"""


def test_an_entry_of_format_1_covers_what_it_did_until_an_update_records_it_exactly(tmp_path):
    (tmp_path / "b.toml").write_text(FORMAT_1)
    slight, gross = wrong("nan", "y"), wrong("nan", "y", size=Size(1.0, 9, 9))
    assert all(map(known_of(tmp_path, "Add-int32-base").covers, [slight, gross]))
    update(tmp_path, [observe("Add-int32-base", slight)])
    assert [known_of(tmp_path, case).covers(gross) for case in ("Add-int32-base", "Mul-int32-base")] == [False, True]
    update(tmp_path, [observe("Mul-int32-base", slight)])
    file = files.read_file(tmp_path / "b.toml")
    assert {(entry.reason, entry.kind, entry.cases[0].max_error) for entry in file.entries} == {
        ("one # cause", ("values",), 0.01)
    }
    assert [file.text.count(words) for words in ("format = 2", "# Looked into.", "# twice")] == [1, 1, 1]
    assert all(known_of(tmp_path, case).covers(slight) for case in ("Add-int32-base", "Mul-int32-base"))


def test_two_errors_of_one_op_get_an_entry_each_and_one_error_of_two_ops_gets_one(tmp_path):
    def error(text):
        return Failure(Outcome.ERROR, Stage.CONVERT, text)

    seen = [observe(f"{op}-int32-base", error(f"{op} has no axis 3")) for op in ("Add", "Mul")]
    (path,) = update(tmp_path, [*seen, observe("Add-int8-base", error("Add lost a pointer"))])
    assert [(*entry.normalised_message, entry.cases[0].id) for entry in files.read_file(path).entries] == [
        ("<op> has no axis", "{Add,Mul}-int32-base"),
        ("<op> lost a pointer", "Add-int8-base"),
    ]


@pytest.mark.parametrize("interruption", [OSError("No space left on device"), KeyboardInterrupt()])
def test_an_interrupted_update_leaves_the_file_whole(tmp_path, monkeypatch, interruption):
    def interrupt(descriptor):
        raise interruption

    (tmp_path / "b.toml").write_text(CLEAN)
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(type(interruption)):
        update(tmp_path, [observe("Add-int32-base", FAILURES[0])])
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("b.toml", CLEAN)]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("outcome", "Outcome").replace("mism", "MISM"),
        CLEAN.replace("FP32", "fp32").replace("linux", "Linux").replace("failure", "Failure").rstrip(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, text):
    (tmp_path / "b.toml").write_bytes(text.encode())
    assert files.read_file(tmp_path / "b.toml").entries == files.parse_file(tmp_path, CLEAN).entries


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("os =", "system =", r'entry 1 \("why"\).*unknown field `system`; the keys are outcome'),
        ('"mismatch"', '"pass"', "entry 1.*'pass'.*choose from"),
        ('"linux"', '"linus"', "entry 1.*choose from linux, macos, windows"),
        ('os = "linux"', 'versions = "2026"', "entry 1.*Invalid specifier"),
        ("A-b", "A-{b", "entry 1.*unbalanced"),
        ("A-b", "{a,b}" * 30, "entry 1.*more than 100,000 cases"),
        ('["A-b"]', "[]", "entry 1.*`cases` is missing or empty"),
        ("format = 1", "format = 3", "has format 3"),
        ("[[failure]]", "[failure]", "double brackets"),
        ('"why"', "why", "line 3"),
        ('"why"', "[" * 5000, "nested too deeply"),
        ('os = "linux"', 'kind = "value"', "entry 1.*choose from count, dtype"),
        ('os = "linux"', "max_error = -1", "entry 1.*>= 0"),
        ("format", "#" * files.LARGEST_FILE, "larger than 16 MiB"),
    ],
    ids=range(14),
)
def test_a_mistake_is_named_with_its_file_and_entry(tmp_path, old, new, message):
    (tmp_path / "b.toml").write_text(CLEAN.replace(old, new))
    with pytest.raises(BadInputError, match=f"b.toml.*{message}"):
        known_of(tmp_path, "A-b")


def test_every_known_failure_of_the_project_has_a_reason():
    paths = list((Path(__file__).parents[1] / "layer_tests/known_failures").rglob("*.toml"))
    read = list(map(files.read_file, paths))
    assert read
    assert not [
        file.origin(index) for file in read for index, each in enumerate(file.entries) if not each.reason.strip()
    ]


def test_every_known_failure_of_the_project_says_how_it_fails():
    paths = (Path(__file__).parents[1] / "layer_tests/known_failures").rglob("*.toml")
    entries = {
        file.origin(index): entry for file in map(files.read_file, paths) for index, entry in enumerate(file.entries)
    }
    assert entries
    assert not [origin for origin, entry in entries.items() if "mismatch" in entry.outcome and not entry.kind]
    has_message = [origin for origin, entry in entries.items() if {"error", "unsupported"} & {*entry.outcome}]
    assert not [origin for origin in has_message if not entries[origin].normalised_message]
