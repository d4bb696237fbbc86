import pytest

from odigraph_service.demo.estate import Estate, schedule


@pytest.mark.parametrize("version", [10, 11, 12])
def test_a_datastore_is_described_by_its_model(harvested, version):
    estate = Estate(version)
    customers = estate.table("DW.CUSTOMERS", "ID NUMBER(10) NOT NULL", key="ID")
    sales = estate.schema("DW").table("SALES", "CUSTOMER, DAY DATE", description="One row a sale")
    sales.column("TOTAL NUMBER(12,2)", "With tax")
    sales.references("CUSTOMER", customers)
    sales.condition("POSITIVE", "TOTAL > 0")
    graph = harvested(estate)
    facts = graph.node("DW.SALES")
    assert (facts.description, facts.models, facts.servers) == ("One row a sale", ("DW",), ("DB",))
    assert [(each.type, each.references, each.condition) for each in facts.constraints] == [
        ("condition", None, "TOTAL > 0"),
        ("foreign_key", "DW.CUSTOMERS", None),
    ]
    assert graph.node("DW.CUSTOMERS").keys[0].columns == ("ID",)
    total = graph.node("DW.SALES.TOTAL")
    assert (total.position, total.type, total.description) == (3, "NUMBER(12,2)", "With tax")
    assert not graph.node("DW.CUSTOMERS.ID").nullable


def test_a_scenario_is_live_if_a_live_caller_names_it_or_it_is_the_latest(harvested):
    estate = Estate()
    estate.schema("DW")
    load = [estate.scenario("LOAD", f"00{number}").task("commit", "DW") for number in range(1, 6)]
    estate.procedure("Design", load[0].start())
    estate.scenario("DRIVER", "001").task(load[1].start())
    estate.scenario("DRIVER", "002").task("commit", "DW")
    schedule(load[2], "02:00")
    estate.load_plan("PLAN").root.run(load[3]).disable()
    graph = harvested(estate)
    statuses = [node.status for node in graph.nodes.values() if node.kind == "scenario" and node.name == "LOAD"]
    assert statuses == ["called", "superseded", "called", "superseded", "latest"]


def test_the_number_of_workers_changes_nothing(harvested):
    estate = Estate()
    for number in range(30):
        estate.table(f"DW.T{number}", "A, B")
        estate.procedure(f"P{number}", f"insert into DW.T{number + 1} (A) select A + B from DW.T{number}", on="DW")
    alone, together = harvested(estate, workers=1), harvested(estate, workers=2)
    assert len(alone.flows) == 60
    assert (list(alone.nodes.values()), alone.edges, alone.flows) == (
        list(together.nodes.values()),
        together.edges,
        together.flows,
    )


def test_a_model_uses_its_journalizing_km(harvested):
    estate = Estate()
    estate.table("SRC.ORDERS", "ID").journalize(estate.km("JKM Triggers"))
    assert harvested(estate).related("uses") == {("SRC", "JKM Triggers")}
