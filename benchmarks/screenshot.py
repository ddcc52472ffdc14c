"""Makes docs/scoreboard.png from results files, and times how long their page takes to open."""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, Page, ViewportSize, sync_playwright

from layercheck.results.reading import read_run
from layercheck.scoreboard.board import build_board
from layercheck.scoreboard.page import render_page

VIEWPORT = ViewportSize(width=1500, height=940)
OPENINGS = 5
PAINTED = "() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path)
    parser.add_argument("--output", type=Path, default=Path(__file__).parents[1] / "docs" / "scoreboard.png")
    parser.add_argument("--filters", default="", help="the part of the page's address after #, such as show=wrong")
    parser.add_argument("--open", metavar="OP", help="an op to show opened")
    return parser.parse_args()


def open_page(browser: Browser, address: str) -> tuple[Page, float]:
    """The page, and the seconds until its first rows were painted."""
    page = browser.new_page(viewport=VIEWPORT)
    start = time.perf_counter()
    page.goto(address)
    page.evaluate(PAINTED)
    seconds = time.perf_counter() - start
    page.wait_for_selector("#rows[aria-busy=false]", state="attached")
    return page, seconds


def main() -> None:
    args = parse_arguments()
    run = read_run(args.results)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder) / "scoreboard.html"
        path.write_text(render_page(build_board(run)), encoding="utf-8")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        pages, times = zip(
            *(open_page(browser, f"{path.as_uri()}#{args.filters}") for _ in range(OPENINGS)), strict=True
        )
        if args.open:
            pages[-1].locator(".op > summary").get_by_text(args.open, exact=True).click()
            pages[-1].wait_for_selector(".inside")
        pages[-1].screenshot(path=args.output)
        size = path.stat().st_size / 1e6
    print(
        f"{len(run.cases):,} results, {size:.1f} MB; opens in {statistics.median(times):.2f} s (median of {OPENINGS})"
    )


if __name__ == "__main__":
    main()
