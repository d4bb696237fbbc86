"""Questions about sqlglot's trees that need no scope."""

from collections.abc import Iterator

from sqlglot import exp

from odigraph_loaders.sql.host import Index
from odigraph_loaders.sql.query.functions import AGGREGATES
from odigraph_loaders.sql.syntax.cursor import conjuncts, group_at
from odigraph_loaders.sql.syntax.lowering import SUFFIX
from odigraph_loaders.sql.syntax.source import StatementSource
from odigraph_loaders.sql.syntax.tokens import Items

QUERIES = (exp.Select, exp.SetOperation, exp.Subquery, exp.Values)


def function_name(node: exp.Expr) -> str:
    if type(node) is exp.Anonymous:
        name = node.args["this"]
        return (name if type(name) is str else node.name).partition(SUFFIX)[0].upper()
    return node.sql_name() if isinstance(node, exp.Func) else ""


def aggregates(tree: exp.Expr) -> bool:
    """Returns whether it has an aggregate outside any window or subquery."""
    return any(function_name(node) in AGGREGATES for node in _unwindowed(tree))


def _unwindowed(tree: exp.Expr) -> Iterator[exp.Expr]:
    return tree.walk(prune=lambda node: isinstance(node, QUERIES) or _is_over(node))


def _is_over(node: exp.Expr) -> bool:
    return isinstance(node, exp.Window) and str(node.args.get("over")).upper() == "OVER"


def is_counted(star: exp.Expr) -> bool:
    return star.parent is not None and function_name(star.parent) in ("COUNT", "COUNT_BIG")


def tests_of(node: exp.Expr, items: Items) -> Iterator[tuple[exp.Expr, Items]]:
    """Returns the conditions that AND joins, in brackets too, each with its own text."""
    pending = [(node, items)]
    while pending:
        node, items = pending.pop()
        if type(node) is exp.And:
            parts = list(node.flatten(unnest=False))
            texts = conjuncts(items)
            pending += reversed(
                list(zip(parts, texts if len(texts) == len(parts) else [items] * len(parts), strict=True))
            )
        elif type(node) is exp.Paren:
            group = group_at(items, 0) if len(items) == 1 else None
            pending.append((node.this, group.items if group else items))
        else:
            yield node, items


def index_of(node: exp.Expr, source: StatementSource) -> Index:
    if isinstance(node, exp.Literal):
        return node.name
    return tuple(map(source.name, node.parts)) if isinstance(node, exp.Column) else ()


def indexes_in(name: exp.Expr, source: StatementSource) -> tuple[tuple[Index, ...], ...]:
    """Returns what stands in brackets after each part of a dotted name."""
    if isinstance(name, exp.Dot):
        return indexes_in(name.this, source) + indexes_in(name.expression, source)
    if isinstance(name, exp.Column):
        return ((),) * len(name.parts)
    return (tuple(index_of(argument, source) for argument in name.expressions),)
