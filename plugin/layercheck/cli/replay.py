"""layercheck replay: runs a failure bundle again."""

import argparse
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from layercheck.backends import registry
from layercheck.bundles.store import BundleStore
from layercheck.core.errors import BadInputError
from layercheck.core.target import Target
from layercheck.core.verdict import BrokenTestError
from layercheck.models.progress import silenced_stderr
from layercheck.scoreboard.document import printable
from layercheck.worker.client import Worker

if TYPE_CHECKING:
    from layercheck.pipeline.result import CheckResult
    from layercheck.replay.replaying import Replayer

SHRINK_SECONDS = 300


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits 1 while the case still fails, 0 once it passes, and 2 for a bundle that can't be used."
    parser.add_argument("bundle", type=Path, metavar="BUNDLE", help="the bundle's folder")
    parser.add_argument("--backend", metavar="B", help="run on this backend, not the recorded one")
    parser.add_argument("--device", metavar="D", help="run on this device, not the recorded one")
    parser.add_argument("--shrink", action="store_true", help="write the smallest case that fails in the same way")
    parser.add_argument(
        "--shrink-seconds",
        type=float,
        default=SHRINK_SECONDS,
        metavar="S",
        help=f"settle for the smallest so far after this long (default: {SHRINK_SECONDS})",
    )
    parser.add_argument("--bundles", type=Path, metavar="DIR", help="write the shrunk bundle here, not beside BUNDLE")


def run(args: argparse.Namespace) -> int:
    try:
        with silenced_stderr():
            return _replay(args)
    except (BadInputError, BrokenTestError) as error:
        prefix = f"{args.bundle} can't be replayed: " if isinstance(error, BrokenTestError) else ""
        raise BadInputError(printable(" ".join(f"{prefix}{error}".splitlines()))) from None


def _replay(args: argparse.Namespace) -> int:
    from layercheck.bundles.reading import read_bundle
    from layercheck.replay.replaying import Replayer
    from layercheck.replay.wording import describe_replay

    bundle = read_bundle(args.bundle)
    recorded = bundle.manifest
    target = Target(
        (args.backend or recorded.backend).lower(), (args.device or recorded.device).upper(), recorded.precision
    )
    registry.versions(target.backend)
    with closing(Worker(target.backend)) as worker:
        if target.device != "CPU" and target.device not in (devices := worker.devices()):
            raise BadInputError(
                f"{target.backend} has no device '{target.device}'; give --device {' or '.join(devices)}"
            )
        replayer = Replayer(bundle, worker, target.device)
        checked = replayer.replay(bundle.case)
        _say(*describe_replay(bundle, target, checked))
        if args.shrink and checked.verdict.failures:
            _shrink(replayer, checked, target, args)
    return 1 if checked.verdict.failures else 0


def _shrink(replayer: "Replayer", failed: "CheckResult", target: Target, args: argparse.Namespace) -> None:
    from layercheck.bundles.packing import pack
    from layercheck.replay.replaying import find_alike
    from layercheck.replay.shrinking import Shrinker, obstacle, size_of

    manifest, folder = replayer.bundle.manifest, args.bundle.resolve()
    fault = find_alike(manifest.headline, failed) or failed.verdict.worst
    assert fault is not None
    if reason := obstacle(failed.case, fault):
        return _say(f"It can't be shrunk: {reason}.")
    _say(f"Shrinking from {size_of(failed.case)}")
    shrinker = Shrinker(replayer, failed, fault, args.shrink_seconds)
    smallest = shrinker.shrink(lambda size: _say(f"  {size}"))
    if shrinker.ran_out_of_time:
        _say(f"Stopped after {args.shrink_seconds:g} s, so a smaller case may exist.")
    _say(f"After {shrinker.trials} trials: {size_of(smallest.case)}", *map(str, smallest.verdict.failures[:1]))
    # No limit, so that making room can't cost the user the bundle that was asked about.
    store = BundleStore(args.bundles or folder.parent, limit=sys.maxsize)
    path = store.save(f"{folder.name} {target.backend} shrunk", pack(smallest, target, manifest.seed, replayer.worker))
    if path is None:
        raise BadInputError(f"the shrunk bundle was not written: {store.problem}; --bundles chooses another folder")
    return _say(f"Shrunk bundle: {path}")


def _say(*texts: str) -> None:
    for line in (line for text in texts for line in text.split("\n")):
        encoding = sys.stdout.encoding or "utf-8"
        print(printable(line).encode(encoding, "backslashreplace").decode(encoding), flush=True)
