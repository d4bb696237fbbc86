"""The page in a real Chromium. Every test fails on a console error, a dialog or a request to another host."""

import csv
import io
import os
import re
import shutil

import openpyxl
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.serving import MARKUP, TOKEN, serving, shop

pytestmark = pytest.mark.xdist_group("browser")
expect.set_options(timeout=20_000)

OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def faults():
    found = []
    yield found
    assert found == []


@pytest.fixture
def visit(browser, faults):
    context = browser.new_context(viewport={"width": 1440, "height": 900})

    def open_page(server, path=""):
        def refuse(route):
            faults.append(f"request to {route.request.url}")
            route.abort()

        page = context.new_page()
        page.route(re.compile(f"^(?!{re.escape(server)})"), refuse)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: faults.append(f"dialog {dialog.message}") or dialog.dismiss())
        page.goto(server + path)
        return page

    yield open_page
    context.close()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def heading(page):
    return page.get_by_role("heading", level=1)


def test_from_search_to_evidence_by_keyboard_alone(visit, demo_url):
    page = visit(demo_url)
    expect(page.get_by_role("link", name="DW.FACT_SALES")).to_be_visible()
    page.keyboard.type("/fact_sal")
    expect(page.get_by_role("option", selected=True)).to_contain_text("DW.FACT_SALES")
    page.keyboard.press("Enter")
    expect(heading(page)).to_have_text("DW.FACT_SALES")

    def tab_to(name):
        expect(button(page, name)).to_be_attached()
        for _ in range(300):
            if page.evaluate("document.activeElement.ariaLabel") == name:
                return page.keyboard.press("Enter")
            page.keyboard.press("Tab")
        return pytest.fail(f"Tab never reaches {name}")

    edge = "STG.ORDERS.DISCOUNT to DW.FACT_SALES.AMOUNT"
    for name in ("Columns of DW.FACT_SALES", "DW.FACT_SALES.AMOUNT", edge):
        tab_to(name)
    expect(page.get_by_label("Evidence").locator("mark").first).to_contain_text("1 - o.DISCOUNT")
    page.keyboard.press("Escape")
    expect(page.get_by_label("Evidence")).to_be_hidden()
    expect(button(page, edge)).to_be_focused()


def test_a_column_lights_its_path_and_the_url_keeps_it(visit, shop_url):
    page = visit(shop_url, "#/lineage?name=DW.SALES")
    button(page, "Columns of DW.SALES").click()
    button(page, "DW.SALES.N").click()
    expect(page.locator(".row.lit")).to_have_count(4)
    page.get_by_label("Filters and joins").click()
    expect(page.locator(".row.lit")).to_have_count(3)
    page.reload()
    expect(page.locator(".row.lit")).to_have_count(3)
    lit = [row.get_attribute("aria-label") for row in page.locator(".row.lit").all()]
    assert lit == ["STG.ORDERS.N", "DW.SALES.N", "MART.TOTALS.N"]
    expect(button(page, "DW.SALES.ID")).to_be_visible()


def test_a_click_on_an_edge_leads_to_its_job_step_and_line(visit, shop_url):
    page = visit(shop_url, "#/lineage?name=MART.TOTALS&depth=1")
    button(page, "Show 2 tables upstream of DW.SALES").click()
    edge = button(page, "STG.ORDERS to DW.SALES")
    expect(edge).to_be_attached()
    colour = "wire => getComputedStyle(wire).color"
    assert edge.evaluate(colour) != button(page, "DW.SALES to MART.TOTALS").evaluate(colour)
    box = edge.locator(".grip").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    evidence = page.get_by_label("Evidence")
    expect(evidence.locator("summary").first).to_contain_text("LOAD")
    evidence.get_by_role("link", name="Fill").click()
    expect(heading(page)).to_have_text("LOAD")
    expect(page.locator(".step.chosen mark")).to_contain_text("insert DW.SALES")
    page.get_by_role("link", name="NIGHT").click()
    expect(page.get_by_text("daily at 02:00")).to_be_visible()


