"""Traces scripts without a repository, against a plain list of tables."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import cast

from odigraph.config import Config, ScriptSettings
from odigraph.errors import InputError
from odigraph.gap_reasons import Reason
from odigraph.model import Operation
from odigraph.queries.records import FlowRecord
from odigraph.text import read_bytes, read_text
from odigraph_loaders.reading.files import ScriptFile, Skipped, script_file
from odigraph_loaders.repository.objects import Head, Repository
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.resolving.technologies import technology_of
from odigraph_loaders.sources.database_scripts.loader import DatabaseCode
from odigraph_loaders.sources.database_scripts.locations import Locator
from odigraph_loaders.sql.dialects import dialect_named, dialect_of
from odigraph_loaders.sql.syntax.source import object_name
from odigraph_loaders.trace import Gap, Table, TracedFlow

Schema = Mapping[str, Sequence[str]]


@dataclass(frozen=True, slots=True)
class FileGap:
    file: str
    line: int | None
    reason: Reason
    detail: str
    mentions: list[str]


@dataclass(frozen=True, slots=True)
class Report:
    flows: list[FlowRecord]
    """Each has its file as its `job`."""
    reads: list[str]
    writes: list[str]
    gaps: list[FileGap]


def read_schema(path: Path) -> Schema:
    try:
        schema = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from error
    if not isinstance(schema, dict):
        raise InputError(f'{path}: must be an object such as {{"SCHEMA.TABLE": ["COLUMN"]}}')
    for name, columns in schema.items():
        if not isinstance(columns, list | dict) or not all(isinstance(column, str) for column in columns):
            raise InputError(f"{path}: {name} must have a list of column names")
    return {name: list(columns) for name, columns in schema.items()}


class _NoRepository:
    def heads(self, table: str) -> Sequence[Head]:
        return ()


def listed_catalog(schema: Schema, technology: str, code: str = "") -> Catalog:
    """A listed name is taken as unquoted, unless `code` has it in quotes."""
    catalog = Catalog(cast(Repository, _NoRepository()), Config())
    dialect, rules = dialect_named(dialect_of(technology)), technology_of(technology)
    for dotted, columns in schema.items():
        parts = (part.strip().strip('"') for part in dotted.split("."))
        name = object_name(tuple(part if f'"{part}"' in code else dialect.fold(part) for part in parts))
        database = f"catalog:{name.catalog.lower()}" if name.catalog and rules.has_catalogs else ""
        table = Table(database, name.schema or rules.default_schema or "", name.name, False, rules.case == "ignored")
        is_unquoted = all(each == each.lower() for each in (dotted, *columns))
        catalog.declare_table(table, map(dialect.fold, columns) if is_unquoted else columns)
    return catalog


def trace_files(paths: Sequence[Path], schema: Schema, settings: ScriptSettings) -> Report:
    """It takes a harvest's own path, up to the steps that a harvest would store."""
    files = [script_file(read_bytes(path), str(path), "sql", (settings,)) for path in dict.fromkeys(paths)]
    if binary := [file.label for file in files if isinstance(file, Skipped)]:
        raise InputError(f"{binary[0]}: is not a text file")
    scripts = [file.script for file in files if isinstance(file, ScriptFile)]
    technology = Locator(listed_catalog({}, ""), scripts).technology(scripts[0])
    catalog = listed_catalog(schema, technology, "".join(script.text for script in scripts))
    database = DatabaseCode(scripts, cast(Repository, _NoRepository()), catalog, Config())
    flows, gaps, reads, writes = set(), list[FileGap](), set[str](), set[str]()
    for step in chain.from_iterable(database.steps(with_idle_scripts=True)):
        trace = database.folded(step)
        flows |= {_record(flow, *step.place_of(flow.line or 1)) for flow in trace.flows}
        gaps += (_file_gap(gap, *step.place_of(gap.line or 1)) for gap in trace.gaps)
        for access in step.trace.accesses:
            (reads if access.operation is Operation.SELECT else writes).add(str(access.table))
    gaps += (_file_gap(gap, file, gap.line) for file, gap in database.gaps())
    order = {script.label: position for position, script in enumerate(scripts)}
    return Report(
        sorted(flows, key=lambda flow: (order[flow.job or ""], _reading_order(flow))),
        sorted(reads),
        sorted(writes),
        sorted(gaps, key=lambda gap: (order[gap.file], gap.line or 0, gap.reason, gap.detail)),
    )


def _file_gap(gap: Gap, file: str, line: int | None) -> FileGap:
    return FileGap(file, line, gap.reason, gap.detail, sorted(map(str, gap.mentions)))


def _record(flow: TracedFlow, file: str, line: int) -> FlowRecord:
    (source, column, subtype, confidence), target = flow.origin, flow.target
    return FlowRecord(
        *(source.database.removeprefix("catalog:") or None, source.schema or None, source.name, column),
        *(target.database.removeprefix("catalog:") or None, target.schema or None, target.name, column and flow.column),
        type=subtype.type,
        subtype=subtype,
        job_kind=None,
        job=file,
        version=None,
        step=None,
        line=line,
        expression=flow.expression,
        confidence=confidence,
    )


def _reading_order(flow: FlowRecord) -> tuple[int, str, bool, str, str]:
    return flow.line or 0, flow.target_table, flow.target_column is None, flow.target_column or "", repr(flow)
