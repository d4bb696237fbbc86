"""What the demo's description means, against what a harvest of it finds."""

from datetime import date

import pytest

from odigraph.config import load_config
from odigraph_service.demo.inputs import CONFIG_FILE, INPUT_FOLDERS, write_inputs
from tests.harvesting import Harvested


def flows(target, **sources):
    return {(source, f"{target}.{column}") for column, listed in sources.items() for source in listed.split()}


def copied(source, target, columns):
    return flows(target, **{column: f"{source}.{column}" for column in columns.split()})


SALES = (
    copied("STG.ORDERS", "DW.FACT_SALES", "CUSTOMER_ID STORE_ID SELLER_ID")
    | copied("STG.ORDER_LINES", "DW.FACT_SALES", "LINE_ID PRODUCT_ID")
    | flows(
        "DW.FACT_SALES",
        SALE_DATE="STG.ORDERS.ORDER_DATE",
        AMOUNT="STG.ORDER_LINES.QUANTITY STG.ORDER_LINES.UNIT_PRICE STG.ORDERS.DISCOUNT STG.FX_RATES.RATE",
    )
)
RETURNS = copied("STG.RETURNS", "DW.FACT_RETURNS", "RETURN_ID REFUND") | flows(
    "DW.FACT_RETURNS", CUSTOMER_ID="STG.ORDERS.CUSTOMER_ID", DAYS_KEPT="STG.RETURNS.RETURNED_ON STG.ORDERS.ORDER_DATE"
)
EMPLOYEES = flows(
    "DW.DIM_EMPLOYEE",
    EMPLOYEE_ID="HR.EMPLOYEES.EMPLOYEE_ID",
    FULL_NAME="HR.EMPLOYEES.FIRST_NAME HR.EMPLOYEES.LAST_NAME",
    DEPARTMENT="HR.DEPARTMENTS.NAME",
    ANNUAL_PAY="HR.EMPLOYEES.SALARY",
)
# Flow control copies the rows that it rejects to the error table.
EMPLOYEES |= {(source, target.replace("DW.", "DW.E$_")) for source, target in EMPLOYEES}
REVENUE = copied("DW.FACT_SALES", "MART.DAILY_REVENUE", "STORE_ID SALE_DATE") | flows(
    "MART.DAILY_REVENUE", REVENUE="DW.FACT_SALES.AMOUNT", MARGIN="DW.FACT_SALES.AMOUNT DW.DIM_PRODUCT.UNIT_COST"
)
COMMISSIONS = copied("DW.DIM_EMPLOYEE", "MART.COMMISSIONS", "EMPLOYEE_ID FULL_NAME") | flows(
    "MART.COMMISSIONS", COMMISSION="DW.FACT_SALES.AMOUNT"
)
DIRECT = {
    "Stage STORES": copied("SHOP.STORES", "STG.STORES", "STORE_ID NAME REGION"),
    "Load DIM_PRODUCT": copied("STG.PRODUCTS", "DW.DIM_PRODUCT", "PRODUCT_ID NAME CATEGORY UNIT_COST"),
    "Merge FACT_SALES": SALES,
    "Rebuild FACT_RETURNS": RETURNS,
    "Audit the load": flows("DW.LOAD_AUDIT", NEWEST_ORDER="STG.ORDERS.ORDER_DATE"),
    "Load DIM_EMPLOYEE": EMPLOYEES,
    "LOAD_DIM_EMPLOYEE": EMPLOYEES,
    "Load DAILY_REVENUE": REVENUE,
    "LOAD_DAILY_REVENUE": REVENUE,
    "Compute COMMISSIONS": COMMISSIONS,
    "COMPUTE_COMMISSIONS": COMMISSIONS,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    write_inputs(folder, date.today())
    return folder


def harvest(folder, store_folder, **options):
    inputs = (folder / name for name in INPUT_FOLDERS)
    return Harvested(store_folder, *inputs, config=load_config(folder / CONFIG_FILE), **options)


@pytest.fixture(scope="module")
def graph(folder):
    return harvest(folder, folder)


@pytest.mark.parametrize("job", DIRECT)
def test_direct_flows(graph, job):
    assert graph.direct(job) == DIRECT[job]


def test_files_reach_staging_in_the_design_and_in_its_scenario(graph):
    expected = copied("/data/inbox.fx_rates.csv", "STG.FX_RATES", "CURRENCY RATE_DATE RATE")
    assert graph.direct("Stage FX_RATES") == expected
    assert expected < graph.direct("LOAD_STAGING")


def test_the_stored_package_is_traced(graph):
    assert {flow for flow in graph.direct() if flow[1].startswith("DW.CUSTOMER_VALUE.")} == flows(
        "DW.CUSTOMER_VALUE",
        CUSTOMER_ID="DW.FACT_SALES.CUSTOMER_ID",
        SPENT="DW.FACT_SALES.AMOUNT",
        LAST_SALE="DW.FACT_SALES.SALE_DATE",
        REFUNDED="DW.FACT_RETURNS.REFUND",
    )


def test_the_unload_writes_a_file(graph):
    pairs = {(source, target.rpartition("revenue.csv")[1]) for source, target in graph.direct("Export revenue")}
    assert pairs == {("MART.DAILY_REVENUE.SALE_DATE", "revenue.csv"), ("MART.DAILY_REVENUE.REVENUE", "revenue.csv")}


def test_one_scenario_has_drifted(graph):
    missing = graph.direct("Load CUSTOMER_SEGMENTS") - graph.direct("LOAD_CUSTOMER_SEGMENTS")
    assert missing == {("DW.CUSTOMER_VALUE.REFUNDED", "MART.CUSTOMER_SEGMENTS.NET_VALUE")}


def test_the_old_version_is_superseded(graph):
    versions = (node for node in graph.nodes.values() if node.name == "LOAD_WAREHOUSE" and node.kind == "scenario")
    assert {version.version: version.status for version in versions} == {"001": "superseded", "002": "called"}


def test_the_only_gap_is_the_shell_script(graph):
    assert sorted(graph.name(gap["job"]) for gap in graph.gaps()) == ["EXPORT_REVENUE", "Export revenue"]


def test_schedules_come_from_odi_and_from_cron(graph):
    scheduled = {job for schedule, job in graph.related("schedules") if schedule != "NIGHT_AGENT"}
    assert scheduled == {"NIGHTLY", "EXPORT_REVENUE", "LOAD_DIM_EMPLOYEE"}


def test_in_development_only_typed_in_names_still_reach_production(folder, tmp_path):
    graph = harvest(folder, tmp_path, context="DEV")
    assert ("STG_DEV.ORDERS.DISCOUNT", "DW_DEV.FACT_SALES.AMOUNT") in graph.direct("Merge FACT_SALES")
    assert graph.direct("Rebuild FACT_RETURNS") == RETURNS
