import pytest

from tests.jobs.views import accesses, datasets, gaps

MODELLED = {f"S.{name}" for name in "ABCXYZ"}

FOLDED = {
    "the strongest subtype of the hops": (
        [
            "insert into s.c$_0 (c1, c2) select k, trim(v) from s.a",
            "insert into s.i$_x (k, v) select c1, c2 from s.c$_0",
            "insert into s.x (k, v) select max(k), v from s.i$_x group by v",
        ],
        {("S.A.K", "S.X.K", "AGGREGATION"), ("S.A.V", "S.X.V", "TRANSFORMATION"), ("S.A.V", "S.X", "GROUP_BY")},
    ),
    "what shapes the work table shapes the target": (
        [
            "insert into s.c$_0 (c1) select a.k from s.a a join s.b b on a.k = b.k where b.v > 0",
            "insert into s.x (k) select c1 from s.c$_0",
        ],
        {
            ("S.A.K", "S.X.K", "IDENTITY"),
            ("S.A.K", "S.X", "JOIN"),
            ("S.B.K", "S.X", "JOIN"),
            ("S.B.V", "S.X", "FILTER"),
        },
    ),
    "read before it is filled": (
        [
            "create table s.c$_0 (c1 number)",
            "insert into s.x (k) select c1 from s.c$_0",
            "insert into s.c$_0 (c1) select k from s.a",
            "drop table s.c$_0",
        ],
        {("S.A.K", "S.X.K", "IDENTITY")},
    ),
    "a cycle": (
        [
            "insert into s.c$_0 (c1) select c1 + 1 from s.c$_1",
            "insert into s.c$_1 (c1) select c1 from s.c$_0",
            "insert into s.c$_0 (c1) select k * 2 from s.a",
            "insert into s.x (k) select c1 from s.c$_1",
        ],
        {("S.A.K", "S.X.K", "TRANSFORMATION")},
    ),
    "a scratch table, by star and by position": (
        ["create table s.tmp as select v, k from s.a", "insert into s.x select * from s.tmp", "drop table s.tmp"],
        {("S.A.V", "S.X.K", "IDENTITY"), ("S.A.K", "S.X.V", "IDENTITY")},
    ),
    "one scratch table used twice": (
        [
            "create table s.tmp as select k from s.a",
            "insert into s.x (k) select k from s.tmp",
            "truncate table s.tmp",
            "insert into s.tmp (k) select k from s.b",
            "insert into s.y (k) select k from s.tmp",
            "drop table s.tmp",
        ],
        {("S.A.K", "S.X.K", "IDENTITY"), ("S.B.K", "S.Y.K", "IDENTITY")},
    ),
    "used twice within one block": (
        [
            """begin
              insert into s.c$_0 (k) select k from s.a;
              insert into s.x (k) select k from s.c$_0;
              delete from s.c$_0;
              insert into s.c$_0 (k) select k from s.b;
              insert into s.y (k) select k from s.c$_0;
            end;"""
        ],
        {("S.A.K", "S.X.K", "IDENTITY"), ("S.B.K", "S.Y.K", "IDENTITY")},
    ),
    "a table that really feeds itself": (
        [
            "create table s.tmp as select k, v + 1 v from s.x",
            "insert into s.x (k, v) select k, v from s.tmp",
            "drop table s.tmp",
        ],
        {("S.X.K", "S.X.K", "IDENTITY"), ("S.X.V", "S.X.V", "TRANSFORMATION")},
    ),
}


@pytest.mark.parametrize(("commands", "expected"), FOLDED.values(), ids=FOLDED)
def test_flows_pass_through(estate, harvested, commands, expected):
    estate.procedure("P", *commands, on="S")
    graph = harvested(estate)
    assert graph.flow_set("P") == expected
    assert datasets(graph) == MODELLED
    assert gaps(graph) == []


