"""The source's data types, and the Delta types that hold them."""

import re
from dataclasses import dataclass, field, replace
from enum import StrEnum

MAX_DIGITS = 38
NUMBER_SCALE = 10
"""The decimals kept for a NUMBER without a precision, as in Spark's own reader for Oracle."""


class TypeKind(StrEnum):
    TEXT = "text"
    NUMBER = "a number"
    FLOAT = "a binary floating-point number"
    DATE = "a date"
    TIMESTAMP = "a timestamp"
    ZONED = "a timestamp with a time zone"
    DAYS = "an interval of days"
    MONTHS = "an interval of months"
    BINARY = "binary data"
    BOOLEAN = "a condition"
    NULL = "NULL"
    UNKNOWN = "a value of unknown type"


@dataclass(frozen=True, slots=True)
class SqlType:
    kind: TypeKind
    whole: int = 0
    """A number's digits before the point. It is at least what Spark's type has."""
    scale: int = 0
    """A number's digits after the point, or a timestamp's."""
    integer: bool = False
    """Spark holds the number as an INT or a BIGINT, not as a DECIMAL."""
    rounded: bool = False
    """Oracle may hold more decimals, as it does for 1 / 3."""
    width: int | None = None
    """The length of a CHAR or of a literal, which compare without their trailing blanks."""
    midnight: bool = False
    """The date has no time of day."""
    textual: bool = False
    """Oracle holds the number as text, as it does after DECODE(a, 0, NULL, b)."""

    declared: bool = field(default=False, compare=False)
    """A column or a cast gives the number its precision. To Oracle, any other number is a plain NUMBER."""

    @property
    def delta(self) -> str:
        if self.kind is TypeKind.NUMBER:
            return f"DECIMAL({max(self.whole + max(self.scale, 0), 1)},{max(self.scale, 0)})"
        return _DELTA.get(self.kind, "STRING")

    @property
    def oracle(self) -> str:
        if self.kind is TypeKind.NUMBER:
            return self.delta.replace("DECIMAL", "NUMBER")
        return f"CHAR({self.width})" if self.width else _ORACLE.get(self.kind, "")

    @property
    def is_time(self) -> bool:
        return self.kind in (TypeKind.DATE, TypeKind.TIMESTAMP)


def decimal(whole: int, scale: int, *, rounded: bool = False) -> SqlType:
    return SqlType(TypeKind.NUMBER, min(whole, MAX_DIGITS - max(scale, 0)), scale, rounded=rounded)


TEXT, FLOAT, DATE, BINARY = (
    SqlType(TypeKind.TEXT),
    SqlType(TypeKind.FLOAT),
    SqlType(TypeKind.DATE),
    SqlType(TypeKind.BINARY),
)
BOOLEAN, NULL, UNKNOWN = SqlType(TypeKind.BOOLEAN), SqlType(TypeKind.NULL), SqlType(TypeKind.UNKNOWN)
DAYS, MONTHS = SqlType(TypeKind.DAYS), SqlType(TypeKind.MONTHS)
DAY = SqlType(TypeKind.DATE, midnight=True)
TIMESTAMP = SqlType(TypeKind.TIMESTAMP, scale=6)
EXACT_TIMESTAMP = SqlType(TypeKind.TIMESTAMP, scale=9)
NUMBER = decimal(MAX_DIGITS, NUMBER_SCALE)
INT, BIGINT = SqlType(TypeKind.NUMBER, 10, integer=True), SqlType(TypeKind.NUMBER, 20, integer=True)

