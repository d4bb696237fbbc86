"""Rows under a header, as a database client or a spreadsheet saves them."""

import csv
import io
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from odigraph.errors import InputError
from odigraph.text import MAX_TEXT_BYTES, decode, read_bytes

MAX_TITLE_LINES = 50
SEPARATORS = ",;\t|"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True, slots=True)
class SavedRows:
    header: list[str]
    """The headings are in upper case."""
    rows: Iterator[tuple[int, list[str]]]
    """Each row comes with its line number. Empty rows and repeated headers are left out."""


def read_rows(path: Path, names: Collection[str]) -> SavedRows:
    """The header is the first line that has most of the upper-case names, under whichever separator."""
    data = read_bytes(path)
    refuse_workbook(path, data)
    csv.field_size_limit(MAX_TEXT_BYTES)
    lines = io.StringIO(decode(data), newline="")
    head = list(islice(lines, MAX_TITLE_LINES))
    if not any(line.strip() for line in head):
        return SavedRows([], iter(()))
    candidates = (
        (number, separator, _names(next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])))
        for number, line in enumerate(head, 1)
        for separator in SEPARATORS
    )
    number, separator, header = max(candidates, key=lambda each: len(set(each[2]).intersection(names)))
    if not set(header).intersection(names):
        raise InputError(f"{path} has no header line with the columns {', '.join(names)}.")
    if twice := [name for name in names if header.count(name) > 1]:
        raise InputError(f"{path}: the header has {twice[0]} twice.")
    lines.seek(sum(map(len, head[:number])))
    # Blanks belong to a cell, unless the header shows that one follows every separator.
    is_spaced = head[number - 1].count(separator) == head[number - 1].count(f"{separator} ") > 0
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=is_spaced, strict=True)
    return SavedRows(header, _rows(path, reader, header, number))


def refuse_workbook(path: Path, data: bytes) -> None:
    if data.startswith(_WORKBOOKS):
        raise InputError(f"{path} is a workbook or a zip file. Save it as CSV.")


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().lstrip("\ufeff").upper() for cell in cells]


def _rows(path: Path, reader: Any, header: list[str], offset: int) -> Iterator[tuple[int, list[str]]]:
    width = len(header)
    try:
        for row in reader:
            line = offset + reader.line_num
            if not row or (width > 1 and not "".join(row).strip()) or _names(row) == header:
                continue
            if len(row) < width or "".join(row[width:]).strip():
                raise InputError(f"{path}: line {line} has {len(row)} cells, but the header has {width}.")
            yield line, row[:width]
    except csv.Error as error:
        raise InputError(f"{path}: a quote is out of place in or before line {offset + reader.line_num}.") from error
