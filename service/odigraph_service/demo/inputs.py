"""Writes all that the demo harvests."""

import shutil
from datetime import date, datetime, time, timedelta
from pathlib import Path

from odigraph_service.demo.estate import Estate
from odigraph_service.demo.orchestration import add_jobs
from odigraph_service.demo.payroll import payroll_estate
from odigraph_service.demo.tables import add_tables, add_topology

INPUT_FOLDERS = ("exports", "database", "scheduler")
CONFIG_FILE = "odigraph.toml"
UNITY_LINEAGE_FILE = "unity/column_lineage.csv"
"""From a migration under way, in which FACT_SALES.SELLER_ID was wired to the store's id by mistake."""


def write_inputs(folder: Path, today: date) -> None:
    """The logs end the day before `today`."""
    midnight = datetime.combine(today, time())
    estate = Estate(project="SALES", context="PROD", changed=midnight - timedelta(days=400))
    add_topology(estate)
    add_jobs(estate, add_tables(estate), midnight)

    exports = folder / "exports"
    estate.write(exports / "sales", without={"logs"})
    estate.write(exports / "sales_logs.xml", without={"topology", "models", "designs", "scenarios"})
    # Both repositories share one topology.
    payroll_estate(midnight).write(exports / "payroll_11g.xml", without={"topology"})
    shutil.copytree(Path(__file__).with_name("files"), folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
