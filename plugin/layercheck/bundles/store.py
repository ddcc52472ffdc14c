"""A folder of bundles, with a cap on its size."""

import json
import os
import shutil
import uuid
from collections.abc import Mapping
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from filelock import FileLock

from layercheck.bundles.manifest import BUNDLE_LIMIT, TOO_LARGE, size_of
from layercheck.bundles.names import folder_name

FOLDER_LIMIT = 1 << 30
DEFAULT_FOLDER = Path(".layercheck", "bundles")
RECEIPT = ".layercheck-receipt"
"""Lists what was written into a bundle's folder. A folder that no longer matches its receipt belongs to the user."""
LOCK = ".layercheck-lock"
LOCK_SECONDS = 60


class _Kept(NamedTuple):
    written: int
    size: int
    path: Path


class BundleStore:
    def __init__(self, folder: Path, limit: int = FOLDER_LIMIT) -> None:
        self.folder = Path(folder)
        self.limit = limit
        self.problem: str | None = None
        """Why the last `save` gave None."""
        self._first_written: int | None = None
        self._seen: dict[tuple[str, int], _Kept | None] = {}

    def save(self, name: str, files: Mapping[str, bytes], source: str = "") -> Path | None:
        """Replaces the bundle of the same name and source. Gives None if there is no room or no way to write."""
        self.problem = None
        if unsafe := [file for file in files if not _stays_inside(file)]:
            raise ValueError(f"not a name for a file in a bundle: {unsafe[0]!r}")
        if size_of(files) > BUNDLE_LIMIT:
            self.problem = TOO_LARGE
            return None
        try:
            self._create_folder()
            with FileLock(self.folder / LOCK, timeout=LOCK_SECONDS):
                return self._save(self._place_for(folder_name(name, source)), files)
        except OSError as error:
            self.problem = f"{self.folder} can't be written: {error.strerror or error}"
            return None

    def _create_folder(self) -> None:
        try:
            self.folder.mkdir(parents=True)
        except FileExistsError:
            return  # It may hold the user's own files, which git must go on seeing.
        (self.folder / ".gitignore").write_text("*\n")

    def _place_for(self, base: str) -> Path:
        places = (self.folder / (f"{base}-{number}" if number > 1 else base) for number in count(1))
        return next(place for place in places if not os.path.lexists(place) or _ours(place))

    def _save(self, place: Path, files: Mapping[str, bytes]) -> Path | None:
        receipt = {"folder": place.name, "sizes": {name: len(content) for name, content in files.items()}}
        files = {**files, RECEIPT: json.dumps(receipt).encode()}
        if not self._make_room(size_of(files), place):
            self.problem = f"{self.folder} has reached its limit of {self.limit >> 20} MiB"
            return None
        draft = self.folder / f".draft-{uuid.uuid4().hex}"
        try:
            for name, content in files.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(content)
            if place.exists():
                shutil.rmtree(place)
            draft.rename(place)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        self._first_written = self._first_written or (place / RECEIPT).stat().st_mtime_ns
        self._seen = {key: kept for key, kept in self._seen.items() if key[0] != place.name}
        return place

    def _make_room(self, size: int, place: Path) -> bool:
        """Deletes the oldest bundles, but none since this store's first: a report that is still open names those."""
        others = sorted(kept for kept in self._bundles() if kept.path != place)
        excess = sum(kept.size for kept in others) + size - self.limit
        old = [kept for kept in others if self._first_written is None or kept.written < self._first_written]
        if excess > sum(kept.size for kept in old):
            return False
        for kept in old:
            if excess > 0 and (now := _ours(kept.path)) in (None, kept):
                excess -= kept.size
                if now:
                    shutil.rmtree(kept.path)
        return excess <= 0

    def _bundles(self) -> list[_Kept]:
        """A run may save thousands, so each folder is examined once."""
        with os.scandir(self.folder) as entries:
            keys = [(entry.name, entry.inode()) for entry in entries]
        self._seen = {key: self._seen[key] if key in self._seen else _ours(self.folder / key[0]) for key in keys}
        return [kept for kept in self._seen.values() if kept]


def _ours(path: Path) -> _Kept | None:
    """None for anything but a bundle as we left it: not renamed, edited or added to."""
    try:
        receipt, stamp = json.loads((path / RECEIPT).read_bytes()), (path / RECEIPT).stat()
        found = {file.relative_to(path).as_posix(): file.lstat() for file in path.rglob("*") if not _is_folder(file)}
    except (OSError, ValueError, RecursionError):
        return None
    sizes = {name: stat.st_size for name, stat in found.items() if name != RECEIPT}
    edited = any(stat.st_mtime_ns > stamp.st_mtime_ns for stat in found.values())
    if path.is_symlink() or edited or receipt != {"folder": path.name, "sizes": sizes}:
        return None
    return _Kept(stamp.st_mtime_ns, sum(stat.st_size for stat in found.values()), path)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _stays_inside(name: str) -> bool:
    path = PurePosixPath(name)
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts and not set(name) & set("\\:\0")
