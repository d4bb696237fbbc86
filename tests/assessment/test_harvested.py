from datetime import datetime, timedelta

from odigraph.assessment.answer import Topic
from odigraph_service.demo.estate import Estate, session
from tests.assessment.views import factors, messages, named


def sales(estate, total="O.AMOUNT * 2"):
    orders = estate.table("STG.ORDERS", "ID, AMOUNT, TAX, SOLD DATE")
    mapping = estate.mapping("Load sales")
    target = estate.table("DW.SALES", "ID, TOTAL")
    mapping.target(target, mapping.source(orders, "O"), {"ID": "O.ID", "TOTAL": total})
    return mapping


def test_a_design_and_its_scenarios_are_one_unit_that_runs_inside_its_package(assessed_estate):
    estate = Estate()
    mapping = sales(estate, "NVL(O.AMOUNT, 0)")
    estate.scenario(mapping, "001")
    estate.scenario(mapping, "002")
    nightly = estate.scenario(estate.package("Nightly", mapping))
    for days in (1, 40, 88):
        session(nightly, datetime.now() - timedelta(days))
    assessment = assessed_estate(estate)
    unit, package = assessment.units
    assert (unit.name, len(unit.jobs), unit.usage.status, unit.usage.successes) == ("Load sales", 3, "active", 3)
    assert [each.sql for each in unit.statements] == ["NVL(O.AMOUNT, 0)"]
    assert (package.statements, package.writes, package.depends_on) == ((), (), (unit.id,))
    assert {row.drift for row in assessment.inventory.scenarios} == {"none"}
    assert messages(assessment, Topic.UNCALLED_VERSION) == [
        "Nothing calls or has run LOAD_SALES@001 (superseded), so it is left out of its unit's work."
    ]
    assert [(row.name, row.columns) for row in assessment.inventory.risky_types] == [("STG.ORDERS", ("SOLD",))]


def test_versions_without_a_design_are_one_unit(assessed_estate):
    estate = Estate()
    mapping = sales(estate)
    estate.scenario(mapping, "001")
    estate.scenario(mapping, "002")
    assessment = assessed_estate(estate, without={"designs"})
    [unit] = assessment.units
    assert (unit.id, unit.reads, unit.writes) == ("scenario:LOAD_SALES", ("STG.ORDERS",), ("DW.SALES",))
    assert [finding.name for finding in assessment.findings if finding.topic is Topic.NO_DESIGN] == ["LOAD_SALES@002"]


def drift_of(assessed_estate, generated, designed):
    estate = Estate()
    estate.table("STG.ORDERS", "AMOUNT, TAX, STATUS")
    estate.table("DW.SALES", "TOTAL")
    old, new = (
        estate.procedure(name, f"insert into DW.SALES (TOTAL) select {query}", on="DW")
        for name, query in (("Before", generated), ("Load", designed))
    )
    estate.scenario(old, name="LOAD").set(ITrt=new)
    [row] = assessed_estate(estate).inventory.scenarios
    return list(row.differences)


def test_drift_is_the_flows_that_differ(assessed_estate):
    assert drift_of(assessed_estate, "AMOUNT from STG.ORDERS", "TAX from STG.ORDERS where STATUS = 1") == [
        "It lacks STG.ORDERS.TAX → DW.SALES.TOTAL",
        "It lacks STG.ORDERS.STATUS → the rows of DW.SALES",
        "It still has STG.ORDERS.AMOUNT → DW.SALES.TOTAL",
    ]


def test_another_rate_is_drift(assessed_estate):
    [difference] = drift_of(assessed_estate, "AMOUNT * 1.19 from STG.ORDERS", "AMOUNT * 1.2 from STG.ORDERS")
    assert "1.2" in difference


def test_another_function_is_drift(assessed_estate):
    assert drift_of(assessed_estate, "sum(AMOUNT) from STG.ORDERS", "max(AMOUNT) from STG.ORDERS")


