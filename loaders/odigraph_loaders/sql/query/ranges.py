"""Builds a scope from a FROM clause."""

from collections.abc import Callable, Iterator

from sqlglot import exp

from odigraph.gap_reasons import Reason
from odigraph.logic.form import RuleKind
from odigraph.model import Subtype
from odigraph_loaders.sql.query.expressions import ExpressionTracer
from odigraph_loaders.sql.query.ledger import StatementLedger
from odigraph_loaders.sql.query.nodes import QUERIES, function_name
from odigraph_loaders.sql.query.relations import (
    Lineage,
    ResultColumn,
    RowSet,
    TableRead,
    UnknownColumns,
    carry,
    in_order,
    lineage_of,
    merged,
)
from odigraph_loaders.sql.query.reshaping import match_recognize, pivot
from odigraph_loaders.sql.query.scope import QueryScope, RangeVariable
from odigraph_loaders.sql.syntax.blocks import SelectClauses
from odigraph_loaders.sql.syntax.cursor import split
from odigraph_loaders.sql.syntax.source import FlowEvidence
from odigraph_loaders.sql.syntax.tokens import Items, UntraceableError

_ONE_ROW_TABLES = ("DUAL", "SYSDUMMY1")
_WRAPPERS = (exp.Table, exp.Lateral)
_READS_ELSEWHERE = frozenset(
    {"OPENQUERY", "OPENROWSET", "OPENDATASOURCE", "DBLINK", "CROSSTAB", "READ_FILES", "RESULT_SCAN", "IDENTIFIER"}
)


