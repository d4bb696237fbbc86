"""Queries for Oracle and for Databricks that give the same checksums for the same rows.

Each cell is written as text in one agreed form, and the start of that text's MD5 is its hash. A row's key decides its
bucket, and weighs the hashes of its cells, so that a value in the wrong row changes the sum too.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from odigraph_loaders.sql.databricks.environment import TranslatedColumn
from odigraph_loaders.sql.databricks.types import MAX_DIGITS, NUMBER_SCALE, SqlType, TypeKind, parse_type
from odigraph_loaders.sql.databricks.values import bracketed, indented, quote_name

System = Literal["oracle", "databricks"]

MAX_COLUMNS = 900
"""Oracle allows a thousand in a select list."""
FIXED_HEADER = ("QUERY_ID", "LINE_COUNT", "BUCKET", "ROW_COUNT", "KEY_COUNT", "KEY_SUM", "ROW_SUM")

_LOB_START = 1000
_LOBS = ("CLOB", "NCLOB", "BLOB")
_FLOAT_SCALE = 6
_CELL_DIGITS, _KEY_DIGITS = 12, 8


@dataclass(frozen=True, slots=True)
class Checksums:
    """What both queries of one table work out."""

    columns: Sequence[TranslatedColumn]
    key: Sequence[str]
    """The names of some of the columns. Without any, all rows are in one bucket."""
    buckets: int

    def query(self, system: System, table: str, query_id: str) -> str:
        """The query gives one line for each bucket, and one line even for an empty table."""
        is_oracle = system == "oracle"
        names = [oracle_name(each.name) if is_oracle else quote_name(each.delta_name) for each in self.columns]
        texts = map(_oracle_text if is_oracle else _databricks_text, names, self.columns)
        cells = [f"h{place}" for place in range(1, len(names) + 1)]
        keys = [place for name in self.key for place, each in enumerate(self.columns) if each.name == name]
        hashed = [f"{names[place]} AS key{number}" for number, place in enumerate(keys, 1)]
        # Oracle hashes NULL as it would an empty text.
        hashed += [
            f"CASE WHEN {text} IS NOT NULL\n  THEN {_hash(system, text, _CELL_DIGITS)} END AS {cell}"
            if is_oracle
            else f"{_hash(system, text, _CELL_DIGITS)} AS {cell}"
            for text, cell in zip(texts, cells, strict=True)
        ]
        key_text = " || '/' || ".join(_digits(system, f"COALESCE({cells[place]}, -1)") for place in keys) or "'0'"
        row_text = _digits(system, "\n  + ".join(f"COALESCE({h}, -1) * {n}" for n, h in enumerate(cells, 1)) or "0")
        keyed = [
            "hashed.*",
            f"{key_text} AS key_text",
            f"{_hash(system, key_text, _KEY_DIGITS)} + 1 AS weight",
            f"{_hash(system, row_text, _CELL_DIGITS)} AS row_hash",
        ]
        bucket = f"MOD(weight, {self.buckets if keys else 1})"
        sums = [
            f"{bucket} AS bucket",
            "COUNT(*) AS row_count",
            "COUNT(DISTINCT key_text) AS key_count",
            f"{_total(system, 'weight')} AS key_sum",
            f"{_total(system, 'row_hash')} AS row_sum",
        ]
        for cell, heading in zip(cells, headings(self.columns), strict=True):
            nulls = _digits(system, f"COUNT(*) - COUNT({cell})")
            sums.append(f"'n' || {nulls} || {_total(system, f'weight * {cell}')} AS {heading}")
        # Without the hint, Oracle would work a hash out again for each use.
        hint = " /*+ NO_MERGE */" * is_oracle
        layers = {
            "hashed": _select(hashed or ["0 AS h0"], table, hint),
            "keyed": _select(keyed, "hashed", hint),
            "buckets": f"{_select(sums, 'keyed')}\nGROUP BY {bucket}",
        }
        ctes = ",\n".join(f"{name} AS {bracketed(sql)}" for name, sql in layers.items())
        return (
            f"WITH {ctes}\nSELECT '{system}:{query_id}' AS query_id, COUNT(*) OVER () AS line_count, buckets.*\n"
            f"FROM (SELECT 1 AS one{' FROM dual' * is_oracle}) one_row\nLEFT JOIN buckets ON 1 = 1\nORDER BY bucket"
        )


def headings(columns: Sequence[TranslatedColumn]) -> list[str]:
    """Returns a plain name of at most 30 characters for each column, such as C2_AMOUNT."""
    return [f"C{n}_{re.sub('[^A-Z0-9]', '_', each.name.upper())}"[:30] for n, each in enumerate(columns, 1)]


def oracle_name(name: str) -> str:
    """Returns the name in quotes, since a column may be called DATE.

    A model may spell an unquoted name in lower case.
    """
    return '"' + (name.upper() if name.islower() else name).replace('"', "") + '"'


def has_checksum(column: TranslatedColumn) -> bool:
    kind = parse_type(column.type).kind
    is_plain = kind not in (TypeKind.UNKNOWN, TypeKind.BOOLEAN, TypeKind.DAYS, TypeKind.MONTHS)
    return is_plain and _type_name(column) not in ("LONG", "ROWID", "UROWID")


def is_sampled(column: TranslatedColumn) -> bool:
    """Oracle cannot hash a LOB, so only its length and its start are compared."""
    return _type_name(column) in _LOBS


def _type_name(column: TranslatedColumn) -> str:
    return re.split(r"[ (]", column.type.strip().upper())[0]


def _decimals(number: SqlType) -> int:
    """Returns more decimals than the column declares, so that a value which Databricks did not round differs."""
    return (
        _FLOAT_SCALE
        if number.kind is TypeKind.FLOAT
        else max(number.scale, min(NUMBER_SCALE, MAX_DIGITS - number.whole))
    )


def _oracle_text(name: str, column: TranslatedColumn) -> str:
    """No format here depends on the session's language or territory."""
    declared, type_name = parse_type(column.type), _type_name(column)
    match declared.kind:
        case TypeKind.NUMBER | TypeKind.FLOAT:
            decimals = _decimals(declared)
            number = f"CAST({name} AS NUMBER)" if declared.kind is TypeKind.FLOAT else name
            model = "FM" + "9" * (MAX_DIGITS - decimals - 1) + "0" + ("." + "0" * decimals if decimals else "")
            return f"TO_CHAR(ROUND({number}, {decimals}), '{model}')"
        case TypeKind.DATE | TypeKind.TIMESTAMP | TypeKind.ZONED:
            time = {TypeKind.DATE: f"CAST({name} AS TIMESTAMP)", TypeKind.ZONED: f"SYS_EXTRACT_UTC({name})"}
            return f"TO_CHAR({time.get(declared.kind, name)}, 'YYYY-MM-DD HH24:MI:SS.FF6')"
    if type_name in _LOBS:
        start = f"DBMS_LOB.SUBSTR({name}, {_LOB_START}, 1)"
        start = f"RAWTOHEX({start})" if type_name == "BLOB" else f"CONVERT(TO_CHAR({start}), 'AL32UTF8')"
        return f"NULLIF(DBMS_LOB.GETLENGTH({name}), 0) || {start}"
    if declared.kind is TypeKind.BINARY:
        return f"RAWTOHEX({name})"
    text = f"RTRIM({name})" if type_name in ("CHAR", "NCHAR") else name
    return f"UTL_I18N.STRING_TO_RAW({text}, 'AL32UTF8')" if type_name[0] == "N" else f"CONVERT({text}, 'AL32UTF8')"


