"""Oracle's MODEL clause, whose rules compute measures from one another."""

from collections.abc import Callable, Iterator

from sqlglot import exp

from odigraph.model import Subtype
from odigraph_loaders.sql.query.expressions import ExpressionTracer
from odigraph_loaders.sql.query.relations import Lineage, ResultColumn, RowSet, carry, merged
from odigraph_loaders.sql.query.scope import QueryScope, RangeVariable
from odigraph_loaders.sql.syntax.cursor import ItemCursor, find, is_name, is_query, split
from odigraph_loaders.sql.syntax.source import StatementSource
from odigraph_loaders.sql.syntax.tokens import BracketGroup, Item, Items, word

_KEY_ROLES = {"PARTITION BY": Subtype.WINDOW, "DIMENSION": Subtype.CONDITIONAL, "MEASURES": None}
"""How the columns of each list decide what a rule computes."""


def model_scope(
    items: Items,
    rows: QueryScope,
    source: StatementSource,
    expressions: ExpressionTracer,
    query: Callable[[exp.Expr, QueryScope], RowSet],
) -> QueryScope:
    """Returns the scope in which the select list sees the model's columns."""

    def columns(scope: QueryScope) -> list[ResultColumn]:
        fields: list[ResultColumn] = []
        role: Subtype | None = Subtype.WINDOW
        while role:
            cursor.until(*_KEY_ROLES)
            role = _KEY_ROLES[word(cursor.take())]
            cursor.accept("BY")
            listed = cursor.bracketed()
            for node, text in zip(source.clause("SELECT {}", listed).expressions, split(listed), strict=True):
                name = node.args["alias"] if isinstance(node, exp.Alias) else node.unnest().this
                fields.append(ResultColumn(source.name(name), expressions.value(node.unalias(), scope, text)))
                if role:
                    carry(fields[-1].lineage, role, keys)
        return fields

    def choosers(rule: Items, scope: QueryScope) -> Lineage:
        """The columns and subqueries by which a rule picks its cells."""
        return merged(
            expressions.parsed_value([item], scope)
            for item in _cell_references(rule)
            if isinstance(item, BracketGroup) or source.spelled(item) in cells
        )

    cursor, keys = ItemCursor(items), Lineage()
    references = QueryScope(source.dialect, rows.parent)
    while (on := find(items, ("ON",), cursor.index)) < len(items):  # REFERENCE name ON (query)
        cursor.index = on + 1
        inner = QueryScope(source.dialect, rows.parent)
        inner.add(RangeVariable(None, query(source.query(cursor.bracketed()), rows)))
        references.add(
            RangeVariable(source.spelled(items[on - 1]), RowSet(source.dialect, columns(inner), inner.shaping))
        )
    cells = {field.name: dict(field.lineage) for field in columns(rows)}
    rules = [_rule(rule, source) for rule in _rules(ItemCursor(items, len(items) - 1).bracketed())]
    while True:
        scope = references.child()
        scope.add(
            RangeVariable(
                None, RowSet(source.dialect, [ResultColumn(name, dict(each)) for name, each in cells.items()])
            )
        )
        before = sum(map(len, cells.values()))
        for measure, node, text in rules:
            evidence = source.evidence(text)
            carry(expressions.lineage(node, scope), Subtype.TRANSFORMATION, cells[measure], evidence)
            carry(choosers(text, scope), Subtype.CONDITIONAL, cells[measure], evidence)
            carry(keys, Subtype.IDENTITY, cells[measure], evidence)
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


def _rule(items: Items, source: StatementSource) -> tuple[str, exp.Expr, Items]:
    cursor = ItemCursor(items)
    cursor.skip(("UPDATE", "UPSERT", "ALL"))
    return source.path(cursor)[-1], source.expression(_without_cells(items[find(items, ("=",)) + 1 :])), items


def _cell_references(items: Items, *, is_inside: bool = False) -> Iterator[Item]:
    """Returns the names and subqueries between square brackets."""
    for item in items:
        if not isinstance(item, BracketGroup):
            if is_inside and is_name(item):
                yield item
        elif not is_query(item.items):
            yield from _cell_references(item.items, is_inside=is_inside or item.text == "[")
        elif is_inside:
            yield item


def _without_cells(items: Items) -> list[Item]:
    """`sales[2020, ANY]` reads the measure SALES, whichever cells it picks."""
    kept = (item for item in items if not (isinstance(item, BracketGroup) and item.text == "["))
    return [
        BracketGroup(i.opener, _without_cells(i.items), i.closer) if isinstance(i, BracketGroup) else i for i in kept
    ]
