"""Each type of component, with exactly the flows that its SQL would have."""

import pytest

from odigraph_service.demo.estate import Typed
from tests.mappings.views import actions, columns_read, flows, lines, reasons, steps


@pytest.fixture
def check(shop, harvested):
    def compare(expected, gaps=()):
        graph = harvested(shop.estate)
        assert flows(graph) == lines(expected)
        assert reasons(graph) == list(gaps)
        return graph

    return compare


@pytest.fixture
def orders(shop, load):
    return load.source(shop.orders, "O")


def test_subtypes_compose_along_the_path(shop, load, orders, check):
    rank = "RANK() OVER (PARTITION BY O.CUSTOMER ORDER BY O.DAY)"
    first = load.expression(orders, {"GROSS": "O.AMOUNT * 2", "KEY": "O.ID", "PLACE": rank}, "E")
    second = load.expression(first, {"SAME": "E.GROSS", "UNUSED": "O.DAY"}, "F")
    load.target(shop.out, second, {"A": "E.KEY", "B": "CASE WHEN F.SAME > 0 THEN O.ID END", "C": "F.SAME + E.PLACE"})
    check("""
        ORDERS.ID > OUT.A IDENTITY
        ORDERS.AMOUNT > OUT.B CONDITIONAL
        ORDERS.ID > OUT.B TRANSFORMATION
        ORDERS.AMOUNT > OUT.C TRANSFORMATION
        ORDERS.CUSTOMER > OUT.C WINDOW
        ORDERS.DAY > OUT.C WINDOW
    """)


@pytest.mark.parametrize("kind", ["join", "lookup"])
def test_join_lookup_filter_and_sort(shop, load, orders, check, kind):
    joined = getattr(load, kind)(orders, load.source(shop.customers, "C"), "O.CUSTOMER = C.ID")
    load.target(shop.out, load.sort(load.filter(joined, "C.REGION = 'N'"), "O.DAY DESC, C.NAME"), {"A": "O.ID"})
    graph = check("""
        ORDERS.ID > OUT.A IDENTITY
        ORDERS.CUSTOMER > OUT JOIN
        CUSTOMERS.ID > OUT JOIN
        CUSTOMERS.REGION > OUT FILTER
        ORDERS.DAY > OUT SORT
        CUSTOMERS.NAME > OUT SORT
    """)
    assert columns_read(graph) == {"S.ORDERS": ["CUSTOMER", "DAY", "ID"], "S.CUSTOMERS": ["ID", "NAME", "REGION"]}


def test_natural_join(shop, load, orders, check):
    joined = load.component("JOIN", "J", orders, load.source(shop.returns, "R")).prop("JOIN_TYPE", "NATURAL")
    load.target(shop.out, joined, {"A": "R.REFUND"})
    check("RETURNS.REFUND > OUT.A IDENTITY \n ORDERS.ID > OUT JOIN \n RETURNS.ID > OUT JOIN")


def test_a_source_without_used_columns_still_feeds_the_target(shop, load, orders, check):
    load.target(shop.out, load.component("JOIN", "J", orders, load.source(shop.returns, "R")), {"A": "O.ID"})
    check("ORDERS.ID > OUT.A IDENTITY \n RETURNS > OUT JOIN")


def test_dataset(shop, load, check):
    dataset = load.dataset()
    orders, customers = (load.source(table, table.name[0], inside=dataset) for table in (shop.orders, shop.customers))
    load.join(orders, customers, "O.CUSTOMER = C.ID", inside=dataset)
    load.component("FILTER", "LOOSE", inside=dataset).condition("FILTER_CONDITION", Typed("REGION = 'N'"))
    load.target(shop.out, dataset, {"A": "O.ID", "B": Typed("C.NAME")})
    check("""
        ORDERS.ID > OUT.A IDENTITY
        CUSTOMERS.NAME > OUT.B IDENTITY?
        ORDERS.CUSTOMER > OUT JOIN
        CUSTOMERS.ID > OUT JOIN
        CUSTOMERS.REGION > OUT FILTER?
    """)


