"""Reads the queries' saved results. Each line names its query, so the files may be called anything."""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from odigraph.errors import InputError
from odigraph.text import decode, read_bytes
from odigraph_loaders.sql.databricks.checksums import FIXED_HEADER
from odigraph_service.saved_rows import SEPARATORS, refuse_workbook

_QUERY_ID = re.compile(r"(oracle|databricks):([A-Z0-9_.]+:[0-9a-f]{8})")
_HEADING = re.compile(r"\bQUERY_ID\b", re.IGNORECASE)
# A count as a spreadsheet may show it: 1234, 1,234, 1.234, 1 234 or 1234.00.
_COUNT = re.compile(r"(\d{1,3}(?:[,. '\u00a0\u202f]\d{3})+|\d+)(?:[.,]0{1,2})?", re.ASCII)
_SUM = re.compile(r"(?:n(\d+))?x(\d+)", re.ASCII | re.IGNORECASE)
_NULLS = ("", "null", "(null)", "none", "nan")


class Cell(NamedTuple):
    nulls: int
    total: int


class Bucket(NamedTuple):
    rows: int
    keys: int
    cells: dict[str, Cell]
    """The cells, by their headings."""


@dataclass(slots=True)
class SavedResult:
    """The checksums that one query gave on one system."""

    path: Path
    lines: int
    """How many the query gave."""
    buckets: dict[int | None, Bucket] = field(default_factory=dict)
    """The one line of an empty table has no bucket."""


def read_results(folder: Path) -> tuple[dict[tuple[str, str], SavedResult], list[str]]:
    """Returns the results by system and query, and the names of the files that hold none."""
    results: dict[tuple[str, str], SavedResult] = {}
    useless = []
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not path.name.startswith((".", "~$", "_")) and path.suffix.lower() != ".sql":
            own = _read_file(path)
            useless += [path.name] * (not own)
            for key, result in own.items():
                if results.setdefault(key, result).buckets != result.buckets:
                    other = results[key].path
                    raise InputError(f"{other} and {path} hold different results of one query. Remove the older one.")
    return results, useless


def _read_file(path: Path) -> dict[tuple[str, str], SavedResult]:
    data = read_bytes(path)
    refuse_workbook(path, data)
    text = decode(data)
    results: dict[tuple[str, str], SavedResult] = {}
    for place, record in _json_records(path, text) if re.match(r"\s*(\{|\[\s*\{)", text) else _records(path, text):
        if not (match := _QUERY_ID.fullmatch(record.get("QUERY_ID", ""))):
            continue
        try:
            result = results.setdefault((match[1], match[2]), SavedResult(path, _count(record, "LINE_COUNT")))
            number, bucket = _bucket(record)
        except ValueError as error:
            raise InputError(f"{path}: {place}: {error}") from None
        if result.buckets.setdefault(number, bucket) != bucket:
            raise InputError(f"{path}: {place}: the file holds two runs of one query. Remove the older one.")
    return results


def _records(path: Path, text: str) -> Iterator[tuple[str, dict[str, str]]]:
    """A file may hold several results, each under its header, with titles and row counts between them."""
    header: list[str] = []
    separator = ","
    for number, line in enumerate(text.splitlines(), 1):
        if _HEADING.search(line) and "LINE_COUNT" in line.upper() and " AS " not in line:
            separator = max(SEPARATORS, key=line.count) if set(line) & set(SEPARATORS) else " "
            header = [name.upper() for name in _cells(line, separator)]
        elif _QUERY_ID.search(line) and " AS " not in line:
            cells = _cells(line, separator)
            if not header:
                raise InputError(f"{path}: line {number} has no header above it. Save the result with its header.")
            if "".join(cells[len(header) :]):
                raise InputError(f"{path}: line {number} has {len(cells)} cells, but the header has {len(header)}.")
            yield f"line {number}", dict(zip(header, cells + [""] * len(header), strict=False))


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line.strip(" \ufeff")], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _json_records(path: Path, text: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Every object in the document counts, however the client has wrapped its rows."""
    found: list[dict[str, object]] = []
    decoder, position = json.JSONDecoder(object_hook=found.append), 0
    try:
        while start := re.compile(r"\S").search(text, position):
            _, position = decoder.raw_decode(text, start.start())
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from error
    for number, record in enumerate(found, 1):
        yield f"record {number}", {name.upper(): str(value) for name, value in record.items()}


def _bucket(record: dict[str, str]) -> tuple[int | None, Bucket]:
    if all(record.get(name, "").lower() in _NULLS for name in ("BUCKET", "ROW_COUNT")):
        return None, Bucket(0, 0, {})
    headings = [*FIXED_HEADER[-2:], *(name for name in record if re.match(r"C\d+_", name))]
    cells = {}
    for heading in headings:
        if not (match := _SUM.fullmatch(record.get(heading, ""))):
            raise ValueError(f"{heading} is {record.get(heading, '')[:40]!r}, which is not a whole checksum.")
        cells[heading] = Cell(int(match[1] or 0), int(match[2]))
    return _count(record, "BUCKET"), Bucket(_count(record, "ROW_COUNT"), _count(record, "KEY_COUNT"), cells)


def _count(record: dict[str, str], name: str) -> int:
    if not (match := _COUNT.fullmatch(record.get(name, ""))):
        raise ValueError(f"{name} is {record.get(name, '')[:40]!r}. Save it as a whole number, with all its digits.")
    return int(re.sub(r"\D", "", match[1]))
