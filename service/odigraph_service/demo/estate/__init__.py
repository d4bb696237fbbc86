"""Builds made-up ODI repositories and writes them as exports, for the demo, the tests and the benchmarks.

    estate = Estate()
    orders, sales = estate.table("STG.ORDERS", "ID, AMOUNT"), estate.table("DW.SALES", "ID, TOTAL")
    load = estate.mapping("Load sales")
    load.target(sales, load.source(orders, "O"), {"ID": "O.ID", "TOTAL": "O.AMOUNT * 2"})
    estate.write(Path("exports"))

Every object is a `Row`, whose `set`, `add` and `text` write any field or row that has no method of its own.
No public export has session logs, schedules, partitions, input signatures, or set, split and sort components,
so their field and property names here are inferred.
"""

from odigraph_service.demo.estate.estate import Estate
from odigraph_service.demo.estate.mapping_graph import Typed
from odigraph_service.demo.estate.runs import plan_run, schedule, session
from odigraph_service.demo.estate.writer import write_files, write_smart_export

__all__ = ["Estate", "Typed", "plan_run", "schedule", "session", "write_files", "write_smart_export"]
