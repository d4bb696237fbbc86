"""Builds terms in their normal form, so that `b > a` is `a < b` and `NVL(a, 0)` is `COALESCE(a, 0)`."""

from collections.abc import Callable, Sequence
from datetime import datetime
from fractions import Fraction
from itertools import groupby, product
from math import prod

from odigraph_loaders.sql.equivalence.nulls import STRICT, is_never_null
from odigraph_loaders.sql.equivalence.terms import (
    AGGREGATE,
    ANY_ROW,
    EMPTY,
    FALSE,
    NULL,
    TRUE,
    Replace,
    Term,
    in_order,
    literal,
    output,
)
from odigraph_loaders.sql.equivalence.types import converted, is_rank, typed

_MOST_PRODUCTS = 16
_DATE_FIELDS = {"yyyy": "year", "Q": "quarter", "MM": "month", "M": "month", "dd": "day", "d": "day"}
_WHOLE_DAYS = ("day", "week", "month", "quarter", "year")


def make(op: str, *args: Term) -> Term:
    if op in STRICT and NULL in args:
        return NULL
    rule = _RULES.get(op)
    return (rule and rule(*args)) or typed(op, args)


def rebuilt(change: Replace) -> Replace:
    """Returns a function that applies the change to every part of a term, from the leaves up."""
    known: dict[Term, Term] = {}

    def rebuild(term: Term) -> Term:
        if term not in known:
            args = tuple(map(rebuild, term.args))
            if args == term.args:
                known[term] = change(term)
            else:
                known[term] = change(output(term.source, args[0]) if term.op == "output" else make(term.op, *args))
        return known[term]

    return rebuild


def as_condition(term: Term) -> Term:
    """Where NULL counts as false, as in WHERE, `a <=> 1` is `a = 1`."""
    if term.op in ("and", "or"):
        return make(term.op, *map(as_condition, term.args))
    if term.op == "<=>" and any(map(is_never_null, term.args)):
        return make("=", *term.args)
    if term.op == "not" and (same := term.args[0]).op == "<=>" and any(arg.is_constant for arg in same.args):
        # `a IS DISTINCT FROM 1` is `a <> 1 OR a IS NULL`.
        return make("or", make("<>", *same.args), *(make("is_null", arg) for arg in same.args))
    if term.op in ("=", "<>", "<", "<=") and any(arg.is_constant for arg in term.args):
        return _without_default(term)
    if term.op == "not" and term.args[0].op == "is_null" and term.args[0].args[0].op == "blank_as_null":
        return make("<>", term.args[0].args[0].args[0], EMPTY)
    return as_condition(term.args[0]) if term.op == "is_true" else FALSE if term == NULL else term


def _without_default(test: Term) -> Term:
    """`COALESCE(a, 0) <> 1` is `a <> 1 OR a IS NULL`."""
    for at, arg in enumerate(test.args):
        if arg.op == "coalesce" and len(arg.args) == 2 and arg.args[1].is_constant:
            given, default = (make(test.op, *test.args[:at], each, *test.args[at + 1 :]) for each in arg.args)
            return make("or", given, make("and", make("is_null", arg.args[0]), default))
    return test


def _flat(op: str, args: Sequence[Term]) -> list[Term]:
    return [part for arg in args for part in (arg.args if arg.op == op else [arg])]


def _connective(op: str, neutral: Term, decisive: Term) -> Callable[..., Term]:
    def rule(*args: Term) -> Term:
        parts = in_order(set(_flat(op, args)) - {neutral})
        return decisive if decisive in parts else typed(op, parts) if len(parts) > 1 else (*parts, neutral)[0]

    return rule


def _not(term: Term) -> Term | None:
    if term.op in ("and", "or"):
        return make("or" if term.op == "and" else "and", *(make("not", arg) for arg in term.args))
    if opposite := {"=": "<>", "<>": "=", "<": "<=", "<=": "<"}.get(term.op):
        return make(opposite, *term.args[::-1])
    return term.args[0] if term.op == "not" else {TRUE: FALSE, FALSE: TRUE}.get(term)


