"""Turns a query into a relation: query blocks, set operators, VALUES and common table expressions."""

from collections.abc import Sequence
from itertools import repeat

from sqlglot import exp

from odigraph.logic.form import RuleKind
from odigraph.model import Subtype
from odigraph_loaders.sql.host import Host
from odigraph_loaders.sql.query.expressions import ExpressionTracer
from odigraph_loaders.sql.query.ledger import StatementLedger
from odigraph_loaders.sql.query.model import model_scope
from odigraph_loaders.sql.query.nodes import aggregates, function_name
from odigraph_loaders.sql.query.ranges import FromClauseTracer, rename
from odigraph_loaders.sql.query.relations import (
    Entry,
    Lineage,
    ResultColumn,
    RowSet,
    UnknownColumns,
    carry,
    lineage_of,
    merged,
)
from odigraph_loaders.sql.query.scope import CommonTable, QueryScope, RangeVariable
from odigraph_loaders.sql.query.sets import SetOperationResult, group_by_all
from odigraph_loaders.sql.syntax.blocks import NO_BLOCK, SelectClauses
from odigraph_loaders.sql.syntax.cursor import split
from odigraph_loaders.sql.syntax.tokens import Items, UntraceableError

_NEEDS_RECURSIVE_KEYWORD = frozenset({"postgres", "mysql", "teradata", "hive", "spark"})
_HIERARCHY = {"start": "START WITH: the roots of a hierarchy", "connect": "CONNECT BY: from a row to its children"}
_SORTS = ("order", "sort", "cluster", "distribute")
_AFTER_SELECT_LIST = ("group", "having", "qualify", "distinct", *_SORTS)


