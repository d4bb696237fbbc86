"""An older scenario version that is called, or has run, is as live as the latest."""

from datetime import datetime

import pytest

from odigraph_loaders.tracing.task import TOOLS
from odigraph_service.demo.estate import session
from tests.jobs.views import gaps

TABLE = "create table s.made as select k p, v q from s.a"
SWAPPED = "create table s.made as select v q, k p from s.a"


def ran(estate, version):
    session(version, datetime(2025, 3, 1))


def called_by_a_package(estate, version):
    estate.package("Night", "OdiStartScen -SCEN_NAME=MAIN -SCEN_VERSION=001")


@pytest.mark.parametrize("make_live", [ran, called_by_a_package])
def test_its_callees_get_its_values(estate, harvested, make_live):
    estate.variable("SRC")
    estate.scenario("COPY").task("insert into s.x (k) select k from s.#DW.SRC", "S")
    estate.scenario("COPY_AND_LOG").task("OdiStartScen -SCEN_NAME=COPY -DW.SRC=#DW.SRC", technology=TOOLS)
    old = estate.scenario("MAIN", "001").task("OdiStartScen -SCEN_NAME=COPY_AND_LOG -DW.SRC=A", technology=TOOLS)
    estate.scenario("MAIN", "002").task("delete from s.y", "S")
    make_live(estate, old)
    graph = harvested(estate)
    assert (graph.direct("COPY"), gaps(graph)) == ({("S.A.K", "S.X.K")}, [])


def test_a_superseded_version_gives_no_values(estate, harvested):
    estate.variable("SRC")
    estate.scenario("COPY").task("insert into s.x (k) select k from s.#DW.SRC", "S")
    for version, table in (("001", "A"), ("002", "B")):
        estate.scenario("MAIN", version).task(f"OdiStartScen -SCEN_NAME=COPY -DW.SRC={table}", technology=TOOLS)
    assert harvested(estate).direct("COPY") == {("S.B.K", "S.X.K")}


@pytest.mark.parametrize(
    ("make_live", "expected"),
    [
        (lambda estate, version: None, {("S.MADE.P", "S.X.K"), ("S.MADE.Q", "S.X.V")}),
        (ran, {("S.MADE", "S.X")}),
        (called_by_a_package, {("S.MADE", "S.X")}),
    ],
)
def test_its_tables_dispute_those_of_the_latest(estate, harvested, make_live, expected):
    old = estate.scenario("MAIN", "001").task(SWAPPED, "S")
    estate.scenario("MAIN", "002").task(TABLE, "S")
    estate.procedure("FILL", "insert into s.x select * from s.made", on="S")
    make_live(estate, old)
    assert harvested(estate).direct("FILL") == expected
