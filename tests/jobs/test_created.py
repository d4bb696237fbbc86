"""What one job creates, the others know."""

import pytest

from tests.jobs.views import gaps

DIRECT = {("S.A.K", "S.X.K"), ("S.A.V", "S.X.V")}
THROUGH = {("S.MADE.P", "S.X.K"), ("S.MADE.Q", "S.X.V")}
TABLE = "create table s.made as select k p, v q from s.a"


def use_after(estate, harvested, *makers):
    for number, commands in enumerate(makers):
        estate.procedure(f"MAKE_{number}", *commands, on="S")
    estate.procedure("FILL", "insert into s.x select * from s.made", on="S")
    return harvested(estate)


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        (["create or replace synonym s.made for s.a"], DIRECT),
        (["drop synonym s.made", "begin execute immediate 'create synonym \"S\".made for s.a'; end;"], DIRECT),
        (['create synonym s.made for <%=odiRef.getObjectName("A")%>'], DIRECT),
        (["create or replace synonym s.made for s.a\n-- to undo: drop synonym s.made"], DIRECT),
        (["create synonym s.made for s.a", "insert into s.y (v) values ('drop synonym s.made')"], DIRECT),
        (["declare q long := 'create synonym s.made'; begin execute immediate q || ' for s.a'; end;"], DIRECT),
        ([TABLE, "/* drop table s.made */ commit"], THROUGH),
        (["create or replace view s.made as select k p, v q from s.a"], THROUGH),
        (["drop table s.made", TABLE], THROUGH),
        (["create /* for the night */ table s.made as select k p, v q from s.a"], THROUGH),
        ([TABLE, "alter table s.made add unique (p)"], THROUGH),
        (['create table <%=odiRef.getObjectName("MADE")%> (p number, q number)'], THROUGH),
        ([TABLE, "alter table s.made add constraint pk primary key (p)"], THROUGH),
    ],
)
def test_it_is_known_elsewhere(estate, harvested, commands, expected):
    graph = use_after(estate, harvested, commands)
    assert (graph.direct("FILL"), gaps(graph)) == (expected, [])


@pytest.mark.parametrize(
    "makers",
    [
        [[TABLE, "drop table s.made"]],
        [["create synonym s.made for s.a", "drop synonym s.made"]],
        [["-- create synonym s.made for s.a"]],
        [["insert into s.y (v) values ('create synonym s.made for s.a')"]],
        [[TABLE], ["create table s.made as select v q, k p from s.a"]],
        [[TABLE], ["alter table s.made drop column p"]],
        [[TABLE], ["alter table s.made set unused (p)"]],
        [[TABLE], ["begin execute immediate 'alter table s.made add r number'; end;"]],
    ],
)
def test_what_does_not_last_or_is_disputed_stays_unknown(estate, harvested, makers):
    graph = use_after(estate, harvested, *makers)
    assert (graph.direct("FILL"), [reason for reason, _ in gaps(graph, "FILL")]) == (
        {("S.MADE", "S.X")},
        ["unknown_columns"],
    )


def test_a_public_synonym_serves_any_login(estate, harvested):
    estate.procedure("MAKE", "create public synonym handy for s.a", on="S")
    estate.procedure("FILL", "insert into s.x select * from handy", on="S")
    assert harvested(estate).direct("FILL") == DIRECT


def test_a_synonym_that_jobs_switch_is_a_gap_on_each_target(estate, harvested):
    graph = use_after(estate, harvested, *([f"create or replace synonym s.made for s.{name}"] for name in "ab"))
    assert [reason for reason, _ in gaps(graph, "MAKE_1")] == ["dynamic_sql"]
    assert {graph.name(edge.target) for edge in graph.edges if edge.relation == "mentions"} >= {"S.A", "S.B"}


def test_a_synonym_whose_target_only_a_run_can_tell_is_not_assumed_elsewhere(estate, harvested):
    estate.variable("CURRENT")
    graph = use_after(
        estate, harvested, *([f"create or replace synonym s.made for s.{name}"] for name in ("a", "#CURRENT"))
    )
    assert (graph.direct("FILL"), [reason for reason, _ in gaps(graph, "MAKE_0")]) == (
        {("S.MADE", "S.X")},
        ["dynamic_sql"],
    )
