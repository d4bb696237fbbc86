"""Physical designs: what KMs and their options do to a target, and the commands around a mapping."""

import pytest

from tests.mappings.views import access_edges, actions, columns_read, flows, lines, reasons, steps

READ, WRITE = "select S.ORDERS", "insert T.OUT"
REJECT = ["create T.E$_OUT", "insert T.E$_OUT"]


@pytest.fixture
def target(shop, load):
    return load.target(shop.out, load.source(shop.orders, "O"), {"A": "O.ID", "B": "O.AMOUNT", "C": "O.DAY"})


@pytest.mark.parametrize(
    ("ikm", "options", "expected"),
    [
        ("IKM Oracle Insert", {"TRUNCATE_TARGET_TABLE": True}, ["truncate T.OUT", READ, WRITE]),
        ("IKM Oracle Insert", {"TRUNCATE_TARGET_TABLE": False}, [READ, WRITE]),
        ("IKM Oracle Insert", {"DELETE_ALL": True}, ["delete T.OUT", READ, WRITE]),
        ("IKM Oracle Insert", {"CREATE_TARG_TABLE": True}, ["create T.OUT", READ, WRITE]),
        ("IKM Oracle Merge", {}, [READ, "merge T.OUT"]),
        ("IKM Oracle Update", {}, [READ, "update T.OUT"]),
        ("IKM SQL Incremental Update", {"INSERT": False}, [READ, "update T.OUT"]),
        ("IKM Mine", {"Flow Control": True}, [READ, *REJECT, WRITE]),
        ("IKM Mine", {"STATIC_CONTROL": True}, [READ, WRITE, "select T.OUT", *REJECT]),
        ("IKM Mine", {"FLOW_CONTROL": True, "RECYCLE_ERRORS": True}, [READ, "select T.E$_OUT", *REJECT, WRITE]),
        (
            "DW.IKM SQL Control Append",
            {"FLOW_CONTROL": True, "TRUNCATE": True},
            [READ, "truncate T.OUT", *REJECT, WRITE],
        ),
    ],
)
def test_options(shop, load, target, harvested, ikm, options, expected):
    load.design(ikm=ikm, options=options)
    graph = harvested(shop.estate)
    assert actions(graph) == expected
    for edge in access_edges(graph):
        facts = edge.attributes
        assert facts.get("clears", False) == (facts["operation"] in ("truncate", "delete"))
        assert facts.get("guarded", False) == (facts["operation"] == "create")
        assert (facts["naming"], facts["through"]) == ("model", graph.name(edge.target)[0])


@pytest.mark.parametrize(
    ("ikm", "start"),
    [
        ("DW.IKM Oracle Control Append", ["select FAR.ITEMS", "truncate T.OUT"]),
        ("IKM Oracle Insert", ["truncate T.OUT", "select FAR.ITEMS"]),
    ],
)
def test_only_a_template_km_loads_remote_sources_before_the_truncate(shop, load, harvested, ikm, start):
    far = load.source(shop.estate.schema("FAR", server="OTHER").table("ITEMS", "ID"), "I")
    load.target(shop.out, load.join(load.source(shop.orders, "O"), far, "O.ID = I.ID"), {"A": "O.ID"})
    load.design(ikm=ikm, options={"TRUNCATE": True})
    assert actions(harvested(shop.estate)) == [*start, READ, WRITE]


def test_a_component_km_empties_every_target_first(shop, load, target, harvested):
    load.target(shop.other, target, {"A": "OUT.A"})
    load.design(options={"TRUNCATE_TARGET_TABLE": True})
    expected = ["truncate T.OUT", "truncate T.OTHER", READ, WRITE, "select T.OUT", "insert T.OTHER"]
    assert actions(harvested(shop.estate)) == expected


def test_defaults_come_from_the_harvested_km(shop, load, target, harvested):
    ikm = shop.estate.km("IKM Ours", {"TRUNCATE": True, "FLOW_CONTROL": True, "DELETE_ALL": True})
    load.design("Nightly", ikm=ikm, ckm="CKM Oracle", options={"DELETE_ALL": False}, staging="S")
    graph = harvested(shop.estate)
    assert actions(graph) == ["truncate T.OUT", READ, *REJECT, WRITE]
    assert graph.node("T.E$_OUT").error_table
    assert "ORDERS.ID > E$_OUT.A IDENTITY" in flows(graph)
    assert {used for _, used in graph.related("uses")} == {"IKM Ours", "CKM Oracle"}
    attributes = graph.node("Load").attributes
    assert (attributes["components"], attributes["flow_control"]) == ({"DATASTORE": 2}, True)
    assert attributes["designs"] == [
        {
            "name": "Nightly",
            "staging": "S",
            "kms": [
                {"name": "CKM Oracle", "type": "CKM"},
                {"name": "IKM Ours", "type": "IKM", "options": {"DELETE_ALL": "false"}},
            ],
        }
    ]


