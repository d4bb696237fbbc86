"""Databricks' functions and casts as terms. One without a rule here is only equal to itself."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from sqlglot import exp

from odigraph_loaders.sql.equivalence.rewrites import make
from odigraph_loaders.sql.equivalence.terms import (
    AGGREGATE,
    EMPTY,
    GENERATED,
    NULL,
    Term,
    TermType,
    UnreadableError,
    literal,
    names_of,
)

EXACT_SCALE = 10
"""A cast that keeps this many decimals only steers Spark's precision. An Oracle NUMBER becomes DECIMAL(38,10)."""
SEQUENCE_TABLE = re.compile(r"[^.]+\.odi_state\.\w+_sequence\b")
"""This is where a converted bundle keeps a sequence's last number."""
UNIT_FIRST = frozenset({"timestampadd", "timestampdiff", "dateadd", "date_add", "datediff", "date_diff", "timediff"})
"""With three arguments, their first is a bare word, as in `TIMESTAMPADD(DAY, 1, d)`."""

_AGGREGATES = (
    {name.lower() for kind in exp.ALL_FUNCTIONS if issubclass(kind, exp.AggFunc) for name in kind.sql_names()}
    | {"collect_list", "collect_set", "listagg", "percentile", "percentile_approx", "approx_percentile", "mode"}
    | {"approx_count_distinct", "bool_and", "bool_or", "every", "some", "any", "try_sum", "try_avg", "std"}
    | {"var_samp", "var_pop", "bit_and", "bit_or", "bit_xor"}
)
_SYNONYMS = {
    "nvl": "coalesce",
    "ifnull": "coalesce",
    "substring": "substr",
    "ucase": "upper",
    "lcase": "lower",
    "len": "length",
    "char_length": "length",
    "character_length": "length",
    "ceiling": "ceil",
    "pow": "power",
    "mean": "avg",
    "dayofmonth": "day",
    "isnull": "is_null",
    "regexp_like": "rlike",
    "equal_null": "<=>",
    "string": "text",
    "timestamp": "time",
    "current_timestamp": "now",
    "getdate": "now",
    "iff": "if",
    "curdate": "current_date",
    "date": "to_date",
    "dateadd": "date_add",
    "date_diff": "datediff",
    "first_value": "first",
    "last_value": "last",
    "string_agg": "listagg",
}
_UNITS = {"yyyy": "year", "yy": "year", "mm": "month", "mon": "month", "dd": "day"}
_MULTIPLES = {"year": ("month", 12), "quarter": ("month", 3), "week": ("day", 7)}
_LENIENT_DATE = re.compile(r"\$\d( 0?\$\d)+")
"""The converter reorders a date's fields with REGEXP_REPLACE: `$3 $2 $1` with 'y M d' reads the day first."""
_FIELDS = {"yyyy": "%Y", "y": "%Y", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"} | {
    letter * count: code for letter, code in zip("Hms", ("%H", "%M", "%S"), strict=True) for count in (1, 2)
}
_DAY = literal("day")


def call(name: str, args: list[Term], *, is_windowed: bool = False) -> Term:
    name = _SYNONYMS.get(name, name)
    if name in _AGGREGATES and not is_windowed:
        if name == "count_if":
            return make(f"{AGGREGATE}count", make("case", *args, literal(1), NULL))
        return make(AGGREGATE + name, *args)
    try:
        return _RULES[name](*args) if name in _RULES else make(name, *args)
    except (TypeError, ValueError, IndexError):
        raise UnreadableError(f"{name.upper()} has arguments that are not understood.") from None


def plain_name(name: str) -> str:
    return _SYNONYMS.get(name, name)


def type_of(declared: exp.DataType) -> TermType:
    sizes = [int(each.name) for each in declared.expressions if each.name.isdigit()]
    if declared.is_type("decimal"):
        return TermType("number", sizes[1] if len(sizes) > 1 else 0)
    if declared.is_type(*exp.DataType.TEXT_TYPES):
        return TermType("text")
    return TermType("time" if declared.is_type("timestamp", "timestamptz", "timestampntz", "timestampltz") else "")