def _comparison(op: str) -> Callable[..., Term]:
    def rule(left: Term, right: Term) -> Term:
        left, right = converted(left, right.type.kind), converted(right, left.type.kind)
        if op == "<=>" and NULL in (left, right):
            return make("is_null", right if left == NULL else left)
        if op in ("=", "<>") and left.is_constant and right.is_constant and left.type.kind == right.type.kind:
            return literal((left == right) == (op == "="))
        if op in ("<", "<=") and isinstance(left.value, Fraction) and isinstance(right.value, Fraction):
            return literal(left.value < right.value or (op == "<=" and left == right))
        if op == "<" and left.type.scale == right.type.scale == 0 and left.is_constant != right.is_constant:
            # Between whole numbers, 0 < a is 1 <= a.
            less, more = make("+", left, literal(1)), make("+", right, literal(-1))
            return make("<=", *([less, right] if left.is_constant else [left, more]))
        if op == "<=" and right == literal(1) and is_rank(left):
            return make("=", left, right)
        return typed(op, [left, right] if op in ("<", "<=") else in_order([left, right]))

    return rule


def _arithmetic(op: str, neutral: int) -> Callable[..., Term]:
    """`2 * (a + b)` is `2 * a + 2 * b`. Nothing cancels, since `a - a` may be NULL."""

    def rule(*args: Term) -> Term:
        parts = _flat(op, [converted(arg, "number") for arg in args])
        sums = [part.args if part.op == "+" else [part] for part in parts]
        if op == "*" and 1 < prod(map(len, sums)) <= _MOST_PRODUCTS:
            return make("+", *(make("*", *factors) for factors in product(*sums)))
        numbers = [part.value for part in parts if isinstance(part.value, Fraction)]
        others = [part for part in parts if not isinstance(part.value, Fraction)]
        total = Fraction(sum(numbers) if op == "+" else prod(numbers))
        if total != neutral or not others or (len(others) == 1 and others[0].type.kind == "text"):
            others.append(literal(total))
        return typed(op, in_order(others)) if len(others) > 1 else others[0]

    return rule


def _inverse(term: Term) -> Term | None:
    return literal(1 / term.value) if isinstance(term.value, Fraction) and term.value else None


def _round(term: Term, digits: Term) -> Term | None:
    fits = isinstance(digits.value, Fraction) and term.type.scale is not None and term.type.scale <= digits.value
    return term if fits else None


def _is_null(term: Term) -> Term | None:
    return TRUE if term == NULL else FALSE if is_never_null(term) else None


def _coalesce(*args: Term) -> Term:
    parts = [part for part in dict.fromkeys(_flat("coalesce", args)) if part != NULL] or [NULL]
    parts = parts[: next((at for at, part in enumerate(parts) if is_never_null(part)), len(parts)) + 1]
    parts = [converted(part, parts[0].type.kind) for part in parts]
    if parts[1:] == [EMPTY] and parts[0].op == "blank_as_null":
        return _coalesce(parts[0].args[0], EMPTY)
    return typed("coalesce", parts) if len(parts) > 1 else parts[0]


def _case(*args: Term) -> Term:
    """The arguments of a CASE are each condition and its result, and then the result of ELSE."""
    branches, otherwise = list[tuple[Term, Term]](), args[-1]
    for condition, result in zip(map(as_condition, args[:-1:2]), args[1::2], strict=True):
        if condition == TRUE:
            otherwise = result
            break
        branches += [(condition, result)] if condition != FALSE else []
    if otherwise.op == "case":
        branches += zip(otherwise.args[:-1:2], otherwise.args[1::2], strict=True)
        otherwise = otherwise.args[-1]
    while branches and branches[-1][1] == otherwise:
        branches.pop()
    if len(branches) == 1:
        condition, result = branches[0]
        if condition.op == "not" and condition.args[0].op in ("is_null", "matched", "exists", "<=>"):
            return _case(condition.args[0], otherwise, result)
        if condition == make("is_null", otherwise):
            return make("coalesce", otherwise, result)
        if known := _guarded_quotient(condition, result, otherwise) or _truncation(condition, result, otherwise):
            return known
        if result == NULL and condition == make("=", otherwise, EMPTY):
            return make("blank_as_null", otherwise)
    if _exclude_each_other([condition for condition, _ in branches]):
        branches.sort(key=lambda branch: branch[0].key)
    return typed("case", [*(part for branch in branches for part in branch), otherwise]) if branches else otherwise


