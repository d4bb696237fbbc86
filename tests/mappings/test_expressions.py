"""What an expression can hold besides references, and the evidence that it leaves."""

import pytest

from odigraph_service.demo.estate import Typed
from tests.mappings.views import columns_read, flows, lines, reasons, steps

CASES = [
    (Typed("O.AMOUNT"), "ORDERS.AMOUNT > OUT.A IDENTITY?", []),
    (Typed("upper(name)"), "CUSTOMERS.NAME > OUT.A TRANSFORMATION?", []),
    (Typed("JOIN_A.REGION"), "CUSTOMERS.REGION > OUT.A IDENTITY?", []),
    (Typed("ID"), "", ["ambiguous_column"]),
    (Typed("NOWHERE.NOTHING"), "", ["unresolved_column"]),
    ("'O.AMOUNT' || SYSDATE", "", []),
    ("O.AMOUNT + day", "ORDERS.AMOUNT > OUT.A TRANSFORMATION \n ORDERS.DAY > OUT.A TRANSFORMATION?", []),
    ("NVL(O.AMOUNT, ", "ORDERS.AMOUNT > OUT.A TRANSFORMATION?", ["unparsable"]),
    (
        "(SELECT MAX(X.REFUND) FROM S.RETURNS X WHERE X.ID = O.ID)",
        "RETURNS.REFUND > OUT.A AGGREGATION \n RETURNS.ID > OUT FILTER \n ORDERS.ID > OUT FILTER",
        [],
    ),
]


@pytest.mark.parametrize(("text", "expected", "gaps"), CASES)
def test_text(shop, load, harvested, text, expected, gaps):
    joined = load.join(load.source(shop.orders, "O"), load.source(shop.customers, "C"), "O.CUSTOMER = C.ID")
    load.target(shop.out, joined, {"A": text})
    graph = harvested(shop.estate)
    assert flows(graph) == lines(f"ORDERS.CUSTOMER > OUT JOIN \n CUSTOMERS.ID > OUT JOIN \n {expected}")
    assert reasons(graph) == gaps


def test_a_projector_hides_what_is_upstream_of_it(shop, load, harvested):
    unique = load.distinct(load.source(shop.orders, "O"), {"ID": "O.CUSTOMER"}, "D")
    load.target(shop.out, unique, {"A": Typed("ID"), "B": Typed("AMOUNT")})
    graph = harvested(shop.estate)
    assert flows(graph) == {"ORDERS.CUSTOMER > OUT.A IDENTITY?"}
    assert reasons(graph) == ["unresolved_column"]


def test_a_subquery_is_a_read(shop, load, harvested):
    kept = load.filter(load.source(shop.orders, "O"), "O.ID NOT IN (SELECT ID FROM S.RETURNS)")
    load.target(shop.out, kept, {"A": "O.DAY"})
    graph = harvested(shop.estate)
    assert flows(graph) == lines("ORDERS.DAY > OUT.A IDENTITY \n ORDERS.ID > OUT FILTER \n RETURNS.ID > OUT FILTER")
    assert columns_read(graph) == {"S.ORDERS": ["DAY", "ID"], "S.RETURNS": ["ID"]}


def test_variables_functions_and_sequences(shop, load, harvested):
    estate = shop.estate
    estate.variable("LAST", query="select max(ID) from S.RETURNS", on="S")
    estate.function("FIRST_OF($(a), $(b))", "nvl($(a), 0)")
    estate.sequence("KEYS", on="T")
    load.reference("ISequence", estate.sequence("UNUSED", on="T"))
    kept = load.filter(load.source(shop.orders, "O"), "O.ID > #DW.LAST")
    load.target(shop.out, kept, {"A": ":DW.KEYS_NEXTVAL", "B": "FIRST_OF(O.AMOUNT, O.DAY)", "C": "#LAST"})
    graph = harvested(estate)
    assert flows(graph) == lines("""
        ORDERS.ID > OUT FILTER
        RETURNS.ID > OUT FILTER
        ORDERS.AMOUNT > OUT.B TRANSFORMATION
        RETURNS.ID > OUT.C AGGREGATION
    """)
    used = {used for job, used in graph.related("uses") if job == "Load"}
    assert used == {"LAST", "FIRST_OF", "KEYS", "IKM Oracle Insert"}
    assert reasons(graph) == []


def test_a_missing_function_is_a_gap(shop, load, harvested):
    function = shop.estate.function("CLEAN($(a))", "trim($(a))", is_global=True)
    load.target(shop.out, load.source(shop.orders, "O"), {"A": "CLEAN(O.ID)"})
    shop.estate.ledger.objects.remove(function)
    graph = harvested(shop.estate)
    assert flows(graph) == {"ORDERS.ID > OUT.A TRANSFORMATION"}
    assert reasons(graph) == ["missing_object"]
    assert ("Load", "CLEAN") in graph.related("uses")


def test_evidence_is_the_expression_that_does_the_work(shop, load, harvested):
    kept = load.filter(load.source(shop.orders, "O"), "O.DAY\n  > 1")
    load.target(shop.out, load.expression(kept, {"X": "O.AMOUNT * 2"}, "E"), {"A": "O.ID", "B": "E.X"})
    graph = harvested(shop.estate)
    [step] = steps(graph)
    assert step.code.splitlines() == [
        "FILTER.FILTER_CONDITION = O.DAY > 1",
        "E.X = O.AMOUNT * 2",
        "OUT.A = O.ID",
        "OUT.B = E.X",
    ]
    assert {(graph.name(flow.source), flow.line, flow.expression) for flow in graph.flows} == {
        ("S.ORDERS.DAY", 1, "O.DAY\n  > 1"),
        ("S.ORDERS.AMOUNT", 2, "O.AMOUNT * 2"),
        ("S.ORDERS.ID", 3, "O.ID"),
    }


def test_a_stored_function_is_followed(shop, load, harvested, tmp_path):
    script = tmp_path / "refund.sql"
    script.write_text(
        "CREATE FUNCTION T.REFUND_OF(P NUMBER) RETURN NUMBER IS V NUMBER; BEGIN\n"
        "SELECT REFUND INTO V FROM S.RETURNS WHERE ID = P; RETURN V; END;\n/\n"
    )
    load.target(shop.out, load.source(shop.orders, "O"), {"A": "T.REFUND_OF(O.ID)"})
    graph = harvested(shop.estate, script)
    assert graph.direct("Load") == {("S.RETURNS.REFUND", "T.OUT.A")}
    assert "ORDERS.ID > OUT FILTER" in flows(graph)
    assert ("Load", "T.REFUND_OF") in graph.related("runs")
