"""Converts a folder of exports twice, from the designs and from the scenarios, and runs both on Spark.

It exits with 1 if a unit is not converted, a task fails, a target has no rows, or the two give different rows where no
scenario has drifted. Columns that hold the time of the load or the session's number are not compared.

    python -m benchmarks.conversion EXPORTS... [--keep FOLDER]
"""

import argparse
import csv
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import odigraph
from benchmarks.source_rows import write_source_rows
from odigraph import ids
from odigraph.iterables import grouped
from odigraph.logic.storage import loads_of
from odigraph.model import FeedEdge, FlowType, GeneratedFromEdge, StepNode, WriteEdge
from odigraph.stores import open_store
from odigraph.stores.protocol import Snapshot
from odigraph.walks import reached
from odigraph_loaders.harvest.pipeline import harvest
from odigraph_service.bundle.answer import ConversionStatus
from odigraph_service.bundle.conversion import AssetBundle, ConversionRequest, convert
from odigraph_service.bundle.folder import write_folder
from odigraph_service.bundle.readme import summary
from odigraph_service.rehearsal.rehearsal import rehearse
from odigraph_service.rehearsal.scheduler import State

_VOLATILE = re.compile(r"SYSDATE|SYSTIMESTAMP|CURRENT_(?:DATE|TIMESTAMP)|SESS_NO", re.IGNORECASE)


def volatile_columns(snapshot: Snapshot) -> set[str]:
    """The names of the columns that differ from run to run, and of those that they flow into."""
    found = []
    for load in (load for step in snapshot.scan_nodes(StepNode) for load in loads_of(step)):
        for column in load.columns if load.query else ():
            value = re.search(
                rf"^(.*) AS \"?{re.escape(column.name)}\b", load.query.sql if load.query else "", re.MULTILINE
            )
            if value and _VOLATILE.search(value[1]):
                found.append(ids.column_id(load.target, column.name))
    onward = grouped(
        (flow for flow in snapshot.scan_flows() if flow.subtype.type is FlowType.DIRECT), lambda flow: flow.source
    )
    return {
        node.name.upper()
        for node in snapshot.nodes(reached(found, lambda column: (flow.target for flow in onward[column]))).values()
    }


def drifted_tables(snapshot: Snapshot, bundle: AssetBundle) -> set[str]:
    units = {unit.id for unit in bundle.conversion.units if any("has drifted" in reason for reason in unit.reasons)}
    jobs = {edge.source for edge in snapshot.scan_edges(GeneratedFromEdge) if edge.target in units} | units
    written = [edge.target for edge in snapshot.scan_edges(WriteEdge) if edge.source in jobs]
    feeds = grouped(snapshot.scan_edges(FeedEdge), lambda edge: edge.source)
    return {
        node.name
        for node in snapshot.nodes(reached(written, lambda table: (edge.target for edge in feeds[table]))).values()
    }


def rows_of(path: Path, left_out: set[str]) -> Counter[tuple[tuple[str, str], ...]]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = csv.DictReader(file)
        return Counter(
            tuple(sorted(cell for cell in row.items() if f"{path.stem}.{cell[0]}".upper() not in left_out))
            for row in rows
        )


def run(bundle: AssetBundle, folder: Path, source: str) -> list[str]:
    """Returns what went wrong."""
    write_folder(folder / source, bundle.files, bundle.manifest)
    from_scenarios = sum(any(each.startswith("scenario:") for each in unit.sources) for unit in bundle.conversion.units)
    print(f"From the {source}: {summary(bundle.conversion)} Converted from a scenario: {from_scenarios}.", flush=True)
    result = rehearse(folder / source, folder / "data", folder / f"rows of {source}")
    faults = [
        f"{unit.name} is {unit.status}: {unit.reasons[0]}"
        for unit in bundle.conversion.units
        if unit.status is not ConversionStatus.CONVERTED
    ]
    faults += [
        f"The task {task.job}.{task.task} failed: {task.error}" for task in result.tasks if task.state is State.FAILED
    ]
    # An empty quarantine table is a good sign.
    targets = [table for table in result.tables if not table.name.startswith("ODI_STATE.") and "E$" not in table.name]
    filled = sum(bool(table.rows) for table in targets)
    print(f"  {len(result.tasks)} tasks ran, and {filled} of {len(targets)} targets have rows.")
    return [
        f"{source}: {fault}"
        for fault in (*faults, *(f"{table.name} has no rows." for table in targets if not table.rows))
    ]


def compare(bundle: AssetBundle, folder: Path, volatile: set[str], drifted: set[str]) -> list[str]:
    faults = []
    for table in bundle.manifest.tables:
        paths = [folder / f"rows of {source}" / f"{table.odi_name}.csv" for source in ("designs", "scenarios")]
        if all(path.exists() for path in paths) and not table.odi_name.startswith("ODI_STATE."):
            designed, generated = (rows_of(path, volatile) for path in paths)
            verdict = "same" if designed == generated else "drifted" if table.odi_name in drifted else "DIFFERENT"
            print(f"  {table.odi_name:40} {designed.total():6} and {generated.total():6} rows  {verdict}")
            faults += [f"{table.odi_name} differs."] * (verdict == "DIFFERENT")
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("exports", nargs="+", type=Path)
    parser.add_argument("--rows", type=int, default=200, help="in each source")
    parser.add_argument("--keep", type=Path, help="a new folder for the bundles, the source rows and the results")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        store = str(folder / "odigraph.db")
        harvest([str(path) for path in arguments.exports], open_store(store), Path(scratch) / "cache")
        with odigraph.open(store) as graph:
            designs, scenarios = (
                graph.ask(convert, ConversionRequest("trial", from_scenarios=each)) for each in (False, True)
            )
            graph.ask(write_source_rows, designs.manifest, folder / "data", arguments.rows)
            volatile, drifted = graph.ask(volatile_columns), graph.ask(drifted_tables, designs)
        faults = [*run(designs, folder, "designs"), *run(scenarios, folder, "scenarios")]
        faults += compare(designs, folder, volatile, drifted)
    print(f"Not compared: {', '.join(sorted(volatile)) or 'nothing'}.", *faults, sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