def _guarded_quotient(condition: Term, result: Term, otherwise: Term) -> Term | None:
    """`CASE WHEN b <> 0 THEN a / b END` is `a / NULLIF(b, 0)`."""
    quotient = result if otherwise == NULL else otherwise if result == NULL else NULL
    factors = _flat("*", [quotient])
    for at, factor in enumerate(factors):
        if factor.op == "inverse" and condition == make("<>" if quotient is result else "=", *factor.args, literal(0)):
            divisor = make("case", make("=", *factor.args, literal(0)), NULL, *factor.args)
            return make("*", *factors[:at], make("inverse", divisor), *factors[at + 1 :])
    return None


def _truncation(condition: Term, result: Term, otherwise: Term) -> Term | None:
    """The converter writes TRUNC(a, 2) as `IF(a < 0, CEIL(a, 2), FLOOR(a, 2))`."""
    if (result.op, otherwise.op) != ("ceil", "floor") or result.args != otherwise.args:
        return None
    number, digits, *_ = (*result.args, literal(0))
    return make("trunc", number, digits) if condition == make("<", number, literal(0)) else None


def _exclude_each_other(conditions: Sequence[Term]) -> bool:
    """Returns whether the conditions cannot both hold, as with `a = 1` and `a IN (2, 3)`."""
    tests = _flat("or", conditions)
    sides = {side for test in tests for side in test.args}
    constants = [side for side in sides if side.is_constant]
    is_one_kind = len({each.type.kind for each in constants}) == 1
    return all(test.op == "=" for test in tests) and is_one_kind and len(constants) == len(tests) == len(sides) - 1


def _concat(*args: Term) -> Term:
    parts: list[Term] = []
    for is_fixed, run in groupby(_flat("concat", [make("text", arg) for arg in args]), lambda part: part.is_constant):
        own = list(run)
        parts += [literal("".join(str(part.value) for part in own))] if is_fixed else own
    parts = [part for part in parts if part != EMPTY] or [EMPTY]
    return typed("concat", parts) if len(parts) > 1 else parts[0]


def _concat_ws(separator: Term, *parts: Term) -> Term | None:
    if separator == EMPTY:
        return make("concat", *(make("coalesce", make("text", part), EMPTY) for part in parts))
    return None


def _is_never_empty(term: Term) -> bool:
    """Data that came from Oracle holds no empty text."""
    if term.op in ("upper", "lower", "output", "coalesce"):
        return all(map(_is_never_empty, term.args))
    if term.op == "concat":
        return any(map(_is_never_empty, term.args))
    if term.op == "substr" and len(term.args) == 3 and term.args[1] == literal(1):
        return _is_never_empty(term.args[0]) and isinstance(count := term.args[2].value, Fraction) and count >= 1
    return term.op in ("column", "parameter", "text") or (term.is_constant and term != EMPTY)


def _change_case(op: str) -> Callable[..., Term | None]:
    """`UPPER(TRIM(a))` is `TRIM(UPPER(a))`."""

    def rule(term: Term) -> Term | None:
        if term.op in ("trim", "ltrim", "rtrim", "blank_as_null") and len(term.args) == 1:
            return make(term.op, make(op, term.args[0]))
        return term if term.op == op else None

    return rule


def _trim(op: str) -> Callable[..., Term | None]:
    """`LTRIM(RTRIM(a))` is `TRIM(a)`."""

    def rule(term: Term, *characters: Term) -> Term | None:
        if characters or len(term.args) != 1:
            return None
        if term.op in ("trim", "ltrim", "rtrim"):
            return term if term.op == op else make("trim", *term.args)
        return make("blank_as_null", make(op, *term.args)) if term.op == "blank_as_null" else None

    return rule


