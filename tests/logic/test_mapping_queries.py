"""A mapping's stored query is run on SQLite, and must give the rows that its components mean."""

import sqlite3

import pytest

from odigraph.logic.storage import loads_of
from odigraph_service.demo.estate import Estate
from odigraph_service.demo.estate.mapping_graph import Typed

ROWS = {
    "ORDERS": ("ID, CUSTOMER, AMOUNT", [(1, 10, 5), (2, 10, 7), (3, 20, None), (4, 99, 1)]),
    "CUSTOMERS": ("ID, NAME", [(10, "Ann"), (20, "Bob"), (30, "Cy")]),
    "PHONES": ("CUSTOMER, NO", [(10, "a"), (10, "c"), (10, "b"), (20, "d")]),
}


class Shop:
    def __init__(self, harvested, version=12):
        self.harvested, self.estate = harvested, Estate(version)
        self.tables = {name: self.estate.table(f"S.{name}", columns) for name, (columns, _) in ROWS.items()}
        self.out = self.estate.table("T.OUT", "A, B", key="A")
        self.load = self.estate.mapping("Load") if version == 12 else self.estate.interface("Load", self.out)

    def source(self, name, **options):
        return self.load.source(self.tables[name], name[0], **options)

    def loads(self):
        steps = (node for node in self.harvested(self.estate).nodes.values() if node.id.endswith(("Load|1", "Load|2")))
        return [load for step in steps for load in loads_of(step)]

    def rows(self, upstream=None, **expressions):
        if upstream:
            self.load.target(self.out, upstream, expressions)
        [load] = self.loads()
        return run(load.query)


def run(query):
    assert query.problems == ()
    database = sqlite3.connect(":memory:")
    database.execute("ATTACH ':memory:' AS S")
    for name, (columns, rows) in ROWS.items():
        database.execute(f"CREATE TABLE S.{name} ({columns})")
        database.executemany(f"INSERT INTO S.{name} VALUES ({', '.join('?' * len(rows[0]))})", rows)
    sql = query.sql.replace("MINUS", "EXCEPT")
    rows = database.execute(sql).fetchall()
    database.close()
    return sorted(rows, key=repr)


@pytest.fixture
def shop(harvested):
    return Shop(harvested)


MATCHED = [(1, "Ann"), (2, "Ann"), (3, "Bob")]
JOINS = {
    "INNER": MATCHED,
    "LEFT_OUTER": [*MATCHED, (4, None)],
    "RIGHT_OUTER": [*MATCHED, (None, "Cy")],
    "FULL_OUTER": [*MATCHED, (4, None), (None, "Cy")],
}


@pytest.mark.parametrize("type_", JOINS)
@pytest.mark.parametrize("in_dataset", [False, True])
def test_join(shop, type_, in_dataset):
    dataset = shop.load.dataset() if in_dataset else None
    sides = shop.source("ORDERS", inside=dataset), shop.source("CUSTOMERS", inside=dataset)
    join = shop.load.join(*sides, "O.CUSTOMER = C.ID", inside=dataset).prop("JOIN_TYPE", type_)
    assert shop.rows(dataset or join, A="O.ID", B="C.NAME") == JOINS[type_]


def test_columns_of_one_name_stay_apart_after_a_join(shop):
    join = shop.load.join(shop.source("ORDERS"), shop.source("CUSTOMERS"), "O.CUSTOMER = C.ID")
    kept = shop.load.filter(join, "O.ID > 1 -- C.ID is not meant")
    assert shop.rows(kept, A="O.ID", B=Typed("C.ID || ' O.ID'")) == [(2, "10 O.ID"), (3, "20 O.ID")]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [(10, "a"), (10, "b"), (10, "c"), (20, "d"), (30, None)]),
        ({"MULTIPLE_MATCH_ROWS": "FIRST_ROW"}, [(10, "a"), (20, "d"), (30, None)]),
        ({"MULTIPLE_MATCH_ROWS": "LAST_ROW", "NO_MATCH_ROWS": "NO_ROW"}, [(10, "c"), (20, "d")]),
        ({"MULTIPLE_MATCH_ROWS": "NTH_ROW", "NTH_ROW": "2"}, [(10, "b"), (20, None), (30, None)]),
        (
            {"MULTIPLE_MATCH_ROWS": "FIRST_ROW", "$LAD$": " CUSTOMER  NO 'a NO b'"},
            [(10, "a"), (20, "d"), (30, "a NO b")],
        ),
        ({"$LAD$": " CUSTOMER  NO '?'"}, [(10, "a"), (10, "b"), (10, "c"), (20, "d"), (30, "?")]),
    ],
)
def test_lookup(shop, settings, expected):
    lookup = shop.load.lookup(shop.source("CUSTOMERS"), shop.source("PHONES"), "C.ID = P.CUSTOMER")
    for name, value in {"LOOKUP_ATTRIBUTE_ORDERBY": "NO", **settings}.items():
        lookup.prop(name, value)
    assert shop.rows(lookup, A="C.ID", B="P.NO") == expected


