"""Without its model, a datastore's label is not its table's name."""

import pytest

import odigraph
from odigraph_service.demo.estate import Estate
from tests.mappings.views import flows, reasons


def labelled_design(version):
    estate = Estate(version)
    source = estate.schema("S").table("Orders", "ID", resource="TB_ORD")
    target = estate.schema("T").table("Sales", "ID", resource="TB_SAL")
    if version < 12:
        return estate, estate.interface("Load", target).source(source, "O").map({"ID": "O.ID"})
    mapping = estate.mapping("Load")
    mapping.target(target, mapping.source(source, "O"), {"ID": "O.ID"})
    return estate, mapping


@pytest.mark.parametrize("version", [11, 12])
@pytest.mark.parametrize("in_package", [False, True])
def test_a_scenario_gives_the_names(harvested, version, in_package):
    estate, design = labelled_design(version)
    estate.scenario(estate.package("Night", design) if in_package else design)
    graph = harvested(estate, without={"models"})
    assert (flows(graph), reasons(graph)) == ({"TB_ORD.ID > TB_SAL.ID IDENTITY"}, [])


@pytest.mark.parametrize("version", [11, 12])
def test_a_label_alone_is_inferred_with_a_gap(harvested, version):
    graph = harvested(labelled_design(version)[0], without={"models"})
    assert (flows(graph), reasons(graph)) == ({"ORDERS.ID > SALES.ID IDENTITY?"}, ["missing_object"] * 2)
    with odigraph.open(graph.location) as opened:
        assert {gap.remedy.partition(",")[0] for gap in opened.gaps()} == {"Export the model S", "Export the model T"}
