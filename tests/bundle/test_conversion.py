"""What a bundle holds, without running its SQL."""

import re

import pytest

from odigraph.comparison.rules import name_rules
from odigraph.errors import InputError
from odigraph_service.bundle.selection import UnitChoice
from odigraph_service.demo.estate import Estate
from odigraph_service.demo.estate.runs import schedule
from odigraph_service.rehearsal.warehouse import statements


def shop():
    estate = Estate()
    orders = estate.table("STG.ORDERS", "ID NUMBER(10), SOLD DATE, AMOUNT NUMBER(8,2)")
    sales = estate.table("DW.SALES", "ID NUMBER(10), SOLD DATE NOT NULL, AMOUNT NUMBER(8,2)", key="ID")
    sales.columns["AMOUNT"].text("ITxtColDesc", "The buyer's price")
    mapping = estate.mapping("Load sales")
    mapping.target(sales, mapping.filter(mapping.source(orders, "O"), "O.AMOUNT > 0"))
    mapping.design(options={"TRUNCATE_TARGET_TABLE": True})
    return estate, mapping


def test_tables_have_their_names_types_comments_and_keys(converted):
    rules = name_rules(["DW=main.gold", "DW.SALES.SOLD=sold_at"])
    bundle = converted(shop()[0], rules=rules, catalog="lake")
    assert [statement for _, statement in statements(bundle.files["src/setup/main_gold.sql"])][::2] == [
        "CREATE TABLE IF NOT EXISTS main.gold.sales (\n  id DECIMAL(10,0) NOT NULL,\n  sold_at TIMESTAMP NOT NULL,\n"
        "  amount DECIMAL(8,2) COMMENT 'The buyer\\'s price'\n) USING DELTA",
        "ALTER TABLE main.gold.sales ADD CONSTRAINT sales_pk PRIMARY KEY (id)",
    ]
    assert bundle.code("Load sales").startswith("INSERT OVERWRITE main.gold.sales (id, sold_at, amount) WITH FILTER")
    assert [(table.name, table.written) for table in bundle.manifest.tables] == [
        ("main.gold.sales", True),
        ("lake.stg.orders", False),
    ]


@pytest.mark.parametrize(
    ("maps", "message"),
    [
        (["DW=gold"], "not catalog.schema.table"),
        (["DW.SALES=a.b.c", "STG.ORDERS=a.b.c"], "would both be a.b.c"),
        (["DX=a.b"], "matches nothing"),
    ],
)
def test_bad_names_are_refused(converted, maps, message):
    with pytest.raises(InputError, match=message):
        converted(shop()[0], rules=name_rules(maps))


def test_a_design_and_its_scenario_run_once_and_drift_is_said(converted):
    estate, mapping = shop()
    schedule(estate.load_plan("NIGHT", estate.scenario(mapping)), "01:30")
    mapping.components["SALES"]["AMOUNT"].map("O.ID")
    for from_scenarios, used, value in (
        (False, "the design", "O.id AS DECIMAL"),
        (True, "LOAD_SALES@001", "O.amount FROM"),
    ):
        bundle = converted(estate, from_scenarios=from_scenarios)
        assert (bundle.manifest.run_order, set(bundle.jobs)) == (("night",), {"night", "setup"})
        assert f"converted from {used}." in bundle.units["Load sales"].reasons[0]
        assert value.partition(".")[2] in bundle.code("Load sales")
    assert bundle.jobs["night"]["schedule"] == {
        "quartz_cron_expression": "0 30 1 * * ?",
        "timezone_id": "${var.time_zone}",
        "pause_status": "PAUSED",
    }


def test_a_scenario_without_its_design_has_no_work_tables(converted):
    estate = Estate(11)
    source = estate.schema("SRC", server="OTHER").table("S", "ID NUMBER(4), NAME")
    interface = estate.interface("Load", estate.table("DW.T", "ID NUMBER(4), NAME", key="ID")).source(source, "S")
    interface.map({"ID": "S.ID", "NAME": "UPPER(S.NAME)"}).kms(ikm=estate.km("IKM Oracle Incremental Update (MERGE)"))
    estate.scenario(interface)
    bundle = converted(estate, without={"designs"})
    assert (bundle.units["LOAD"].status, bundle.units["LOAD"].sources) == ("converted", ("scenario:LOAD|001",))
    [(_, only)] = statements(bundle.sql("LOAD"))
    assert "$" not in only
    assert "MERGE INTO main.dw.t" in only