@pytest.mark.parametrize(
    ("manual", "day", "grouped"),
    [(None, "AUTO", ["CUSTOMER", "DAY"]), (None, "NO", ["CUSTOMER"]), ("O.CUSTOMER, O.ID", "AUTO", ["CUSTOMER", "ID"])],
)
def test_aggregate(shop, load, orders, check, manual, day, grouped):
    total = load.aggregate(orders, {"WHO": "O.CUSTOMER", "DAY": "TRUNC(O.DAY)", "TOTAL": "SUM(O.AMOUNT)"}, "G")
    total.condition("HAVING", "COUNT(O.ID) > 1")["DAY"].set(GrpFunc=day)
    if manual:
        total.condition("MANUAL GROUP BY CLAUSE", manual)
    load.target(shop.out, total, {"A": "G.WHO", "B": "ROUND(G.TOTAL)"})
    check(
        "ORDERS.CUSTOMER > OUT.A IDENTITY \n ORDERS.AMOUNT > OUT.B AGGREGATION \n ORDERS.ID > OUT FILTER \n"
        + "\n".join(f"ORDERS.{column} > OUT GROUP_BY" for column in grouped)
    )


def test_distinct(shop, load, orders, check):
    load.target(shop.out, load.distinct(orders, {"WHO": "O.CUSTOMER", "DAY": "O.DAY"}, "D"), {"A": "D.WHO"})
    check("ORDERS.CUSTOMER > OUT.A IDENTITY \n ORDERS.DAY > OUT GROUP_BY")


@pytest.mark.parametrize(
    ("operator", "second"),
    [
        ("UNION ALL", "RETURNS.ID > OUT.A IDENTITY"),
        ("UNION", "RETURNS.ID > OUT.A IDENTITY \n RETURNS.REFUND > OUT GROUP_BY"),
        ("MINUS", "RETURNS.ID > OUT FILTER \n RETURNS.REFUND > OUT FILTER"),
        ("INTERSECT", "RETURNS.ID > OUT.A IDENTITY \n RETURNS.ID > OUT FILTER \n RETURNS.REFUND > OUT FILTER"),
    ],
)
def test_set(shop, load, orders, check, operator, second):
    inputs = [orders, load.source(shop.returns, "R")]
    both = load.union(inputs, {"ID": ["O.ID", "R.ID"], "SUM": ["O.AMOUNT", "R.REFUND"]}, operator)
    load.target(shop.out, both, {"A": "SET.ID"})
    first = "" if operator == "UNION ALL" else "ORDERS.AMOUNT > OUT GROUP_BY"
    check(f"{first} \n ORDERS.ID > OUT.A IDENTITY \n {second}")


def test_split_conditions_reach_only_their_own_targets(shop, load, orders, check):
    large, recent, rest = load.split(orders, "O.AMOUNT > 9", "O.DAY > SYSDATE", None)
    load.target(shop.out, large, {"A": "O.ID"})
    load.target(shop.other, load.filter(recent, "O.CUSTOMER > 0"), {"A": "O.ID"})
    load.target(shop.estate.table("T.REST", "A"), rest, {"A": "O.ID"})
    check("""
        ORDERS.ID > OUT.A IDENTITY
        ORDERS.AMOUNT > OUT FILTER
        ORDERS.ID > OTHER.A IDENTITY
        ORDERS.DAY > OTHER FILTER
        ORDERS.CUSTOMER > OTHER FILTER
        ORDERS.ID > REST.A IDENTITY
        ORDERS.AMOUNT > REST FILTER
        ORDERS.DAY > REST FILTER
    """)


def test_pivot(shop, load, orders, check):
    pivot = load.component("PIVOT", "P", orders).condition("ROW_LOCATOR", "O.DAY")
    pivot.attribute("WHO", "O.CUSTOMER")
    pivot.attribute("MONDAY", "O.AMOUNT").prop("PIVOT_MATCHING_ROW", "1")
    load.target(shop.out, pivot, {"A": "P.WHO", "B": "P.MONDAY"})
    check("""
        ORDERS.CUSTOMER > OUT.A IDENTITY
        ORDERS.CUSTOMER > OUT GROUP_BY
        ORDERS.AMOUNT > OUT.B AGGREGATION
        ORDERS.DAY > OUT.B CONDITIONAL
    """)