@pytest.mark.parametrize(
    "changed_rows",
    [
        "select a.k, a.v from s.a a where not exists (select 1 from s.x t where t.k = a.k and t.v = a.v)",
        "select a.k, a.v from s.a a minus select k, v from s.x",
    ],
)
def test_incremental_update_comparisons_are_not_lineage(estate, harvested, changed_rows):
    estate.procedure(
        "P",
        f"insert into s.i$_x (k, v) {changed_rows}",
        "update s.i$_x set ind_update = 'U' where (k) in (select k from s.x)",
        "update s.x t set (v) = (select s.v from s.i$_x s where t.k = s.k)"
        " where (k) in (select k from s.i$_x where ind_update = 'U')",
        "insert into s.x (k, v) select k, v from s.i$_x where ind_update = 'I'",
        on="S",
    )
    graph = harvested(estate)
    assert graph.direct("P") == {("S.A.K", "S.X.K"), ("S.A.V", "S.X.V")}
    assert {source for source, target, _ in graph.flow_set("P") if target == "S.X"} == {"S.A.K"}


def test_evidence_has_the_telling_expression_and_a_line_of_its_own_step(estate, harvested):
    estate.procedure(
        "P",
        "\n\n\n\n\ninsert into s.c$_0 (c1, c2) select upper(k), v from s.a",
        "insert into s.x (k, v) select\nc1,\nlower(c2)\nfrom s.c$_0",
        on="S",
    )
    graph = harvested(estate)
    evidence = {(graph.name(flow.step), flow.line, flow.expression.lower()) for flow in graph.flows}
    assert evidence == {("Task 2", 2, "upper(k)"), ("Task 2", 3, "lower(c2)")}
    assert accesses(graph, "P") == {("select", "S.A"), ("insert", "S.X")}


def test_a_chain_is_as_sure_as_its_weakest_hop(estate, harvested):
    estate.variable("SOURCE", "A")
    estate.procedure(
        "P", "insert into s.c$_0 (k) select k from s.#SOURCE", "insert into s.x (k) select k from s.c$_0", on="S"
    )
    assert [flow.confidence for flow in harvested(estate).flows] == ["inferred"]


@pytest.mark.parametrize(
    "commands",
    [
        ["create table s.kept as select k from s.a", "insert into s.x (k) select k from s.kept"],
        ["drop table s.kept", "create table s.kept as select k from s.a", "insert into s.x (k) select k from s.kept"],
        ["insert into s.kept (k) select k from s.a", "insert into s.x (k) select k from s.kept", "drop table s.kept"],
    ],
    ids=["never dropped", "dropped first", "not created"],
)
def test_a_table_that_outlives_the_run_is_real(estate, harvested, commands):
    estate.procedure("P", *commands, on="S")
    assert harvested(estate).direct("P") == {("S.A.K", "S.KEPT.K"), ("S.KEPT.K", "S.X.K")}


def test_a_modelled_table_is_never_scratch(estate, harvested):
    commands = ["create table s.b as select k, v from s.a", "insert into s.x (k) select k from s.b", "drop table s.b"]
    estate.procedure("P", *commands, on="S")
    assert ("S.B.K", "S.X.K") in harvested(estate).direct("P")


def test_sql_server_temporary_tables(estate, harvested):
    model = estate.schema("M", "dbo", server=estate.server("MS", "MICROSOFT_SQL_SERVER"))
    model.table("Src", "Id")
    model.table("Dst", "Id")
    estate.procedure("P", "select Id into #t from dbo.Src", "insert into dbo.Dst (Id) select ID from #T", on="M")
    assert harvested(estate).direct("P") == {("dbo.Src.Id", "dbo.Dst.Id")}


def test_work_tables_never_join_two_jobs(estate, harvested):
    estate.procedure("Fill", "insert into s.c$_0 (k) select k from s.a", on="S")
    estate.procedure("Read", "insert into s.x (k) select k from s.c$_0", on="S")
    graph = harvested(estate)
    assert graph.flows == []
    assert gaps(graph, "Read") == [
        ("unsupported", "Work table C$_0 is read, but nothing that was traced in this run fills it")
    ]
    assert graph.result.info.coverage == {"traced": 1, "irrelevant": 0, "gap": 1}


