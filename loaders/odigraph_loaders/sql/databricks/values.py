"""A translated expression, and how names and literals are written."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum
from textwrap import fill, indent

from sqlglot import exp

from odigraph.sql_spelling import opaque
from odigraph_loaders.sql.databricks import types
from odigraph_loaders.sql.databricks.types import MAX_DIGITS, SqlType, TypeKind

MAX_EXPRESSION_CHARACTERS = 1_000_000
_LINE_WIDTH = 100
_PLAIN_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_RESERVED = frozenset(
    """ALL AND ANTI ANY ARRAY AS AUTHORIZATION BETWEEN BOTH BY CASE CAST CHECK COLLATE COLUMN CONSTRAINT CREATE CROSS
    CUBE CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER DEFAULT DISTINCT ELSE END ESCAPE EXCEPT EXISTS FALSE
    FETCH FILTER FOR FOREIGN FROM FULL GRANT GROUP HAVING IN INNER INTERSECT INTERVAL INTO IS JOIN LATERAL LEADING LEFT
    LIKE LIMIT MINUS NATURAL NOT NULL OFFSET ON ONLY OR ORDER OUTER OVERLAPS PIVOT PRIMARY QUALIFY RECURSIVE REFERENCES
    RIGHT ROLLUP SELECT SEMI SESSION_USER SET SOME TABLE THEN TO TRAILING TRUE UNION UNIQUE UNKNOWN UNPIVOT USER USING
    VALUES WHEN WHERE WINDOW WITH""".split()  # noqa: SIM905
)
_notes: ContextVar[dict[str, None]] = ContextVar("notes")


class RefusalError(Exception):
    """The statement has no checked translation. The message is a whole sentence, and never quotes a literal."""


class Precedence(IntEnum):
    OR = 0
    AND = 1
    COMPARISON = 2
    SUM = 3
    PRODUCT = 4
    ATOM = 5


@dataclass(frozen=True, slots=True)
class SqlValue:
    """Translated Oracle text is never the empty string: each rule that could make one makes NULL."""

    sql: str
    type: SqlType
    precedence: Precedence = Precedence.ATOM
    constant: str | Decimal | None = None
    never_null: bool = False
    sequence: str | None = None
    """The table of the sequence whose numbers it holds unchanged."""

    def __post_init__(self) -> None:
        if len(self.sql) > MAX_EXPRESSION_CHARACTERS:
            raise RefusalError(f"An expression would be over {MAX_EXPRESSION_CHARACTERS:,} characters long.")

    def __str__(self) -> str:
        return self.sql

    @property
    def kind(self) -> TypeKind:
        return self.type.kind

    def at(self, precedence: Precedence) -> str:
        """Returns its SQL, in brackets if it binds less tightly than that."""
        return self.sql if self.precedence >= precedence else f"({self.sql})"

    @property
    def operand(self) -> str:
        """Returns its SQL, fit to stand beside a comparison or a plus sign."""
        return self.at(Precedence.SUM)


NULL = SqlValue("NULL", types.NULL)


def text_literal(text: str) -> SqlValue:
    return SqlValue(quote_text(text), SqlType(TypeKind.TEXT, width=len(text)), constant=text, never_null=True)


def number_literal(number: Decimal | int) -> SqlValue:
    """Writes a number without an exponent, since Spark reads 1E3 as a DOUBLE."""
    number = Decimal(number)
    if abs(number.adjusted()) > MAX_DIGITS or len(digits := f"{number.copy_abs():f}".lstrip("0")) > MAX_DIGITS + 1:
        raise RefusalError(f"A number has more than {MAX_DIGITS} digits.")
    whole, _, fraction = digits.partition(".")
    is_integer = not fraction and number.copy_abs() < 2**63
    # Ten digits stand for an INT, so a BIGINT counts as longer.
    length = max(len(whole), types.INT.whole + 1) if is_integer and number.copy_abs() >= 2**31 else len(whole)
    number_type = SqlType(TypeKind.NUMBER, length or int(not fraction), len(fraction), integer=is_integer)
    return SqlValue(
        f"{number:f}", number_type, Precedence.SUM if number < 0 else Precedence.ATOM, number, never_null=True
    )


def condition(sql: str, precedence: Precedence = Precedence.COMPARISON) -> SqlValue:
    return SqlValue(sql, types.BOOLEAN, precedence)


def all_of(conditions: Iterable[SqlValue]) -> str:
    return "\n  AND ".join(each.at(Precedence.AND) for each in conditions)


def listed(parts: Iterable[object]) -> str:
    return ", ".join(map(str, parts))


def indented(sql: str) -> str:
    return indent(sql, "  ")


def bracketed(sql: str) -> str:
    return f"(\n{indented(sql)}\n)"


def column_list(names: Iterable[str]) -> str:
    text = listed(map(quote_name, names))
    return (
        f"({text})"
        if len(text) < _LINE_WIDTH / 2
        else bracketed(fill(text, _LINE_WIDTH, break_long_words=False) if "`" not in text else text)
    )


def case(branches: Iterable[tuple[object, object]], otherwise: object = None, subject: object = None) -> str:
    lines = [f"WHEN {when} THEN {then}" for when, then in branches]
    lines += [f"ELSE {otherwise}"] if otherwise is not None else []
    head = f"CASE {subject}" if subject is not None else "CASE"
    if len(lines) <= 2 or sum(map(len, lines)) < _LINE_WIDTH / 2:
        return " ".join([head, *lines, "END"])
    return "\n".join([head, *map(indented, lines), "END"])


def quote_name(name: str) -> str:
    is_plain = _PLAIN_NAME.fullmatch(name) and name.upper() not in _RESERVED
    return name if is_plain else exp.to_identifier(name, quoted=True).sql("databricks")


def quote_text(text: str) -> str:
    """Spark replaces ${name} even inside a literal, so that is escaped too, as are all control characters."""
    escaped = text.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n").replace("\t", "\\t")
    return "'" + re.sub(r"(?<=\$)\{|[\x00-\x1f\x7f\x85\u2028\u2029]", lambda c: f"\\u{ord(c[0]):04X}", escaped) + "'"


def without_literals(sql: str) -> str:
    return opaque("spark").sub(lambda found: "''" if found["string"] else found[0], sql)


def has_subquery(sql: str) -> bool:
    return re.search(r"\(\s*(SELECT|WITH)\s", without_literals(sql)) is not None


@contextmanager
def collecting_notes() -> Iterator[dict[str, None]]:
    token = _notes.set({})
    try:
        yield _notes.get()
    finally:
        _notes.reset(token)


def assume(note: str) -> None:
    """Records a setting of the source database that the translation takes for granted."""
    _notes.get({})[note] = None
