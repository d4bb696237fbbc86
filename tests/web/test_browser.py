"""The page's views in a real Chromium."""

import io
import re

import openpyxl
from playwright.sync_api import expect

from odigraph_graphql.examples import examples
from tests.graphs import Sketch, step
from tests.serving import MARKUP, serving
from tests.web.browsing import ONE_BROWSER, button, csv_rows, downloaded, heading, link, settled

pytestmark = ONE_BROWSER


def entries(page):
    return page.locator(".entry > .line > .name")


def test_browsing_by_database_schema_and_tag(visit, demo_url):
    page = visit(demo_url)
    link(page, "Browse").click()
    link(page, "WAREHOUSE 22").click()
    expect(entries(page)).to_have_count(22)
    link(page, "MART 5").click()
    expect(entries(page)).to_have_text([re.compile(r"^MART\.")] * 5)
    page.goto(f"{demo_url}#/browse?section=columns")
    page.get_by_role("link", name=re.compile(r"^personal \d")).click()
    expect(entries(page).filter(has_text="SHOP.")).to_have_text(["SHOP.CUSTOMERS.EMAIL"])


def test_a_design_and_its_scenarios_are_one_entry(visit, demo_url):
    page = visit(demo_url, "#/browse?section=jobs&project=SALES&folder=Warehouse")
    entry = page.locator(".entry", has_text="Load warehouse")
    expect(entry).to_contain_text("Runs as LOAD_WAREHOUSE@002")
    expect(page.get_by_text("LOAD_WAREHOUSE@001")).to_have_count(0)
    entry.get_by_text("1 version that nothing calls").click()
    expect(link(entry, "LOAD_WAREHOUSE@001")).to_be_visible()


def test_a_result_shows_its_match_type_and_owner(visit, demo_url):
    page = visit(demo_url, "#/search?text=order date")
    first = page.locator(".entry", has_text="STG.ORDERS.ORDER_DATE")
    expect(first).to_contain_text(re.compile("DATE · .*Owner: Data engineering"))
    expect(first.locator("mark").last).to_have_text("DATE")
    expect(page.get_by_text(f"{entries(page).count()} results")).to_be_visible()
    page.goto(f"{demo_url}#/search?text=1 - o.discount&kind=code")
    link(page, "step Merge new orders, line 4").first.click()
    expect(page.locator(".step.chosen mark")).to_contain_text("1 - o.DISCOUNT")


def test_a_design_says_when_its_scenario_runs(visit, demo_url):
    page = visit(demo_url, "#/details?name=Audit the load")
    link(page, "Load warehouse").click()
    expect(heading(page)).to_have_text("Load warehouse")
    expect(page.get_by_text("Daily at 01:30, through LOAD_WAREHOUSE@002 and NIGHTLY")).to_be_visible()
    link(page, "NIGHTLY").click()
    expect(page.get_by_text(re.compile(r"runs, of which 2 failed\..* about 34 minutes"))).to_be_visible()


def test_a_columns_details_keep_upstream_and_downstream_apart(visit, shop_url):
    page = visit(shop_url, "#/details?name=DW.SALES.N")
    for title, name in {"Comes from": "STG.ORDERS.N", "Goes to": "MART.TOTALS.N", "Decides": "STG.FLAGS.ON"}.items():
        expect(page.locator(".card", has_text=title).locator(".line .name")).to_have_text([name])
    link(page, "step Fill, line 1").first.click()
    expect(page.locator(".step.chosen mark")).to_contain_text("insert DW.SALES")


def test_what_breaks_and_its_download(visit, demo_url):
    page = visit(demo_url, "#/lineage?name=STG.ORDERS")
    link(page, "What breaks?").click()
    link(page, "Move").click()
    page.get_by_label("New place").fill("ARCHIVE.ORDERS")
    page.keyboard.press("Enter")
    fails = page.locator("#effect-fails li.affected", has_text="Rebuild FACT_RETURNS").first
    expect(fails).to_contain_text(re.compile("Fix: .*ARCHIVE.ORDERS"))
    expect(page.locator("#effect-silent")).to_contain_text("Audit the load")
    expect(page.locator(".gap").first).to_contain_text("send_to_bank.sh")
    saved = downloaded(page, "Download CSV")
    assert saved.suggested_filename == "impact-move-STG.ORDERS.csv"
    rows = {row["name"]: row for row in csv_rows(saved)}
    assert rows["DW.FACT_RETURNS"]["effect"] == "emptied"
    assert "ARCHIVE.ORDERS" in rows["Rebuild FACT_RETURNS"]["mend"]
    assert any("send_to_bank.sh" in "".join(row.values()) for row in csv_rows(saved))
    link(fails, "Rebuild FACT_RETURNS").click()
    expect(page.locator(".step.chosen mark")).to_contain_text("STG.ORDERS")


