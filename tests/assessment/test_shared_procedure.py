"""Drift where many packages call one Procedure, each with the name of its own table."""

import odigraph
from odigraph_service.demo.estate import Estate

TABLE = '<%=odiRef.getOption("TABLE")%>'


def test_a_scenario_is_held_only_to_its_own_variant(harvested):
    estate = Estate()
    estate.table("CTL.LOG", "N NUMBER(9)")
    log = estate.procedure(
        "Log", f"insert into CTL.LOG select max(K) from DW.{TABLE}", on="CTL", options={"TABLE": "A"}
    )
    for name in "ABC":
        estate.table(f"DW.{name}", "K NUMBER(9)")
        package = estate.package(f"LOG_{name}")
        package.step(log, options={"TABLE": name})
        estate.scenario(package)
    package.step(estate.procedure("Clear", "delete from DW.C where K < (select max(N) from CTL.LOG)", on="DW"))
    rows = odigraph.open(harvested(estate).location).assess().inventory.scenarios
    assert {row.name: row.differences[:1] for row in rows} == {
        "LOG_A": (),
        "LOG_B": (),
        "LOG_C": ("It lacks the step 'Clear'",),
    }
    assert not any("DW.A" in each or "DW.B" in each for each in rows[-1].differences)
