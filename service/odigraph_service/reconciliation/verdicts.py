"""Compares the saved results of the two systems, and follows each difference upstream."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from odigraph.walks import groups_in_order
from odigraph.wording import counted, some
from odigraph_service.reconciliation.answer import (
    ChecksumDifference,
    FirstDifference,
    Measure,
    Reconciliation,
    TableValues,
    TableVerdict,
)
from odigraph_service.reconciliation.plan import RESULTS, TablePlan, read_plan
from odigraph_service.reconciliation.results import Bucket, SavedResult, read_results

_NO_ROWS = Bucket(0, 0, {})


def reconcile(folder: Path) -> Reconciliation:
    """Judges the results that are saved in a folder of queries."""
    plan = read_plan(folder)
    results, useless = read_results(folder / RESULTS)
    tables = {table.id: _judge(table, results) for table in plan.tables}
    inputs = {table.id: table.inputs for table in plan.tables}
    for table, origins in _origins(tables, inputs).items():
        tables[table] = replace(tables[table], origins=origins)
    passed = all(
        each.verdict is not TableVerdict.DIFFERENT if each.is_source else each.verdict is TableVerdict.MATCH
        for each in tables.values()
    )
    return Reconciliation(plan.harvested_at, passed, tuple(tables.values()), tuple(useless))


def _judge(table: TablePlan, results: Mapping[tuple[str, str], SavedResult]) -> TableValues:
    answer = TableValues(
        table.id,
        table.name,
        table.delta_name,
        TableVerdict.UNCHECKED,
        table.obstacle,
        table.jobs,
        table.is_source,
        table.key,
        table.omitted,
        notes=table.notes,
    )
    if table.obstacle:
        return answer
    if lacking := [each for system in ("oracle", "databricks") if (each := _lacking(table, system, results))]:
        return replace(answer, verdict=TableVerdict.MISSING, reason=" ".join(lacking))
    oracle, databricks = (
        {number: bucket for number, bucket in results[system, table.query_id].buckets.items() if number is not None}
        for system in ("oracle", "databricks")
    )
    rows, other_rows = (sum(bucket.rows for bucket in side.values()) for side in (oracle, databricks))
    answer = replace(answer, oracle_rows=rows, databricks_rows=other_rows)
    if differences := tuple(_differences(table, oracle, databricks)):
        subjects = dict.fromkeys(each.column or f"the {each.measure}" for each in differences)
        return replace(
            answer, verdict=TableVerdict.DIFFERENT, reason=f"It differs in {some(subjects)}.", differences=differences
        )
    if not rows:
        return replace(
            answer, verdict=TableVerdict.EMPTY, reason="It has no rows on either side, which proves nothing."
        )
    agreed = f"{counted(rows, 'row')} agree{'s' * (rows == 1)} in {counted(len(table.columns), 'column')}"
    unproven = [each.column for each in table.omitted if not each.by_rule]
    if unproven or not table.columns:
        return replace(
            answer, verdict=TableVerdict.PARTIAL, reason=f"{agreed}, but not all that it holds was compared."
        )
    return replace(answer, verdict=TableVerdict.MATCH, reason=f"{agreed}.")


def _lacking(table: TablePlan, system: str, results: Mapping[tuple[str, str], SavedResult]) -> str | None:
    result, stem = results.get((system, table.query_id)), table.query_id.partition(":")[0]
    if result is None:
        older = next(
            (each for (own, query), each in results.items() if own == system and query.startswith(f"{stem}:")), None
        )
        if older:
            return f"{older.path.name} is the result of an earlier query: run {system}/{table.file} again."
        return f"No result of {system}/{table.file} is saved."
    if len(result.buckets) != result.lines:
        return f"{result.path.name} has {len(result.buckets)} of the {result.lines} lines of {system}/{table.file}."
    for _, heading in table.columns:
        if any(bucket.rows and heading not in bucket.cells for bucket in result.buckets.values()):
            return f"{result.path.name} lacks the column {heading}."
    return None


def _differences(
    table: TablePlan, oracle: Mapping[int, Bucket], databricks: Mapping[int, Bucket]
) -> Iterator[ChecksumDifference]:
    """Where a bucket has other rows, all its checksums differ, so only the rows are named."""
    found: defaultdict[tuple[Measure, str | None], list[tuple[int, int, int]]] = defaultdict(list)
    for number in sorted(oracle.keys() | databricks.keys()):
        old, new = oracle.get(number, _NO_ROWS), databricks.get(number, _NO_ROWS)
        if old.rows != new.rows:
            found[Measure.ROWS, None].append((number, old.rows, new.rows))
        elif old.rows and (old.keys, old.cells["KEY_SUM"]) != (new.keys, new.cells["KEY_SUM"]):
            found[Measure.KEYS, None].append((number, 0, 0))
        elif old.rows:
            changed = [(name, old.cells[h], new.cells[h]) for name, h in table.columns if old.cells[h] != new.cells[h]]
            for name, before, after in changed:
                measure = Measure.VALUES if before.nulls == after.nulls else Measure.NULLS
                found[measure, name].append((number, before.nulls, after.nulls))
            if not changed and old.cells["ROW_SUM"] != new.cells["ROW_SUM"]:
                found[Measure.COMBINATIONS, None].append((number, 0, 0))
    for (measure, column), places in found.items():
        buckets, before_counts, after_counts = zip(*places, strict=True)
        is_counted = measure in (Measure.ROWS, Measure.NULLS)
        yield ChecksumDifference(
            measure, column, buckets, *((sum(before_counts), sum(after_counts)) if is_counted else ())
        )


def _origins(
    tables: Mapping[str, TableValues], inputs: Mapping[str, tuple[str, ...]]
) -> dict[str, tuple[FirstDifference, ...]]:
    """A table that matches stops the walk. Tables that load each other and differ are all origins."""
    open_inputs = {
        table: [each for each in inputs[table] if each in tables and tables[each].verdict is not TableVerdict.MATCH]
        for table in tables
        if tables[table].verdict is not TableVerdict.MATCH
    }
    found: dict[str, dict[FirstDifference, None]] = {}
    for group in groups_in_order(open_inputs):
        origins = {origin: None for table in group for each in open_inputs[table] for origin in found.get(each, ())}
        origins = origins or {
            FirstDifference(
                tables[table].name, tables[table].jobs, tuple(tables[each].name for each in open_inputs[table])
            ): None
            for table in group
            if tables[table].verdict is TableVerdict.DIFFERENT
        }
        found |= dict.fromkeys(group, origins)
    return {
        table: tuple(origins) for table, origins in found.items() if tables[table].verdict is TableVerdict.DIFFERENT
    }