def test_a_tally_does_not_add_columns_to_tables(visit, shop_url):
    stale = visit(shop_url, "#/impact?name=STG.ORDERS.N").locator(".tally.stale")
    expect(stale).to_contain_text(re.compile(r"1 table; \d columns?"))
    expect(stale.locator("b")).to_have_text("1")


def test_what_a_new_type_breaks_is_not_told_as_a_fact(visit, shop_url):
    page = visit(shop_url, "#/impact?name=STG.ORDERS.N&change=retype")
    expect(page.locator(".tally.fails")).to_contain_text("May fail")


def test_a_line_is_marked_in_the_command_in_which_it_counts(visit, demo_url):
    page = visit(demo_url, "#/impact?name=SHOP.ORDERS&change=move")
    scenario = page.locator("li.affected", has=link(page, "LOAD_STAGING@001")).last
    scenario.locator("summary").first.click()
    link(scenario, "Show the step").click()
    expect(page.locator(".step.chosen pre").first.locator("mark")).to_contain_text("ORDERS")
    expect(page.locator(".step.chosen mark")).to_have_count(1)


def test_an_impact_colours_a_load_plan(visit, demo_url):
    page = visit(demo_url, "#/impact?name=STG.ORDER_LINES.QUANTITY")
    page.get_by_text("Load plan NIGHTLY:").click()
    expect(page.locator(".plan-step .outcome")).to_have_text(["Fails", *["Does not start"] * 5])
    page.goto(f"{demo_url}#/plan?name=NIGHTLY")
    page.get_by_label("What changes").fill("DW.FACT_RETURNS")
    page.keyboard.press("Enter")
    expect(page.locator(".plan-step .outcome")).to_have_text(["Still runs", "Fails", *["Does not start"] * 4])
    marts = page.get_by_role("group", name="Marts")
    expect(marts).to_contain_text("at the same time")
    assert len({one.bounding_box()["y"] for one in marts.locator(".plan-step").all()}) == 1


def test_details_show_attributes_that_the_page_has_no_words_for(visit, tmp_path):
    sketch = Sketch()
    sketch.job("package:P", step("insert B.T(X) < A.T(X)", name="Load", waits_for_all=True, pinned_context="NORTH"))
    sketch.edge("schedules", sketch.node("schedule:paused", when="daily at 03:00"), "package:P")
    with serving(sketch.save(tmp_path)) as url:
        page = visit(url, "#/details?name=P")
        expect(page.locator(".step").get_by_text("waits for all")).to_be_visible()
        page.locator(".step").get_by_text("All stored fields").click()
        expect(page.locator(".step").get_by_text("NORTH")).to_be_visible()
        expect(page.locator(".card", has_text="When it runs")).to_contain_text("switched off")


def test_a_package_shows_its_ok_and_ko_paths(visit, tmp_path):
    sketch = Sketch()
    sketch.job(
        "package:P",
        step("insert B.T(X) < A.T(X)", name="Load", on_ko="Alert"),
        step("insert C.T(X) < B.T(X)", name="Publish", on_ok=None),
        step("insert L.OG(X)", name="Alert", on_ok="Load"),
    )
    with serving(sketch.save(tmp_path)) as url:
        page = visit(url, "#/plan?name=P&if=A.T")
        expect(page.locator(".arrows > .ok")).to_have_count(2)
        expect(page.locator(".arrows > .ko")).to_have_count(1)
        steps = {name: page.get_by_role("group", name=name) for name in ("Load", "Publish", "Alert")}
        expect(steps["Publish"]).to_contain_text("Does not start")
        expect(steps["Alert"]).to_contain_text("Runs because of the failure")
        load, publish, alert = (one.bounding_box() for one in steps.values())
        assert load["x"] == publish["x"] < alert["x"] and load["y"] == alert["y"] < publish["y"]