class FromClauseTracer:
    """Adds each table, subquery and table function of a FROM clause to a scope, and traces its joins."""

    def __init__(
        self, ledger: StatementLedger, expressions: ExpressionTracer, query: Callable[[exp.Expr, QueryScope], RowSet]
    ) -> None:
        self._ledger, self._expressions, self._query = ledger, expressions, query
        self._source, self._dialect = ledger.source, ledger.source.dialect

    def fill(self, select: exp.Expr, block: SelectClauses, scope: QueryScope) -> None:
        clause = select.args.get("from_")
        if clause is None:
            return
        conditions = iter(block.clauses("on"))
        start = len(scope.layout)
        self._add(clause.this, scope, conditions)
        match = select.args.get("match")
        if match and len(split(block.clause("from"))) == 1:
            self._replace_last(match, match_recognize, scope)
            match = None
        self._join_all(select, start, scope, conditions)
        if match:
            self._replace_last(match, match_recognize, scope)
        for lateral in select.args.get("laterals") or ():
            self._add(lateral, scope, conditions)

    def parse(self, items: Items, scope: QueryScope) -> list[RangeVariable]:
        """Adds the tables of a DML statement's clause, and returns them."""
        count = len(scope.ranges)
        if table := self._source.plain_table(items):
            self._name(table, self._table(table, scope), scope)
            return scope.ranges[count:]
        select = self._source.clause("SELECT * FROM {}", items)
        if not isinstance(select, exp.Select):
            raise UntraceableError("A table was expected.", items[0].start)
        self.fill(select, self._source.block(select), scope)
        return scope.ranges[count:]

    def _add(self, node: exp.Expr, scope: QueryScope, conditions: Iterator[Items]) -> None:
        start = len(scope.layout)
        if isinstance(node, exp.Subquery) and _is_bracketed_table(node):
            if node.alias or node.args.get("pivots"):
                inner = scope.child()
                self._add(node.this, inner, iter(()))
                self._name(node, RangeVariable(None, RowSet(self._dialect, inner.star(), inner.shaping)), scope)
            else:
                self._add(node.this, scope, iter(()))
        else:
            self._name(node, self._range(node, scope), scope)
        for clause in node.args.get("pivots") or ():
            self._replace_last(clause, pivot, scope)
        if node.args.get("joins"):
            self._join_all(node, start, scope, conditions)

    def _range(self, node: exp.Expr, scope: QueryScope) -> RangeVariable:
        inner = node.this if isinstance(node, _WRAPPERS) else node
        if isinstance(node, exp.Table) and (type(inner) is exp.Identifier or _is_long_name(inner)):
            return self._table(node, scope)
        if isinstance(inner, QUERIES):
            # Only LATERAL and APPLY see their neighbours.
            return RangeVariable(
                None, self._query(inner, scope if isinstance(node, exp.Lateral) else scope.parent or scope)
            )
        if isinstance(inner, exp.Var | exp.Literal):
            self._ledger.gap(Reason.UNSUPPORTED, "The query reads staged files.")
            return RangeVariable(None, RowSet(self._dialect, [UnknownColumns(None, {})]))
        if inner is None:
            inner = exp.Tuple(expressions=[call.this for call in node.args["rows_from"]])
        if isinstance(node, exp.Table) and node.args.get("db"):
            inner = exp.Dot.build([part.copy() for part in node.parts])
        name = self._expressions.path(inner)
        return RangeVariable(name[-1] if name else None, self._function(inner, scope), is_function=True)

    def _table(self, node: exp.Table, scope: QueryScope) -> RangeVariable:
        name = self._source.table_name(node)
        common = (
            scope.common_tables.get(self._dialect.key(name.name)) if name.schema is None and name.link is None else None
        )
        if common:
            common.is_used = True
            return RangeVariable(name.name, common.relation)
        if name.name.upper() in _ONE_ROW_TABLES and (name.schema or "SYS").upper() in ("SYS", "PUBLIC", "SYSIBM"):
            return RangeVariable(name.name, RowSet(self._dialect, [ResultColumn("DUMMY", {})]))
        offset = node.this.meta_get("start")
        relation = self._ledger.open(name, self._ledger.line if offset is None else self._source.line_at(offset))
        stored = relation.resolved.table.schema if isinstance(relation, TableRead) else None
        return RangeVariable(name.name, relation, (name.schema, stored))

    def _function(self, call: exp.Expr, scope: QueryScope) -> RowSet:
        """Returns the rows of a collection or a table function."""
        while (function_name(call) in ("TABLE", "CAST", "MULTISET") and call.expressions) or type(call) is exp.Paren:
            call = call.expressions[0] if call.expressions else call.this
        if function_name(call) in _READS_ELSEWHERE:
            detail = f"{function_name(call)} reads tables that are named in a string."
            self._ledger.gap(Reason.DYNAMIC_SQL, detail, tables=self._ledger.objects.mentions(self._source.text))
            return RowSet(self._dialect, [UnknownColumns(None, {})])
        if isinstance(call, exp.Unnest) and len(call.expressions) > 1:
            lineages = [self._expressions.lineage(each, scope, Subtype.TRANSFORMATION) for each in call.expressions]
            return RowSet(self._dialect, [ResultColumn(None, lineage) for lineage in lineages])
        if isinstance(call, QUERIES):
            rows = self._expressions.rows(call, scope)
            if len(rows.entries()) > 1:
                return rows
        if columns := self._expressions.stacked(call, scope):
            return RowSet(self._dialect, [ResultColumn(f"col{number}", each) for number, each in enumerate(columns)])
        value = self._expressions.hosted(call, scope)
        if value is None:
            return RowSet(
                self._dialect, [UnknownColumns(None, self._expressions.lineage(call, scope, Subtype.TRANSFORMATION))]
            )
        if value.fields:
            return RowSet(self._dialect, [ResultColumn(name, in_order(origins)) for name, origins in value.fields])
        return RowSet(self._dialect, [UnknownColumns(None, in_order(value.origins))])

    def _name(self, node: exp.Expr, member: RangeVariable, scope: QueryScope) -> None:
        alias = node.args.get("alias")
        if alias is None and isinstance(node, exp.Lateral):
            alias = node.this.args.get("alias")
        if isinstance(alias, exp.TableAlias):
            if alias.this:
                member.name, member.schemas = self._source.name(alias.this), ()
                self._ledger.is_pasted(member.name, role="place of an alias or a clause")
            if names := [self._source.name(c.this if isinstance(c, exp.ColumnDef) else c) for c in alias.columns]:
                member.relation = self._renamed(member, names)
        if member.name is not None:
            self._expressions.columns.range_names.add(member.name)
        scope.add(member)

    def _renamed(self, member: RangeVariable, names: list[str]) -> RowSet:
        relation = member.relation
        if member.is_function and relation.unknowns:
            return RowSet(self._dialect, [ResultColumn(name, relation.unknowns[0].lineage) for name in names])
        return rename(relation, names, self._ledger)

    def _replace_last(
        self,
        clause: exp.Expr,
        reshape: Callable[[exp.Expr, RangeVariable, QueryScope, ExpressionTracer], RowSet],
        scope: QueryScope,
    ) -> None:
        member = scope.ranges[-1]
        scope.remove(member)
        self._name(clause, RangeVariable(member.name, reshape(clause, member, scope, self._expressions)), scope)

    def _join_all(self, owner: exp.Expr, start: int, scope: QueryScope, conditions: Iterator[Items]) -> None:
        for join in owner.args.get("joins") or ():
            args, boundary = join.args, len(scope.layout)
            if not any(map(args.get, ("on", "using", "kind", "side", "method"))):
                start = boundary
            self._add(join.this, scope, conditions)
            notes, name = self._ledger.notes, scope.ranges[-1].name or ""
            type_ = (join.side or (join.kind if join.kind in ("CROSS", "SEMI", "ANTI") else "inner")).lower()
            if on := args.get("on"):
                items, since = () if isinstance(on, exp.Boolean) else next(conditions, ()), len(notes.rules)
                carry(self._expressions.condition(on, scope, items, Subtype.JOIN), Subtype.JOIN, scope.shaping)
                notes.regroup(since, RuleKind.JOIN, items, name, type_)
            elif args.get("using") or join.method or type_ == "cross":
                using = ", ".join(each.name for each in args.get("using") or ())
                text = f"USING ({using})" if using else f"{join.method or join.kind} JOIN"
                table = join.this.find(exp.Identifier)
                notes.keyword(RuleKind.JOIN, text, (table and table.meta_get("start")) or 0, name, type_)
            if condition := args.get("match_condition"):
                carry(self._expressions.lineage(condition, scope), Subtype.JOIN, scope.shaping)
            if args.get("using") or join.method == "NATURAL":
                self._merge_columns(join, start, boundary, scope)
            if join.kind in ("SEMI", "ANTI"):
                scope.layout.pop()
            for clause in args.get("pivots") or ():
                self._reshape_all(clause, scope)

    def _reshape_all(self, clause: exp.Expr, scope: QueryScope) -> None:
        """A PIVOT after a join applies to the joined rows."""
        whole = RangeVariable(None, RowSet(self._dialect, scope.star()))
        for member in list(scope.ranges):
            scope.remove(member)
        scope.add(whole)
        self._replace_last(clause, pivot, scope)

    def _merge_columns(self, join: exp.Expr, start: int, boundary: int, scope: QueryScope) -> None:
        """Merges the columns of USING and NATURAL. Each takes its value from the side or sides whose rows are kept."""
        key, side = self._dialect.key, join.text("side").upper()
        sides = scope.layout[start:boundary], scope.layout[boundary:]
        names = [(self._expressions.path(node) or ("",))[-1] for node in join.args.get("using") or ()]
        text = f"USING ({', '.join(names)})" if names else "NATURAL JOIN"
        evidence = FlowEvidence(self._ledger.line, text)
        fields = []
        for name in names or self._shared_names(sides, scope):
            left, right = (self._side_column(members, name) for members in sides)
            carry(left | right, Subtype.JOIN, scope.shaping, evidence)
            fields.append(ResultColumn(name, {"LEFT": left, "RIGHT": right}.get(side, left | right)))
        joined = {key(field.name or ""): field.lineage for field in fields}
        scope.joined = {**scope.joined, **joined}
        kept = [m for m in scope.layout[start:] if isinstance(m, RangeVariable) or key(m.name or "") not in joined]
        scope.layout[start:] = [*fields, *kept]
        for member in kept:
            if isinstance(member, RangeVariable):
                member.joined = member.joined.union(joined)

    def _side_column(self, members: list[RangeVariable | ResultColumn], name: str) -> Lineage:
        side = QueryScope(self._dialect)
        for member in members:
            if isinstance(member, RangeVariable):
                side.ranges.append(member)
            elif self._dialect.key(member.name or "") == self._dialect.key(name):
                return member.lineage
        only = self._expressions.columns.of(side.ranges[0].relation, name, 0) if len(side.ranges) == 1 else None
        return self._expressions.columns.resolve((name,), side, 0) if only is None else only

    def _shared_names(self, sides: tuple[list[RangeVariable | ResultColumn], ...], scope: QueryScope) -> list[str]:
        relations = [[member.relation for member in members if isinstance(member, RangeVariable)] for members in sides]
        unknown = merged(u.tables() for side in relations for relation in side for u in relation.unknowns)
        if unknown:
            detail = "A NATURAL JOIN matches columns that are not known."
            self._ledger.gap(Reason.UNKNOWN_COLUMNS, detail, tables=(origin.table for origin in unknown))
            carry(unknown, Subtype.JOIN, scope.shaping)
        left, right = ({self._dialect.key(n): n for relation in side for n in relation.names()} for side in relations)
        return [name for key, name in left.items() if key in right]


def rename(relation: RowSet, names: list[str], ledger: StatementLedger) -> RowSet:
    if relation.unknowns:
        report_unknown_star(relation, ledger)
    return relation.renamed(names)


def report_unknown_star(relation: RowSet, ledger: StatementLedger) -> None:
    tables = [origin.table for unknown in relation.unknowns for origin in lineage_of(unknown)]
    listed = ", ".join(dict.fromkeys(map(str, tables))) or "its table"
    ledger.gap(Reason.UNKNOWN_COLUMNS, f"A star stands for the unknown columns of {listed}.", tables=tables)


def _is_long_name(node: exp.Expr | None) -> bool:
    return isinstance(node, exp.Dot) and not node.find(exp.Func)


def _is_bracketed_table(node: exp.Expr) -> bool:
    """Returns whether the brackets hold `a JOIN b ON ..` rather than a query."""
    inner = node.this
    if isinstance(inner, exp.Subquery):
        return bool(inner.args.get("joins") or inner.alias or inner.args.get("pivots")) or _is_bracketed_table(inner)
    return not isinstance(inner, QUERIES)