def test_steps_that_share_a_name_do_not_share_the_table(estate, harvested):
    scenario = estate.scenario("RUN")
    for source, target in ("ax", "by"):
        scenario.step(target, "M")
        scenario.task(f"insert into s.{target} (k) select k from s.c$_0", "S")
        scenario.task(f"insert into s.c$_0 (k) select k from s.{source}", "S")
    assert harvested(estate).direct("RUN") == {("S.A.K", "S.X.K"), ("S.B.K", "S.Y.K")}


def test_a_scratch_table_carries_either_branch_to_a_later_step(estate, harvested):
    fills = [estate.procedure(name, f"create table s.tmp as select k from s.{name}", on="S") for name in "ab"]
    package = estate.package("Run")
    test = package.evaluate(estate.variable("MODE"), "=", "1")
    package.step(fills[0])
    load = package.step(estate.procedure("Load", "insert into s.x (k) select k from s.tmp", "drop table s.tmp", on="S"))
    test.ko(package.step(fills[1], linked=False).ok(load))
    estate.scenario(package)
    assert harvested(estate, without={"designs"}).flow_set("RUN") == {
        ("S.A.K", "S.X.K", "IDENTITY"),
        ("S.B.K", "S.X.K", "IDENTITY"),
    }


def test_untraced_code_on_a_work_table_mentions_what_fills_it(estate, harvested):
    name = '<%=odiRef.getObjectName("L", "%COL_PRF0", "W")%>'
    estate.procedure("P", f"insert into {name} (k) select k from s.a", f"insert into s.x selec ) from {name}", on="S")
    assert {table for _, table in harvested(estate).related("mentions")} == {"S.A", "S.X"}


def test_error_tables_are_real(estate, harvested):
    estate.procedure(
        "P",
        "insert into s.i$_x (k) select k from s.a",
        "create table s.e$_x as select k from s.i$_x",
        "insert into s.snp_check_tab (n) select count(k) from s.e$_x",
        "drop table s.e$_x",
        on="S",
    )
    graph = harvested(estate)
    assert graph.direct("P") == {("S.A.K", "S.E$_X.K"), ("S.E$_X.K", "S.SNP_CHECK_TAB.N")}
    error_tables = {node.name for node in graph.nodes.values() if node.kind == "dataset" and node.error_table}
    assert error_tables == {"S.E$_X", "S.SNP_CHECK_TAB"}


def test_a_prefix_without_a_dollar_sign_is_not_enough(estate, harvested):
    estate.schema("H", server=estate.server("HIVE", "HIVE"))
    estate.procedure(
        "P",
        "create table h.c_0 as select k from h.c_customer",
        "create table h.i_item as select k from h.c_0",
        on="H",
    )
    flows = harvested(estate, without={"topology"}).direct("P")
    assert {(source.upper(), target.upper()) for source, target in flows} == {("H.C_CUSTOMER.K", "H.I_ITEM.K")}


@pytest.mark.parametrize(
    ("child", "expected"),
    [
        ("insert into s.y (k) select k from s.tmp", {("S.A.K", "S.TMP.K"), ("S.TMP.K", "S.X.K"), ("S.TMP.K", "S.Y.K")}),
        ("delete from s.tmp_log", {("S.A.K", "S.X.K")}),
    ],
)
def test_a_scratch_table_is_real_if_a_child_session_names_it(estate, harvested, child, expected):
    estate.scenario(estate.procedure("CHILD", child, on="S"))
    fill = ["create table s.tmp as select k from s.a", "insert into s.x (k) select k from s.tmp"]
    parent = estate.procedure("PARENT", *fill, on="S")
    parent.task("OdiStartScen -SCEN_NAME=CHILD -SCEN_VERSION=001", technology="SUNOPSIS_API")
    parent.task("drop table s.tmp", "S")
    assert harvested(estate).direct() == expected