def test_gaps_of_one_cause_are_one_entry(visit, tmp_path):
    sketch = Sketch()
    for number in range(3):
        sketch.gap(sketch.job(f"procedure:P{number}", "select A.T"), "unknown_link", detail="The link FAR is unknown")
        sketch.node(next(reversed(sketch.nodes)), subject="FAR")
    with serving(sketch.save(tmp_path)) as url:
        page = visit(url, "#/gaps")
        expect(page.locator(".gap")).to_have_count(1)
        page.get_by_text("The 3 places").click()
        expect(page.locator(".gap .name")).to_have_text(["P0", "P1", "P2"])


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
    assert "<img" not in downloaded(page, "Save as SVG").path().read_text(encoding="utf-8")
    for path in (
        "impact?name=STG.ORDERS",
        f"details?name=procedure:{MARKUP}",
        f"plan?name=procedure:{MARKUP}",
        "gaps",
        "browse",
        "search?text=img",
        "search?text=img&kind=code",
        "assessment?listing=jobs",
    ):
        page.goto(f"{shop_url}#/{path}")
        shows_markup(settled(page).get_by_role("main"))


def test_each_kind_of_figure_in_the_assessment_leads_to_its_rows(visit, demo_url):
    page = visit(demo_url, "#/assessment")
    for name in ("Units that move", "Serious findings", "Wave 1", "Load plans"):
        page.goto(f"{demo_url}#/assessment")
        figure = page.get_by_role("link", name=re.compile(rf"^(\d+ {name}|{name} \d+)$"))
        count = int(figure.locator("b").inner_text())
        figure.click()
        expect(page.locator("tbody tr")).to_have_count(count)
    workbook = openpyxl.load_workbook(io.BytesIO(downloaded(page, "Download workbook").path().read_bytes()))
    assert "Findings" in workbook.sheetnames
    link(page, "NIGHTLY").click()
    expect(heading(page)).to_have_text("NIGHTLY")


def test_an_assessment_for_one_table_keeps_the_whole_estates_counts_apart(visit, demo_url):
    page = visit(demo_url, "#/assessment?for=MART.DAILY_REVENUE")
    mappings = page.get_by_role("link", name=re.compile(r"^Mappings \d"))
    expect(page.get_by_role("link", name="Units that move")).to_be_visible()
    expect(mappings).to_have_count(0)
    page.get_by_text("The whole estate").click()
    mappings.click()
    expect(page.locator(".spreadsheet h2")).to_contain_text("Mappings, in the whole estate")


def test_dark_follows_the_system_until_it_is_switched(visit, shop_url):
    page = visit(shop_url)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 20, 27)")
    button(page, "Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 249)")


def test_every_example_runs_on_a_graph_that_is_not_the_demo(connect, tmp_path):
    sketch = Sketch()
    sketch.job("mapping:M", "insert B.T(X) < EAST:A.TWIN(X)")
    sketch.job("mapping:N", "select EAST:A.TWIN(X); select WEST:A.TWIN(X)")
    client = connect(sketch.save(tmp_path))
    queries = client.get("/page/samples").json()["queries"]
    assert len(queries) == len(examples())
    for title, query in queries.items():
        answer = client.post("/graphql", json={"query": query}).json()
        assert "errors" not in answer and all(answer["data"].values()), title


def test_the_console_completes_fields_arguments_and_values(visit, shop_url):
    page = visit(shop_url, "graphql")
    editor = page.get_by_label("Query")
    editor.fill("")
    for typed in ("{ impa", "(na", ': "STG.ORDERS", cha', ": mo", ") { affec", " { eff"):
        page.keyboard.type(typed)
        expect(page.get_by_role("listbox", name="Completions")).to_be_visible()
        page.keyboard.press("Enter")
    page.keyboard.type(" } } }")
    expect(editor).to_have_value('{ impact(name: "STG.ORDERS", change: MOVE) { affected { effect } } }')
    page.keyboard.press("Control+Enter")
    expect(page.get_by_label("Result")).to_contain_text('"effect": "FAILS"')
    button(page, "Impact").first.click()
    expect(page.locator(".schema")).to_contain_text("The gaps that could hide more impact.")


def test_the_openapi_explorer_sends_its_example(visit, tmp_path):
    sketch = Sketch()
    sketch.job("mapping:M", "select A.ONLY(X)")
    with serving(sketch.save(tmp_path)) as url:
        page = visit(url, "docs")
        page.get_by_text("/api/v1/impact", exact=True).click()
        button(page, "Try it out").click()
        button(page, "Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text(re.compile(r'"subject":\s*"A.ONLY"'))