class QueryTracer:
    """Traces the queries of one statement. The readers of statements reach its ledger and expressions through it."""

    def __init__(self, ledger: StatementLedger, host: Host) -> None:
        self.ledger, self.source, self.host = ledger, ledger.source, host
        self._dialect, self._notes = ledger.source.dialect, ledger.notes
        self.expressions = ExpressionTracer(ledger, host, self.relation)
        self.ranges = FromClauseTracer(ledger, self.expressions, self.relation)

    def close(self) -> None:
        """Breaks the reference cycles, so that the garbage collector need not find them. It would add a tenth."""
        notes = self._notes
        self.host.take(notes.written, notes.outputs(), notes.rules)
        del self.expressions, self.ranges
        self.source.release_trees()

    def parse(self, items: Items, scope: QueryScope) -> RowSet:
        return self.relation(self.source.query(items), scope)

    def relation(self, node: exp.Expr, outer: QueryScope) -> RowSet:
        if clause := node.args.get("with_"):
            outer = self.with_scope(clause, outer)
        if isinstance(node, exp.Select):
            return self._select(node, outer)
        if isinstance(node, exp.SetOperation):
            first, operations = _chain(node)
            relation = self._combine(self.relation(first, outer), operations, outer)
        elif isinstance(node, exp.Subquery | exp.Paren):
            relation = self.relation(node.this, outer)
        elif isinstance(node, exp.Values):
            relation = self._values(node, outer)
        elif isinstance(node, exp.Table):
            return self._select(exp.Select(expressions=[exp.Star()], from_=exp.From(this=node.copy())), outer)
        else:
            raise UntraceableError("A query was expected.")
        if not node.args.get("order"):
            return relation
        scope = outer.child()
        scope.add(RangeVariable(None, relation))
        self._sort(node, NO_BLOCK, relation.entries(), scope)
        return RowSet(self._dialect, relation.entries(), scope.shaping)

    def with_scope(self, clause: exp.Expr, outer: QueryScope) -> QueryScope:
        scope, tables = outer.with_common_tables()
        may_recurse = clause.args.get("recursive") or self._dialect.name not in _NEEDS_RECURSIVE_KEYWORD
        owner = self._notes.owner
        for table in clause.expressions:
            alias, body = table.args["alias"], table.this
            key = self._dialect.key(self.source.name(alias.this))
            self._notes.owner = alias.name
            names = [self.source.name(column) for column in alias.columns]
            if may_recurse and isinstance(body.unnest(), exp.Union) and not body.unnest().args.get("with_"):
                relation = self._recursive(body.unnest(), key, names, scope, tables)
            else:
                relation = self._named(self.relation(body, scope), names)
            tables[key] = CommonTable(relation)
            for name, entry in zip(names, relation.entries(), strict=False):
                self._notes.name(entry.lineage, name)
        self._notes.owner = owner
        return scope

    def _recursive(
        self, union: exp.Expr, key: str, names: list[str], scope: QueryScope, tables: dict[str, CommonTable]
    ) -> RowSet:
        """Feeds the result back in until no column gains an origin."""
        first, operations = _chain(union)
        # With a list of columns, the recursive branch may come first.
        seed = (
            RowSet(self._dialect, [ResultColumn(name, {}) for name in names]) if names else self.relation(first, scope)
        )
        common = tables[key] = CommonTable(seed)
        while True:
            anchor = self.relation(first, scope) if names else seed
            relation = self._named(self._combine(anchor, operations, scope), names)
            if not common.is_used or _size(relation) <= _size(common.relation):
                return relation
            common.relation = relation

    def _named(self, relation: RowSet, names: list[str]) -> RowSet:
        return rename(relation, names, self.ledger) if names else relation

    def _combine(self, first: RowSet, operations: list[exp.Expr], scope: QueryScope) -> RowSet:
        combination = SetOperationResult(first, self.ledger)
        for operation in operations:
            branch = self.relation(operation.expression, scope)
            combination.add(operation, branch)
            operator = operation.key.replace("except", "minus") + " all" * (not operation.args.get("distinct"))
            self._notes.keyword(RuleKind.SET, operator.upper(), self._offset(operation.expression), type_=operator)
            select = operation.expression.unnest()
            if not isinstance(operation, exp.Union) and isinstance(select, exp.Select):
                self._notes.compares_with(branch, self.source.block(select).items)
        return combination.relation()

    def _offset(self, query: exp.Expr) -> int:
        select = query.unnest()
        items = self.source.block(select).clause("select") if isinstance(select, exp.Select) else ()
        return items[0].start if items else 0

    def _values(self, node: exp.Values, scope: QueryScope) -> RowSet:
        rows = [row.expressions or [row] for row in node.expressions]
        columns = [merged(self.expressions.lineage(v, scope) for v in values) for values in zip(*rows, strict=False)]
        return RowSet(self._dialect, [ResultColumn(f"column{at}", lineage) for at, lineage in enumerate(columns, 1)])

    def _select(self, node: exp.Select, outer: QueryScope) -> RowSet:
        args, block, scope = node.args, self.source.block(node), outer.child()
        self.ranges.fill(node, block, scope)
        for key in block.partition_keys:
            lineage = self.expressions.lineage(self.source.expression(key), scope)
            carry(lineage, Subtype.JOIN, scope.shaping, self.source.evidence(key))
        if windows := args.get("windows"):
            scope.windows = {window.name.upper(): window for window in windows}
        # Conditions come first where they can: their qualified names show which table has which column.
        if not self._dialect.lateral_aliases:
            self._restrict(node, block, scope)
        if block.model:
            self._group(node, block, [], scope)
            scope = model_scope(block.model, scope, self.source, self.expressions, self.relation)
        entries = self.select_list(node.expressions, block.select_list(), scope)
        if self._dialect.lateral_aliases:
            self._restrict(node, block, scope)
        if scope.shaping and (scope.counts_rows or args.get("having")):
            scope.shaping = {o: e._replace(implied=False) if e and e.implied else e for o, e in scope.shaping.items()}
        if any(map(args.get, _AFTER_SELECT_LIST)):
            scope.aliases = {
                self._dialect.key(e.name): e.lineage for e in entries if isinstance(e, ResultColumn) and e.name
            }
            if not block.model:
                self._group(node, block, entries, scope)
            self._test(node, "qualify", block, scope, Subtype.FILTER)
            self._distinct(args.get("distinct"), entries, scope)
            if args.get("distinct"):
                self._notes.keyword(RuleKind.DISTINCT, "DISTINCT", self._offset(node))
            if any(map(args.get, _SORTS)):
                self._sort(node, block, entries, scope)
        if "FETCH" in self.source.upper and (limit := block.row_limit()):
            self._notes.rule(RuleKind.FILTER, limit, len(self._notes.named))
        return RowSet(self._dialect, entries, scope.shaping)

    def select_list(self, nodes: list[exp.Expr], texts: list[Items], scope: QueryScope) -> list[Entry]:
        entries: list[Entry] = []
        source, value = self.source, self.expressions.value
        aliases: dict[str, Lineage] = {}
        if self._dialect.lateral_aliases:
            scope.aliases = aliases
        for node, text in zip(nodes, texts if len(texts) == len(nodes) else [()] * len(nodes), strict=True):
            kind = type(node)
            if kind is exp.Star or (kind is exp.Column and type(node.this) is exp.Star):
                entries += self._star(node, text, scope)
            elif kind is exp.Aliases:
                columns = self.expressions.stacked(node.this, scope) or repeat(value(node.this, scope, text))
                entries += map(ResultColumn, map(source.name, node.expressions), columns)
            elif kind is exp.Alias:
                name, lineage = source.name(node.args["alias"]), value(node.this, scope, text)
                self._notes.unalias(lineage, text, node.args["alias"].name)
                entries.append(ResultColumn(None if self.ledger.is_pasted(name) else name, lineage))
                aliases[self._dialect.key(name)] = lineage
            else:
                entries.append(tuple.__new__(ResultColumn, (self._implicit_name(node), value(node, scope, text))))
        return entries

    def _implicit_name(self, node: exp.Expr) -> str | None:
        is_postgres = self._dialect.name == "postgres"
        while (kind := type(node)) is exp.Paren or (is_postgres and kind is exp.Cast):
            node = node.this
        last = node.args["this"] if kind is exp.Column else node.expression if kind is exp.Dot else None
        if type(last) is not exp.Identifier:
            return function_name(node).lower() or None if is_postgres else None
        name = self.source.name(last)
        return None if self.source.has_markers and self.source.markers(name) else name

    def _star(self, node: exp.Expr, text: Items, scope: QueryScope) -> Sequence[Entry]:
        if isinstance(node, exp.Star):
            star, entries = node, scope.star()
        else:
            qualifier = (self.expressions.path(node) or ())[:-1]
            member = scope.range(qualifier)
            if member is None:
                lineage = self.expressions.columns.resolve(qualifier, scope, 0)
                return [UnknownColumns(None, lineage)]
            star, entries = node.this, list(member.relation.entries())
        if any(star.args.values()):
            entries = self._edited(star, entries, scope)
        evidence = self.source.evidence(text)
        return [
            entry._replace(lineage={origin: own or evidence for origin, own in entry.lineage.items()})
            if not all(entry.lineage.values())
            else entry
            for entry in entries
        ]

    def _edited(self, star: exp.Expr, entries: list[Entry], scope: QueryScope) -> list[Entry]:
        """Applies `* EXCLUDE (a) REPLACE (x AS b) RENAME (c AS d)`."""
        edits: dict[str, ResultColumn | None] = {node.name.upper(): None for node in star.args.get("except_") or ()}
        for clause in ("replace", "rename"):
            for node in star.args.get(clause) or ():
                field = ResultColumn(self.source.name(node.args["alias"]), self.expressions.lineage(node.this, scope))
                edits[(node.alias if clause == "replace" else node.this.name).upper()] = field
        kept = [edits.pop((e.name or "").upper(), e) if isinstance(e, ResultColumn) else e for e in entries]
        return [entry for entry in (*kept, *edits.values()) if entry is not None]

    def _restrict(self, node: exp.Select, block: SelectClauses, scope: QueryScope) -> None:
        self._test(node, "where", block, scope, None)
        if connect := node.args.get("connect"):
            for name, subtype in (("start", Subtype.FILTER), ("connect", Subtype.JOIN)):
                if condition := connect.args.get(name):
                    items, since = block.clause(name)[name == "start" :], len(self._notes.rules)
                    carry(self.expressions.condition(condition, scope, items, subtype), subtype, scope.shaping)
                    self._notes.remark(since, _HIERARCHY[name])

    def _test(
        self, node: exp.Select, name: str, block: SelectClauses, scope: QueryScope, subtype: Subtype | None
    ) -> None:
        if clause := node.args.get(name):
            since = len(self._notes.rules)
            scope.shaping = self.expressions.condition(clause.this, scope, block.clause(name), subtype) | scope.shaping
            if name == "having":
                self._notes.regroup(since, RuleKind.HAVING, block.clause(name))

    def _group(self, node: exp.Select, block: SelectClauses, entries: list[Entry], scope: QueryScope) -> None:
        if group := node.args.get("group"):
            keys, since = list(group.iter_expressions()), len(self._notes.named)
            for key, text in _with_texts(keys, block.clause("group")):
                lineage = _by_number(key, entries) if self._dialect.name != "oracle" else None
                lineage = self.expressions.lineage(key, scope) if lineage is None else lineage
                carry(lineage, Subtype.GROUP_BY, scope.shaping, self.source.evidence(text))
            self._notes.rule(RuleKind.GROUP, block.clause("group"), since)
            if group.args.get("all") and not keys:
                for selected, entry in zip(node.expressions, entries, strict=False):
                    if not aggregates(selected):
                        carry(lineage_of(entry), Subtype.GROUP_BY, scope.shaping)
        self._test(node, "having", block, scope, Subtype.FILTER)

    def _distinct(self, distinct: exp.Expr | None, entries: list[Entry], scope: QueryScope) -> None:
        if distinct and (keys := distinct.args.get("on")):
            carry(self.expressions.lineage(keys, scope), Subtype.GROUP_BY, scope.shaping)
        elif distinct:
            group_by_all(entries, scope.shaping, self.ledger.line, "DISTINCT")

    def _sort(self, node: exp.Expr, block: SelectClauses, entries: Sequence[Entry], scope: QueryScope) -> None:
        keys = [key for name in _SORTS if (clause := node.args.get(name)) for key in clause.expressions]
        for key, text in _with_texts(keys, block.clause("order")):
            key = key.this if isinstance(key, exp.Ordered) else key
            lineage = _by_number(key, entries)
            if isinstance(key, exp.Column) and not key.table:
                lineage = scope.aliases.get(self._dialect.key(self.source.name(key.this)))
            lineage = self.expressions.lineage(key, scope) if lineage is None else lineage
            carry(lineage, Subtype.SORT, scope.shaping, self.source.evidence(text))


def _chain(node: exp.Expr) -> tuple[exp.Expr, list[exp.Expr]]:
    """Returns the first operand of `a UNION b UNION c`, and the operations from left to right."""
    operations = [node]
    while isinstance(node := node.this, exp.SetOperation):
        operations.append(node)
    return node, operations[::-1]


def _size(relation: RowSet) -> int:
    return len(relation.shaping) + sum(len(entry.lineage) for entry in relation.entries())


def _with_texts(nodes: list[exp.Expr], items: Items) -> list[tuple[exp.Expr, Items]]:
    texts = split(items)
    return list(zip(nodes, texts if len(texts) == len(nodes) else [items] * len(nodes), strict=True))


def _by_number(key: exp.Expr, entries: Sequence[Entry]) -> Lineage | None:
    """Returns the column that `ORDER BY 2` means."""
    if not (isinstance(key, exp.Literal) and key.is_int and 0 < int(key.name) <= len(entries)):
        return None
    return lineage_of(entries[int(key.name) - 1])