def _databricks_text(name: str, column: TranslatedColumn) -> str:
    """The casts let a table that was written by hand have other types, such as BIGINT or DATE."""
    declared, type_name = parse_type(column.type), _type_name(column)
    match declared.kind:
        case TypeKind.NUMBER | TypeKind.FLOAT:
            decimals = _decimals(declared)
            model = "0" + ("." + "0" * decimals if decimals else "")
            return f"FORMAT_NUMBER(CAST({name} AS DECIMAL({MAX_DIGITS},{decimals})), '{model}')"
        case TypeKind.DATE | TypeKind.TIMESTAMP | TypeKind.ZONED:
            return f"DATE_FORMAT(CAST({name} AS TIMESTAMP), 'yyyy-MM-dd HH:mm:ss.SSSSSS')"
    if type_name in _LOBS:
        start = f"SUBSTR({name}, 1, {_LOB_START})"
        return f"NULLIF(LENGTH({name}), 0) || {f'HEX({start})' if type_name == 'BLOB' else start}"
    if declared.kind is TypeKind.BINARY:
        return f"HEX({name})"
    return f"NULLIF(RTRIM({name}), '')" if type_name in ("CHAR", "NCHAR") else f"CAST({name} AS STRING)"


def _hash(system: System, text: str, digits: int) -> str:
    if system == "oracle":
        return f"TO_NUMBER(SUBSTR(RAWTOHEX(STANDARD_HASH({text}, 'MD5')), 1, {digits}), '{'X' * digits}')"
    # The type has room for the decimal digits of that many hexadecimal ones, and no more, so that sums fit.
    return f"CAST(CONV(SUBSTR(MD5({text}), 1, {digits}), 16, 10) AS DECIMAL({len(str(16**digits))},0))"


def _digits(system: System, number: str) -> str:
    return f"TO_CHAR({number})" if system == "oracle" else f"CAST({number} AS STRING)"


def _total(system: System, number: str) -> str:
    """The letter keeps a spreadsheet from rounding it to 15 digits."""
    return f"'x' || {_digits(system, f'COALESCE(SUM({number}), 0)')}"


def _select(columns: Sequence[str], table: str, hint: str = "") -> str:
    return f"SELECT{hint}\n" + indented(",\n".join(columns)) + f"\nFROM {table}"
