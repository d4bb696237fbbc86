"""Traces scripts without a repository, against a plain list of tables."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from odigraph.errors import InputError
from odigraph.gap_reasons import Reason
from odigraph.model import Confidence, Operation
from odigraph.queries.records import FlowRecord
from odigraph.text import read_text
from odigraph_loaders.names import ObjectName, Resolved, StoredCode
from odigraph_loaders.repository.redaction import redact
from odigraph_loaders.repository.scripts import tidied
from odigraph_loaders.sql import Tracer
from odigraph_loaders.sql.dialects import Dialect, dialect_named
from odigraph_loaders.trace import Table, TracedFlow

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


class ListedNames:
    """Implements `Names`. A name matches in its own letter case or, failing that, in any."""

    def __init__(self, schema: Schema, dialect: Dialect) -> None:
        self._ignores_case = dialect.ignores_case
        self._by_name: dict[str, list[Resolved]] = {}
        for dotted, columns in schema.items():
            # A list typed in one case means unquoted names.
            uniform = all(name == name.lower() for name in (dotted, *columns))
            spell = dialect.fold if uniform else str
            *qualifiers, name = (part.strip().strip('"') for part in spell(dotted).split("."))
            table = Table(".".join(qualifiers[:-1]), "".join(qualifiers[-1:]), name, ignores_case=dialect.ignores_case)
            self._by_name.setdefault(name.upper(), []).append(Resolved(table, tuple(map(spell, columns)) or None))

    def table(self, name: ObjectName) -> Resolved:
        written = f"{name.name}@{name.link}" if name.link else name.name
        found = self._listed(name._replace(name=written))
        table = Table(name.catalog or "", name.schema or "", written, ignores_case=self._ignores_case)
        return (found or Resolved(table))._replace(unknown_link=name.link)

    def _listed(self, name: ObjectName) -> Resolved | None:
        named = self._by_name.get(name.name.upper(), [])
        if name.catalog:
            named = [entry for entry in named if entry.table.database.upper() in ("", name.catalog.upper())]
        found = [entry for entry in named if entry.table.schema.upper() == (name.schema or "").upper()]
        if found:
            return next((entry for entry in found if entry.table.name == name.name), found[0])
        return named[0]._replace(confidence=Confidence.INFERRED) if len(named) == 1 and not name.schema else None

    def view_bases(self, view: Table) -> None:
        return None

    def stored_code(self, name: ObjectName) -> StoredCode | None:
        return None

    def sequence(self, name: ObjectName) -> str | None:
        return None

    def known_tables(self, names: Iterable[ObjectName]) -> list[Table]:
        return list(dict.fromkeys(found.table for name in names if (found := self._listed(name))))


def trace_files(paths: Sequence[Path], schema: Schema, dialect: str) -> Report:
    rules = dialect_named(dialect)
    tracer, names = Tracer(), ListedNames(schema, rules)
    flows, gaps, reads, writes = [], [], set[str](), set[str]()
    for path in paths:
        trace = tracer.trace(redact(tidied(read_text(path))), rules.name, names)
        flows += sorted({_record(flow, str(path)) for flow in trace.flows}, key=_reading_order)
        for access in trace.accesses:
            (reads if access.operation is Operation.SELECT else writes).add(str(access.table))
        for gap in sorted(trace.gaps, key=lambda gap: (gap.line or 0, gap.reason, gap.detail)):
            gaps.append(FileGap(str(path), gap.line, gap.reason, gap.detail, sorted(map(str, gap.mentions))))
    return Report(flows, sorted(reads), sorted(writes), gaps)


def _record(flow: TracedFlow, file: str) -> FlowRecord:
    (source, column, subtype, confidence), target = flow.origin, flow.target
    return FlowRecord(
        *(source.database or None, source.schema or None, source.name, column),
        *(target.database or None, target.schema or None, target.name, column and flow.column),
        type=subtype.type,
        subtype=subtype,
        job_kind=None,
        job=file,
        version=None,
        step=None,
        line=flow.line,
        expression=flow.expression,
        confidence=confidence,
    )


def _reading_order(flow: FlowRecord) -> tuple[int, str, bool, str, str]:
    return flow.line or 0, flow.target_table, flow.target_column is None, flow.target_column or "", repr(flow)
