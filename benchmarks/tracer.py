"""Times the SQL tracer beside parsing alone, sqlglot.lineage and DataHub's parser, and shows how it scales.

    python -m benchmarks.tracer [--datahub PYTHON]

DataHub pins its own sqlglot, so PYTHON is the interpreter of another environment, with `acryl-datahub[sql-parser]`.
All figures are CPU time, the best of several rounds. The exit code is 1 if a target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import sqlglot
from sqlglot.lineage import lineage

from odigraph_loaders.names import ObjectName, ResolvedTable
from odigraph_loaders.sql import Tracer
from odigraph_loaders.trace import Table

WIDTH = 300
COLUMNS = tuple(f"C{number}" for number in range(1600))
SCHEMA = {"ORDERS": COLUMNS[:12], "LINES": COLUMNS[:12], "FACT": COLUMNS[:12]}
SCHEMA |= {"WIDE": COLUMNS[:WIDTH], "WIDE_FACT": COLUMNS[:WIDTH]}

MAX_TIMES_PARSING, MIN_TIMES_LINEAGE, MIN_TIMES_DATAHUB = 2.5, 2, 10
MAX_GROWTH = 1.6
"""Of the time per unit, when the size is multiplied by eight."""

_FORMS = ("{a}", "{a}", "{a}", "NVL({a}, 0)", "ROUND({a} * {b}, 2)", "CASE WHEN {a} > 0 THEN {b} ELSE 0 END")
_SMALL = (
    "SELECT o.c0, UPPER(TRIM(o.c1)), o.c2 + o.c3 FROM dw.orders o WHERE o.c4 = 'Y'",
    "SELECT o.c0, MAX(o.c1), SUM(l.c2 * l.c3) FROM dw.orders o JOIN dw.lines l ON l.c0 = o.c0 GROUP BY o.c0",
    "WITH r AS (SELECT c0, c1, ROW_NUMBER() OVER (PARTITION BY c0 ORDER BY c2) n FROM dw.orders) "
    "SELECT c0, c1, n FROM r WHERE n = 1",
    "SELECT c0, c1, c2 FROM dw.orders UNION ALL SELECT c3, CASE WHEN c4 > 0 THEN c5 END, c6 FROM dw.lines",
)


class Tables:
    """Any other table has all of COLUMNS."""

    def table(self, name: ObjectName) -> ResolvedTable:
        return ResolvedTable(Table("", name.schema or "", name.name), SCHEMA.get(name.name, COLUMNS))

    def view_bases(self, view: Table) -> None:
        return None

    def stored_code(self, name: ObjectName) -> None:
        return None

    def sequence(self, name: ObjectName) -> None:
        return None

    def known_tables(self, names: Iterable[ObjectName]) -> list[Table]:
        return []


def wide(width: int, source: str = "wide", target: str = "wide_fact") -> str:
    """As ODI generates it: expressions in an inline view over a join."""
    names = ", ".join(COLUMNS[:width])
    items = (_FORMS[at % len(_FORMS)].format(a=f"w.C{at}", b=f"o.C{at % 12}") + f" C{at}" for at in range(width))
    view = f"SELECT {', '.join(items)} FROM dw.{source} w JOIN dw.orders o ON o.C0 = w.C0 WHERE w.C1 > 0"
    return f"INSERT INTO dw.{target} ({names}) SELECT {names} FROM ({view}) v"


def joined(count: int) -> str:
    joins = " ".join(f"JOIN dw.t{at} ON t{at}.c0 = t{at - 1}.c1" for at in range(1, count))
    return f"INSERT INTO dw.fact (c0) SELECT {' + '.join(f't{at}.c2' for at in range(count))} FROM dw.t0 {joins}"


def chained(depth: int) -> str:
    steps = (f"s{at} AS (SELECT c0 + 1 c0, c1 FROM s{at - 1} WHERE c1 > {at})" for at in range(1, depth))
    start = "INSERT INTO dw.fact (c0) WITH s0 AS (SELECT c0, c1 FROM dw.orders)"
    return f"{start}, {', '.join(steps)} SELECT c0 FROM s{depth - 1}"


def trace(sql: str) -> None:
    result = Tracer().trace(sql, "oracle", Tables())
    if result.gaps or not result.flows:
        raise SystemExit(f"The tracer failed: {result.gaps}")


def parse(sql: str) -> None:
    sqlglot.parse_one(sql, dialect="oracle")


def sqlglot_lineage(**options: Any) -> Callable[[str], object]:
    """All columns in one call, with the schema built once. It only takes the query."""
    tables = {table: dict.fromkeys(columns, "NUMBER") for table, columns in SCHEMA.items()}
    schema = sqlglot.MappingSchema({"DW": tables}, dialect="oracle")

    def run(sql: str) -> object:
        query = sqlglot.parse_one(sql, dialect="oracle").expression
        for at, selected in enumerate(query.selects):
            if not selected.alias_or_name:
                selected.replace(selected.as_(f"unnamed{at}"))
        return lineage(None, query, schema=schema, dialect="oracle", **options)

    return run


def seconds(*workloads: tuple[Callable[[str], object], Sequence[str]]) -> list[float]:
    """Per statement, for each workload. They take turns, so that a busy machine slows them alike."""
    best = [float("inf")] * len(workloads)
    for _ in range(25):
        for index, (run, statements) in enumerate(workloads):
            if 1 < best[index] < float("inf"):
                continue  # Once is enough for what takes seconds.
            count, start = 0, time.process_time()
            while (spent := time.process_time() - start) < 0.06:
                for sql in statements:
                    run(sql)
                count += len(statements)
            best[index] = min(best[index], spent / count)
    return best


def datahub_seconds(python: str, statements: Sequence[str]) -> float:
    done = subprocess.run(
        [python, str(Path(__file__).with_name("datahub_peer.py"))],
        input=json.dumps({"schema": SCHEMA, "statements": statements}),
        env=os.environ | {"DATAHUB_TELEMETRY_ENABLED": "false"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return float(done.stdout)


def compare(label: str, statements: Sequence[str], datahub: str | None) -> bool:
    runs = trace, parse, sqlglot_lineage(), sqlglot_lineage(copy=False, trim_selects=False)
    own, parsing, default, tuned = seconds(*((run, statements) for run in runs))
    print(f"{label}: {own * 1e3:.3f} ms a statement, {own / parsing:.2f} times parsing alone ({parsing * 1e3:.3f} ms)")
    peers = {"sqlglot.lineage": (default, MIN_TIMES_LINEAGE), "the same, without copying or trimming": (tuned, 1)}
    if datahub:
        peers["DataHub"] = datahub_seconds(datahub, statements), MIN_TIMES_DATAHUB
    for name, (theirs, _) in peers.items():
        print(f"  {theirs / own:.1f} times as fast as {name} ({theirs * 1e3:.3f} ms)")
    return own / parsing <= MAX_TIMES_PARSING and all(theirs / own >= target for theirs, target in peers.values())


def scale(label: str, statement: Callable[[int], str], size: int) -> bool:
    counts = size, size * 2, size * 4, size * 8
    totals = seconds(*((trace, [statement(count)]) for count in counts))
    each = {count: total / count for count, total in zip(counts, totals, strict=True)}
    print(f"{label}: " + ", ".join(f"{cost * 1e6:.0f} us each of {count}" for count, cost in each.items()))
    return each[size * 8] / each[size] <= MAX_GROWTH


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--datahub", metavar="PYTHON")
    datahub = parser.parse_args().datahub
    print(f"sqlglot {version('sqlglot')}, Python {sys.version.split()[0]}")
    results = [
        compare("Small", [f"INSERT INTO dw.fact (c0, c1, c2) {query}" for query in _SMALL], datahub),
        compare(f"{WIDTH} columns", [wide(WIDTH)], datahub),
        scale("Columns", lambda width: wide(width, "widest", "widest_fact"), 200),
        scale("Joins", joined, 25),
        scale("CTEs", chained, 50),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