@pytest.mark.parametrize(
    ("transforms", "expected", "gaps"),
    [
        (["O.AMOUNT", "O.DAY"], "ORDERS.AMOUNT > OUT.C IDENTITY? \n ORDERS.DAY > OUT.C IDENTITY?", []),
        ([], "", ["unknown_component"]),
    ],
)
def test_unpivot(shop, load, orders, check, transforms, expected, gaps):
    unpivot = load.component("UNPIVOT", "U", orders).prop("ROW_LOCATOR", "KIND")
    unpivot.attribute("ID", "O.ID")
    unpivot.attribute("KIND")
    unpivot.attribute("VAL")
    for number, text in enumerate(transforms):
        unpivot.condition(f"UNPIVOT_TRANSFORM_{number}", text)
    load.target(shop.out, unpivot, {"A": "U.ID", "B": "U.KIND", "C": "U.VAL"})
    check(f"ORDERS.ID > OUT.A IDENTITY \n {expected}", gaps)


@pytest.mark.parametrize("spelling", ["SUBQUERYFILTER", "SUBQUERY_FILTER", "Subquery Filter"])
def test_subquery_filter(shop, load, orders, check, spelling):
    inputs = ("DRIVER_INPUT1", "SUBQUERY_FILTER_INPUT1")
    subquery = load.component(spelling, "Q", orders, load.source(shop.returns, "R"), inputs=inputs)
    subquery.condition("SUBQUERY_FILTER_CONDITION", "O.ID = R.ID").prop("GROUP_COMPARISON_CONDITION", "ALL")
    subquery.attribute("AMOUNT", "O.AMOUNT", "R.REFUND")
    subquery.attribute("DAY", "O.DAY")
    load.target(shop.out, subquery, {"A": "Q.AMOUNT", "B": "Q.DAY"})
    check("""
        ORDERS.AMOUNT > OUT.A IDENTITY
        ORDERS.DAY > OUT.B IDENTITY
        ORDERS.AMOUNT > OUT FILTER
        RETURNS.REFUND > OUT FILTER
        ORDERS.ID > OUT FILTER
        RETURNS.ID > OUT FILTER
    """)


def test_table_function_without_its_source(shop, load, orders, check):
    function = load.component("TABLEFUNCTION", "F", orders).prop("FUNCTION_NAME", "SPREAD")
    function.inputs[0].attribute("P", "O.AMOUNT")
    function.attribute("PART")
    load.target(shop.out, function, {"A": "F.PART"})
    check("ORDERS.AMOUNT > OUT.A TRANSFORMATION?", ["unknown_routine"])


def test_flatten(shop, load, orders, check):
    flatten = load.component("FLATTEN", "F", orders).condition("COMPLEX_TYPE_ATTRIBUTE", "O.CUSTOMER")
    flatten.attribute("STREET")
    load.target(shop.out, flatten, {"A": "O.ID", "B": "F.STREET"})
    check("ORDERS.ID > OUT.A IDENTITY \n ORDERS.CUSTOMER > OUT.B TRANSFORMATION?")


def test_jagged(shop, load, orders, check):
    jagged = load.component("JAGGED", "J", orders)
    jagged.inputs[0].attribute("PAIRS", "O.CUSTOMER")
    jagged.attribute("OTHERS")
    load.target(shop.out, jagged, {"A": "J.OTHERS"})
    check("ORDERS.CUSTOMER > OUT.A TRANSFORMATION?")


def test_unknown_component_is_traced_by_its_references(shop, load, orders, check):
    novel = load.component("CUBE", "N", orders).condition("WHEN", "O.DAY > 1")
    novel.attribute("TWICE", "O.AMOUNT * 2")
    novel.attribute("ID")
    load.target(shop.out, novel, {"A": "N.ID", "B": "N.TWICE"})
    expected = "ORDERS.ID > OUT.A TRANSFORMATION? \n ORDERS.AMOUNT > OUT.B TRANSFORMATION \n ORDERS.DAY > OUT FILTER"
    assert "CUBE" in check(expected, ["unknown_component"]).gaps()[0]["detail"]