def cast(term: Term, declared: exp.DataType) -> Term:
    if term in (NULL, GENERATED):
        return term
    if declared.is_type(*exp.DataType.INTEGER_TYPES):
        return _whole_number(term)
    if declared.is_type("date"):
        return make("date_trunc", _DAY, term)
    kind, scale, *_ = type_of(declared)
    if not kind:
        return make(f"cast as {declared.sql('databricks').lower()}", term)
    value = make(kind, term)
    return make("round", value, literal(scale)) if scale is not None and scale < EXACT_SCALE else value


def _whole_number(term: Term) -> Term:
    return make("trunc", make("number", term), literal(0))


def stored(term: Term, column: TermType) -> Term:
    """Leaves out the conversions that storing the value in the column makes anyway."""
    term = make("number", term) if column.kind == "number" and term.op == "date_format" else term
    while True:
        is_rounding = term.op == "round" and column.scale is not None and term.args[1] == literal(column.scale)
        is_padding = column.is_padded and term.op == "pad"
        if not (is_rounding or is_padding or (term.op == column.kind and len(term.args) == 1)):
            return make(column.kind, term) if term.is_constant and column.kind else term
        term = term.args[0]


def moved(time: Term, unit: str, count: Term) -> Term:
    unit = unit.lower().removesuffix("s")
    unit, factor = _MULTIPLES.get(unit, (unit, 1))
    return make("add_time", make("time", time), literal(unit), make("*", count, literal(factor)))


def add(left: Term, right: Term, sign: int) -> Term:
    if left.op == "interval" and sign > 0:
        left, right = right, left
    if right.op == "interval":
        return moved(left, str(right.args[1].value), make("*", right.args[0], literal(sign)))
    if left.type.kind == "time" and right.type.kind == "number":
        return moved(left, "day", make("*", right, literal(sign)))
    if "time" in (left.type.kind, right.type.kind):
        return make("time plus" if sign > 0 else "time minus", left, right)
    # The converter numbers a sequence's rows as GREATEST((SELECT MAX(last_value) FROM s_sequence), …) + ROW_NUMBER().
    if left.op == "greatest" and any(SEQUENCE_TABLE.match(name) for name in names_of([left])):
        return GENERATED
    return make("+", left, make("*", right, literal(sign)))


def _date_trunc(unit: Term, time: Term) -> Term:
    name = str(unit.value).lower()
    return make("date_trunc", literal(_UNITS.get(name, name)) if unit.is_constant else unit, time)


def _trunc(time: Term, unit: Term) -> Term:
    """Unlike Oracle's, Spark's TRUNC gives NULL for a unit below a week, as in `TRUNC(d, 'DD')`."""
    name = str(unit.value).lower()
    is_known = _UNITS.get(name, name) in ("year", "quarter", "month", "week")
    return _date_trunc(unit, time) if is_known else NULL if unit.is_constant else make("trunc_time", time, unit)


def _to_timestamp(text: Term, pattern: Term | None = None) -> Term:
    """Only the order of the fields counts: Oracle reads any separator, and Spark fails on one that it was not given."""
    if pattern is None:
        return make("time", text)
    fields = re.findall(r"([A-Za-z])(\1*)", str(pattern.value))
    codes = [_FIELDS.get(letter + rest) for letter, rest in fields]
    if not (pattern.is_constant and all(codes)):
        return make("time", make("to_timestamp", text, pattern))
    if text.op == "regexp_replace" and _LENIENT_DATE.fullmatch(str(text.args[-1].value)):
        groups = re.findall(r"\$(\d)", str(text.args[-1].value))
        if len(groups) == len(fields):
            text, fields = text.args[0], [field for _, field in sorted(zip(groups, fields, strict=True))]
    text = text.args[0] if text.op == "trim" and len(text.args) == 1 else text
    if text.is_constant:
        with suppress(ValueError):
            model = re.sub(r"([A-Za-z])\1*", lambda field: _FIELDS[field[0]], str(pattern.value))
            return literal(datetime.strptime(str(text.value), model))
    return make("parse_time", text, literal(" ".join(letter for letter, _ in fields)))


