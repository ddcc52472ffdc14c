"""layercheck diff: lists what changed between two runs."""

import argparse
from pathlib import Path

from layercheck.results.reading import read_run
from layercheck.scoreboard.diff import diff_runs
from layercheck.scoreboard.diff_summary import describe_diff
from layercheck.scoreboard.markdown import render_markdown
from layercheck.scoreboard.saving import SUMMARY, require_writable, save
from layercheck.scoreboard.terminal import print_blocks

CASES_PER_OP = 10


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits 1 on a regression, a missing case, a newly broken test or a run that is not whole."
    for name in ("old", "new"):
        parser.add_argument(name, type=Path, metavar=name.upper(), help="a results file, or a folder of shards")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="write a job summary here")
    parser.add_argument("--all", action="store_true", help=f"list every case, not {CASES_PER_OP} for each op")


def run(args: argparse.Namespace) -> int:
    require_writable(args.markdown, SUMMARY)
    diff = diff_runs(read_run([args.old]), read_run([args.new]))
    blocks = list(describe_diff(diff, None if args.all else CASES_PER_OP))
    if args.markdown:
        save(args.markdown, render_markdown(blocks))
    print_blocks(blocks)
    return 0 if diff.is_clean else 1
