"""layercheck model: checks that a whole model survives conversion, and finds the layer that does not."""

import argparse
import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console

from layercheck.backends import registry
from layercheck.bundles.store import DEFAULT_FOLDER, BundleStore
from layercheck.core.errors import BadInputError
from layercheck.core.model import Shape
from layercheck.core.target import PRECISIONS, Target
from layercheck.core.verdict import BrokenTestError
from layercheck.models.progress import showing_progress, silenced_stderr
from layercheck.models.request import KINDS, MODEL_TIMEOUT, Request, model_file
from layercheck.scoreboard.document import Listing, headline, printable
from layercheck.scoreboard.saving import PAGE, require_writable, save
from layercheck.scoreboard.terminal import print_blocks
from layercheck.worker.pool import Workers

if TYPE_CHECKING:
    from layercheck.models.examination import Examination


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits 0 if every converted model agrees with TensorFlow, 1 if not, and 2 for bad input."
    add = parser.add_argument
    add("path", type=Path, metavar="PATH", help=KINDS)
    add("--backend", default="openvino", metavar="B,...", help="default: %(default)s")
    add("--precision", default="FP32", metavar="P,...", help="FP32 (the default) or FP16")
    add("--device", default="CPU", help="default: %(default)s")
    add("--signature", metavar="NAME", help="of a SavedModel; default: its only one, or serving_default")
    add("--shape", action="append", default=[], metavar="[NAME=]1,96,96,3", help="fixes an input's unknown sizes")
    add("--inputs", type=Path, metavar="FILE.npz", help="values by input name; default: seeded values")
    add("--output", action="append", default=[], metavar="NAME", help="an output to compare; default: all")
    add("--tolerance", metavar="EPS", help="allows an error of EPS * (1 + |expected|) in place of the default")
    add("--seed", type=int, default=0, help="for the default values")
    add("--timeout", default=MODEL_TIMEOUT, metavar="SECONDS", help="to convert, load or run; default: %(default)g")
    add("--html", type=Path, metavar="FILE", help="draw the error per layer here, as one page")
    add("--bundles", type=Path, default=DEFAULT_FOLDER, metavar="FOLDER", help="default: %(default)s")


def run(args: argparse.Namespace) -> int:
    try:
        return _run(args)
    except (BadInputError, BrokenTestError) as error:
        # The message may quote the model's own names, or several lines of TensorFlow's.
        advice = "" if isinstance(error, BadInputError) else f" ({args.path}; see --shape and --inputs)"
        raise BadInputError(printable(headline(str(error)) + advice if advice else str(error))) from error


def _run(args: argparse.Namespace) -> int:
    request, targets = _request(args), _targets(args)
    model_file(args.path)
    if args.html and args.html.suffix in (".pb", ".pbtxt", ".keras", ".npz"):
        raise BadInputError(f"{args.html}: not a name for the page; give a file such as layers.html")
    require_writable(args.html, PAGE)
    examinations = []
    with silenced_stderr() as console, closing(Workers()) as workers:
        for examination in _examine_each(args, request, targets, workers, console):
            print_blocks([Listing(examination.title, list(examination.lines), not examination.agrees)])
            examinations.append(examination)
    if args.html:
        from layercheck.models.page import render_page

        save(args.html, render_page(_name_of(args.path), examinations))
    return 0 if all(examination.agrees for examination in examinations) else 1


def _examine_each(
    args: argparse.Namespace, request: Request, targets: Sequence[Target], workers: Workers, console: Console
) -> Iterator["Examination"]:
    _require_device(targets, workers)
    with showing_progress(console):
        workers[targets[0].backend]  # It starts while TensorFlow is imported here.
        os.environ["KERAS_BACKEND"] = "tensorflow"
        from layercheck.models.examination import examine
        from layercheck.models.loading import draft_of
        from layercheck.models.trials import Bench

        draft = draft_of(args.path, request)
    store = BundleStore(args.bundles)
    for target in targets:
        with showing_progress(console) as announce:
            bench = Bench(_name_of(args.path), target, workers[target.backend], announce)
            examination = examine(bench, draft, store, request, args.path, with_layers=bool(args.html))
        if target.precision == targets[-1].precision:
            workers.pop(target.backend).close()
        yield examination


def _require_device(targets: Sequence[Target], workers: Workers) -> None:
    for backend, device, _ in targets:
        if device != "CPU" and device not in (present := workers[backend].devices()):
            raise BadInputError(f"the {backend} backend has no device '{device}'; it has: {', '.join(present)}")


def _name_of(path: Path) -> str:
    return path.resolve().name


def _targets(args: argparse.Namespace) -> list[Target]:
    backends, precisions = (
        dict.fromkeys(re.split(r"\s*,\s*", text)) for text in (args.backend.lower(), args.precision.upper())
    )
    for backend in backends:
        registry.versions(backend)
    if unknown := [name for name in precisions if name not in PRECISIONS]:
        raise BadInputError(f"unknown precision '{unknown[0]}'; choose from {', '.join(PRECISIONS)}")
    return [Target(*each) for each in product(backends, [args.device.upper()], precisions)]


def _request(args: argparse.Namespace) -> Request:
    return Request(
        args.signature,
        dict(map(_shape, args.shape)),
        args.inputs,
        args.output,
        None if args.tolerance is None else _number("--tolerance", args.tolerance, 0, math.inf),
        _number("--timeout", args.timeout, 0.001, 1e6),
        args.seed,
    )


def _shape(text: str) -> tuple[str, Shape]:
    name, _, sizes = text.rpartition("=")
    words = re.split(r"\s*[,x]\s*", sizes.strip("[]() ")) if sizes.strip("[]() ") else []
    if not all(re.fullmatch(r"[0-9]{1,9}|\?|-1", word) for word in words):
        raise BadInputError(f"--shape takes NAME=1,96,96,3, with ? for a size to leave unknown, not '{text}'")
    return name, tuple(int(word) if word.isdigit() else None for word in words)


def _number(option: str, text: str, least: float, limit: float) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not least <= number < limit:
        raise BadInputError(f"{option} takes a number from {least:g} up to {limit:g}, not '{text}'")
    return number
