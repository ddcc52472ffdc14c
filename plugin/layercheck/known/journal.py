"""Keeps an update's observations in a second process, which applies them if the run's own process dies.

`python -m layercheck.known.journal FOLDER` reads one observation from each line of stdin, and updates at its end.
"""

import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from layercheck.core.errors import BadInputError
from layercheck.known.observation import Observation
from layercheck.known.update import update


class Journal:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._observations: list[Observation] = []
        # It shares our stdout and stderr, so whoever reads those to their end has waited for it too.
        self._keeper = subprocess.Popen([sys.executable, "-P", "-m", __name__, folder], stdin=subprocess.PIPE)

    def add(self, observation: Observation) -> None:
        self._observations.append(observation)
        assert self._keeper.stdin is not None
        with suppress(OSError):  # Without the keeper, a run that ends as it should still updates.
            self._keeper.stdin.write(msgspec.json.encode(observation) + b"\n")
            self._keeper.stdin.flush()

    def apply(self) -> list[Path]:
        """Returns the files that changed."""
        try:
            return update(self._folder, self._observations) if self._observations else []
        finally:
            self._keeper.kill()
            self._keeper.communicate()


def _keep(folder: Path) -> None:
    # Ctrl-C reaches the whole process group, and the run then applies the update itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    lines = [line for line in sys.stdin.buffer if line.endswith(b"\n")]
    try:
        paths = update(folder, [msgspec.json.decode(line, type=Observation) for line in lines])
    except (BadInputError, OSError) as error:
        sys.exit(f"layercheck: the run died, and the known failures were not updated: {error}")
    print(*(f"\nlayercheck: the run died; what it had found is in {path}" for path in paths), file=sys.stderr)


if __name__ == "__main__":
    _keep(Path(sys.argv[1]))