def _text(term: Term) -> Term | None:
    if isinstance(term.value, Fraction) and term.type.scale == 0:
        return literal(str(term.value))
    return term if term.type.kind == "text" or term.op == "parameter" else None


def _conversion(kind: str) -> Callable[..., Term | None]:
    """A parameter, or a column whose type nothing gives, is taken to have the one that ODI's code needs."""

    def rule(term: Term) -> Term | None:
        done = converted(term, kind)
        return (
            done
            if done.type.kind == kind or (not done.type.kind and done.op in ("column", "output", "parameter"))
            else None
        )

    return rule


def _date_field(text: Term) -> Term | None:
    """As a number, `DATE_FORMAT(d, 'yyyy')` is `YEAR(d)`."""
    field = _DATE_FIELDS.get(str(text.args[-1].value)) if text.op == "date_format" else None
    return make(field, text.args[0]) if field else None


def _date_trunc(unit: Term, term: Term) -> Term | None:
    """The clock's fraction of a second is no difference, since no two runs share a time."""
    term = make("time", term)
    is_midnight = isinstance(term.value, datetime) and term.value.time() == datetime.min.time()
    is_midnight |= term.op == "parse_time" and "H" not in str(term.args[1].value)
    is_days = term.op == "date_trunc" and term.args[0].value in _WHOLE_DAYS
    if term.op == "add_time" and unit.value == "day" and term.args[1].value in ("day", "month"):
        return make("add_time", make("date_trunc", unit, term.args[0]), *term.args[1:])
    if (unit.value == "day" and (is_midnight or is_days)) or (unit.value == "second" and term.op == "now"):
        return term
    if term.op == "date_trunc" and term.args[0].value in ("day", "second") and unit.value in _WHOLE_DAYS:
        return make("date_trunc", unit, term.args[1])
    return typed("date_trunc", [unit, term])


def _of_days(op: str) -> Callable[..., Term]:
    """`YEAR(TO_DATE(a))` is `YEAR(a)`."""
    return lambda *args: typed(
        op, [arg.args[1] if arg.op == "date_trunc" and arg.args[0].value == "day" else arg for arg in args]
    )


def _count(*args: Term) -> Term | None:
    return typed(f"{AGGREGATE}count", [ANY_ROW]) if len(args) == 1 and is_never_null(args[0]) else None


_RULES: dict[str, Callable[..., Term | None]] = {
    "and": _connective("and", TRUE, FALSE),
    "or": _connective("or", FALSE, TRUE),
    "not": _not,
    **{op: _comparison(op) for op in ("=", "<>", "<", "<=", "<=>")},
    "+": _arithmetic("+", 0),
    "*": _arithmetic("*", 1),
    "inverse": _inverse,
    "round": _round,
    "trunc": _round,
    "is_null": _is_null,
    "coalesce": _coalesce,
    "case": _case,
    "concat": _concat,
    "concat_ws": _concat_ws,
    "blank_as_null": lambda term: term if term.op == "blank_as_null" or _is_never_empty(term) else None,
    **{op: _change_case(op) for op in ("upper", "lower")},
    **{op: _trim(op) for op in ("trim", "ltrim", "rtrim")},
    "text": _text,
    "pad": lambda text, width: text if text.type.is_padded and text.type.length == width.value else None,
    "number": lambda term: _date_field(term) or _conversion("number")(term),
    "substr": lambda text, start, *length: make("substr", text, literal(1), *length) if start == literal(0) else None,
    "time": _conversion("time"),
    "date_trunc": _date_trunc,
    **{op: _of_days(op) for op in ("year", "quarter", "month", "day", "datediff")},
    f"{AGGREGATE}count": _count,
    "either": lambda *args: typed("either", in_order(args)),
    **{
        op: lambda *args, op=op: typed(op, in_order(set(args)))  # The order of their arguments means nothing.
        for op in ("partition", "greatest", "least")
    },
}
