"""What Oracle converts before it compares."""

from collections.abc import Sequence

from odigraph_loaders.sql.databricks import types
from odigraph_loaders.sql.databricks.conversions import first_kind, sortable, unify
from odigraph_loaders.sql.databricks.types import TypeKind
from odigraph_loaders.sql.databricks.values import SqlValue, condition, text_literal

# Text gives way to any other kind: in `code = 7`, '007' matches.
_PRECEDENCE = (TypeKind.FLOAT, TypeKind.TIMESTAMP, TypeKind.DATE, TypeKind.NUMBER, TypeKind.BINARY)


def comparable(values: Sequence[SqlValue], *, ordered: bool = False) -> list[SqlValue]:
    kinds = {TypeKind.TEXT if value.type.textual else value.kind for value in values}
    kind = next((kind for kind in _PRECEDENCE if kind in kinds), None)
    if kind is None and (ordered or any(value.kind is TypeKind.TEXT for value in values)):
        values = [sortable(value) if ordered or value.type.textual else value for value in values]
    return _without_padding(unify(values, kind or first_kind(values))[0])


def compare(left: SqlValue, operator: str, right: SqlValue) -> SqlValue:
    left, right = comparable([left, right], ordered=operator not in ("=", "<>"))
    return condition(f"{left.operand} {operator} {right.operand}")


def _without_padding(values: list[SqlValue]) -> list[SqlValue]:
    """CHARs and literals compare as if padded with blanks to one length. With a VARCHAR2 among them, blanks count."""
    widths = {value.type.width for value in values if value.kind is not TypeKind.NULL}
    if None in widths or len(widths) < 2:
        return values
    return [
        text_literal(value.constant.rstrip(" "))
        if isinstance(value.constant, str)
        else SqlValue(f"RTRIM({value})", types.TEXT)
        for value in values
    ]