def test_what_breaks_and_its_download(visit, demo_url):
    page = visit(demo_url, "#/lineage?name=STG.ORDERS")
    page.get_by_role("link", name="What breaks?").click()
    page.get_by_role("link", name="Move", exact=True).click()
    page.get_by_label("New place").fill("ARCHIVE.ORDERS")
    page.keyboard.press("Enter")
    fails = page.locator("#effect-fails li.affected", has_text="Rebuild FACT_RETURNS")
    expect(fails.locator(".mend")).to_contain_text("ARCHIVE.ORDERS")
    expect(page.locator("#effect-silent")).to_contain_text("Audit the load")
    expect(page.locator("#effect-dormant")).to_contain_text("LOAD_WAREHOUSE@001")
    expect(page.locator(".gap").first).to_contain_text("send_to_bank.sh")
    with page.expect_download() as saving:
        page.get_by_role("link", name="Download CSV").click()
    assert saving.value.suggested_filename == "impact-move-STG.ORDERS.csv"
    with saving.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    assert rows["DW.FACT_RETURNS"]["effect"] == "emptied"
    assert "ARCHIVE.ORDERS" in rows["Rebuild FACT_RETURNS"]["mend"]


def test_markup_in_names_and_code_stays_text_in_every_view(visit, shop_url):
    page = visit(shop_url)

    def shows_markup(place):
        expect(place.get_by_text(MARKUP).first).to_be_visible()
        assert page.locator("img").count() == 1  # The logo.

    shows_markup(page.get_by_role("main"))
    page.get_by_role("combobox").fill("x.<img")
    shows_markup(page.get_by_role("listbox"))
    page.get_by_role("option").first.click()
    shows_markup(page.locator(".table.own"))
    button(page, f"STG.ORDERS to X.{MARKUP}").press("Enter")
    shows_markup(page.locator(".evidence pre"))
    for path in (
        "impact?name=STG.ORDERS",
        f"details?name=procedure:{MARKUP}",
        "gaps",
        "search?text=img",
        "assessment?listing=jobs",
    ):
        page = visit(shop_url, f"#/{path}")
        shows_markup(page.get_by_role("main"))


def test_a_figure_of_the_assessment_leads_to_its_rows(visit, demo_url):
    page = visit(demo_url, "#/assessment")
    page.get_by_role("link", name="Load plans", exact=True).click()
    expect(page.locator("tbody tr")).to_have_count(1)
    with page.expect_download() as saving:
        page.get_by_role("link", name="Download workbook").click()
    assert "Findings" in openpyxl.load_workbook(io.BytesIO(saving.value.path().read_bytes())).sheetnames
    page.get_by_role("link", name="NIGHTLY").click()
    expect(heading(page)).to_have_text("NIGHTLY")


def test_an_ambiguous_name_offers_its_candidates(visit, shop_url, faults):
    page = visit(shop_url, "#/impact?name=TWIN")
    page.get_by_role("link", name="WEST:APP.TWIN").click()
    expect(page.get_by_text("Nothing that was traced is affected.")).to_be_visible()
    assert "409" in faults.pop()


def test_dark_follows_the_system_until_it_is_switched(visit, shop_url):
    page = visit(shop_url)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 20, 27)")
    button(page, "Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 249)")


def test_sign_in_leads_on_to_the_view_that_was_asked_for(visit, tmp_path):
    with serving(shop().save(tmp_path), TOKEN) as url:
        page = visit(url, "#/impact?name=DW.SALES")
        page.get_by_label("Token").fill("wrong é")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not this server's token")
        page.get_by_label("Token").fill(TOKEN)
        page.keyboard.press("Enter")
        expect(heading(page)).to_have_text("DW.SALES")
        button(page, "Sign out").click()
        expect(heading(page)).to_have_text("Sign in")


def test_the_graphql_console_runs_an_example(visit, demo_url):
    page = visit(demo_url, "graphql")
    button(page, "Run").click()
    expect(page.get_by_label("Result")).to_contain_text('"effect": "SILENT"')
    button(page, "Impact").click()
    expect(page.locator(".schema")).to_contain_text("The gaps that could hide more impact.")


def test_the_openapi_explorer_sends_a_request(visit, demo_url):
    page = visit(demo_url, "docs")
    page.get_by_text("/api/v1/overview", exact=True).click()
    button(page, "Try it out").click()
    button(page, "Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text(re.compile(r'"context":\s*"PROD"'))
