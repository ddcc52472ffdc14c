"""Dispatches to the subcommands. Each has `configure(parser)` and `run(args) -> exit status`."""

import argparse
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from layercheck.core.errors import BadInputError

COMMANDS = {
    "model": "check that a whole model survives conversion, and find the layer that does not",
    "replay": "run a failure bundle again",
    "report": "merge results files into a scoreboard",
    "diff": "list what changed between two runs",
}
INTERNAL_ERROR = 3


def main(argv: Sequence[str] | None = None) -> int:
    """Status 1 is a verdict, so nothing else may end in it, as an uncaught exception would."""
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except (BadInputError, OSError) as error:
        print(f"layercheck: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except Exception:
        traceback.print_exc()
        print("layercheck: this is an internal error, and no verdict", file=sys.stderr)
        return INTERNAL_ERROR


def _dispatch(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="layercheck", description="Layer conformance for TensorFlow converters.")
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        # Only the chosen command is imported, so that none pays for another's libraries.
        if arguments[:1] == [name]:
            command = import_module(f"layercheck.cli.{name}")
            command.configure(subparser)
            subparser.set_defaults(run=command.run)
    args = parser.parse_args(arguments)
    return int(args.run(args))
