"""What the page browses."""

import httpx
import pytest

from tests.serving import shop


@pytest.fixture
def browse(demo_url):
    with httpx.Client(base_url=demo_url, trust_env=False) as client:
        yield lambda **choices: client.get("/page/browse", params={"limit": 1000, **choices}).json()


@pytest.mark.parametrize("section", ["tables", "columns", "jobs", "consumers"])
def test_every_count_is_the_number_of_rows_that_it_leads_to(browse, section):
    whole = browse(section=section)
    assert len(whole["entries"]) == whole["sections"][section] > 0
    for facet, values in whole["facets"].items():
        for value, count in values:
            assert len(browse(section=section, **{facet: value})["entries"]) == count, (facet, value)


def test_a_schedule_that_is_switched_off_is_no_facet(connect, tmp_path):
    sketch = shop()
    sketch.edge("schedules", sketch.node("schedule:paused", when="daily at 03:00"), "package:NIGHT")
    listing = connect(sketch.save(tmp_path)).get("/page/browse", params={"section": "jobs", "limit": 10}).json()
    assert [title for title, _ in listing["facets"]["schedule"]] == ["night, daily at 02:00"]


def test_a_schedule_holds_the_designs_that_it_leads_to_and_the_tables_that_they_write(browse):
    def names(section):
        found = browse(section=section, schedule="EXPORT_REVENUE, daily at 06:00")
        return [entry["name"] for entry in found["entries"]]

    assert (names("jobs"), names("tables")) == (["Export revenue"], ["/data/outbox.revenue.csv"])


def test_a_busy_table_counts_a_design_and_its_scenarios_once(demo_url):
    busiest = httpx.get(f"{demo_url}page/overview", trust_env=False).json()["busiest"]
    assert {table["name"]: table["writers"] for table in busiest}["DW.FACT_SALES"] == 1
