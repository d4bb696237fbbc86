"""Reads a delimited or fixed-width file as ODI's file driver does."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from odigraph.model import FileField, FileLayout
from odigraph_loaders.resolving.file_layouts import described_file
from odigraph_loaders.sql.databricks import TranslatedColumn, delta_type, quote_name, quote_text
from odigraph_service.bundle.answer import UnconvertibleError
from odigraph_service.bundle.manifest import SourceFile
from odigraph_service.bundle.tables import DeltaCatalog
from odigraph_service.bundle.variables import obstacle_in

_TYPES = {"STRING": "VARCHAR2", "": "VARCHAR2", "NUMERIC": "NUMBER", "DATE": "DATE"}
_NEW_LINES = (None, "\n", "\r\n")
_ENCODING = re.compile(r"\bENCODING=([\w-]+)", re.IGNORECASE)
_JAVA_ENCODINGS = {"UTF8": "UTF-8", "ISO8859_1": "ISO-8859-1"}


class FileReader(NamedTuple):
    file: SourceFile
    opening: str
    """Creates a view of the file's text."""
    query: str
    """Gives the view's rows their types."""
    columns: tuple[TranslatedColumn, ...]
    note: str


def file_reader(catalog: DeltaCatalog, dataset: str, view: str, driver_comment: str = "") -> FileReader:
    """A scenario describes its file in a comment, which counts before the model."""
    node = catalog.datasets[dataset]
    name = node.table
    types = {each.column: each.type or "" for each in catalog.columns(dataset)}
    layout = node.layout
    if driver_comment:
        layout, types = described_file(driver_comment)
    if layout is None or not layout.fields or not (layout.is_fixed_width or layout.separator):
        raise UnconvertibleError(f"Nothing that was harvested gives the layout of the file {name}.")
    if "#" in name or obstacle_in(name):
        raise UnconvertibleError(f"The name of the file {name} is only known at run time.")
    columns = tuple(_column(field, types, name) for field in layout.fields)
    named = next(filter(None, map(_ENCODING.search, catalog.server_urls(dataset))), None)
    encoding = _JAVA_ENCODINGS.get(named[1].upper(), named[1]) if named else "UTF-8"
    path = catalog.path(dataset)
    opening, rows = _text(layout, columns, view, path, encoding)
    texts = [_field_text(field, column, layout) for field, column in zip(layout.fields, columns, strict=True)]
    values = (
        f"  {_typed(text, field, column, layout)} AS {quote_name(column.new_name or '')}"
        for text, field, column in zip(texts, layout.fields, columns, strict=True)
    )
    query = "SELECT\n" + ",\n".join(values) + f"\nFROM {rows}"
    kinds = [
        f"trim({text}) IN ({', '.join(quote_text(code.strip()) for code in re.split('[;,]', field.record_codes))})"
        for text, field in zip(texts, layout.fields, strict=True)
        if field.record_codes
    ]
    note = f"Files are read as {encoding}. A number or date that cannot be read fails the task; ODI skips its row."
    return FileReader(
        SourceFile(name, path), opening, query + "\nWHERE " * bool(kinds) + " AND ".join(kinds), columns, note
    )


def _column(field: FileField, types: Mapping[str, str], file: str) -> TranslatedColumn:
    declared = next((type_ for name, type_ in types.items() if name.upper() == field.name.upper()), "")
    if (kind := declared.partition("(")[0].upper()) not in _TYPES:
        raise UnconvertibleError(f"The field {field.name} of {file} has the binary type {kind}.")
    return TranslatedColumn(field.name.upper(), _TYPES[kind], field.name.lower())


def _text(
    layout: FileLayout, columns: tuple[TranslatedColumn, ...], view: str, path: str, encoding: str
) -> tuple[str, str]:
    """The statement that creates the view, and what to select the records from."""
    fields = ", ".join(f"{quote_name(column.new_name or '')} STRING" for column in columns)
    options = {"sep": layout.separator or "", "quote": layout.quote or "", "escape": layout.quote or "\x01"}
    if layout.is_fixed_width:
        fields, options = "line STRING", {"sep": "\x01", "quote": ""}
    if layout.header_rows <= 1 and layout.row_separator in _NEW_LINES:
        options = {"path": path, **options, "header": str(layout.header_rows == 1).lower(), "encoding": encoding}
        listed = ", ".join(f"{key} {quote_text(value)}" for key, value in options.items())
        return f"CREATE OR REPLACE TEMPORARY VIEW {view} ({fields})\nUSING csv OPTIONS ({listed});", view
    # The CSV reader skips one line at most, so the file is read whole and cut into numbered lines.
    opening = f"CREATE OR REPLACE TEMPORARY VIEW {view}\nUSING binaryFile OPTIONS (path {quote_text(path)});"
    ending = r"\r?\n" if layout.row_separator in _NEW_LINES else rf"\Q{layout.row_separator}\E"
    settings = ", ".join(quote_text(text) for option in options.items() for text in option)
    record = (
        "line" if layout.is_fixed_width else f"inline(array(from_csv(line, {quote_text(fields)}, map({settings}))))"
    )
    lines = f"posexplode(split(decode(content, {quote_text(encoding)}), {quote_text(ending)})) AS (number, line)"
    wanted = f"number >= {layout.header_rows} AND trim(line) <> ''"
    return opening, f"(\n  SELECT {record}\n  FROM (SELECT {lines} FROM {view})\n  WHERE {wanted}\n)"


def _field_text(field: FileField, column: TranslatedColumn, layout: FileLayout) -> str:
    if not layout.is_fixed_width:
        return quote_name(column.new_name or "")
    if not (field.start and field.width):
        raise UnconvertibleError(f"The field {field.name} of a fixed-width file has no position or no width.")
    return f"substr(line, {field.start}, {field.width})"


def _typed(text: str, field: FileField, column: TranslatedColumn, layout: FileLayout) -> str:
    if column.type == "VARCHAR2":
        return f"nullif(rtrim({text}), '')"
    text, lenient = f"nullif(trim({text}), '')", "try_" if field.null_on_error else ""
    if column.type == "DATE" and field.format:
        return f"{lenient}to_timestamp({text}, {quote_text(_date_pattern(field.format))})"
    separator = field.decimal_separator or layout.decimal_separator or "."
    if column.type == "NUMBER" and separator != ".":
        text = f"replace({text}, {quote_text(separator)}, '.')"
    return f"{lenient.upper()}CAST({text} AS {delta_type(column.type, 'oracle')})"


def _date_pattern(pattern: str) -> str:
    """Java's old parser is lenient: `dd/MM/yyyy hh:mm` reads 1/2/2024 17:05, which takes `d/M/yyyy H:m` in Spark."""
    pattern = pattern if "a" in pattern else pattern.replace("h", "H")
    return re.sub(r"(?<![A-Za-z])([dMHhms])\1(?![A-Za-z])", r"\1", pattern)
