import itertools
import shutil
import time

import pytest
from made_up_runs import MARKUP, broken, case, many_cases, write_run

from layercheck.core.verdict import Outcome
from layercheck.results.reading import read_run
from layercheck.scoreboard.board import build_board
from layercheck.scoreboard.page import render_page
from layercheck.scoreboard.status import status_of

pytestmark = pytest.mark.browser

WRONG = case("Floor", "mismatch", dtype="int64", precision="FP16", message="3 of 8 elements differ", bundle="b/floor")
CASES = [
    case("Add"),
    case("Add", "unsupported", backend="litert", known=True, reason="no kernel"),
    case("Floor"),
    case("Floor", dtype="int64"),
    WRONG,
]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def tab(browser):
    page, faults = browser.new_page(offline=True, permissions=["clipboard-read", "clipboard-write"]), []
    page.set_default_timeout(10_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def address(tmp_path):
    def render(*records, **start_fields):
        run = read_run([write_run(tmp_path / "r.jsonl", *records, **start_fields)])
        (tmp_path / "page.html").write_text(render_page(build_board(run)), encoding="utf-8")
        return (tmp_path / "page.html").as_uri()

    return render


def texts(tab, selector):
    tab.wait_for_selector("#rows[aria-busy=false]", state="attached")
    return tab.locator(selector).all_text_contents()


def ops(tab):
    return texts(tab, ".op > summary .name")


def test_each_op_dtype_and_backend_has_a_symbol_and_words(tab, address):
    tab.goto(address(*CASES))
    assert texts(tab, ".op .verdict b") == ["unsupported", "pass", "wrong"]
    assert tab.get_by_role("img", name="int64 on openvino: wrong, 1/2 pass").text_content() == "✕"
    assert tab.get_by_role("img", name="float32 on openvino: pass, 1/1 pass").all_text_contents() == ["✓", "✓"]
    assert tab.get_by_role("img", name="int64 on litert: not run").count() == 2


def test_the_page_and_the_terminal_agree_on_every_mix_of_outcomes(tab, address):
    mixes = [mix for size in (1, 2, 3) for mix in itertools.combinations(Outcome, size)]
    tab.goto(address(*(case(f"Op{n:03}", each, name=each) for n, mix in enumerate(mixes) for each in mix)))
    assert texts(tab, ".op .verdict b") == [status_of(mix).word for mix in mixes]


def test_a_click_on_a_mark_leads_to_the_failure_and_its_rerun_command(tab, address):
    tab.goto(address(*CASES))
    tab.get_by_title("int64 on openvino: wrong").click()
    failure = tab.locator(".failure").inner_text()
    assert all(text in failure for text in (WRONG.id, WRONG.message, WRONG.rerun, WRONG.bundle, "Not a known failure"))
    tab.get_by_role("button", name="Copy").click()
    assert tab.evaluate("navigator.clipboard.readText()") == WRONG.rerun


def test_search_finds_ops_and_then_failure_text(tab, address):
    tab.goto(address(*CASES))
    for query, found in {"flo": ["Floor"], "No Kernel": ["Add"], "of 8 el": ["Floor"], "absent": []}.items():
        tab.get_by_label("Search").fill(query)
        assert ops(tab) == found


def test_filters_change_the_verdict_and_survive_a_reload(tab, address):
    tab.goto(address(*CASES))
    tab.select_option("[name=dtype]", "int64")
    tab.select_option("[name=column]", "openvino")
    assert texts(tab, ".op .verdict") == ["wrong1/2"]
    tab.select_option("[name=precision]", "FP32")
    tab.reload()
    assert texts(tab, ".op .verdict") == ["pass1/1"]


def test_show_keeps_unsupported_apart_from_wrong(tab, address):
    tab.goto(address(*CASES, case("Relu")))
    for show, found in {"wrong": ["Floor"], "unsupported": ["Add"], "failing": ["Add", "Floor"]}.items():
        tab.select_option("[name=show]", show)
        assert ops(tab) == found
    tab.get_by_role("button", name="1 new failure").click()
    tab.wait_for_selector(".failure")
    assert ops(tab) == ["Floor"]


def test_a_failure_in_a_larger_graph_stars_its_ops(tab, address):
    tab.goto(address(case("Add"), case(None, "error", ops=["Add", "Erf"])))
    assert texts(tab, ".op .verdict b") == ["pass*", "error*"]


def test_every_case_of_a_long_list_can_be_reached(tab, address):
    tab.goto(address(*(case(name=n) for n in range(70))))
    tab.get_by_role("button", name="Show more (20 left)").click()
    assert tab.locator(".case").count() == 70


def test_a_run_with_no_case_says_that_it_is_incomplete(tab, address):
    tab.goto(address(shard=(1, 2)))
    assert "shard 2 of 2 is missing" in tab.get_by_role("alert").inner_text()
    assert ops(tab) == []


def test_markup_stays_text(tab, address):
    fields = dict.fromkeys(["backend", "dtype", "message", "rerun", "reason", "bundle"], MARKUP)
    tab.goto(address(case(MARKUP, "error", known=True, **fields), broken(MARKUP, MARKUP), cpu=MARKUP))
    assert tab.locator(".failure pre").text_content() == MARKUP
    assert (ops(tab), tab.locator("img").count(), tab.title()) == ([MARKUP], 0, "layercheck scoreboard")


def test_100_000_results_open_quickly(tab, address):
    page = address(*many_cases(100_000))
    start = time.perf_counter()
    tab.goto(page)
    tab.wait_for_selector(".op")
    # Loose, for a busy machine. benchmarks/screenshot.py gives the real figure.
    assert time.perf_counter() - start < 5
    assert len(ops(tab)) == 350
