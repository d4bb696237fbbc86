"""Makes up source rows that get through an estate's filters and joins.

Every number of row N is N, and every date is N days after one day, so that keys match from table to table. A column
that some SQL compares with literals takes those, and one that it reads as a date is written in that format.
"""

import csv
import random
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.logic.storage import loads_of
from odigraph.model import (
    ColumnNode,
    DatasetNode,
    FileLayout,
    FlowType,
    ReadEdge,
    StepNode,
    Subtype,
)
from odigraph.stores.protocol import Snapshot
from odigraph_service.bundle.manifest import Manifest

_FIRST_DAY = datetime(2020, 1, 1)
_LITERAL = r"(?:'[^']*'|\d+\b)"
_COMPARED = re.compile(rf"(\w+)\)?\s*(?:=|\bLIKE\b|\bIN\s*\(|\bWHEN\b)\s*({_LITERAL}(?:\s*,\s*{_LITERAL})*)", re.I)
_READ_AS_DATE = re.compile(r"TO_(?:DATE|TIMESTAMP)\s*\((?:\s*\w+\s*\()*\s*(?:\w+\.)?(\w+)[^']*?'([^']+)'", re.I)
_DATE_NAME = re.compile(r"^DATE|(?<!K_)DATE$", re.IGNORECASE)
"""Where no model gives the types: HIREDATE is a date, and TK_DATE is a key."""
_CODES = {
    "yyyy": "%Y",
    "rrrr": "%Y",
    "hh24": "%H",
    "mon": "%b",
    "mm": "%m",
    "dd": "%d",
    "hh": "%H",
    "mi": "%M",
    "ss": "%S",
    "yy": "%y",
}


@dataclass
class Hint:
    literals: dict[str, None] = field(default_factory=dict)
    date_format: str = ""
    digits: int = 30
    """The most that fit into it, and into each column that it is copied to."""


def write_source_rows(snapshot: Snapshot, manifest: Manifest, folder: Path, rows: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    columns = grouped(snapshot.scan_nodes(ColumnNode), lambda column: ids.dataset_of(column.id))
    hints = _hints(snapshot, columns)
    tables = {table.odi_name: table for table in manifest.tables if not table.written and not table.view}
    files = {file.odi_name for file in manifest.files}
    for dataset in snapshot.scan_nodes(DatasetNode):
        own = {column.column.upper(): column for column in columns[dataset.id]}
        if (layout := dataset.layout) and dataset.table in files:
            for each in (each for each in layout.fields if each.format):
                hints[own[each.name.upper()].id].date_format = (each.format or "").replace("mm", "mi")
            fields = [own[each.name.upper()] for each in layout.fields]
            _write_file(folder / dataset.table, layout, _rows(fields, hints, rows))
        elif table := tables.get(dataset.name):
            fields = [own[each.odi_name.upper()] for each in table.columns if each.odi_name.upper() in own]
            with (folder / f"{dataset.name}.csv").open("w", newline="", encoding="utf-8") as out:
                csv.writer(out).writerows([[each.column for each in fields], *_rows(fields, hints, rows)])


def _hints(snapshot: Snapshot, columns: dict[str, list[ColumnNode]]) -> dict[str, Hint]:
    hints: dict[str, Hint] = defaultdict(Hint)
    reads = grouped(snapshot.scan_edges(ReadEdge), lambda edge: edge.step)
    for step in snapshot.scan_nodes(StepNode):
        texts = [step.sql or "", step.source_sql or ""]
        sql = " ".join([*texts, *(load.query.sql for load in loads_of(step) if load.query)])
        read = grouped(
            (each for edge in reads[step.id] for each in columns[edge.target]),
            lambda each: each.column.upper(),
        )
        for name, literals in _COMPARED.findall(sql):
            for column in read[name.upper()]:
                hints[column.id].literals |= dict.fromkeys(each.strip("'%") for each in re.findall(_LITERAL, literals))
        for name, date_format in _READ_AS_DATE.findall(sql):
            for column in read[name.upper()]:
                hints[column.id].date_format = date_format
    sources = grouped(
        (flow for flow in snapshot.scan_flows() if flow.subtype.type is FlowType.DIRECT), lambda flow: flow.target
    )
    for column in (column for own in columns.values() for column in own):
        size = [int(each) for each in re.findall(r"\b\d+", column.type or "")]
        hints[column.id].digits = min(size[0] - sum(size[1:]), Hint.digits) if size else Hint.digits
    queue = list(hints)
    for column in queue:
        for flow in sources[column]:
            own, later = hints[flow.source], hints[column]
            digits = min(own.digits, later.digits) if flow.subtype is Subtype.IDENTITY else own.digits
            hints[flow.source] = Hint(own.literals | later.literals, own.date_format or later.date_format, digits)
            queue += [flow.source] if hints[flow.source] != own else []
    return hints


def _rows(columns: list[ColumnNode], hints: dict[str, Hint], count: int) -> list[list[str]]:
    return [[_value(column, hints[column.id], number) for column in columns] for number in range(1, count + 1)]


def _value(column: ColumnNode, hint: Hint, number: int) -> str:
    type_, day = (column.type or "").upper(), _FIRST_DAY + timedelta(number)
    is_date = type_.startswith(("DATE", "TIMESTAMP")) if type_ else bool(_DATE_NAME.search(column.column))
    if hint.date_format and (not is_date or column.database == "file"):
        return day.strftime(
            re.sub(
                "|".join(_CODES), lambda code: _CODES[code[0].lower()], hint.date_format.replace('"', ""), flags=re.I
            )
        )
    if is_date:
        return f"{day:%Y-%m-%d %H:%M:%S}"
    literals = [
        each
        for each in hint.literals
        if each and len(each) <= hint.digits and (each.isdigit() or not type_.startswith("NUM"))
    ]
    return random.Random(f"{column.id}{number}").choice(literals) if literals else str(number % 10**hint.digits)


def _write_file(path: Path, layout: FileLayout, rows: list[list[str]]) -> None:
    def line(row: list[str]) -> str:
        if not layout.is_fixed_width:
            return (layout.separator or "").join(row)
        text = ""
        for each, value in sorted(zip(layout.fields, row, strict=True), key=lambda pair: pair[0].start or 0):
            text = text.ljust((each.start or 1) - 1) + value[: each.width].ljust(each.width or 0)
        return text

    lines = [*["heading"] * layout.header_rows, *map(line, rows)]
    path.write_bytes("".join(each + (layout.row_separator or "\n") for each in lines).encode())
