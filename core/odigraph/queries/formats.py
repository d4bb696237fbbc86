"""The one JSON form and the one CSV form of every answer."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from functools import cache
from json.encoder import encode_basestring_ascii
from typing import Any

from odigraph.model import Node

_KEPT_TEXTS = 50_000
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@]")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


@cache
def field_names(record_type: Any) -> tuple[str, ...]:
    """Of a dataclass, a named tuple or a record of the graph."""
    return (
        getattr(record_type, "_fields", None)
        or getattr(record_type, "__struct_fields__", None)
        or tuple(field.name for field in fields(record_type))
    )


def to_json(value: Any) -> Any:
    """Dataclasses and named tuples become objects, with their fields in order."""
    if value is None or isinstance(value, str | int | float):
        return value
    if type(value) in (list, tuple):
        return [to_json(item) for item in value]
    if isinstance(value, Mapping):
        return {key: to_json(item) for key, item in value.items()}
    if isinstance(value, Node):
        return {"id": value.id, "kind": value.kind, "name": value.name, "attributes": value.attributes}
    record_type: Any = type(value)
    return {name: to_json(getattr(value, name)) for name in field_names(record_type)}


def json_lines(value: Any) -> Iterator[str]:
    """`to_json` of a record, mapping, list or iterator as text in pieces, so that it never has to fit in memory."""
    if _is_array(value):
        yield from _array(value, "")
    else:
        record_type: Any = type(value)
        record = value if isinstance(value, Mapping) else {key: getattr(value, key) for key in field_names(record_type)}
        yield "{"
        for number, (key, field) in enumerate(record.items()):
            yield f"{',' if number else ''}\n  {json.dumps(key)}: "
            yield from _array(field, "  ") if _is_array(field) else [_text(field, {})]
        yield "\n}"
    yield "\n"


def _is_array(value: object) -> bool:
    return type(value) in (list, tuple) or isinstance(value, Iterator)


def _array(items: Iterable[object], indent: str) -> Iterator[str]:
    opening = "["
    written: dict[int, tuple[object, str]] = {}
    for item in items:
        yield f"{opening}\n{indent}  {_text(item, written)}"
        opening = ","
        if len(written) > _KEPT_TEXTS:
            written.clear()
    yield "[]" if opening == "[" else f"\n{indent}]"


def _text(value: Any, written: dict[int, tuple[object, str]]) -> str:
    """Chains of evidence share most of their records, so `written` keeps each one's text under its identity."""
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    if value is None:
        return "null"
    if known := written.get(id(value)):
        return known[1]
    kind: Any = type(value)
    if kind is tuple or kind is list:
        return f"[{', '.join([_text(item, written) for item in value])}]" if value else "[]"
    if kind is int:
        return str(value)
    if isinstance(value, int | float | Mapping | Node):
        return json.dumps(to_json(value))
    text = _template(kind) % tuple([_text(getattr(value, name), written) for name in field_names(kind)])
    written[id(value)] = value, text
    return text


@cache
def _template(record_type: Any) -> str:
    return "{" + ", ".join(f"{json.dumps(name)}: %s" for name in field_names(record_type)) + "}"


def csv_lines(rows: Iterable[object], columns: Sequence[str]) -> Iterator[str]:
    """A header, then these fields of each record or mapping. A spreadsheet takes no cell for a formula."""
    yield _csv_line(columns)
    for row in rows:
        record = row if isinstance(row, Mapping) else {column: getattr(row, column) for column in columns}
        yield _csv_line([_cell(record.get(column)) for column in columns])


def _csv_line(cells: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    # The stream that takes the line chooses its ending.
    return line.getvalue().removesuffix("\r\n") + "\n"


def _cell(value: object) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return json.dumps(to_json(value))
    text = _CONTROL.sub("\ufffd", value)
    return f"'{text}" if _FORMULA.match(text) else text
