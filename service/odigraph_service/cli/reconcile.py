"""`odigraph reconcile`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

import odigraph
from odigraph.assessment.settings import read_settings
from odigraph.comparison.rules import name_rules
from odigraph.config import load_config
from odigraph.errors import InputError
from odigraph.iterables import grouped
from odigraph.stores import DEFAULT_STORE
from odigraph.wording import counted, listed, some
from odigraph_service.bundle.selection import UnitChoice
from odigraph_service.cli.layout import heading, wrapped
from odigraph_service.cli.options import AllOption, ConfigOption, JobsOption, ReportFormat, StoreOption
from odigraph_service.cli.output import Line, Style, Styled, print_json, print_lines
from odigraph_service.cli.unity_options import MapOption
from odigraph_service.reconciliation.answer import (
    ChecksumDifference,
    FirstDifference,
    Measure,
    OmittedColumn,
    Reconciliation,
    TableValues,
    TableVerdict,
)
from odigraph_service.reconciliation.plan import RESULTS, ReconciliationPlan, write_plan
from odigraph_service.reconciliation.planning import DEFAULT_BUCKETS, ReconciliationRequest, plan_queries
from odigraph_service.reconciliation.verdicts import reconcile

MAX_BUCKETS = 10_000
_MOST_BUCKETS_SHOWN = 8
_STYLES: dict[TableVerdict, Style] = {TableVerdict.MATCH: "green", TableVerdict.DIFFERENT: "red"}
_INDENT = " " * 13


def command(
    saved: Annotated[
        Path | None, typer.Argument(metavar="[FOLDER]", help="Compare the results saved in this folder of queries.")
    ] = None,
    folder: Annotated[Path | None, typer.Option("--output", "-o", metavar="FOLDER", help="Write the queries.")] = None,
    wave: Annotated[int | None, typer.Option("--wave", metavar="N", help="Only this wave of the assessment.")] = None,
    table: Annotated[str | None, typer.Option("--for", metavar="TABLE", help="Only what delivers this table.")] = None,
    jobs: JobsOption = None,
    maps: MapOption = None,
    catalog: Annotated[
        str | None, typer.Option("--catalog", metavar="NAME", help="For the schemas that no rule names.")
    ] = None,
    keys: Annotated[
        list[str] | None, typer.Option("--key", metavar="TABLE=COLUMN,…", help="A table's key. Repeatable.")
    ] = None,
    skipped: Annotated[
        list[str] | None, typer.Option("--skip", metavar="COLUMN", help="Such as DW.*.BATCH_ID. Repeatable.")
    ] = None,
    buckets: Annotated[
        int, typer.Option("--buckets", min=1, max=MAX_BUCKETS, metavar="N", help="For each table.")
    ] = DEFAULT_BUCKETS,
    everything: AllOption = False,
    config: ConfigOption = None,
    store: StoreOption = DEFAULT_STORE,
    output: ReportFormat = "text",
) -> None:
    """Prove that migrated tables hold the same values on Oracle and on Databricks, without reading a row.

    With -o it writes a query of checksums for each table and system. Run them, and save their results in
    FOLDER/results. With FOLDER it compares those, and exits with 1 unless every loaded table matches.

    \b
    Examples:
      odigraph reconcile -o checks
      odigraph reconcile --for MART.DAILY_REVENUE -o revenue --buckets 256
    """
    if saved and not folder:
        if any((wave is not None, table, jobs, maps, catalog, keys, skipped, buckets != DEFAULT_BUCKETS)):
            raise InputError("Tables, names, keys and buckets are chosen when the queries are written, with -o.")
        answer = reconcile(saved)
        if output == "json":
            print_json(answer)
        else:
            print_lines(_verdict_lines(answer, everything=everything))
        raise typer.Exit(0 if answer.passed else 1)
    if saved or not folder:
        raise InputError("Give either -o FOLDER to write the queries, or FOLDER to compare their saved results.")
    if sum((wave is not None, table is not None, bool(jobs))) > 1:
        raise InputError("Give only one of --wave, --for and --job.")
    settings = load_config(config)
    request = ReconciliationRequest(
        UnitChoice(wave, table, jobs or ()),
        name_rules(maps or (), settings.unity),
        catalog,
        read_settings(settings.assess),
        buckets,
        dict(map(_key, keys or ())),
        [each.strip().upper() for each in skipped or ()],
    )
    with odigraph.open(store) as graph:
        plan, queries = graph.ask(plan_queries, request)
    write_plan(folder, plan, queries)
    if output == "json":
        print_json(plan)
    else:
        print_lines(_plan_lines(plan, folder))


def _key(text: str) -> tuple[str, tuple[str, ...]]:
    table, _, columns = text.upper().partition("=")
    if not columns.strip():
        raise InputError(f"--key {text} names no column. Write it as SCHEMA.TABLE=COLUMN,COLUMN.")
    return table.strip(), tuple(name.strip() for name in columns.split(","))


def _plan_lines(plan: ReconciliationPlan, folder: Path) -> Iterator[Line]:
    written = [table for table in plan.tables if not table.obstacle]
    sources = sum(table.is_source for table in written)
    tables = f"{counted(len(written) - sources, 'loaded table')} and {counted(sources, 'source')}"
    yield [Styled(f"Wrote queries for {tables} to {folder}.", "bold")]
    if incomplete := [table for table in written if table.omitted]:
        yield from heading("Not compared")
        for table in incomplete:
            yield from wrapped(f"{table.name}: {_omitted(table.omitted)}", "  ")
    if blocked := [table for table in plan.tables if table.obstacle and not table.is_source]:
        yield from heading("Without queries")
        for table in blocked:
            yield from wrapped(f"{table.name}: {table.obstacle}", "  ")
    yield ""
    yield f"Run the files in {folder / 'oracle'} and {folder / 'databricks'}, and save each result as CSV."
    yield f"Put those in {folder / RESULTS}, and then run: odigraph reconcile {folder}"


def _verdict_lines(answer: Reconciliation, *, everything: bool) -> Iterator[Line]:
    counts = Counter(table.verdict for table in answer.tables if not table.is_source)
    others = "".join(
        f", {counts[each]} {each}" for each in TableVerdict if counts[each] and each is not TableVerdict.MATCH
    )
    yield [Styled(f"{counts[TableVerdict.MATCH]} of {counted(counts.total(), 'loaded table')} match{others}.", "bold")]
    if origins := list(dict.fromkeys(origin for table in answer.tables for origin in table.origins)):
        yield from heading("Look here first")
        for origin in origins:
            yield from wrapped(_origin(origin), "  ")
    yield from heading("Tables")
    for table in answer.tables:
        if everything or not table.is_source or table.verdict not in (TableVerdict.MISSING, TableVerdict.UNCHECKED):
            yield from _table_lines(table, None if everything else _MOST_BUCKETS_SHOWN)
    if answer.unused_files:
        yield ""
        yield from wrapped(f"No result was found in: {some(answer.unused_files)}.")


def _origin(origin: FirstDifference) -> str:
    loader = f"is loaded by {some(origin.jobs)}" if origin.jobs else "is loaded by no job of ODI"
    doubt = f" Its inputs {some(origin.unproven_inputs)} are not shown to match." * bool(origin.unproven_inputs)
    return f"{origin.table} is the first table that differs, and {loader}.{doubt}"


def _table_lines(table: TableValues, most: int | None) -> Iterator[Line]:
    name = table.name + " (source)" * table.is_source
    yield ["  ", Styled(f"{table.verdict:11}", _STYLES.get(table.verdict, "yellow")), name]
    details = [_difference(each, most) for each in table.differences] or [table.reason]
    details += [f"The buckets are of {', '.join(table.key)}."] * bool(table.differences and table.key)
    if upstream := [each.table for each in table.origins if each.table != table.name]:
        details.append(f"Upstream, the difference starts in {some(upstream)}.")
    if table.verdict in (TableVerdict.MATCH, TableVerdict.PARTIAL, TableVerdict.DIFFERENT):
        details += [f"Not compared: {_omitted(table.omitted)}"] * bool(table.omitted)
    for detail in (*details, *(table.notes if table.differences else ())):
        yield from wrapped(detail, _INDENT)


def _omitted(columns: Iterable[OmittedColumn]) -> str:
    by_reason = grouped(columns, lambda each: each.reason)
    return "; ".join(f"{', '.join(each.column for each in own)} ({reason})" for reason, own in by_reason.items())


def _difference(difference: ChecksumDifference, most: int | None) -> str:
    counts = f"{difference.oracle or 0:,} on Oracle and {difference.databricks or 0:,} on Databricks"
    what = {
        Measure.ROWS: f"Rows: {counts}",
        Measure.KEYS: "Keys: as many rows, but other keys",
        Measure.NULLS: f"{difference.column}: nulls, {counts}",
        Measure.VALUES: f"{difference.column}: other values",
        Measure.COMBINATIONS: "Each column has the same values, but in other rows",
    }[difference.measure]
    numbers = listed([str(number) for number in difference.buckets], most)
    return f"{what}, in bucket{'s' * (len(difference.buckets) > 1)} {numbers}"
