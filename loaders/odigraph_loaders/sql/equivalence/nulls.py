"""Where a NULL goes in a term."""

from collections.abc import Callable

from odigraph_loaders.sql.equivalence.terms import AGGREGATE, NULL, Term

STRICT = frozenset(
    {"=", "<>", "<", "<=", "like", "rlike", "+", "*", "inverse", "number", "round", "trunc", "abs", "concat", "upper"}
    | {"lower", "trim", "ltrim", "rtrim", "substr", "text", "date_format", "blank_as_null", "time", "date_trunc"}
    | {"add_time", "length", "year", "month", "day", "quarter", "datediff", "parse_time", "not"}
)
"""These are NULL if any argument is."""


def needed_for_value(term: Term) -> set[Term]:
    """Returns the columns of which one NULL makes the term NULL."""
    if term.op in ("column", "output"):
        return {term}
    return {column for arg in term.args for column in needed_for_value(arg)} if term.op in STRICT else set()


def needed_for_truth(term: Term) -> set[Term]:
    """Returns the columns of which one NULL keeps the condition from being true."""
    if term.op in ("and", "or"):
        parts = list(map(needed_for_truth, term.args))
        return set.union(*parts) if term.op == "and" else set.intersection(*parts)
    is_null_test = term.op == "not" and term.args[0].op == "is_null"
    return needed_for_value(term.args[0].args[0] if is_null_test else term)


def is_never_null(term: Term, known: Callable[[Term], bool] = lambda column: False) -> bool:
    if term.op == "coalesce":
        return any(is_never_null(arg, known) for arg in term.args)
    if term.op in STRICT and term.op != "blank_as_null":
        return all(is_never_null(arg, known) for arg in term.args)
    return term != NULL if term.is_constant else term.op in ("now", f"{AGGREGATE}count") or known(term)
