"""What a run was asked to do: the option, else the environment, else the ini key, else the default."""

import os
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path

import pytest

from layercheck.core.errors import BadInputError
from layercheck.core.target import PRECISIONS, Target

SEED_INPUT = "layercheck_seed"
FUSED_BLOCK = 192
"""Under --layer-fuse, the number of items in a row that one process gets, and fuses among."""


@dataclass(frozen=True)
class Settings:
    """Each value is read when first wanted: a TEST_DEVICE meant for another suite must not stop that suite."""

    config: pytest.Config

    @property
    def backend_names(self) -> list[str]:
        """As they were given, and not yet checked."""
        return self._list("backend") or ["openvino"]

    @cached_property
    def backends(self) -> list[str]:
        from layercheck.backends import registry

        names = choose("backend", self.backend_names, registry.backend_names())
        for name in names:
            registry.versions(name)
        return names

    @cached_property
    def devices(self) -> list[str]:
        return list(dict.fromkeys(name.upper() for name in self._list("device", "TEST_DEVICE") or ["CPU"]))

    @cached_property
    def precisions(self) -> list[str]:
        return choose("precision", self._list("precision", "TEST_PRECISION") or ["FP32"], PRECISIONS)

    @cached_property
    def targets(self) -> list[Target]:
        return [Target(*each) for each in product(self.backends, self.devices, self.precisions)]

    @cached_property
    def ops(self) -> list[str]:
        return self._list("op")

    @cached_property
    def seed(self) -> int:
        if inherited := getattr(self.config, "workerinput", {}).get(SEED_INPUT):
            return int(inherited)
        text = self._text("seed").strip().lower() or "0"
        if text == "random":
            return secrets.randbelow(2**31)
        if not re.fullmatch(r"-?\d{1,18}", text):
            raise BadInputError(f"the seed must be a whole number of at most 18 digits or 'random', not '{text}'")
        return int(text)

    @cached_property
    def results(self) -> Path | None:
        return self.path("results")

    @cached_property
    def known_failures(self) -> Path:
        chosen = self.path("known_failures")
        if chosen and not chosen.is_dir() and not self.flag("update"):
            raise BadInputError(f"the known-failures folder {chosen} doesn't exist")
        return chosen or self.config.rootpath / "known_failures"

    def folder_of(self, test_file: Path) -> str:
        """As known failures name it: from the folder that holds them, so that the two can move together."""
        home, root = self.known_failures.parent, self.config.rootpath
        return Path(os.path.relpath(test_file.parent, home if home.is_relative_to(root) else root)).as_posix()

    def flag(self, name: str) -> bool:
        return bool(self.config.getoption(f"layer_{name}") or self.config.getini(f"layer_{name}"))

    def path(self, name: str) -> Path | None:
        if option := self.config.getoption(f"layer_{name}"):
            return self.config.invocation_params.dir / Path(option).expanduser()
        ini = self.config.getini(f"layer_{name}")
        return self.config.rootpath / Path(ini).expanduser() if ini else None

    def _text(self, name: str, variable: str = "") -> str:
        option = self.config.getoption(f"layer_{name}")
        return str(option or os.environ.get(variable) or self.config.getini(f"layer_{name}"))

    def _list(self, name: str, variable: str = "") -> list[str]:
        return re.findall(r"[^,;\s]+", self._text(name, variable))


def choose(what: str, wanted: Iterable[str], choices: Iterable[str]) -> list[str]:
    """The wanted names as the choices spell them, each once."""
    spelling = {choice.lower(): choice for choice in choices}
    try:
        return list(dict.fromkeys(spelling[name.lower()] for name in wanted))
    except KeyError as error:
        name = next(name for name in wanted if name.lower() == error.args[0])
        raise BadInputError(f"unknown {what} '{name}'; choose from {', '.join(spelling.values())}") from None


SETTINGS = pytest.StashKey[Settings]()