def test_aggregate_with_having_and_a_constant(shop):
    total = shop.load.aggregate(shop.source("ORDERS"), {"TOTAL": "SUM(O.AMOUNT)", "WHO": "O.CUSTOMER", "ONE": "1"}, "G")
    total.condition("HAVING", "COUNT(O.AMOUNT) > 0")
    assert shop.rows(total, A="G.WHO", B="G.TOTAL + G.ONE") == [(10, 13), (99, 2)]


def test_distinct_counts_attributes_that_no_target_takes(shop):
    distinct = shop.load.distinct(shop.source("PHONES"), {"WHO": "P.CUSTOMER", "LATE": "P.NO > 'a'"}, "D")
    assert shop.rows(distinct, A="D.WHO") == [(10,), (10,), (20,)]


@pytest.mark.parametrize(
    ("operator", "expected"),
    [
        ("UNION", [10, 20, 30, 99]),
        ("UNION_ALL", [10, 10, 10, 20, 20, 30, 99]),
        ("MINUS", [99]),
        ("INTERSECT", [10, 20]),
    ],
)
def test_set(shop, operator, expected):
    both = shop.load.union([shop.source("ORDERS"), shop.source("CUSTOMERS")], {"ID": ["O.CUSTOMER", "C.ID"]}, operator)
    assert shop.rows(both, A="SET.ID") == [(each,) for each in expected]


def test_a_splits_remainder_has_the_rows_whose_conditions_are_null(shop):
    large, rest = shop.load.split(shop.source("ORDERS"), "O.AMOUNT > 4", None)
    shop.load.target(shop.out, large, {"A": "O.ID"})
    shop.load.target(shop.estate.table("T.REST", "A"), rest, {"A": "O.ID"})
    assert [run(load.query) for load in shop.loads()] == [[(1,), (2,)], [(3,), (4,)]]


def test_pivot(shop):
    pivot = shop.load.component("PIVOT", "V", shop.source("ORDERS")).condition("ROW_LOCATOR", "O.ID")
    pivot.attribute("WHO", "O.CUSTOMER")
    pivot.attribute("SECOND", "O.AMOUNT").prop("PIVOT_MATCHING_ROW", "2")
    assert shop.rows(pivot, A="V.WHO", B="V.SECOND") == [(10, 7), (20, None), (99, None)]


@pytest.mark.parametrize(
    ("role", "expected"), [("EXISTS", [10, 20]), ("NOT_EXISTS", [30]), ("IN", [10, 20]), ("NOT IN", [30])]
)
def test_subquery_filter(shop, role, expected):
    inputs = ("DRIVER_INPUT1", "SUBQUERY_FILTER_INPUT1")
    subquery = shop.load.component(
        "SUBQUERYFILTER", "Q", shop.source("CUSTOMERS"), shop.source("PHONES"), inputs=inputs
    )
    subquery.prop("SUBQUERY_FILTER_INPUT_ROLE", role).attribute("ID", "C.ID", "P.CUSTOMER")
    if "EXISTS" in role:
        subquery.condition("SUBQUERY_FILTER_CONDITION", "C.ID = P.CUSTOMER")
    assert shop.rows(subquery, A="Q.ID") == [(each,) for each in expected]


