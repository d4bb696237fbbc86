"""Compares a million lineage rows with a graph: CPU time against that of reading the CSV, and peak memory.

    python benchmarks/comparison.py [--rows N] [--tables N] [--narrow] [--distinct]

Each figure comes from a process of its own. It exits with 1 if a target is missed. It needs a Unix.
"""

import argparse
import json
import os
import random
import subprocess
import sys
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from odigraph import ids
from odigraph.model import Confidence, Flow, Graph, GraphInfo, Kind, Subtype, node_from
from odigraph.stores import open_store

MOST_TIMES_READING = 10
MOST_MEGABYTES = 1024
COLUMNS = 25
DATABASE = "oracle://warehouse.example:1521/dw"
READ_CSV = "import csv, sys\nfor row in csv.reader(open(sys.argv[1], encoding='utf-8', newline='')): pass"

# Each is filled from the source's schema, table and column, the same for the target, and the row's number.
NEEDED_FIELDS = {
    "source_table_full_name": "main.{0}.{1}",
    "source_column_name": "{2}",
    "target_table_full_name": "main.{3}.{4}",
    "target_column_name": "{5}",
}
OTHER_FIELDS = {
    **dict.fromkeys(("source_table_catalog", "target_table_catalog"), "main"),
    "source_table_schema": "{0}",
    "source_table_name": "{1}",
    "target_table_schema": "{3}",
    "target_table_name": "{4}",
    **dict.fromkeys(("source_path", "target_path"), "null"),
    **dict.fromkeys(("source_type", "target_type"), "TABLE"),
    **dict.fromkeys(("account_id", "metastore_id", "record_id", "event_id"), "{6}-0000-4000-8000-000000000000"),
    **dict.fromkeys(("workspace_id", "entity_id", "entity_run_id"), "10000000{6}"),
    "entity_type": "JOB",
    "created_by": "etl@example.com",
    "event_time": "2025-01-31T01:30:00.000+00:00",
    "event_date": "2025-01-31",
    "direct_access": "true",
}

End = tuple[str, str, str]


def graph(tables: int) -> Graph:
    """STG.Tn flows into DW.Tn, column by column."""
    nodes, flows = [], []
    for number in range(tables):
        job, table = ids.node_id(Kind.MAPPING, "P", f"LOAD_{number}"), f"T{number}"
        nodes.append(node_from(job, Kind.MAPPING, f"LOAD_{number}"))
        datasets = {schema: ids.node_id(Kind.DATASET, DATABASE, schema, table) for schema in ("STG", "DW")}
        for schema, dataset in datasets.items():
            place = {"database": DATABASE, "schema": schema, "table": table}
            nodes.append(node_from(dataset, Kind.DATASET, f"{schema}.{table}", place))
        for column in range(COLUMNS):
            source, target = (ids.column_id(dataset, f"COLUMN_{column}") for dataset in datasets.values())
            nodes += [node_from(end, Kind.COLUMN, ".".join(ids.parts(end)[1:])) for end in (source, target)]
            flows.append(Flow(source, target, Subtype.IDENTITY, Confidence.EXACT, job, None, 1, f"S.COLUMN_{column}"))
    return Graph(GraphInfo("GLOBAL", "2025-01-01T00:00:00+00:00", (), {"mapping": tables}), nodes, [], flows)


def migration(tables: int) -> Iterator[tuple[End, End]]:
    """Every second table goes through a silver layer, and every hundredth has one column wired wrongly."""
    for number in range(tables):
        for column in range(COLUMNS):
            origin = 1 if column == 0 and number % 100 == 0 else column
            source, target = ("bronze", f"t{number}", f"column_{origin}"), ("gold", f"t{number}", f"column_{column}")
            silver = ("silver", *target[1:])
            yield from [(source, silver), (silver, target)] if number % 2 else [(source, target)]


def other_teams() -> Iterator[tuple[End, End]]:
    """Flows that never repeat, and have nothing to do with ODI."""
    for number in range(sys.maxsize):
        table, column = divmod(number, 50)
        yield ("raw", f"events_{table}", f"field_{column}"), ("lab", f"features_{table}", f"field_{column}")


def write_lineage(path: Path, options: argparse.Namespace) -> None:
    flows = list(migration(options.tables))
    flows += islice(other_teams() if options.distinct else cycle(flows[:]), options.rows - len(flows))
    random.Random(1).shuffle(flows)
    fields = NEEDED_FIELDS if options.narrow else NEEDED_FIELDS | OTHER_FIELDS
    line = ",".join(fields.values()) + "\r\n"
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(fields) + "\r\n")
        for number, (source, target) in enumerate(flows):
            file.write(line.format(*source, *target, 10**7 + number))


def measured(output: Path, *arguments: object) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    with output.open("wb") as file:
        child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=file, cwd=output.parent)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--tables", type=int, default=2000, help=f"ODI's targets, of {COLUMNS} columns each")
    parser.add_argument(
        "--narrow", action="store_true", help="only the four needed columns, not all that the system table has"
    )
    parser.add_argument("--distinct", action="store_true", help="no row repeats a flow")
    parser.add_argument("--write", type=Path, metavar="FOLDER", help="only write the inputs")
    options = parser.parse_args()
    if options.write:
        open_store(str(options.write / "odigraph.db")).replace(graph(options.tables))
        write_lineage(options.write / "lineage.csv", options)
        return

    with TemporaryDirectory() as scratch:
        # Apart, since a child's peak memory starts at its parent's.
        subprocess.run([sys.executable, __file__, *sys.argv[1:], "--write", scratch], check=True)
        lineage, output = Path(scratch, "lineage.csv"), Path(scratch, "result.json")
        reading, _ = measured(output, "-c", READ_CSV, lineage)
        command = "compare unity --map STG=main.bronze --map DW=main.gold --format json --store odigraph.db --lineage"
        seconds, megabytes = measured(output, "-m", "odigraph_service", *command.split(), lineage)
        summary, size = json.loads(output.read_bytes())["summary"], lineage.stat().st_size
    wrong = len(range(0, options.tables, 100))
    if (summary["not_observed"], summary["only_in_unity"], summary["not_migrated"]) != (wrong, wrong, 0):
        sys.exit(f"Wrong result: {summary}")
    print(f"{summary['lineage_rows']:,} rows ({size / 2**20:,.0f} MB) against {summary['flows']:,} flows")
    print(
        f"csv.reader alone {reading:.1f} s; compare {seconds:.1f} s, {seconds / reading:.1f} times; {megabytes:.0f} MB"
    )
    sys.exit(seconds > MOST_TIMES_READING * reading or megabytes > MOST_MEGABYTES)


if __name__ == "__main__":
    main()
