"""An unexpected error in the topology, a data dictionary or the run history is a gap, and the rest is harvested."""

from datetime import datetime

import pytest

from odigraph_loaders.reading.live import reader
from odigraph_loaders.reading.run_logs import exported
from odigraph_loaders.resolving import topology
from odigraph_loaders.sources.data_dictionary import loader, queries
from odigraph_loaders.sources.topology import loader as topology_nodes
from odigraph_service.demo.estate import Estate, session
from tests.data_dictionary.test_dictionary import dictionary
from tests.harvesting import Harvested
from tests.reading.snp_tables import load


@pytest.fixture
def estate():
    estate = Estate()
    estate.server("DB", user="ETL")
    estate.table("DW.A", "X")
    estate.table("DW.B", "Y")
    session(estate.scenario("LOAD").task("insert into dw.b (y) select x from dw.a", "DW"), datetime.now())
    return estate


def fail(*_):
    raise KeyError("hunter2")


@pytest.mark.parametrize(
    ("module", "function", "named"),
    [
        (topology, "_server", "DB in export.xml"),
        (topology, "_physical_place", "in export.xml"),
        (topology_nodes, "_add_agents", "the agents"),
        (queries, "readable_owners", "the data dictionary of DB"),
        (loader, "differences", "the data dictionary of DB"),
        (loader, "frequency_of", "the calendar of DB:DW."),
        (exported, "read_history", "the exported sessions"),
    ],
)
def test_an_error_is_a_gap_that_names_its_input(estate, harvested, monkeypatch, tmp_path, module, function, named):
    estate.table("DW.SALES", "ID")
    monkeypatch.setattr(module, function, fail)
    graph = harvested(estate, dictionaries=[f"DB={dictionary(tmp_path / 'dw.db')}"])
    details = [gap["detail"] for gap in graph.gaps() if gap["reason"] == "internal_error"]
    assert details
    assert all(named in detail and "hunter2" not in detail for detail in details)
    assert ("DW.A.X", "DW.B.Y") in graph.direct()


def test_a_repository_is_read_without_logs_that_fail(estate, monkeypatch, tmp_path):
    monkeypatch.setattr(reader, "read_history", fail)
    url = load(estate.write(tmp_path / "export.xml"), f"sqlite:///{tmp_path / 'odi.db'}")
    graph = Harvested(tmp_path, url)
    assert [gap["reason"] for gap in graph.gaps()] == ["internal_error"]
    assert graph.direct() == {("DW.A.X", "DW.B.Y")}
