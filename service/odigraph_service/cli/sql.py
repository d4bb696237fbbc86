"""`odigraph sql`: the tracer on its own, with no store."""

from pathlib import Path
from typing import Annotated

import typer

from odigraph.config import ScriptSettings
from odigraph.names import dotted
from odigraph_loaders.sources.database_scripts.standalone import Report, read_schema, trace_files
from odigraph_service.cli.layout import table
from odigraph_service.cli.options import ReportFormat
from odigraph_service.cli.output import Line, Styled, print_json, print_lines

Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Scripts, traced together as a harvest would.")]
SchemaOption = Annotated[
    Path | None, typer.Option("--schema", metavar="S.json", help='The tables\' columns: {"SCHEMA.TABLE": [columns]}.')
]
DialectOption = Annotated[
    str | None,
    typer.Option(
        "--dialect",
        metavar="NAME",
        help="oracle, tsql, postgres, mysql, teradata, db2, hive, spark, snowflake or generic. "
        "By default it is recognised.",
    ),
]
EncodingOption = Annotated[
    str | None, typer.Option("--encoding", metavar="NAME", help="Of files that are not Unicode, such as cp1251.")
]


def command(
    files: Files,
    schema: SchemaOption = None,
    dialect: DialectOption = None,
    encoding: EncodingOption = None,
    output: ReportFormat = "text",
) -> None:
    """Trace SQL or PL/SQL files to column level, without a store.

    \b
    Examples:
      odigraph sql load_orders.sql
      odigraph sql pkg.pks pkg.pkb --schema tables.json --format json
    """
    report = trace_files(files, read_schema(schema) if schema else {}, ScriptSettings("*", None, dialect, encoding))
    if output == "json":
        print_json(report)
    else:
        print_lines(_lines(report))


def _lines(report: Report) -> list[Line]:
    rows = [
        (
            dotted(flow.source_schema, flow.source_table, flow.source_column),
            dotted(flow.target_schema, flow.target_table, flow.target_column),
            flow.subtype,
            f"{flow.job}:{flow.line}" if flow.line else flow.job,
        )
        for flow in report.flows
    ]
    lines: list[Line] = list(table(("Source", "Target", "How", "Where"), rows)) if rows else ["No flows."]
    lines += ["", f"Reads: {', '.join(report.reads) or 'nothing'}", f"Writes: {', '.join(report.writes) or 'nothing'}"]
    for gap in report.gaps:
        place = f"{gap.file}:{gap.line}" if gap.line else gap.file
        lines.append([Styled(f"Gap ({gap.reason})", "yellow"), f" {place}: {gap.detail}"])
    return lines
