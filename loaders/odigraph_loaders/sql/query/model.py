"""Oracle's MODEL clause, whose rules compute measures from one another."""

from collections.abc import Callable

from sqlglot import exp

from odigraph.model import Subtype
from odigraph_loaders.sql.query.expressions import Expressions
from odigraph_loaders.sql.query.relations import Field, Relation, carry
from odigraph_loaders.sql.query.scope import Range, Scope
from odigraph_loaders.sql.syntax.cursor import Cursor, find, split
from odigraph_loaders.sql.syntax.source import Source
from odigraph_loaders.sql.syntax.tokens import Group, Item, Items

_COLUMN_LISTS = ("PARTITION BY", "DIMENSION", "MEASURES")


def model_scope(
    items: Items, rows: Scope, source: Source, expressions: Expressions, query: Callable[[exp.Expr, Scope], Relation]
) -> Scope:
    """The scope in which the select list sees the model's columns."""

    def columns(scope: Scope) -> list[Field]:
        fields = []
        is_last = False
        while not is_last:
            cursor.until(*_COLUMN_LISTS)
            is_last = cursor.peek() == "MEASURES"
            cursor.take()
            cursor.accept("BY")
            listed = cursor.bracketed()
            for node, text in zip(source.clause("SELECT {}", listed).expressions, split(listed), strict=True):
                name = source.name(node.args["alias"] if isinstance(node, exp.Alias) else node.this)
                fields.append(Field(name, expressions.value(node.unalias(), scope, text)))
        return fields

    cursor = Cursor(items)
    references = Scope(source.dialect, rows.parent)
    while (on := find(items, ("ON",), cursor.index)) < len(items):  # REFERENCE name ON (query)
        cursor.index = on + 1
        inner = Scope(source.dialect, rows.parent)
        inner.add(Range(None, query(source.query(cursor.bracketed()), rows)))
        references.add(Range(source.spelled(items[on - 1]), Relation(source.dialect, columns(inner), inner.shaping)))
    cells = {field.name: dict(field.lineage) for field in columns(rows)}
    rules = [_rule(rule, source) for rule in _rules(Cursor(items, len(items) - 1).bracketed())]
    while True:
        scope = references.child()
        scope.add(Range(None, Relation(source.dialect, [Field(name, dict(each)) for name, each in cells.items()])))
        before = sum(map(len, cells.values()))
        for measure, node, text in rules:
            carry(expressions.lineage(node, scope), Subtype.TRANSFORMATION, cells[measure], source.evidence(text))
        if sum(map(len, cells.values())) == before:
            scope.shaping = rows.shaping | references.shaping
            return scope


def _rules(items: Items) -> list[Items]:
    """A comma before a rule's `=` belongs to its ORDER BY."""
    rules: list[Items] = []
    pending: list[Item] = []
    for member in split(items):
        pending += member
        if find(member, ("=",)) < len(member):
            rules.append(pending)
            pending = []
    return rules


def _rule(items: Items, source: Source) -> tuple[str, exp.Expr, Items]:
    cursor = Cursor(items)
    cursor.skip(("UPDATE", "UPSERT", "ALL"))
    return source.path(cursor)[-1], source.expression(_without_cells(items[find(items, ("=",)) + 1 :])), items


def _without_cells(items: Items) -> list[Item]:
    """`sales[2020, ANY]` reads the measure SALES, whichever cells it picks."""
    kept = (item for item in items if not (isinstance(item, Group) and item.text == "["))
    return [Group(i.opener, _without_cells(i.items), i.closer) if isinstance(i, Group) else i for i in kept]
