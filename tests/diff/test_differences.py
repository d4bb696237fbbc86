from datetime import datetime

import pytest

from odigraph_service.demo.estate import Estate, schedule, session
from odigraph_service.demo.orchestration import add_jobs
from odigraph_service.demo.tables import add_tables, add_topology
from tests.diff.shop import LOAD, ORDERS, design, flows, listed, shop, stored


def fernhill(today, **numbering):
    estate = Estate(project="SALES", context="PROD", changed=today, **numbering)
    add_topology(estate)
    add_jobs(estate, add_tables(estate), today)
    return estate


def test_another_export_of_the_same_repository_is_no_change(tmp_path):
    again = fernhill(datetime(2025, 6, 9), seed=7, offset=5000)
    again.ledger.objects.reverse()
    old = stored(tmp_path / "old", fernhill(datetime(2024, 1, 1)), name="files")
    answer = old.diff(stored(tmp_path / "new", again))
    assert old.info().counts["flows"] > 200
    assert (answer.jobs, answer.flows, answer.gaps, answer.matches, answer.changed) == ((), (), (), (), False)


@pytest.mark.parametrize(
    "load",
    [f"\n\n{LOAD}", LOAD.replace(" select", "\n  select").replace(", ", "\n,"), f"-- Nightly\n{LOAD} /* all */"],
)
def test_layout_and_comments_are_no_change(compared, load):
    assert not compared(shop(), shop(load=load)).changed


def test_run_counts_are_no_change(compared):
    old, new = shop(), shop()
    for estate, runs in ((old, 1), (new, 3)):
        scenario = estate.scenario(design(estate, "Load"))
        for day in range(runs):
            session(scenario, datetime(2024, 2, 1 + day))
    assert not compared(old, new).changed


@pytest.mark.parametrize("versions", [["002"], ["001", "002"]])
def test_a_regenerated_scenario_changes_only_its_version(compared, versions):
    old, new = shop(), shop()
    old.scenario(design(old, "Load"))
    for version in versions:
        new.scenario(design(new, "Load"), version)
    for estate in (old, new):
        estate.load_plan("NIGHT", "LOAD")
    answer = compared(old, new)
    assert [(job.label, job.details) for job in answer.jobs] == [("LOAD@002", (("version", "001", "002"),))]
    assert not answer.flows
    assert not answer.breaking


def test_a_new_version_is_compared_with_the_one_that_ran_before(compared):
    old, new = shop(load=None), shop(load=None)
    for estate in (old, new):
        estate.scenario(estate.procedure("Load", LOAD, on="DW"))
    new.scenario(new.procedure("Next", LOAD.replace("o.NOTE", "null"), on="DW"), "002", name="LOAD")
    changed = [(flow.status, flow.source) for flow in compared(old, new).flows if flow.job.label == "LOAD@001"]
    assert changed == [("removed", "STG.ORDERS.NOTE")]


def test_additions_are_listed_and_break_nothing(compared):
    new = shop(orders=f"{ORDERS}, TAX NUMBER")
    new.table("DW.TAXES", "TAX")
    new.procedure("Tax", "insert into DW.TAXES (TAX) select TAX from STG.ORDERS", on="DW")
    answer = compared(shop(), new)
    assert listed(answer.datasets) == {("added", "DW.TAXES")}
    assert listed(answer.columns) == {("added", "STG.ORDERS.TAX")}
    assert listed(answer.jobs) == {("added", "Tax")}
    assert flows(answer) == {("added", "STG.ORDERS.TAX", "DW.TAXES.TAX")}
    assert (answer.changed, answer.breaking) == (True, False)


def test_a_changed_expression_is_a_changed_flow(compared):
    answer = compared(shop(), shop(total="SUM(S.TOTAL) * 2"))
    [flow], [job] = answer.flows, answer.jobs
    assert (flow.status, flow.details) == ("changed", (("expression", "SUM(S.TOTAL)", "SUM(S.TOTAL) * 2"),))
    assert job.details == (("step 'TOTALS', code", "TOTALS.TOTAL = SUM(S.TOTAL)", "TOTALS.TOTAL = SUM(S.TOTAL) * 2"),)


def test_spaces_inside_a_string_are_a_change(compared):
    old, new = (shop(load=f"{LOAD} where o.NOTE = '{text}'") for text in ("a b", "a  b"))
    assert listed(compared(old, new).jobs) == {("changed", "Load")}


def test_a_job_in_another_folder_is_the_same_job(compared):
    new = shop(load=None)
    new.folder("Elsewhere")
    new.procedure("Load", LOAD, on="DW")
    answer = compared(shop(), new)
    assert [job.details for job in answer.jobs] == [(("folder", "Loads", "Elsewhere"),)]
    assert not answer.flows


def test_an_inserted_step_does_not_change_those_after_it(compared):
    old, new = shop(), shop()
    old.procedure("P").task("delete from DW.TOTALS", "DW", name="Clear")
    new.procedure("P").task("commit", "DW", name="First").task("delete from DW.TOTALS", "DW", name="Clear")
    assert [job.details for job in compared(old, new).jobs] == [(("step", None, "First"),)]


def test_orchestration_changes(compared):
    old, new = shop(), shop()
    for estate, order, time in ((old, 1, "01:00"), (new, -1, "02:00")):
        scenarios = [estate.scenario(design(estate, name)) for name in ("Load", "Sum")]
        schedule(estate.load_plan("NIGHT", *scenarios[::order]), time)
    [plan] = compared(old, new).jobs
    assert [detail.what for detail in plan.details] == ["schedule", "step order"]


def test_column_order_and_nullability(compared):
    answer = compared(shop(), shop(orders="AMOUNT NUMBER(8,2), ID NUMBER(10) NOT NULL, NOTE VARCHAR2(20)"))
    assert [each.details for each in answer.datasets] == [(("column order", "ID, AMOUNT, NOTE", "AMOUNT, ID, NOTE"),)]
    assert [each.details for each in answer.columns] == [(("nullable", "yes", "no"),)]


def test_a_flow_declared_without_a_job(tmp_path):
    config = '[[flows.declared]]\nsource = "SRC.ORDERS.ID"\ntarget = "STG.OTHER.K"'
    answer = stored(tmp_path / "old", shop()).diff(stored(tmp_path / "new", shop(), config))
    assert flows(answer) == {("added", "SRC.ORDERS.ID", "STG.OTHER.K")}


def test_only_new_gaps_are_listed(compared):
    old, new = shop(), shop()
    for estate in (old, new):
        estate.procedure("Known", "begin DW.HIDDEN.RUN; end;", on="DW")
    new.procedure("Fresh", "begin DW.HIDDEN.RUN; end;", on="DW")
    assert [gap.job for gap in compared(old, new).gaps] == ["Fresh"]
