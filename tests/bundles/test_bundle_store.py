import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from layercheck.bundles.manifest import BUNDLE_LIMIT
from layercheck.bundles.names import folder_name
from layercheck.bundles.store import BundleStore

FILES = {"graph.pb": bytes(1000), "converted/model.bin": bytes(1000)}
ROOM_FOR_TWO = 5000


def aged(path, seconds):
    for file in path.rglob("*"):
        os.utime(file, (seconds, seconds))
    return path


@given(st.text(st.characters(), max_size=400))
def test_any_id_gives_a_short_plain_name_of_its_own(text):
    name = folder_name(text)
    assert name.isascii() and name.replace("-", "").replace("_", "").isalnum()
    assert len(name) < 100 and not name.startswith("-")
    assert name.lower() not in (folder_name(text + "/").lower(), folder_name(text + "A").lower())


def test_a_second_save_replaces_the_first(tmp_path):
    first = BundleStore(tmp_path).save("../a", FILES)
    assert first.parent == tmp_path
    assert BundleStore(tmp_path).save("../a", {"graph.pb": b"new"}) == first
    assert (first / "graph.pb").read_bytes() == b"new"
    assert not (first / "converted").exists()


def test_only_a_folder_that_the_store_made_is_hidden_from_git(tmp_path):
    BundleStore(tmp_path).save("a", FILES)
    BundleStore(tmp_path / "new").save("a", FILES)
    assert list(tmp_path.rglob(".gitignore")) == [tmp_path / "new" / ".gitignore"]


def test_the_oldest_bundle_makes_room(tmp_path):
    newer, older = (aged(BundleStore(tmp_path).save(str(time), FILES), time) for time in (2000, 1000))
    assert BundleStore(tmp_path, ROOM_FOR_TWO).save("c", FILES)
    assert newer.exists() and not older.exists()


def test_a_run_keeps_the_bundles_that_its_reports_name(tmp_path):
    store = BundleStore(tmp_path, ROOM_FOR_TWO)
    first, second, third = (store.save(name, FILES) for name in "abc")
    assert first.exists() and second.exists() and third is None
    assert "reached its limit" in store.problem


@pytest.mark.parametrize(
    "adopt",
    [
        lambda path: (path / "notes.txt").write_text("mine"),
        lambda path: (path / "graph.pb").write_bytes(b"x" * 1000),
        lambda path: (path / ".layercheck-receipt").unlink(),
        lambda path: shutil.move(path, path.with_name("keep")),
    ],
    ids=["added to", "edited", "no receipt", "renamed"],
)
def test_a_bundle_that_the_user_changed_is_never_deleted(tmp_path, adopt):
    adopt(aged(BundleStore(tmp_path).save("a", FILES), 1000))
    before = {path: path.read_bytes() for path in tmp_path.glob("*/**/*") if path.is_file()}
    for name in "abcd":
        assert BundleStore(tmp_path, 2500).save(name, FILES)
    assert before and all(path.read_bytes() == content for path, content in before.items())


def test_a_bundle_past_the_limit_is_not_written(tmp_path):
    store = BundleStore(tmp_path / "bundles")
    assert store.save("a", {"graph.pb": bytes(BUNDLE_LIMIT + 1)}) is None
    assert "64 MiB" in store.problem
    assert not list(tmp_path.iterdir())


def test_a_full_disk_leaves_the_old_bundle_and_no_half_of_a_new_one(tmp_path, monkeypatch):
    def write_bytes(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    store = BundleStore(tmp_path)
    old = store.save("a", FILES)
    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    assert store.save("a", FILES) is None
    assert "No space left" in store.problem
    assert [path for path in tmp_path.iterdir() if path.is_dir()] == [old]


@pytest.mark.parametrize("name", ["../up", "/root", "a\\..\\b", ""])
def test_a_file_cannot_leave_its_bundle(tmp_path, name):
    with pytest.raises(ValueError, match="not a name"):
        BundleStore(tmp_path).save("a", {name: b""})


def test_runs_at_once_never_mix_their_files(tmp_path):
    def save(number):
        return BundleStore(tmp_path / "bundles").save("a", dict.fromkeys("abcdef", bytes([number])))

    with ThreadPoolExecutor(4) as pool:
        (path,) = set(pool.map(save, range(16)))
    assert len({(path / name).read_bytes() for name in "abcdef"}) == 1
