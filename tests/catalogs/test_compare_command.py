import csv
import json

import pytest
from lxml import html

from tests.catalogs.wiring import odi, unity_rows


@pytest.fixture
def compare(run, demo):
    return lambda *more, **options: run(
        "compare", "unity", "--lineage", demo.lineage, *demo.store, *demo.config, *more, **options
    )


def test_the_demo_has_one_column_wired_wrongly(compare):
    result = json.loads(compare("--format", "json").out)
    by_status = {status: set() for status in ("not_observed", "only_in_unity", "rerouted", "matched", "not_migrated")}
    for flow in result["flows"]:
        by_status[flow["status"]].add((flow["source"], flow["target"]))
    assert by_status["not_observed"] == {("STG.ORDERS.SELLER_ID", "DW.FACT_SALES.SELLER_ID")}
    assert by_status["only_in_unity"] == {("STG.ORDERS.STORE_ID", "DW.FACT_SALES.SELLER_ID")}
    assert {target.rpartition(".")[0] for _, target in by_status["rerouted"]} == {"DW.DIM_CUSTOMER"}
    assert {status: result["summary"][status] for status in by_status} == {k: len(v) for k, v in by_status.items()}


def test_text_and_csv_show_the_expression(compare):
    text = compare().out
    assert "not_observed  from STG.ORDERS.SELLER_ID\n    only_in_unity from STG.ORDERS.STORE_ID" in text
    assert "o.SELLER_ID" in text
    assert "proves the wiring, not the values" in text
    rows = [row for row in csv.DictReader(compare("--format", "csv").out.splitlines()) if "SELLER" in row["expression"]]
    assert {"not_observed", "only_in_unity"} <= {row["status"] for row in rows}


@pytest.mark.parametrize(
    ("condition", "status"),
    [("difference", 1), ("not-migrated", 1), ("uncertain", 0), ("uncertain,only_in_unity", 1), ("matched", 2)],
)
def test_the_gate(compare, condition, status):
    compare("--fail-on", condition, status=status)


def test_without_rules_it_suggests_the_demos_own(run, demo):
    message = run("compare", "unity", "--lineage", demo.lineage, *demo.store, status=2).err
    suggested = {line.split()[1] for line in message.splitlines() if line.startswith("  --map")}
    assert suggested == {"STG=main.bronze", "DW=main.gold", "MART=main.marts"}


def test_the_page_is_self_contained_and_names_stay_text(run, tmp_path):
    store = odi("S.A.X>D.T.X S.A.<img/src=x>D.T.Y").save(tmp_path)
    (tmp_path / "rows.json").write_text(json.dumps(list(unity_rows("s.a.x>d.t.x"))))
    run("compare", "unity", "--lineage", "rows.json", "--map", "*=c.*", "--store", store, "--html", "report.html")
    page = html.parse(str(tmp_path / "report.html")).getroot()
    assert "S.A.<img/src=x" in page.text_content()
    assert not page.xpath("//*[@src] | //link[not(starts-with(@href, 'data:'))]")
