"""Which table a datastore component stands for."""

import pytest

from tests.mappings.views import actions, flows, reasons, steps


@pytest.mark.parametrize(
    ("without", "schema"), [((), "PHYS"), (("models",), "PHYS"), (("models", "topology"), "LOGICAL")]
)
def test_without_models(shop, load, harvested, without, schema):
    model = shop.estate.schema("LOGICAL", "PHYS")
    model.name = "CODE"
    items = model.set(CodMod="CODE").table("ITEMS", "ID")
    reusable = shop.estate.mapping("Items", reusable=True)
    reusable.output_signature(reusable.source(items, "I"))
    load.target(shop.out, load.reuse(reusable, "R"), {"A": "R.ID"})
    fill = shop.estate.mapping("Refill")
    fill.target(items, fill.source(shop.orders))
    graph = harvested(shop.estate, without=without)
    assert graph.direct() == {("S.ORDERS.ID", f"{schema}.ITEMS.ID"), (f"{schema}.ITEMS.ID", "T.OUT.A")}
    assert {gap["subject"] for gap in graph.gaps()} == ({"model CODE", "model S", "model T"} if without else set())


def test_a_file_goes_by_its_resource_name(shop, load, harvested):
    file = shop.estate.files("IN", "/in").table("PRICES", "Code", resource="prices.csv")
    load.target(shop.out, load.source(file, "P"), {"A": "TRIM(P.Code)"})
    assert harvested(shop.estate).direct() == {("/in.prices.csv.Code", "T.OUT.A")}


def test_a_renamed_column_is_found_by_its_global_id(shop, load, harvested):
    load.target(shop.out, load.source(shop.orders, "O"), {"A": "O.AMOUNT"})
    shop.orders.columns["AMOUNT"].set(ColName="NET")
    assert flows(harvested(shop.estate)) == {"ORDERS.NET > OUT.A IDENTITY"}


def test_a_pinned_context(shop, load, harvested):
    production = shop.estate.context("PROD")
    production.map("S", shop.estate.server("LIVE").schema("S_LIVE"))
    orders = load.source(shop.orders, "O").prop("COMPONENT_CONTEXT", load.reference("IContext", production, "PROD"))
    load.target(shop.out, orders, {"A": "O.ID"})
    graph = harvested(shop.estate)
    assert graph.direct() == {("S_LIVE.ORDERS.ID", "T.OUT.A")}
    assert steps(graph)[0].pinned_context == "PROD"


@pytest.mark.parametrize(
    ("default", "expected", "gaps"),
    [
        ("EU", "SALES_EU.ID > OUT.A IDENTITY?", []),
        (None, "SALES_#DW.AREA.ID > OUT.A IDENTITY?", ["unresolved_variable"]),
    ],
)
def test_a_variable_in_a_resource_name(shop, load, harvested, default, expected, gaps):
    shop.estate.variable("AREA", default)
    sales = shop.estate.schema("S").table("SALES", "ID", resource="SALES_#DW.AREA")
    load.target(shop.out, load.source(sales, "X"), {"A": "X.ID"})
    graph = harvested(shop.estate)
    assert (flows(graph), reasons(graph)) == ({expected}, gaps)
    assert ("Load", "AREA") in graph.related("uses")


def test_a_filter_in_the_model(shop, load, harvested):
    shop.orders.add("Cond", CondName="OPEN", CondType="F", IndActive=True).text("ITxtCondSql", "ORD.DAY > 1")
    shop.orders.add("Cond", CondName="SANE", CondType="C", IndActive=True).text("ITxtCondSql", "ORD.AMOUNT > 0")
    load.target(shop.out, load.source(shop.orders, "O"), {"A": "O.ID"})
    assert flows(harvested(shop.estate)) == {"ORDERS.ID > OUT.A IDENTITY", "ORDERS.DAY > OUT FILTER?"}


def test_a_datastore_shortcut(shop, load, harvested):
    shortcut = shop.estate.table("LINKS.ORDERS", "ID").set(IScBaseTable=shop.orders)
    load.target(shop.out, load.source(shortcut, "O"), {"A": "O.ID"})
    assert harvested(shop.estate).direct() == {("S.ORDERS.ID", "T.OUT.A")}


def test_a_write_to_a_view_lands_in_its_table(shop, load, harvested, tmp_path):
    script = tmp_path / "view.sql"
    script.write_text("create view T.OUT as select X as A, Y + 1 as B, Z as C from T.BASE;")
    load.target(shop.out, load.source(shop.orders, "O"), {"A": "O.ID", "B": "O.AMOUNT"})
    graph = harvested(shop.estate, script)
    assert graph.direct("Load") == {
        ("S.ORDERS.ID", "T.OUT.A"),
        ("S.ORDERS.AMOUNT", "T.OUT.B"),
        ("S.ORDERS.ID", "T.BASE.X"),
    }
    assert actions(graph)[-2:] == ["insert T.OUT", "insert T.BASE"]
    assert reasons(graph) == ["unresolved_column"]