def _date_add(first: Term, second: Term, third: Term | None = None) -> Term:
    return moved(third, str(first.value), second) if third else moved(make("date_trunc", _DAY, first), "day", second)


def _replace(text: Term, old: Term, new: Term = EMPTY) -> Term:
    """The converter keeps Spark's UPPER from making SS of ß, by replacing the letter before and after."""
    return text if {old.value, new.value} == {"ß", "ẞ"} else make("replace", text, old, new)


def _rpad(text: Term, width: Term, *filler: Term) -> Term:
    """The converter pads a CHAR(3) as RPAD(a, GREATEST(LENGTH(a), 3)), which such a column does by itself."""
    if filler or width.op != "greatest" or len(width.args) != 2 or make("length", text) not in width.args:
        return make("rpad", text, width, *filler)
    return make("pad", text, next(arg for arg in width.args if arg != make("length", text)))


def _starts_with(text: Term, start: Term) -> Term:
    is_plain = start.is_constant and isinstance(start.value, str) and not re.search(r"[%_\\]", start.value)
    return make("like", text, literal(f"{start.value}%")) if is_plain else make("startswith", text, start)


def _decode(subject: Term, *others: Term) -> Term:
    if len(others) < 2:
        return make("decode", subject, *others)
    pairs = zip(others[::2], others[1::2], strict=False)
    branches = (part for search, result in pairs for part in (make("<=>", subject, search), result))
    return make("case", *branches, others[-1] if len(others) % 2 else NULL)


_RULES: dict[str, Callable[..., Term]] = {
    "if": lambda condition, then, otherwise: make("case", condition, then, otherwise),
    "nvl2": lambda value, present, absent: make("case", make("is_null", value), absent, present),
    "nullif": lambda value, other: (
        make("blank_as_null", value) if other == EMPTY else make("case", make("=", value, other), NULL, value)
    ),
    "zeroifnull": lambda value: make("coalesce", value, literal(0)),
    "isnotnull": lambda value: make("not", make("is_null", value)),
    "decode": _decode,
    "round": lambda value, digits=None: make("round", make("number", value), digits or literal(0)),
    "try_divide": lambda left, right: make(
        "*", left, make("inverse", make("case", make("=", right, literal(0)), NULL, right))
    ),
    **dict.fromkeys(("int", "bigint", "smallint"), _whole_number),
    "locate": lambda part, text, *start: make("locate", part, text, *start) if start else make("instr", text, part),
    "left": lambda text, count: make("substr", text, literal(1), count),
    "replace": _replace,
    "rpad": _rpad,
    "lpad": lambda text, *others: make("lpad", make("text", text), *others),
    "startswith": _starts_with,
    "current_date": lambda: make("date_trunc", _DAY, make("now")),
    "to_date": lambda *args: make("date_trunc", _DAY, _to_timestamp(*args)),
    "to_timestamp": _to_timestamp,
    "date_trunc": _date_trunc,
    "trunc": _trunc,
    "to_char": lambda value, model: make("date_format" if value.type.kind == "time" else "to_char", value, model),
    "date_add": _date_add,
    "timestampadd": _date_add,
    "date_sub": lambda time, days: _date_add(time, make("*", days, literal(-1))),
    "add_months": lambda time, months: moved(make("date_trunc", _DAY, time), "month", months),
    "datediff": lambda *args: make("datediff" if len(args) == 2 else "timestampdiff", *args),
}