def test_rows_that_are_read_after_their_source_changes_are_stored(converted):
    estate = Estate()
    estate.table("DW.T", "N NUMBER(4)")
    tasks = ("create table DW.I$_T (N number)", "insert into DW.I$_T select N from DW.T", "truncate table DW.T")
    estate.procedure("P", *tasks, "insert into DW.T select N + 1 from DW.I$_T", "drop table DW.I$_T", on="DW")
    verbs = [" ".join(statement.split()[:3]) for _, statement in statements(converted(estate).sql("P"))]
    assert verbs[1:] == [
        "INSERT INTO main.odi_state.p_t_flow",
        "TRUNCATE TABLE main.dw.t",
        "INSERT INTO main.dw.t",
        "DROP TABLE IF",
    ]


def test_jobs_that_nothing_starts_are_in_the_order_of_their_tables(converted):
    estate = Estate()
    for name in "ABC":
        estate.table(f"DW.{name}", "N NUMBER(4)")
    steps = [
        "truncate table DW.B",
        "insert into DW.B select N from DW.A",
        "update DW.B set N = 1",
        "insert into DW.C select N from DW.B",
    ]
    for name, sql in zip("zbya", steps, strict=True):
        estate.procedure(name, sql, on="DW")
    assert converted(estate).manifest.run_order == ("z", "b", "y", "a")
    assert set(converted(estate, choice=UnitChoice(jobs=["y"])).units) == {"y"}
    assert "a" not in converted(estate, choice=UnitChoice(table="DW.B")).units


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (
            "declare s number := 0; begin for r in (select n from dw.t) loop s := s + r.n; "
            "insert into dw.u values (s); end loop; end;",
            "carries S",
        ),
        (
            "declare s number; begin for r in (select n from dw.t) loop s := r.n; "
            "insert into dw.u values (s); end loop; insert into dw.u values (s); end;",
            "after a cursor loop",
        ),
        (
            "begin for r in (select n from dw.t) loop "
            "insert into dw.u values ((select max(n) + r.n from dw.u)); end loop; end;",
            "rows before",
        ),
        ("begin while 1 = 1 loop delete from dw.t; end loop; end;", "a loop"),
        ("begin delete from dw.t; rollback; end;", "rolls back"),
        ("begin insert into dw.u values (1); exception when dup_val_on_index then null; end;", "DUP_VAL_ON_INDEX"),
        (
            "declare n number; begin delete from dw.t; commit; n := sql%rowcount; insert into dw.u values (n); end;",
            "SQL%ROWCOUNT",
        ),
        ("begin dw.elsewhere(1); end;", "DW.ELSEWHERE"),
        ("insert into dw.u select length('<%=odiRef.getSysDate(\"yyyy\")%>') from dual", "template"),
        ("insert into dw.u select length('<%=new java.util.Date()%>') from dual", "template"),
    ],
)
def test_what_does_not_convert_fails_on_purpose_beside_its_code(converted, code, reason):
    estate = Estate()
    estate.table("DW.T", "N NUMBER(4)")
    estate.table("DW.U", "N NUMBER(4)")
    estate.procedure("P", code, on="DW")
    bundle = converted(estate)
    assert (bundle.units["P"].status, reason in bundle.units["P"].reasons[0]) == ("manual", True)
    assert [statement[:18] for _, statement in statements(bundle.sql("P"))] == ["SELECT raise_error"]
    assert code[:30] in bundle.sql("P")
    assert "### P (procedure, manual)" in bundle.files["README.md"]


def test_an_unfinished_load_does_not_empty_its_table(converted):
    estate = Estate()
    estate.table("DW.T", "N NUMBER(4)")
    estate.procedure("Lost", "truncate table dw.t", "insert into dw.t select dw.unknown(1) from dual", on="DW")
    estate.procedure("Told", "insert into dw.t values (1)", on="DW").task("mail.sh", technology="OPERATING_SYSTEM")
    bundle = converted(estate)
    assert bundle.code("Lost").startswith("SELECT raise_error")
    assert (bundle.units["Told"].status, bundle.code("Told")[:11]) == ("partial", "INSERT INTO")