def test_emptying_in_only_one_design_is_inferred(shop, load, target, harvested):
    load.design("Full", options={"TRUNCATE": True})
    load.design("Daily", ikm="IKM Oracle Merge")
    graph = harvested(shop.estate)
    assert actions(graph) == ["truncate T.OUT", READ, "merge T.OUT"]
    assert access_edges(graph)[0].confidence == "inferred"


def test_an_option_that_is_a_variable(shop, load, target, harvested):
    shop.estate.variable("FULL", "0")
    load.design(options={"TRUNCATE": "#DW.FULL"})
    graph = harvested(shop.estate)
    assert actions(graph) == ["truncate T.OUT", READ, WRITE]
    assert ("Load", "FULL") in graph.related("uses")


@pytest.mark.parametrize(
    ("ikm", "expected"),
    [
        ("IKM Oracle Insert", "ORDERS.ID > OUT.A IDENTITY"),
        ("IKM Oracle Merge", "ORDERS.ID > OUT.A IDENTITY \n ORDERS.AMOUNT > OUT.B IDENTITY \n ORDERS.ID > OUT JOIN"),
    ],
)
@pytest.mark.parametrize("marked", [True, False])
def test_indicators_and_update_key(shop, load, target, harvested, ikm, expected, marked):
    if marked:
        target["A"].prop("KEY_INDICATOR", True)
    else:
        [key] = (row for row in shop.out.children if row.kind == "Key")
        target.prop("UPDATE_KEY", load.reference("IKey", key, f"T.OUT.{key.fields['KeyName']}"))
    target["B"].prop("INSERT_INDICATOR", False)
    target["C"].deactivate()
    load.design(ikm=ikm)
    assert flows(harvested(shop.estate)) == lines(expected)


def test_begin_and_end_commands(shop, load, target, harvested):
    design = load.design().command("BEGIN", "delete from T.OTHER")
    design.command("END", "insert into S.RETURNS (ID) select A from T.OUT", on="S")
    graph = harvested(shop.estate)
    assert [step.name for step in steps(graph)] == ["Begin mapping command", "OUT", "End mapping command"]
    assert actions(graph) == ["delete T.OTHER", READ, WRITE, "select T.OUT", "insert S.RETURNS"]
    assert "OUT.A > RETURNS.ID IDENTITY" in flows(graph)
    assert reasons(graph) == []


def test_an_end_command_that_starts_a_scenario(shop, load, target, harvested):
    shop.estate.scenario("NEXT").task("delete from T.OTHER", "T")
    load.design().command("END", "OdiStartScen -SCEN_NAME=NEXT -SCEN_VERSION=001", technology="SUNOPSIS_API")
    assert harvested(shop.estate).related("runs") == {("Load", "NEXT")}


@pytest.mark.parametrize(("checked", "parent"), [(True, ["select S.CUSTOMERS"]), (False, [])])
def test_flow_control_reads_the_parents_of_foreign_keys(shop, load, target, harvested, checked, parent):
    key = shop.out.add("Join", FkName="FK", ITableFk=shop.out, ITablePk=shop.customers, CheckFlow=checked)
    key.add("JoinCol", IColFk=shop.out.columns["B"], IColPk=shop.customers.columns["ID"], Pos=1)
    load.design(options={"FLOW_CONTROL": True})
    graph = harvested(shop.estate)
    assert actions(graph) == [READ, REJECT[0], *parent, REJECT[1], WRITE]
    assert columns_read(graph).get("S.CUSTOMERS") == (["ID"] if checked else None)


def test_an_overwrite_clears_as_it_loads(shop, load, target, harvested):
    load.design(ikm="IKM Spark to Hive", options={"OVERWRITE_TARGET_TABLE": True})
    graph = harvested(shop.estate)
    assert actions(graph) == [READ, WRITE]
    assert [edge.clears for edge in access_edges(graph)] == [False, True]


@pytest.mark.parametrize(
    ("code", "mentioned"),
    [
        ('insert into t.journal values (<%=odiRef.getSession("SESS_NO")%>)', {"T.JOURNAL"}),
        ('update <%=odiRef.getObjectName("L", "JOURNAL", "S", "D")%> set done = 1', {"S.JOURNAL"}),
        ('delete from <%=odiRef.getTable("L", "TARG_NAME", "A")%> where a in (select id from s.orders)', {"S.ORDERS"}),
        ('insert into <%=odiRef.getObjectName("L", "%INT_PRF", "W")%> select 1 from all_tables', set()),
        ('insert into table <%=odiRef.getTable("L", "TARG_NAME", "A")%> select 1', set()),
        ('delete from <%=odiRef.getObjectName("L", "SNP_CHECK_TAB", "W")%> -- not delete from t.journal', set()),
    ],
)
def test_a_km_that_names_tables_of_its_own_is_a_gap(shop, load, target, harvested, code, mentioned):
    load.design(ikm=shop.estate.km("IKM Audited").task(code))
    graph = harvested(shop.estate)
    assert reasons(graph) == ["unresolved_template"] * len(mentioned)
    assert {graph.name(edge.target) for edge in graph.edges if edge.relation == "mentions"} == mentioned
