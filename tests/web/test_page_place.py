"""Back and a reload return to the user's place and work."""

import pytest
from playwright.sync_api import expect

from tests.graphs import Sketch
from tests.serving import serving
from tests.web.browsing import ONE_BROWSER, button, heading, link, settled

pytestmark = ONE_BROWSER


@pytest.fixture(scope="module")
def crowd_url(tmp_path_factory):
    sketch = Sketch()
    for number in range(300):
        sketch.job(f"mapping:JOB{number:03}", "select A.HUB(X)")
    with serving(sketch.save(tmp_path_factory.mktemp("crowd"))) as url:
        yield url


@pytest.mark.parametrize("path", ["search?text=JOB", "impact?name=A.HUB"])
def test_back_and_reload_return_to_a_row_far_down(visit, crowd_url, path):
    page = visit(crowd_url, f"#/{path}")
    page.get_by_role("main").get_by_role("button", name="Show more").first.click()
    row = link(page, "JOB280").first
    row.scroll_into_view_if_needed()
    place = settled(page) and row.bounding_box()
    row.click()
    expect(heading(page)).to_have_text("JOB280")
    for again in (page.go_back, page.reload):
        again()
        expect(row).to_be_in_viewport()
        assert row.bounding_box() == place
    page.get_by_role("combobox", name="Search").fill("JOB1")
    page.get_by_role("option").last.click()
    expect(link(page, "JOB100")).to_be_in_viewport()


def test_a_scroll_of_the_view_that_is_being_left_does_not_move_the_place_to_return_to(visit, crowd_url):
    page = visit(crowd_url, "#/impact?name=A.HUB")
    page.get_by_role("main").get_by_role("button", name="Show more").first.click()
    row = link(page, "JOB280").first
    row.scroll_into_view_if_needed()
    settled(page)
    row.click()
    expect(heading(page)).to_have_text("JOB280")
    page.evaluate(
        'addEventListener("hashchange", () => document.querySelector("main").dispatchEvent(new Event("scroll")))'
    )
    page.go_back()
    expect(row).to_be_in_viewport()


def test_a_reload_gives_the_same_diagram_and_a_shared_link_shows_the_column(visit, demo_url):
    page = visit(demo_url, "#/lineage?name=DW.FACT_SALES")
    for name in ("Columns of DW.FACT_SALES", "Columns of MART.STORE_PERFORMANCE", "MART.STORE_PERFORMANCE.REVENUE"):
        button(page, name).click()
        settled(page)
    column = button(page, "MART.STORE_PERFORMANCE.REVENUE")
    expect(column).to_have_attribute("aria-pressed", "true")
    place = column.bounding_box()
    assert page.locator(".viewport").evaluate("viewport => viewport.scrollLeft") > 0
    page.reload()
    assert column.bounding_box() == place
    shared = visit(demo_url, page.url.removeprefix(demo_url))
    expect(button(shared, "MART.STORE_PERFORMANCE.REVENUE")).to_be_in_viewport(ratio=1)


def test_a_query_outlives_an_example_and_a_reload(visit, demo_url):
    page = visit(demo_url, "#/console")
    button(page, "Run").click()
    expect(page.get_by_label("Result")).to_contain_text('"effect": "SILENT"')
    editor, mine = page.get_by_label("Query"), "{ overview { context } }"
    editor.fill(mine)
    page.get_by_label("Example").select_option(index=3)
    expect(editor).not_to_have_value(mine)
    button(page, "Back to your query").click()
    expect(editor).to_have_value(mine)
    page.reload()
    expect(editor).to_have_value(mine)