def test_a_new_filter_on_a_loaded_column_is_drift(assessed_estate):
    assert drift_of(assessed_estate, "AMOUNT from STG.ORDERS", "AMOUNT from STG.ORDERS where AMOUNT is not null")


def test_a_mapping_with_another_constant_has_drifted(assessed_estate):
    estate = Estate()
    orders, target = estate.table("STG.ORDERS", "AMOUNT"), estate.table("DW.SALES", "TOTAL")
    mapping, corrected = estate.mapping("Before"), estate.mapping("Corrected")
    for design, rate in ((mapping, 2), (corrected, 3)):
        design.target(target, design.source(orders, "O"), {"TOTAL": f"O.AMOUNT * {rate}"})
    estate.scenario(mapping).set(IMapping=corrected)
    [row] = assessed_estate(estate).inventory.scenarios
    assert (row.drift, row.differences) == ("drifted", ("It lacks 3, which Corrected has in step 'SALES'",))


def test_the_tables_of_other_callers_and_of_defaults_are_no_drift(assessed_estate):
    estate = Estate()
    for table in ("DW.SALES", "DW.NORTH", "DW.SOUTH", "DW.SAMPLE"):
        estate.table(table, "ID")
    code = 'insert into DW.SALES (ID) select ID from DW.<%=odiRef.getOption("T")%>'
    copy = estate.procedure("Copy", code, on="DW", options={"T": "SAMPLE"})
    for table in ("NORTH", "SOUTH"):
        package = estate.package(table.title())
        package.step(copy, options={"T": table})
        estate.scenario(package)
    estate.scenario(copy)
    assert [row.differences for row in assessed_estate(estate).inventory.scenarios] == [(), (), ()]


def test_another_numbering_of_withheld_words_is_no_drift(assessed_estate):
    estate = Estate()
    code = "begin dbms_scheduler.create_job('J', 'EXECUTABLE', '/etl/push.sh {}'); end;"
    steps = [estate.procedure(word.title(), code.format(f"{word}ward"), on="DW") for word in ("east", "west")]
    estate.scenario(estate.package("Nightly", *steps))
    assert [row.differences for row in assessed_estate(estate).inventory.scenarios] == [()]


def test_another_wording_is_no_drift(assessed_estate):
    assert not drift_of(assessed_estate, "AMOUNT from STG.ORDERS", "AMOUNT /* 2024 */\nFROM stg.orders")


def test_a_fault_that_only_the_live_scenario_has_is_told_of_it(assessed_estate):
    estate = Estate()
    mapping = sales(estate)
    package = estate.package("Nightly", mapping, mapping)
    estate.scenario(package)
    assert messages(assessed_estate(estate), Topic.RUNS_TWICE) == ["Nightly runs Load sales twice."]
    package.steps[0].ok(None)
    assessment = assessed_estate(estate)
    assert messages(assessment, Topic.RUNS_TWICE) == ["NIGHTLY@001 runs Load sales twice."]
    assert assessment.inventory.scenarios[0].differences == ("It still has the step 'Load sales'",)


def test_a_user_function_brings_its_oracle_sql(assessed_estate):
    estate = Estate()
    estate.function("OR_ZERO($(value))", "NVL($(value), 0)")
    sales(estate, "OR_ZERO(O.AMOUNT)")
    assessment = assessed_estate(estate)
    [unit] = assessment.units
    assert [(each.job, each.sql) for each in unit.statements] == [
        ("Load sales", "OR_ZERO(O.AMOUNT)"),
        ("OR_ZERO", "NVL(value, 0)"),
    ]
    assert factors(unit.complexity)["oracle_sql"] == 2
    assert named(assessment.inventory.definitions, "OR_ZERO").used_by == ("Load sales",)


