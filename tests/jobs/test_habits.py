"""What real ODI sites do with paths, prefixes, links and variables."""

import pytest

from tests.jobs.views import gaps

WORK = '<?=odiRef.getObjectName("L", "%COL_PRF0X", "W")?>'


@pytest.mark.parametrize(
    ("directory", "spelt", "source"),
    [
        (r"e:\Out", r"E:\OUT", "e:/Out.List.csv.K"),
        (r"\\nas\Out", "//NAS/out", "//nas/Out.List.csv.K"),
        ("/Out", "/out", "/out.list.*"),
    ],
)
def test_only_windows_paths_match_in_any_case(estate, harvested, directory, spelt, source):
    estate.files("OUT", directory).table("LIST", "K", resource="List.csv")
    estate.procedure("Keep", f'OdiFileCopy "-FILE={spelt}/list.*" "-TOFILE=/kept/all.csv"')
    assert [origin for origin, _ in harvested(estate).direct()] == [source]


@pytest.mark.parametrize("prefix", ["C#GLOBAL.LANE", "C$_#GLOBAL.LANE_", 'C$_<?=odiRef.getSession("SESS_NO")?>_'])
def test_a_variable_in_a_work_table_prefix(estate, harvested, prefix):
    estate.variable("LANE", is_global=True)
    estate.server("DB").schema("S").set(ColPrfTab=prefix)
    commands = f"create table {WORK} as select k from s.a", f"insert into s.x (k) select k from {WORK}"
    estate.procedure("Load", *commands, on="S")
    graph = harvested(estate)
    assert (graph.direct(), gaps(graph)) == ({("S.A.K", "S.X.K")}, [])


@pytest.mark.parametrize("without", [(), ("topology",)])
@pytest.mark.parametrize(
    "commands",
    [
        ["insert into s.x (k) select c1 from far.c$_0x@any.example"],
        ["create synonym s.c$_0x for far.c$_0x@any.example", "insert into s.x (k) select c1 from s.c$_0x"],
    ],
)
def test_a_link_to_the_runs_own_work_view(estate, harvested, commands, without):
    estate.schema("FAR", server="OTHER").table("ORDERS", "K")
    procedure = estate.procedure("Load", f"create view {WORK} (c1) as select k from far.orders", on="FAR")
    for command in commands:
        procedure.task(command, "S")
    graph = harvested(estate, without=without)
    assert (graph.direct(), gaps(graph)) == ({("FAR.ORDERS.K", "S.X.K")}, [])


@pytest.mark.parametrize(("datatype", "default"), [("A", "A"), ("N", "7"), ("D", "2009-03-04 00:00:00.0")])
def test_a_default_follows_the_data_type(estate, harvested, datatype, default):
    stale = {"DefV": "A", "DefN": 7, "DefDate": "2009-03-04 00:00:00.0"}
    estate.variable("PART").set(VarDatatype=datatype, **stale)
    assert harvested(estate).node("PART").default == default


def test_the_default_of_an_earlier_type_names_no_table(estate, harvested):
    estate.variable("PART").set(DefDate="2009-03-04 00:00:00.0", DefN=7)
    estate.procedure("Load", "delete from s.a_#PART", on="S")
    graph = harvested(estate)
    assert (graph.related("writes"), [reason for reason, _ in gaps(graph)]) == (set(), ["unresolved_variable"])