def test_each_use_of_a_procedure_has_its_own_options(converted):
    estate = Estate()
    estate.table("DW.A", "N")
    estate.table("DW.B", "N")
    procedure = estate.procedure("Empty", 'truncate table DW.<%=odiRef.getOption("T")%>', on="DW", options={"T": "A"})
    package = estate.package("Night", procedure)
    package.step(procedure, options={"T": "B"})
    ran = []
    assert converted(estate).run("night", lambda text, parameters: ran.append(text.split()[-1]) or {})
    assert ran == ["main.dw.a;", "main.dw.b;"]


def test_values_reach_the_jobs_that_they_are_passed_to(converted):
    estate = Estate()
    estate.table("DW.A", "N")
    day, shop = (estate.variable(name, "none").set(IndStore="S") for name in ("DAY", "SHOP"))
    inner = estate.scenario(
        estate.package("Inner", estate.procedure("P", "insert into DW.A values ('#DW.DAY #DW.SHOP')", on="DW"))
    )
    outer = estate.package("Outer")
    outer.assign(day, "monday")
    outer.assign(shop, "north")
    outer.step(inner.start("-DW.DAY=#DW.DAY"))
    given = []
    assert converted(estate).run("outer", lambda text, parameters: given.append(parameters) or {})
    assert [(each["day"], each["shop"]) for each in given] == [("monday", "none")]


def test_a_name_from_a_variables_default_is_guarded(converted):
    estate = Estate()
    estate.table("DW.A", "N")
    estate.variable("OWNER", "DW")
    estate.procedure("P", "delete from #DW.OWNER.A", on="DW")
    assert converted(estate).code("P").startswith("SELECT assert_true(:owner = 'DW'")


def test_names_and_secrets_stay_out_of_the_code(converted):
    estate = Estate()
    name = "../x\\\nDROP TABLE t; ${var.x} {{job.id}} <b>"
    procedure = estate.procedure(name)
    procedure.task(
        "sqlplus scott/Tiger4711x@db @run.sql \\\n'; DROP TABLE u; --", technology="OPERATING_SYSTEM", name=name
    )
    bundle = converted(estate)
    [unit] = bundle.units.values()
    assert unit.files == ("src/procedures/x_drop_table_t_var_x_job_id_b.sql",)
    assert len(list(statements(bundle.sql(unit.name)))) == 1
    code = " ".join(text for path, text in bundle.files.items() if path != "README.md")
    assert not [text for text in ("Tiger4711x", "${var.x}", "{{job.id}}", "\\\n") if text in code]
    assert "<b>" not in bundle.files["README.md"]


def test_views_and_stored_procedures(converted, tmp_path):
    estate = Estate()
    estate.table("DW.T", "N NUMBER(4)")
    estate.procedure("P", "begin dw.fill(p_factor => 3); end;", on="DW")
    (tmp_path / "code.sql").write_text(
        "create view dw.b as select m from dw.a;\ncreate view dw.a as select n * 2 m from dw.t;\n"
        "create view dw.odd as select dw.unknown(n) m from dw.t;\n"
        "create procedure dw.fill(p_factor number) is begin insert into dw.t select m * p_factor from dw.b; end;\n/\n"
    )
    bundle = converted(estate, tmp_path / "code.sql")
    assert {name for name, unit in bundle.units.items() if unit.status != "converted"} == {"DW.ODD"}
    order = [task["task_key"] for task in bundle.jobs["setup"]["tasks"]]
    assert order.index("dw_a") < order.index("dw_b")
    assert bundle.units["DW.FILL"].files == bundle.units["P"].files
    assert bundle.code("DW.ODD").startswith("CREATE OR REPLACE VIEW main.dw.odd AS SELECT CAST(raise_error(")
    assert bundle.manifest.run_order == ("p",)


def test_a_table_name_that_callers_pass_is_never_taken_from_another_caller(converted):
    estate = Estate()
    estate.table("DW.A", "N")
    estate.table("DW.B", "N")
    name, procedure = estate.variable("NAME"), estate.procedure("Empty", "truncate table DW.#DW.NAME", on="DW")
    alone, within = estate.scenario(procedure), estate.scenario(estate.package("Shared", procedure))
    for plan, scenario in (("direct", alone), ("nested", within)):
        root = estate.load_plan(plan).root
        for value in "AB":
            root.run(scenario).assign(name, value)
    bundle, ran = converted(estate), []
    assert bundle.run("direct", lambda text, parameters: ran.append(text.split()[-1]) or {})
    assert ran == ["main.dw.a;", "main.dw.b;"]
    [task] = bundle.jobs["shared"]["tasks"][-1:]
    assert "raise_error" in bundle.files[task["sql_task"]["file"]["path"].removeprefix("../")]