def test_journals_and_checks_are_listed(assessed_estate):
    estate = Estate()
    orders, target = estate.table("STG.ORDERS", "ID"), estate.table("DW.SALES", "ID", key="ID")
    orders.journalize(estate.km("JKM Ours", description="AUTHOR: Ann"))
    interface = estate.interface("Load", target)
    interface.source(orders, "O", journalized=True)
    interface.map({"ID": "O.ID"})
    interface.kms(estate.km("IKM Append", {"FLOW_CONTROL": False}), {"FLOW_CONTROL": True}, ckm=estate.km("CKM A"))
    estate.procedure("Mail rejects", "insert into DW.MAILS (ID) select ID from DW.E$_SALES", on="DW")
    assessment = assessed_estate(estate)
    inventory = assessment.inventory
    assert [(row.name, row.kms, row.read_by) for row in inventory.journals] == [
        ("STG.ORDERS", ("JKM Ours",), ("Load",))
    ]
    assert [(row.name, row.flow_control) for row in inventory.controls] == [("DW.SALES", ("Load",))]
    assert [(row.written_by, row.read_by) for row in inventory.error_tables] == [(("Load",), ("Mail rejects",))]
    load, mail = (factors(unit.complexity) for unit in assessment.units)
    assert (load["cdc"], load["error_handling"], mail["error_handling"]) == (3, 2, 3)


def test_only_a_read_of_the_changes_is_change_data_capture(assessed_estate):
    estate = Estate()
    orders = estate.table("STG.ORDERS", "ID").journalize(estate.km("JKM Simple"))
    for name, only_changes in (("Changes", True), ("Whole", False)):
        mapping = estate.mapping(name)
        source = mapping.source(orders).prop("JOURNALIZING_ENABLED", only_changes)
        mapping.target(estate.table(f"DW.{name.upper()}", "ID"), source)
    estate.procedure("By hand", "insert into DW.A (ID) select ID from STG.JV$DORDERS", on="DW")
    estate.procedure("Plain", "insert into DW.B (ID) select ID from STG.ORDERS", on="DW")
    assessment = assessed_estate(estate)
    scores = {unit.name: factors(unit.complexity)["cdc"] for unit in assessment.units}
    assert scores == {"Changes": 2, "Whole": 1, "By hand": 3, "Plain": 1}
    [row] = assessment.inventory.journals
    assert (row.changes_read_by, row.read_by) == (("By hand", "Changes"), ("By hand", "Changes", "Plain", "Whole"))


def test_a_project_alone_still_tells_of_models_and_technologies(assessed_estate):
    estate = Estate()
    interface = estate.interface("Load", estate.table("DW.SALES", "ID"))
    interface.source(estate.table("STG.ORDERS", "ID"), "O")
    interface.map({"ID": "O.ID"})
    estate.procedure("Copy", "insert into COPY (ID) select ID from SALES", on="DW")
    assessment = assessed_estate(estate, without={"models", "topology"})
    assert [row.name for row in assessment.inventory.blind_spots if row.type == "unmodelled_table"] == ["DW.COPY"]
    assert named(assessment.units, "Copy").readiness == "AUTOMATION_CANDIDATE"


def test_what_odi_misses(assessed_estate):
    estate = Estate()
    estate.table("DW.SALES", "TOTAL")
    estate.variable("SUFFIX", "EU")
    code = f"insert into DW.SALES (TOTAL) select AMOUNT from DW.RAW_#{estate.project().name}.SUFFIX"
    package = estate.package("Nightly", estate.procedure("Load", code, on="DW"), "OdiDataQuality -BATCH_FILE=x")
    package.os_command("/opt/send.sh")
    assessment = assessed_estate(estate)
    assert {(row.name, row.type) for row in assessment.inventory.blind_spots if row.type != "gap"} == {
        ("Load", "procedure_sql"),
        ("Load", "built_sql"),
        ("DW.RAW_EU", "unmodelled_table"),
        ("Nightly", "os_command"),
    }
    assert factors(named(assessment.units, "Load").complexity)["variables"] == 3
    assert {"os_command", "data_quality"} <= set(named(assessment.units, "Nightly").risks)