def test_two_instances_of_a_reusable_mapping_with_a_user_function(shop):
    shop.estate.function("TWICE($(x))", "($(x)) * 2")
    reusable = shop.estate.mapping("Double", reusable=True)
    entry = reusable.input_signature("N", "I")
    reusable.output_signature(reusable.filter(entry, "I.N > 2"), {"N": "TWICE(I.N + 1)"})
    first = shop.load.reuse(reusable, "R1", (shop.source("ORDERS"), {"N": "O.ID"}))
    second = shop.load.reuse(reusable, "R2", (first, {"N": "R1.N"}))
    assert shop.rows(second, A="R2.N") == [(18,), (22,)]


def test_a_component_does_not_hide_a_table_that_a_subquery_names(shop):
    named = shop.load.expression(shop.source("CUSTOMERS"), {"N": "C.ID"}, "PHONES")
    shop.load.target(shop.out, named, {"A": Typed("(select count(*) from PHONES p where p.CUSTOMER = PHONES.N)")})
    assert run(shop.loads()[0].query) == [(0,), (1,), (3,)]


@pytest.mark.parametrize(("outer", "type_"), [((0, 0), "INNER"), ((1, 0), "LEFT_OUTER"), ((0, 1), "RIGHT_OUTER")])
@pytest.mark.parametrize("version", [10, 11])
def test_interface_join(harvested, version, outer, type_):
    shop = Shop(harvested, version)
    shop.source("ORDERS").source(shop.tables["CUSTOMERS"], "C").join("O.CUSTOMER = C.ID").map(
        {"A": "O.ID", "B": "C.NAME"}
    )
    clause = next(row for row in shop.load.rows() if row.kind == "PopClause")
    clause.set(IndOuter1=bool(outer[0]), IndOuter2=bool(outer[1]))
    assert shop.rows() == JOINS[type_]


def test_a_sequence_on_the_target_does_not_undo_distinct_or_a_union(harvested):
    shop = Shop(harvested, 11)
    shop.estate.sequence("KEY")
    shop.source("ORDERS").map({"B": "O.CUSTOMER"}).map({"A": ":KEY_NEXTVAL"}, on_target=True).set(DistinctRows=True)
    shop.load.dataset("UNION").source(shop.tables["PHONES"], "P").map({"B": "P.CUSTOMER"})
    [load] = shop.loads()
    query = load.query._replace(sql=load.query.sql.replace("#KEY_NEXTVAL", "random()"))
    assert sorted(row[1] for row in run(query)) == [10, 20, 99]
    assert query.uses == ("sequence:DW|KEY",)


@pytest.mark.parametrize(
    ("ikm", "options", "mode", "key", "problems"),
    [
        ("IKM Oracle Insert", {}, "append", (), ()),
        ("IKM Oracle Insert", {"TRUNCATE_TARGET_TABLE": True}, "replace", (), ()),
        ("IKM Oracle Merge", {}, "merge", ("A",), ()),
        ("IKM Oracle Slowly Changing Dimension", {}, "slowly_changing", ("B",), ()),
        ("IKM Our Own", {}, "append", (), ("How IKM Our Own loads its target is not known",)),
    ],
)
def test_load_mode(shop, ikm, options, mode, key, problems):
    shop.out.columns["B"].set(ScdColType="NK")
    shop.load.target(shop.out, shop.source("ORDERS"), {"B": "O.CUSTOMER", "A": "O.ID"})
    shop.load.design(ikm=ikm, options=options)
    [load] = shop.loads()
    assert (load.mode, load.key, load.query.problems) == (mode, key, problems)
    assert [column.name for column in load.columns] == ["A", "B"]


def test_what_cannot_be_written_says_why(shop):
    flatten = shop.load.component("FLATTEN", "F", shop.source("ORDERS")).condition("COMPLEX_TYPE_ATTRIBUTE", "O.ID")
    flatten.attribute("PART")
    shop.load.target(shop.out, flatten, {"A": "F.PART", "B": Typed("NOWHERE.X")})
    assert shop.loads()[0].query.problems == (
        "The flatten F cannot be written as SQL",
        "NOWHERE.X in OUT is not an attribute of anything upstream",
    )
