"""layercheck report: merges results files into a scoreboard."""

import argparse
from pathlib import Path

from layercheck.core.errors import BadInputError
from layercheck.results.reading import read_run
from layercheck.scoreboard.board import build_board
from layercheck.scoreboard.markdown import render_markdown
from layercheck.scoreboard.page import render_page
from layercheck.scoreboard.saving import PAGE, SUMMARY, require_writable, save
from layercheck.scoreboard.summary import op_table, overview
from layercheck.scoreboard.terminal import print_blocks


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", nargs="+", type=Path, metavar="RESULTS", help="a results file, or a folder of them")
    parser.add_argument("--html", type=Path, metavar="FILE", help="write the scoreboard here, as one page")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="write a job summary here")


def run(args: argparse.Namespace) -> int:
    require_writable(args.html, PAGE)
    require_writable(args.markdown, SUMMARY)
    if args.html and args.markdown and args.html.resolve() == args.markdown.resolve():
        raise BadInputError(f"{args.html}: --html and --markdown need a file each")
    board = build_board(read_run(args.results))
    summary, table = list(overview(board)), op_table(board)
    if args.html:
        save(args.html, render_page(board))
    if args.markdown:
        save(args.markdown, render_markdown([*summary, table]))
    # A terminal is left showing the end, so there the summary comes last.
    print_blocks([table, *summary])
    return 0