def test_a_synonym_stands_for_its_table(converted, tmp_path):
    estate = Estate()
    estate.table("DW.TOTALS", "N")
    estate.table("STG.ORDERS", "N")
    estate.procedure("P", "insert into dw.totals select n from dw.bookings", on="DW")
    (tmp_path / "code.sql").write_text("create synonym dw.bookings for stg.orders;")
    assert "FROM main.stg.orders" in converted(estate, tmp_path / "code.sql").code("P")


def test_a_password_that_a_variable_is_given_is_neither_stored_nor_written(converted, tmp_path):
    estate, secret = Estate(), "Xk7pq2Lm9vTz"
    estate.table("DW.A", "N")
    variable = estate.variable("DB_PASSWORD", f"{secret}1")
    procedure = estate.procedure("P")
    procedure.task("insert into DW.A values (:N)", "DW", source="select '#DW.DB_PASSWORD' N from dual", source_on="DW")
    package = estate.package("Night")
    package.assign(variable, f"{secret}2")
    package.step(procedure)
    scenario = estate.scenario(package)
    estate.load_plan("PLAN").root.run(scenario).assign(variable, f"{secret}3")
    schedule(scenario).add("VarPlanAgent", VarName="DW.DB_PASSWORD", VarValue=f"{secret}4")
    bundle = converted(estate)
    assert secret.encode() not in (tmp_path / "graph.db").read_bytes()
    assert not [name for name, text in bundle.files.items() if secret in text]
    assert "secret" in bundle.units["Night"].reasons[0]


@pytest.mark.parametrize(
    ("fields", "quartz"),
    [
        ({"SType": "H"}, "0 30 * * * ?"),
        ({"SType": "W", "SWeekDay": "1,3"}, "0 30 2 ? * SUN,TUE"),
        ({"SType": "M", "SMonthDay": 15}, "0 30 2 15 * ?"),
        ({"SType": "D", "RDurInterval": 10, "RIntervalUnit": "M"}, None),
        ({"SType": "O"}, None),
    ],
)
def test_a_schedule_is_exact_or_left_for_a_person(converted, fields, quartz):
    estate, mapping = shop()
    schedule(estate.scenario(mapping), "02:30").set(**fields)
    bundle = converted(estate)
    assert bundle.jobs["load_sales"].get("schedule", {}).get("quartz_cron_expression") == quartz
    assert bundle.units["Load sales"].status == ("converted" if quartz else "partial")


def test_a_scenario_describes_its_own_file(converted):
    estate = Estate()
    estate.files("IN", "/in")
    estate.table("DW.T", "N NUMBER(4)")
    keys = "LOAD_FILE=/in/a b.txt FILE_FORMAT=F FILE_SEP_LINE=0x000A"
    keys += " COL_NAME=ORDER TYPE_NAME=NUMERIC LINE_OFFSET=3 LENGTH=4"
    described = "SNP$CR".join(["/*$$SNPS_START_KEY", *re.split(r" (?=[A-Z])", keys), "$$SNPS_END_KEY*/"])
    scenario = estate.scenario("LOAD")
    scenario.step("Load", "F")
    scenario.task(
        "insert into DW.T (N) values (:C1)",
        "DW",
        source=f"select DATE.ORDER C1 from /in/a b.txt DATE {described}",
        source_on="IN",
    )
    bundle = converted(estate)
    assert bundle.units["LOAD"].reasons == ()
    assert "CAST(nullif(trim(substr(line, 3, 4)), '') AS DECIMAL" in bundle.code("LOAD")
    assert [(file.odi_name, file.path) for file in bundle.manifest.files] == [
        ("a b.txt", "/Volumes/main/landing/in/a b.txt")
    ]


def test_a_number_keeps_its_plain_form_in_a_column_without_a_type(converted):
    estate = Estate()
    estate.table("DW.A", "N NUMBER(6,2)")
    estate.procedure("P", "insert into DW.UNDESCRIBED (N) select N + 1 from DW.A", on="DW")
    assert "REGEXP_REPLACE(CAST(n + 1 AS STRING), '[.]?0*$', '')" in converted(estate).code("P")
