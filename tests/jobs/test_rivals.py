"""One scenario version, with different code in two exports."""

from datetime import datetime

import pytest

from odigraph.config import Config, ScriptSettings
from odigraph_service.demo.estate import Estate
from tests.harvesting import Harvested

FROM_A, FROM_B = ("S.A.K", "S.X.K"), ("S.B.K", "S.X.K")


def export(folder, name, source, year, **repository):
    estate = Estate(changed=datetime(year, 1, 1), **repository)
    estate.variable("TO")
    load = estate.scenario("LOAD").task(f"insert into s.#DW.TO (k) select k from s.{source}", "S")
    estate.scenario("NIGHT").task(load.start("-DW.TO=X"), technology="SUNOPSIS_API")
    return estate.write(folder / f"{name}.xml")


@pytest.mark.parametrize("other", [{"seed": 1}, {"offset": 500}, {"version": 11}])
def test_each_repositorys_copy_is_traced_and_called(tmp_path, other):
    graph = Harvested(tmp_path, export(tmp_path, "prod", "a", 2020), export(tmp_path, "dev", "b", 2024, **other))
    assert (graph.direct(), {flow.confidence for flow in graph.flows}) == ({FROM_A, FROM_B}, {"inferred"})
    assert len({edge.target for edge in graph.edges if edge.relation == "runs"}) == 2
    assert {node.status for node in graph.nodes.values() if node.name == "LOAD" and node.kind == "scenario"} == {
        "called"
    }
    assert {gap["reason"] for gap in graph.gaps()} == {"conflicting_definitions"}
    assert all("prod.xml" in gap["detail"] and "dev.xml" in gap["detail"] for gap in graph.gaps())


def test_the_header_may_be_all_that_tells_repositories_apart(tmp_path):
    files = [export(tmp_path, "prod", "a", 2020), export(tmp_path, "dev", "b", 2024)]
    for number, file in enumerate(files):
        file.write_bytes(file.read_bytes().replace(b"<Admin", b'<Admin OriginWorkRepositoryID="%d"' % number))
    assert Harvested(tmp_path, *files).direct() == {FROM_A, FROM_B}


def test_a_setting_picks_one(tmp_path):
    files = export(tmp_path, "prod", "a", 2020), export(tmp_path, "dev", "b", 2024, seed=1)
    graph = Harvested(tmp_path, *files, config=Config(script_settings=(ScriptSettings("prod.xml", preferred=True),)))
    assert (graph.direct(), {flow.confidence for flow in graph.flows}, graph.gaps()) == ({FROM_A}, {"exact"}, [])


@pytest.mark.parametrize(("source", "other", "flow"), [("b", {}, FROM_B), ("a", {"seed": 1, "offset": 500}, FROM_A)])
def test_a_later_export_of_one_repository_or_an_equal_copy_is_no_conflict(tmp_path, source, other, flow):
    graph = Harvested(tmp_path, export(tmp_path, "old", "a", 2020), export(tmp_path, "new", source, 2024, **other))
    assert (graph.direct(), graph.gaps()) == ({flow}, [])
