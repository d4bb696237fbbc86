"""A rehearsal's rows, in and out, as CSV files under ODI's names."""

import csv
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from pathlib import Path

from odigraph.errors import InputError
from odigraph_loaders.sql.databricks import quote_name, quote_text
from odigraph_service.bundle.manifest import ManifestColumn, ManifestTable
from odigraph_service.rehearsal.warehouse import Warehouse
from odigraph_service.saved_rows import read_rows

_MARKER = ".odigraph-rehearsal"
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", re.ASCII)
_NUMERIC_TYPES = ("DECIMAL", "INT", "BIGINT", "SMALLINT")
# Only spellings in which the day cannot be taken for the month.
_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%d-%b-%Y", "%d %b %Y", "%d.%m.%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y")
_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f")


def file_name(table: ManifestTable) -> str:
    return re.sub(r"[/\\\0]", "_", table.odi_name) + ".csv"


def prepare_rows(path: Path, table: ManifestTable, staged: Path) -> None:
    """Checks a table's file before Spark starts, and writes its rows as JSON lines."""
    columns = {column.odi_name.upper(): column for column in table.columns}
    saved = read_rows(path, columns)
    # The database may have more columns than ODI knows. But beside a missing one, an unknown one may be a typo.
    if (unknown := [name for name in saved.header if name and name not in columns]) and columns.keys() - saved.header:
        raise InputError(f"{path}: {table.odi_name} has no column {unknown[0]}. It has {', '.join(columns)}.")
    places = {name: f"c{place}" for place, name in enumerate(columns)}
    with staged.open("w", encoding="utf-8") as out:
        for line, cells in saved.rows:
            try:
                row = {
                    places[n]: _cell(cell, columns[n])
                    for n, cell in zip(saved.header, cells, strict=True)
                    if n in columns
                }
            except ValueError as error:
                raise InputError(f"{path}: line {line}: {error}") from None
            out.write(json.dumps(row) + "\n")


def _cell(text: str, column: ManifestColumn) -> str | None:
    if column.type.startswith(("STRING", "CHAR", "VARCHAR")):
        return text or None
    text = text.strip()
    if text and column.type.startswith(_NUMERIC_TYPES) and not _NUMBER.fullmatch(text):
        raise ValueError(f"{column.odi_name} is {text[:40]!r}. Write a plain decimal, such as -1234.5.")
    if not text or not column.type.startswith(("TIMESTAMP", "DATE")):
        return text or None
    with suppress(ValueError):
        return datetime.fromisoformat(text).isoformat()
    for spelling in (day + time for day in _DAYS for time in _TIMES):
        with suppress(ValueError):
            return datetime.strptime(text, spelling).isoformat()
    raise ValueError(f"{column.odi_name} is {text[:40]!r}. Write a date as YYYY-MM-DD HH:MM:SS.")


def load(warehouse: Warehouse, table: ManifestTable, staged: Path) -> None:
    fields = ", ".join(f"c{place} STRING" for place in range(len(table.columns)))
    values = ", ".join(
        f"UNHEX(c{place})" if each.type == "BINARY" else f"CAST(c{place} AS {each.type})"
        for place, each in enumerate(table.columns)
    )
    warehouse.run_file(
        f"CREATE TEMPORARY VIEW staged ({fields}) USING json OPTIONS (path {quote_text(staged.as_posix())});\n"
        f"INSERT INTO {table.name} ({', '.join(quote_name(each.name) for each in table.columns)}) "
        f"SELECT {values} FROM staged",
        {},
    )


def check_output(folder: Path, tables: Iterable[ManifestTable]) -> None:
    """Only the results of an earlier rehearsal are replaced."""
    marker = folder / _MARKER
    try:
        folder.mkdir(parents=True, exist_ok=True)
        ours = marker.read_text(encoding="utf-8").splitlines() if marker.exists() else []
        names = [file_name(table) for table in tables]
        if foreign := [name for name in names if (folder / name).exists() and name not in ours]:
            raise InputError(f"{folder / foreign[0]} is not the result of a rehearsal. Give another folder.")
        # A table that this run does not get to must not seem to have the rows of the last.
        for name in names:
            (folder / name).unlink(missing_ok=True)
        marker.write_text("\n".join(sorted({*ours, *names})), encoding="utf-8")
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from error


def save(warehouse: Warehouse, table: ManifestTable, folder: Path) -> int:
    """Returns the number of rows. They are sorted, so that two results can be compared as text."""
    # Spark writes the times, since Python would show them in this machine's zone.
    columns = (
        f"CAST({quote_name(each.name)} AS STRING)" if each.type.startswith("TIMESTAMP") else quote_name(each.name)
        for each in table.columns
    )
    rows = warehouse.rows(f"SELECT {', '.join(columns)} FROM {table.name} ORDER BY ALL")
    path = folder / file_name(table)
    try:
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(each.odi_name for each in table.columns)
            writer.writerows(map(_written, row) for row in rows)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error
    return len(rows)


def _written(value: object) -> object:
    if isinstance(value, float | Decimal):
        text = f"{Decimal(str(value)):f}"
        return text.rstrip("0").rstrip(".") if "." in text else text
    return value.hex().upper() if isinstance(value, bytes | bytearray) else value
