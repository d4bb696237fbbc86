"""10g and 11g interfaces."""

import pytest

from tests.mappings.views import actions, flows, lines, reasons


@pytest.mark.parametrize("without", [(), ("models", "topology")])
def test_joins_filters_and_lookups(any_old_shop, harvested, without):
    shop = any_old_shop
    load = shop.estate.interface("Load", shop.out).source(shop.orders, "O").source(shop.returns, "R")
    load.join("O.ID = R.ID(+)").lookup(shop.customers, "C", "C.ID = O.CUSTOMER")
    load.filter("o.day > sysdate - 1").filter("O.AMOUNT > 0", enabled=False)
    load.map({"A": "O.ID", "B": "UPPER(C.NAME)", "C": "R.REFUND"}).set(DistinctRows=True)
    load.columns["C"].set(IndEnable=False)
    graph = harvested(shop.estate, without=without)
    expected = lines("""
        ORDERS.ID > OUT.A IDENTITY
        CUSTOMERS.NAME > OUT.B TRANSFORMATION
        ORDERS.ID > OUT JOIN
        RETURNS.ID > OUT JOIN
        CUSTOMERS.ID > OUT JOIN
        ORDERS.CUSTOMER > OUT JOIN
        ORDERS.DAY > OUT FILTER
    """)
    assert flows(graph) == {flow + "?" * bool(without) for flow in expected}
    assert reasons(graph) == ["missing_object"] * (4 if without else 0)
    components = {"DATASTORE": 4, "DISTINCT": 1, "FILTER": 1, "JOIN": 1, "LOOKUP": 1}
    assert graph.node("Load").components == components


def test_an_aggregate_groups_by_the_other_columns(any_old_shop, harvested):
    shop = any_old_shop
    shop.estate.interface("Load", shop.out).source(shop.orders, "O").map({"A": "O.CUSTOMER", "B": "SUM(O.AMOUNT)"})
    assert flows(harvested(shop.estate)) == lines("""
        ORDERS.CUSTOMER > OUT.A IDENTITY
        ORDERS.CUSTOMER > OUT GROUP_BY
        ORDERS.AMOUNT > OUT.B AGGREGATION
    """)


@pytest.mark.parametrize(
    ("operator", "second"), [("UNION", "RETURNS.ID > OUT.A IDENTITY"), ("MINUS", "RETURNS.ID > OUT FILTER")]
)
def test_datasets_may_share_an_alias(old_shop, harvested, operator, second):
    load = old_shop.estate.interface("Load", old_shop.out).source(old_shop.orders, "X").map({"A": "X.ID"})
    load.dataset(operator).source(old_shop.returns, "X").filter("X.REFUND > 0").map({"A": "X.ID"})
    expected = {"ORDERS.ID > OUT.A IDENTITY", "RETURNS.REFUND > OUT FILTER", second}
    assert flows(harvested(old_shop.estate)) == expected


def test_an_expression_on_the_target_replaces_the_dataset_s(old_shop, harvested):
    load = old_shop.estate.interface("Load", old_shop.out).source(old_shop.orders, "O")
    load.map({"A": "O.ID", "B": "O.DAY"}).map({"B": "(SELECT MAX(ID) FROM S.RETURNS)"}, on_target=True)
    assert flows(harvested(old_shop.estate)) == {"ORDERS.ID > OUT.A IDENTITY", "RETURNS.ID > OUT.B AGGREGATION"}


@pytest.mark.parametrize(
    ("without", "expected", "gaps"),
    [
        ((), {"ORDERS.AMOUNT > OUT.A IDENTITY?"}, []),
        (("models",), set(), ["ambiguous_column", *["missing_object"] * 3]),
    ],
)
def test_a_column_without_an_alias(old_shop, harvested, without, expected, gaps):
    load = old_shop.estate.interface("Load", old_shop.out).source(old_shop.orders, "O").source(old_shop.returns, "R")
    load.join("O.ID = R.ID").map({"A": "AMOUNT"})
    graph = harvested(old_shop.estate, without=without)
    doubt = "?" * bool(without)
    assert flows(graph) == {f"ORDERS.ID > OUT JOIN{doubt}", f"RETURNS.ID > OUT JOIN{doubt}", *expected}
    assert reasons(graph) == gaps


@pytest.mark.parametrize(
    ("derived", "expected", "read"),
    [
        (False, "TMP.X > OUT.A IDENTITY", "WORK.TMP"),
        (True, "ORDERS.AMOUNT > OUT.A TRANSFORMATION \n ORDERS.DAY > OUT FILTER", "S.ORDERS"),
    ],
)
def test_a_temporary_interface_as_a_source(old_shop, harvested, derived, expected, read):
    estate = old_shop.estate
    estate.schema("STAGE", work="WORK")
    temporary = estate.interface("Temp", "TMP", "X", on="STAGE").source(old_shop.orders, "O")
    temporary.filter("O.DAY > 1").map({"X": "O.AMOUNT * 2"})
    estate.interface("Load", old_shop.out).source(temporary, "T", derived=derived).map({"A": "T.X"})
    graph = harvested(estate)
    assert flows(graph) == lines(expected)
    assert actions(graph) == [f"select {read}", "insert T.OUT"]
    assert graph.direct("Temp") == {("S.ORDERS.AMOUNT", "WORK.TMP.X")}
    assert (("Load", "Temp") in graph.related("uses")) is derived


def test_kms_and_their_options(any_old_shop, harvested):
    estate = any_old_shop.estate
    ikm = estate.km("IKM Oracle Incremental Update", {"FLOW_CONTROL": True, "TRUNCATE": False, "DELETE_ALL": False})
    far = estate.schema("HR", server="OTHER").table("PEOPLE", "ID")
    load = estate.interface("Load", any_old_shop.out).source(far, "P").map({"A": "P.ID"})
    estate.km("IKM Former", {"DELETE_ALL": False}).use(load, {"DELETE_ALL": True})
    load.kms(ikm, {"TRUNCATE": True}, lkm=estate.km("LKM SQL to Oracle"), ckm=estate.km("CKM Oracle"))
    graph = harvested(estate)
    assert actions(graph) == ["select HR.PEOPLE", "truncate T.OUT", "create T.E$_OUT", "insert T.E$_OUT", "merge T.OUT"]
    assert "PEOPLE.ID > OUT JOIN" in flows(graph)
    assert {used for _, used in graph.related("uses")} == {ikm.name, "LKM SQL to Oracle", "CKM Oracle"}
    assert graph.node("Load").flow_control