_DELTA = {
    TypeKind.FLOAT: "DOUBLE",
    TypeKind.DATE: "TIMESTAMP",
    TypeKind.TIMESTAMP: "TIMESTAMP",
    TypeKind.ZONED: "TIMESTAMP",
    TypeKind.DAYS: "INTERVAL DAY TO SECOND",
    TypeKind.MONTHS: "INTERVAL YEAR TO MONTH",
    TypeKind.BINARY: "BINARY",
    TypeKind.BOOLEAN: "BOOLEAN",
}
_ORACLE = {
    TypeKind.TEXT: "VARCHAR2",
    TypeKind.NULL: "VARCHAR2",
    TypeKind.FLOAT: "BINARY_DOUBLE",
    TypeKind.DATE: "DATE",
    TypeKind.TIMESTAMP: "TIMESTAMP",
    TypeKind.ZONED: "TIMESTAMP WITH TIME ZONE",
    TypeKind.BINARY: "RAW",
    TypeKind.BOOLEAN: "BOOLEAN",
}
_BY_NAME = {
    name: meaning
    for names, meaning in {
        "VARCHAR2 NVARCHAR2 VARCHAR NVARCHAR STRING TEXT NTEXT CLOB NCLOB LONG LONGVARCHAR ALPHANUMERIC": TEXT,
        "MEDIUMTEXT LONGTEXT TINYTEXT ROWID UROWID UNIQUEIDENTIFIER UUID": TEXT,
        "BINARY_DOUBLE BINARY_FLOAT": FLOAT,
        "RAW BLOB BINARY VARBINARY BYTEA IMAGE": BINARY,
        "DATE SMALLDATETIME": DATE,
        "TIMESTAMP DATETIME DATETIME2": TIMESTAMP,
        "TIMESTAMPTZ DATETIMEOFFSET": SqlType(TypeKind.ZONED),
        "BOOLEAN BOOL": BOOLEAN,
        "PLS_INTEGER BINARY_INTEGER SIMPLE_INTEGER NATURAL POSITIVE INT4 SERIAL MEDIUMINT": decimal(10, 0),
        "BIGINT INT8 BIGSERIAL": decimal(19, 0),
        "TINYINT BYTEINT INT2": decimal(5, 0),
        "BIT": decimal(1, 0),
        "MONEY SMALLMONEY": decimal(15, 4),
    }.items()
    for name in names.split()
}
# A size is spelt (10), (10, 2), (*, 0), (20 CHAR) or (MAX).
_SIZE = re.compile(r"\(\s*(\d+|\*|MAX)\s*(?:BYTE|CHAR)?\s*(?:,\s*(-?\d+)\s*)?\)")


def parse_type(text: str, dialect: str = "oracle") -> SqlType:
    size = _SIZE.search(text.upper())
    words = _SIZE.sub(" ", text.upper()).split()
    name, is_oracle = words[0] if words else "", dialect == "oracle"
    length = int(size[1]) if size and size[1].isdigit() else None
    if name in ("NUMBER", "NUMERIC", "DECIMAL", "DEC"):
        # ODI's models give a plain NUMBER as NUMBER(0,-127), and the fields of files any length.
        if size is None or length == 0 or (size[2] is None and (length or 99) > MAX_DIGITS) or size[2] == "-127":
            return NUMBER
        scale = min(int(size[2] or 0), MAX_DIGITS)
        return replace(decimal(max((length or MAX_DIGITS) - scale, 0), scale), declared=True)
    if name in ("INTEGER", "INT", "SMALLINT"):
        return replace(decimal(MAX_DIGITS if is_oracle else 10, 0), declared=True)
    if name in ("FLOAT", "REAL", "DOUBLE", "FLOAT4", "FLOAT8"):
        # Oracle's FLOAT is a NUMBER whose precision is counted in bits.
        return NUMBER if is_oracle else FLOAT
    if name in ("CHAR", "NCHAR", "CHARACTER"):
        return SqlType(TypeKind.TEXT, width=length) if is_oracle and length and "VARYING" not in words else TEXT
    if name == "TIMESTAMP" and "WITH" in words:
        return SqlType(TypeKind.ZONED)
    if name == "TIMESTAMP" and length is not None:
        return replace(TIMESTAMP, scale=length)
    if name == "DATE" and dialect not in ("oracle", "generic"):
        return DAY
    return BINARY if words == ["LONG", "RAW"] else _BY_NAME.get(name, UNKNOWN)


def delta_type(text: str, dialect: str = "oracle") -> str:
    """Returns the type of a Delta column: DECIMAL(10,2) for NUMBER(10,2).

    Delta pads a CHAR with blanks, as Oracle does.
    """
    parsed = parse_type(text, dialect)
    return f"CHAR({parsed.width})" if parsed.width and parsed.width > 1 else parsed.delta
