"""Mends or refuses the parts of Oracle SQL that sqlglot would carry over unchanged, or with another meaning."""

import re
from collections.abc import Callable
from typing import Any

from sqlglot import Dialect as Grammar
from sqlglot import exp

from odigraph_loaders.sql.portability.databricks import ObstacleError

_ORACLE = Grammar.get_or_raise("oracle")
_DATE_FORMAT = re.compile(r"(?:%[YymdHIMSfp]|[-/:., ])+")
_PSEUDO_COLUMNS = frozenset({"USER", "UID", "LEVEL", "SESSIONTIMEZONE", "DBTIMEZONE", "SQLERRM", "SQLCODE"})
_DATES = (exp.CurrentTimestamp, exp.CurrentDate, exp.StrToDate, exp.StrToTime, exp.TimestampTrunc)
_UNITS = frozenset({"YEAR", "QUARTER", "MONTH", "DAY", "HOUR", "MINUTE"})
_TYPES = frozenset({"CHAR", "NCHAR", "VARCHAR", "NVARCHAR", "INT", "BIGINT", "SMALLINT", "DOUBLE", "TIMESTAMP"})
_OWN_FORMAT = "Its format model is Oracle's"


def adapt(node: exp.Expr) -> exp.Expr:
    """Returns the node, or what has taken its place."""
    adapter = _ADAPTERS.get(type(node))
    replacement = adapter(node) if adapter else None
    if replacement is None:
        return node
    node.replace(replacement)
    return replacement


def _column(column: exp.Column) -> None:
    if not column.table and column.name.upper() in _PSEUDO_COLUMNS:
        raise ObstacleError(f"Databricks has no pseudo-column {column.name.upper()}")


def _table(table: exp.Table) -> None:
    if table.name.upper() == "DUAL":
        select = table.parent_select
        if not isinstance(table.parent, exp.From) or select is None or select.args.get("joins"):
            raise ObstacleError("It joins DUAL")
        table.parent.pop()


def _arithmetic(operation: exp.Add | exp.Sub) -> None:
    left, right = operation.this.unnest(), operation.expression.unnest()
    if (isinstance(left, _DATES) or isinstance(right, _DATES)) and not isinstance(right, exp.Interval):
        raise ObstacleError("Date arithmetic needs an INTERVAL, or timestampdiff()")


def _when(clause: exp.When) -> None:
    then = clause.args.get("then")
    if isinstance(then, exp.Expr) and then.args.get("where"):
        raise ObstacleError("A MERGE clause has a WHERE")


def _changes_table(change: exp.Insert | exp.Update | exp.Delete | exp.Merge) -> None:
    if isinstance(change.parent, exp.When):
        return
    target = change.this.this if isinstance(change.this, exp.Schema) else change.this
    if not isinstance(target, exp.Table) or not isinstance(target.this, exp.Identifier):
        raise ObstacleError("It changes rows through an inline view")


def _update(update: exp.Update) -> None:
    _changes_table(update)
    if any(isinstance(setting.this, exp.Tuple | exp.Paren) for setting in update.expressions):
        raise ObstacleError("It sets a list of columns from a subquery")


def _delete(delete: exp.Delete) -> None:
    """Oracle lets FROM be left out."""
    if not delete.this:
        delete.set("this", delete.args["tables"][0])
        delete.set("tables", None)
    _changes_table(delete)


def _with(clause: exp.With) -> None:
    for cte in clause.expressions:
        if any(not table.db and table.name.upper() == cte.alias.upper() for table in cte.this.find_all(exp.Table)):
            raise ObstacleError("A recursive query needs WITH RECURSIVE, which has no SEARCH or CYCLE")


def _drop(drop: exp.Drop) -> None:
    for option in ("cascade", "constraints", "purge"):
        drop.set(option, None)


def _type(type_: exp.DataType) -> None:
    if type_.this.name not in _TYPES and not (type_.this.name == "DECIMAL" and type_.expressions):
        raise ObstacleError(f"The type {_ORACLE.generate(type_)} needs a Databricks type chosen for it")
    for size in type_.expressions:
        size.set("expression", None)  # BYTE or CHAR


def _to_char(call: exp.ToChar) -> exp.Expr | None:
    """sqlglot takes it for a date's only where it can see the argument's type."""
    model = call.args.get("format")
    if model is None:
        return None
    formatted = exp.TimeToStr(this=call.this, format=_ORACLE.format_time(model))
    _formatted(formatted)
    return formatted


def _to_number(call: exp.ToNumber) -> None:
    raise ObstacleError(_OWN_FORMAT)


def _formatted(call: exp.TimeToStr | exp.StrToDate | exp.StrToTime) -> exp.Expr | None:
    """An Oracle DATE has a time of day, which to_date() would lose."""
    model = call.args["format"]
    if not model.is_string or "%" not in model.name or not _DATE_FORMAT.fullmatch(model.name):
        raise ObstacleError(_OWN_FORMAT)
    has_time = isinstance(call, exp.StrToDate) and re.search("%[HIMS]", model.name)
    return exp.StrToTime(this=call.this, format=model) if has_time else None


def _truncation(call: exp.DateTrunc) -> exp.Expr:
    """Databricks' trunc() gives NULL for a unit shorter than a week."""
    if (unit := call.text("unit").upper()) not in _UNITS:
        raise ObstacleError(_OWN_FORMAT)
    return exp.TimestampTrunc(this=call.this, unit=exp.var(unit))


def _position(call: exp.StrPosition) -> None:
    start = call.args.get("position")
    if start and not isinstance(start, exp.Literal):
        raise ObstacleError("INSTR may search backwards, which locate() cannot")


def _hint(hint: exp.Hint) -> None:
    hint.pop()


_ADAPTERS: dict[type, Callable[[Any], exp.Expr | None]] = {
    exp.Column: _column,
    exp.Table: _table,
    exp.Add: _arithmetic,
    exp.Sub: _arithmetic,
    exp.When: _when,
    exp.Insert: _changes_table,
    exp.Merge: _changes_table,
    exp.Update: _update,
    exp.Delete: _delete,
    exp.With: _with,
    exp.Drop: _drop,
    exp.DataType: _type,
    exp.ToChar: _to_char,
    exp.ToNumber: _to_number,
    exp.TimeToStr: _formatted,
    exp.StrToDate: _formatted,
    exp.StrToTime: _formatted,
    exp.DateTrunc: _truncation,
    exp.StrPosition: _position,
    exp.Hint: _hint,
    exp.Systimestamp: lambda _: exp.CurrentTimestamp(),
}