def test_a_written_datastore_is_a_hop(shop, load, orders, check):
    middle = load.target(shop.other, load.filter(orders, "O.DAY > 1"), {"A": "O.ID"})
    load.target(shop.out, middle, {"A": "OTHER.A", "B": "OTHER.B"})
    load.add("MapProp", Name="TARGET_LOAD_ORDER", IOwnerMapping=load, IMapping=load, PropValue="OUT,OTHER")
    graph = check("""
        ORDERS.ID > OTHER.A IDENTITY
        ORDERS.DAY > OTHER FILTER
        OTHER.A > OUT.A IDENTITY
        OTHER.B > OUT.B IDENTITY
    """)
    assert actions(graph) == ["select S.ORDERS", "insert T.OTHER", "select T.OTHER", "insert T.OUT"]


def test_targets_follow_the_load_order(shop, load, orders, harvested):
    load.target(shop.out, orders, {"A": "O.ID"})
    load.target(shop.other, orders, {"A": "O.ID"})
    load.add("MapProp", Name="TARGET_LOAD_ORDER", IOwnerMapping=load, IMapping=load, PropValue="OTHER, OUT")
    assert [step.name for step in steps(harvested(shop.estate))] == ["OTHER", "OUT"]


def test_unconnected_datastore_is_read_by_no_live_step(shop, load, orders, check):
    load.target(shop.out, orders, {"A": "O.ID"})
    load.source(shop.returns)
    load.reference("IDataStore", shop.customers, "S.CUSTOMERS")
    graph = check("ORDERS.ID > OUT.A IDENTITY")
    assert actions(graph) == ["select S.ORDERS", "insert T.OUT", "select S.RETURNS"]
    assert [step.unreachable for step in steps(graph)] == [False, True]


def test_a_long_chain(shop, load, orders, check):
    last, name = orders, "O.ID"
    for number in range(1200):
        last = load.expression(last, {"X": name}, f"E{number}")
        name = f"E{number}.X"
    load.target(shop.out, last, {"A": Typed(name)})
    check("ORDERS.ID > OUT.A IDENTITY?")


def test_a_cycle_ends(shop, load, orders, check):
    first = load.expression(orders, {"X": "O.ID"}, "E")
    second = load.expression(first, {"Y": "E.X"}, "F")
    first["X"].map("O.ID + F.Y")
    load.connect(second, first)
    load.target(shop.out, second, {"A": "F.Y"})
    check("ORDERS.ID > OUT.A TRANSFORMATION")


def test_a_property_of_an_attribute_is_traced_by_its_references(shop, load, orders, check):
    unpivot = load.component("UNPIVOT", "U", orders)
    unpivot.attribute("VAL").condition("FIRST", "O.AMOUNT").condition("SECOND", "O.DAY").condition("LABEL", "x y")
    load.target(shop.out, unpivot, {"A": "U.VAL"})
    check("ORDERS.AMOUNT > OUT.A IDENTITY \n ORDERS.DAY > OUT.A IDENTITY")


def test_table_function_with_its_source(shop, load, orders, harvested, tmp_path):
    script = tmp_path / "refunds.sql"
    script.write_text(
        "CREATE FUNCTION T.REFUNDS(SINCE DATE) RETURN AMOUNTS PIPELINED IS BEGIN\n"
        "FOR R IN (SELECT REFUND FROM S.RETURNS) LOOP PIPE ROW (R.REFUND); END LOOP; RETURN; END;\n/\n"
    )
    function = load.component("TABLEFUNCTION", "F", orders).prop("FUNCTION_NAME", "T.REFUNDS")
    function.inputs[0].attribute("SINCE", "SYSDATE")
    function.attribute("PART")
    load.target(shop.out, function, {"A": "F.PART"})
    graph = harvested(shop.estate, script)
    assert graph.direct("Load") == {("S.RETURNS.REFUND", "T.OUT.A")}
    assert reasons(graph) == []
