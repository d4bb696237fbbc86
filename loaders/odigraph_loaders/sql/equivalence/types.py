"""The types of terms, as far as a comparison needs them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from fractions import Fraction

from odigraph_loaders.sql.equivalence.terms import AGGREGATE, NULL, WINDOW, Term, TermType, literal

_DIGITS_ONLY = re.compile("(yyyy|MM(?!M)|dd|HH|mm|ss)+")
_NUMERAL = re.compile(r"[-+]?\d+(\.\d+)?")
_KINDS = {
    "boolean": "and or not = <> < <= <=> is_null is_true like rlike",
    "number": "+ * inverse number round trunc abs sum avg mod",
    "text": "concat concat_ws upper lower trim ltrim rtrim substr replace lpad rpad pad text date_format blank_as_null",
    "time": "time date_trunc add_time parse_time now",
}
_TYPES = {op: TermType(kind) for kind, ops in _KINDS.items() for op in ops.split()} | dict.fromkeys(
    ["count", "length", "year", "month", "day", "quarter", "datediff", "row_number", "rank", "dense_rank", "ntile"],
    TermType("number", 0),
)


def is_rank(term: Term) -> bool:
    """Returns whether the term ranks rows, and so counts from 1."""
    if term.op == "output":
        return is_rank(term.args[0])
    return term.op.removeprefix(WINDOW) in ("row_number", "rank", "dense_rank", "ntile")


def converted(term: Term, kind: str) -> Term:
    """Returns a literal as Spark reads it beside a value of that kind: '7' beside a number is 7."""
    if term.is_constant and isinstance(term.value, str):
        with suppress(ValueError):
            if kind == "time" and term.value[4:5] == "-":
                return literal(datetime.fromisoformat(term.value))
            if kind == "number" and _NUMERAL.fullmatch(term.value):
                return literal(Fraction(term.value))
    return term


def typed(op: str, args: Sequence[Term]) -> Term:
    """Returns the term as it is given, with the type that follows from its arguments."""
    name = op.removeprefix(AGGREGATE).removeprefix(WINDOW)
    type_ = _TYPES.get(name, TermType())
    results = {"case": [*args[1::2], *args[-1:]], "coalesce": args, "either": args, "+": args, "*": args}.get(
        name, args[:1] if name in ("sum", "min", "max", "abs", "distinct") else []
    )
    if results := [each for each in results if each != NULL]:
        scales = [each.type.scale for each in results if each.type.scale is not None]
        scale = (sum if op == "*" else max)(scales) if len(scales) == len(results) else None
        kinds = {each.type.kind for each in results}
        type_ = TermType(type_.kind or (kinds.pop() if len(kinds) == 1 else ""), scale)
    elif op == "number" and args[0].op == "date_format" and _DIGITS_ONLY.fullmatch(str(args[0].args[-1].value)):
        type_ = TermType("number", 0)
    elif op in ("round", "trunc") and isinstance(args[-1].value, Fraction) and args[-1].is_constant:
        type_ = TermType("number", max(int(args[-1].value), 0))
    return Term(op, tuple(args), type=type_)
