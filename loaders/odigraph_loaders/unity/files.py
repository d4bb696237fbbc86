"""Lineage files: an export of a system table as CSV or JSON, or OpenLineage events."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import chain, groupby, islice
from os import PathLike
from pathlib import Path
from typing import Any, TextIO

from odigraph.comparison.lineage import UnityLineage
from odigraph.comparison.rows import add_records, add_rows, missing_fields
from odigraph.errors import InputError
from odigraph.text import read_text
from odigraph_loaders.unity.events import EventReader, is_event

MAX_DECODED_BYTES = 32 * 2**20
"""A larger file is streamed, and must be in UTF-8, as Databricks writes it."""
MAX_JSON_DOCUMENT_BYTES = 512 * 2**20
"""For JSON that is not one record to a line, and so is read whole."""
MAX_TITLE_LINES = 50

_LONGEST_RECORD = 32 * 2**20
"""A longer first line is taken for a whole document, and is not read before the file's size is checked."""
_SEPARATORS = ",;\t|"
_PACKED = {b"PK\x03\x04": "a workbook or zip file", b"PAR1": "a Parquet file", b"\x1f\x8b": "a gzip file"}
_STARTS_JSON = re.compile(r"\{|\[\s*([\[\]{]|$)")
_BETWEEN_VALUES = re.compile(r"[\s,\[\]]*")


def read_lineage(*paths: str | PathLike[str], since: date | None = None) -> UnityLineage:
    """All the files as one lineage. Rows and events from before `since` are left out."""
    lineage = UnityLineage()
    events = EventReader(since)
    for path in map(Path, paths):
        try:
            with _open(path) as lines:
                _read(lines, path.stat().st_size, lineage, events, since)
        except OSError as error:
            raise InputError(f"{path}: cannot be read: {error.strerror}") from error
        except UnicodeDecodeError as error:
            raise InputError(f"{path}: a file of over {MAX_DECODED_BYTES >> 20} MB must be saved as UTF-8.") from error
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"{path}: not valid JSON: {error}") from error
        except (csv.Error, InputError) as error:
            raise InputError(f"{path}: {error}") from error
    events.add_to(lineage)
    return lineage


def _open(path: Path) -> TextIO:
    with path.open("rb") as file:
        start = file.read(4)
    for signature, kind in _PACKED.items():
        if start.startswith(signature):
            raise InputError(f"This is {kind}. Save the lineage as CSV or JSON.")
    if path.stat().st_size > MAX_DECODED_BYTES:
        return path.open(encoding="utf-8-sig", newline="")
    return io.StringIO(read_text(path), newline="")


def _read(file: TextIO, size: int, lineage: UnityLineage, events: EventReader, since: date | None) -> None:
    start = file.read(4096).lstrip()
    file.seek(0)
    if not start:
        raise InputError("The file is empty.")
    if not _STARTS_JSON.match(start):
        add_rows(lineage, *_table(file), since)
        return
    for are_events, records in groupby(_records(_json_values(file, size)), is_event):
        if are_events:
            events.read(records)
        else:
            add_records(lineage, records, since)


def _table(file: TextIO) -> tuple[list[str], Iterator[list[str]]]:
    """The header is the first line that has the needed fields under some separator, or else the nearest to that."""
    head = list(islice(file, MAX_TITLE_LINES))
    splits = (
        (number, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True), []))
        for number, line in enumerate(head)
        for separator in _SEPARATORS
    )
    number, separator, header = min(splits, key=lambda split: (len(missing_fields(split[2])), len(split[2]) < 2))
    if missing_fields(header) and any(_STARTS_JSON.match(line.lstrip()) for line in head):
        raise InputError("JSON must start on the first line. Remove the text around it.")
    # Spark escapes a quote with a backslash, where everything else doubles it.
    escape = "\\" if re.search(r'\\"[\w:]', "".join(head)) else None
    lines = chain(head[number + 1 :], file)
    reader = csv.reader(lines, delimiter=separator, escapechar=escape, skipinitialspace=True, strict=True)
    return header, _rows(reader, header, number + 1)


def _rows(reader: Any, header: list[str], offset: int) -> Iterator[list[str]]:
    width, first = len(header), header[0]
    try:
        for row in reader:
            if len(row) == width:
                # Files that were joined end to end repeat the header.
                if (row[0] and row[0] != first) or (any(row) and row != header):
                    yield row
            elif any(cell.strip() for cell in row[width:]):
                raise InputError(f"Line {reader.line_num + offset} has {len(row)} cells, but the header has {width}.")
            elif sum(1 for cell in row if cell.strip()) > 1:  # One cell alone is a note, such as a count of rows.
                yield (row + [""] * width)[:width]
    except csv.Error as error:
        raise InputError(f"A quote is out of place in or before line {reader.line_num + offset}: {error}.") from error


def _json_values(file: TextIO, size: int) -> Iterator[Any]:
    """The values of JSON Lines, or the items of an array, one at a time."""
    starts = iter(lambda: file.readline(_LONGEST_RECORD), "")
    if _holds_a_record(next(line for line in starts if line.strip())):
        file.seek(0)
        for number, line in enumerate(file, 1):
            try:
                yield json.loads(line) if line.strip() else None
            except json.JSONDecodeError as error:
                raise InputError(f"Line {number} is not valid JSON: {error.msg}.") from error
        return
    if size > MAX_JSON_DOCUMENT_BYTES:
        raise InputError(f"JSON of over {MAX_JSON_DOCUMENT_BYTES >> 20} MB must have one record to a line.")
    file.seek(0)
    text, decoder, position = file.read().strip(), json.JSONDecoder(), 0
    if text.startswith("[") and not text.endswith("]"):
        raise InputError("The JSON is cut short: its list is never closed.")
    while (gap := _BETWEEN_VALUES.match(text, position)) and gap.end() < len(text):
        value, position = decoder.raw_decode(text, gap.end())
        yield value


def _holds_a_record(line: str) -> bool:
    try:
        return line.lstrip().startswith("{") and isinstance(json.loads(line), dict)
    except json.JSONDecodeError:
        return False


def _records(values: Iterable[Any]) -> Iterator[dict[str, Any]]:
    for value in filter(None, values):
        if not isinstance(value, dict):
            raise InputError(f"The JSON holds {json.dumps(value)[:60]} where a record with named fields is expected.")
        if "manifest" in value:
            yield from _statement_records(value)
        elif not is_event(value) and (lists := [item for item in value.values() if _is_list_of_records(item)]):
            yield from _records(max(lists, key=len))
        else:
            yield value


def _is_list_of_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _statement_records(reply: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """What `databricks api post /api/2.0/sql/statements` prints."""
    try:
        names = [column["name"] for column in reply["manifest"]["schema"]["columns"]]
        result = reply["result"]
        if reply["manifest"].get("truncated") or "next_chunk_index" in result or "external_links" in result:
            raise InputError("This reply holds only a part of the statement's result. Use --warehouse instead.")
        yield from (dict(zip(names, row, strict=True)) for row in result.get("data_array", ()))
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError("This is not the reply to a statement that succeeded.") from error
