"""Finds what an expression depends on, and how."""

from collections.abc import Callable, Sequence

from sqlglot import exp

from odigraph.model import Subtype
from odigraph_loaders.sql.host import Host, HostArgument, HostValue, Path, VariableReference
from odigraph_loaders.sql.query.columns import ColumnResolver
from odigraph_loaders.sql.query.functions import AGGREGATES, ORDERED_SET_AGGREGATES, argument_roles
from odigraph_loaders.sql.query.ledger import StatementLedger
from odigraph_loaders.sql.query.nodes import QUERIES, function_name, indexes_in, is_counted, tests_of
from odigraph_loaders.sql.query.relations import (
    THEN,
    Lineage,
    ResultColumn,
    RowSet,
    UnknownColumns,
    carry,
    in_order,
    lineage_of,
    merged,
    unimplied,
)
from odigraph_loaders.sql.query.scope import QueryScope, RangeVariable
from odigraph_loaders.sql.syntax.tokens import Items
from odigraph_loaders.trace import MARKER, OutputColumn

IDENTITY, TRANSFORMATION, CONDITIONAL = Subtype.IDENTITY, Subtype.TRANSFORMATION, Subtype.CONDITIONAL

Step = tuple[exp.Expr, Subtype]
"""A node still to visit, and how its value reaches the whole expression's."""

_Column, _Literal = exp.Column, exp.Literal
_TRANSFORMED = {subtype: TRANSFORMATION.then(subtype) for subtype in Subtype}
_QUERY_TYPES = frozenset({*QUERIES, exp.Union, exp.Except, exp.Intersect})
_OPERATORS = frozenset({exp.Add, exp.Sub, exp.Mul, exp.Div, exp.DPipe, exp.EQ, exp.NEQ, exp.GT, exp.LT})
_TEXTS = (exp.Literal, exp.National, exp.RawString, exp.Heredoc, exp.UnicodeString)


class ExpressionTracer:
    """Finds the lineage of expressions. It walks with a list, since `a || b || ...` nests as deeply as it is long."""

    def __init__(self, ledger: StatementLedger, host: Host, query: Callable[[exp.Expr, QueryScope], RowSet]) -> None:
        self._ledger, self._host, self._query = ledger, host, query
        self._source, self._notes = ledger.source, ledger.notes
        self._subqueries: dict[tuple[int, QueryScope], RowSet] = {}
        self.columns = ColumnResolver(ledger, host)

    def rows(self, node: exp.Expr, scope: QueryScope) -> RowSet:
        """An argument may be looked at more than once, which for nested queries would take exponential time."""
        key = id(node), scope
        if key not in self._subqueries:
            rules = len(self._notes.rules)
            self._subqueries[key] = self._query(node, scope)
            # A subquery's conditions decide only its own rows, and its text is part of the expression's.
            self._notes.absorb(rules, self._subqueries[key])
        return self._subqueries[key]

    def lineage(self, node: exp.Expr, scope: QueryScope, subtype: Subtype = IDENTITY) -> Lineage:
        out: Lineage = {}
        pending: list[Step] = [(node, subtype)]
        while pending:
            node, subtype = pending.pop()
            kind = type(node)
            if kind is _Column:
                carry(self._column(node, scope), subtype, out)
            elif kind is _Literal and not self._source.has_markers:
                continue
            elif kind in _OPERATORS:
                args, subtype = node.args, _TRANSFORMED[subtype]
                pending += (args["expression"], subtype), (args["this"], subtype)
            elif visit := _VISITORS.get(kind):
                pending += reversed(visit(self, node, scope, subtype, out))
            else:
                subtype = Subtype.AGGREGATION.then(subtype) if isinstance(node, exp.AggFunc) else _TRANSFORMED[subtype]
                for child in node.iter_expressions(reverse=True):
                    pending.append((child, subtype))
        return out

    def value(self, node: exp.Expr, scope: QueryScope, items: Items) -> Lineage:
        """Returns the lineage with its evidence.

        A column that is only passed on keeps the expression that computed it.
        """
        since = len(self._notes.named)
        return self._notes.formula(self._evidenced(node, scope, items), items, since)

    def _evidenced(self, node: exp.Expr, scope: QueryScope, items: Items) -> Lineage:
        if type(node) is _Column:
            lineage = self._column(node, scope)
        else:
            lineage = self.lineage(node, scope)
            if type(node.unnest()) not in _QUERY_TYPES:
                return dict.fromkeys(lineage, self._source.evidence(items)) if lineage else lineage
        if None not in lineage.values():
            return dict(lineage)
        evidence = self._source.evidence(items)
        if len(lineage) == 1:
            return dict.fromkeys(lineage, evidence)
        return {origin: own or evidence for origin, own in lineage.items()}

    def stacked(self, node: exp.Expr, scope: QueryScope) -> list[Lineage]:
        """Returns the columns of Hive's `stack(rows, a1, b1, a2, b2)`, and none for any other node."""
        if function_name(node) != "STACK" or not node.expressions or not node.expressions[0].is_int:
            return []
        count, *values = node.expressions
        width = -(-len(values) // max(int(count.name), 1))
        return [merged(self.lineage(value, scope) for value in values[start::width]) for start in range(width)]

    def parsed_value(self, items: Items, scope: QueryScope) -> Lineage:
        return self.value(self._source.expression(items), scope, items)

    def condition(self, node: exp.Expr, scope: QueryScope, items: Items, subtype: Subtype | None = None) -> Lineage:
        """Returns what a condition tests.

        Without a subtype, each part is a JOIN if it relates two tables, else a FILTER.
        """
        out: Lineage = {}
        for test, text in tests_of(node, items):
            scope.touched.clear()
            since = len(self._notes.named)
            lineage = self.lineage(test, scope)
            evidence = self._source.evidence(text)
            if type(test) is _Column:
                self._ledger.is_pasted(test.name, evidence and evidence.line, "a condition, as SQL text")
            role = subtype or (Subtype.JOIN if len(set(scope.touched)) > 1 else Subtype.FILTER)
            carry(lineage, role, out, evidence)
            self._notes.condition(text, since, is_join=role is Subtype.JOIN)
        return out

    def parsed_condition(self, items: Items, scope: QueryScope, subtype: Subtype | None = None) -> Lineage:
        return self.condition(self._source.expression(items), scope, items, subtype)

    def path(self, node: exp.Expr) -> Path | None:
        """Returns the dotted name that a node spells, with any subscripts left out.

        Returns None if it is not a name.
        """
        if type(node) is exp.Identifier:
            return (self._source.name(node),)
        if isinstance(node, exp.Column):
            return tuple([self._source.name(part) for part in node.parts])
        if isinstance(node, exp.Anonymous):
            name = node.this
            return (self._source.name(node if type(name) is str else name),)
        if isinstance(node, exp.Dot) and (left := self.path(node.this)) and (right := self.path(node.expression)):
            return left + right
        return None

    def hosted(self, node: exp.Expr, scope: QueryScope) -> HostValue | None:
        """Returns the host's own value for a variable or a call, which unlike a lineage may have fields."""
        path = self.path(node)
        if path is None:
            return None
        call = node.expression if isinstance(node, exp.Dot) else node
        return self._variable(path, node) or self._host.call(
            path, self._arguments(call, scope)[0] if isinstance(call, exp.Anonymous) else None, self._line(call)
        )

    def _named(self, lineage: Lineage) -> Lineage:
        self._notes.named.append((lineage, 0))
        return lineage

    def _hosted(self, value: HostValue) -> Lineage:
        return self._named(self._notes.variable(value))

    def _variable(self, path: Path, node: exp.Expr) -> HostValue | None:
        return self._host.element(VariableReference(path, indexes_in(node, self._source)))

    def _column(self, node: exp.Expr, scope: QueryScope) -> Lineage:
        args, name = node.args, self._source.name
        column = args["this"]
        if type(column) is not exp.Identifier:
            return self._odd_column(node, scope)
        if args.get("db"):
            path = self.path(node) or ()
        else:
            path = (name(table), name(column)) if (table := args.get("table")) else (name(column),)
        offset = column.meta_get("start") or 0
        lineage = self.columns.resolve(path, scope, offset)
        self._notes.named.append((lineage, offset))
        return lineage

    def _odd_column(self, node: exp.Expr, scope: QueryScope) -> Lineage:
        """Resolves `t.*` as an argument, or a keyword after a dot."""
        path = self.path(node) or ()
        if not isinstance(node.this, exp.Star):
            return self.columns.resolve(path, scope, 0)
        return {} if is_counted(node) else _whole_row(path[:-1], scope)

    def _star(self, node: exp.Expr, scope: QueryScope, subtype: Subtype, out: Lineage) -> Sequence[Step]:
        if not is_counted(node) and not isinstance(node.parent, exp.Bracket):
            for entry in scope.star():
                carry(lineage_of(entry), subtype, out)
        return ()

    def _text(self, node: exp.Expr, scope: QueryScope, subtype: Subtype, out: Lineage) -> Sequence[Step]:
        subtype = subtype if MARKER.fullmatch(node.name) else _TRANSFORMED[subtype]
        for key in self._source.markers(node.name):
            carry(self._named(in_order(self._source.inputs[key].origins)), subtype, out)
        return ()

    def _inner(self, node: exp.Expr, scope: QueryScope, subtype: Subtype, out: Lineage) -> Sequence[Step]:
        return [(node.this, subtype)]

    def _members(self, node: exp.Expr, scope: QueryScope, subtype: Subtype, out: Lineage) -> Sequence[Step]:
        return [(child, subtype) for child in node.iter_expressions()]

    def _nothing(self, node: exp.Expr, scope: QueryScope, subtype: Subtype, out: Lineage) -> Sequence[Step]:
        return ()

    def _subquery(self, node: exp.Expr, scope: QueryScope, subtype: Subtype, out: Lineage) -> Sequence[Step]:
        relation = self.rows(node, scope)
        if node.unnest().args.get("for_"):  # FOR XML and FOR JSON fold all rows into one value.
            subtype = Subtype.AGGREGATION.then(subtype)
        for entry in relation.entries():
            carry(lineage_of(entry), subtype, out)
        carry(unimplied(relation.shaping, relation.origins()), subtype, out)
        return ()

    def _exists(self, node: exp.Expr, scope: QueryScope, subtype: Subtype, out: Lineage) -> Sequence[Step]:
        query = node.this
        if not isinstance(query, QUERIES):
            return self._members(node, scope, _TRANSFORMED[subtype], out)
        if isinstance(query, exp.Select) and query.is_star:
            query.set("expressions", [exp.Null()])
        carry(self.rows(query, scope).shaping, CONDITIONAL.then(subtype), out)
        return ()

    def _case(self, node: exp.Expr, scope: QueryScope, subtype: Subtype, out: Lineage) -> Sequence[Step]:
        test, value = THEN[subtype][CONDITIONAL], _TRANSFORMED[subtype]
        return [(child, test if child.arg_key == "this" else value) for child in node.iter_expressions()]

    def _window(self, node: exp.Expr, scope: QueryScope, subtype: Subtype, out: Lineage) -> Sequence[Step]:
        """In OVER, KEEP and an aggregate's own ORDER BY, the keys decide which rows count, but are not the value."""
        key, scope.counts_rows = THEN[subtype][Subtype.WINDOW], True
        steps = [(child, subtype if child.arg_key == "this" else key) for child in node.iter_expressions()]
        seen = set()
        while (name := node.text("alias").upper()) in scope.windows and name not in seen:
            seen.add(name)
            node = scope.windows[name]
            steps += [(child, key) for child in node.iter_expressions()]
        return steps

    def _within_group(self, node: exp.Expr, scope: QueryScope, subtype: Subtype, out: Lineage) -> Sequence[Step]:
        is_value = function_name(node.this) in ORDERED_SET_AGGREGATES
        key = THEN[subtype][Subtype.AGGREGATION if is_value else Subtype.WINDOW]
        return [(node.this, subtype), *((child, key) for child in node.expression.iter_expressions())]

    def _filter(self, node: exp.Expr, scope: QueryScope, subtype: Subtype, out: Lineage) -> Sequence[Step]:
        return [(node.this, subtype), (node.expression, THEN[subtype][CONDITIONAL])]

    def _setting(self, node: exp.Expr, scope: QueryScope, subtype: Subtype, out: Lineage) -> Sequence[Step]:
        """Follows MySQL's `@v := x`. Elsewhere that is a named argument, or a key with its value."""
        path = self.path(node.this) or ("",)
        if not path[0].startswith("@"):
            return self._members(node, scope, _TRANSFORMED[subtype], out)
        lineage = self.lineage(node.expression, scope)
        self._host.assign(path, HostValue(frozenset(lineage)))
        carry(lineage, subtype, out)
        return ()

    def _lambda(self, node: exp.Expr, scope: QueryScope, subtype: Subtype, out: Lineage) -> Sequence[Step]:
        """The parameters of `x -> x + 1` stand for the function's other arguments, which flow anyway."""
        inner = scope.child()
        for parameter in node.expressions:
            name = self._source.name(parameter)
            inner.named[scope.dialect.key(name)] = [
                RangeVariable(name, RowSet(scope.dialect, [UnknownColumns(None, {})]))
            ]
        carry(self.lineage(node.this, inner), subtype, out)
        return ()

    def _parameter(self, node: exp.Expr, scope: QueryScope, subtype: Subtype, out: Lineage) -> Sequence[Step]:
        """`$1` is a bind in PostgreSQL, and in Snowflake a column by its position."""
        if self._source.dialect.name == "snowflake" and node.name.isdigit():
            entries = scope.star()
            known = not any(member.relation.unknowns for member in scope.ranges) and int(node.name) <= len(entries)
            path = (f"${node.name}",)
            carry(entries[int(node.name) - 1].lineage if known else self.columns.resolve(path, scope, 0), subtype, out)
        else:
            carry(self._named(self.columns.resolve((f":{node.name}",), scope, 0)), subtype, out)
        return ()

    def _dot(self, node: exp.Expr, scope: QueryScope, subtype: Subtype, out: Lineage) -> Sequence[Step]:
        if function_name(node.this) == "TREAT" and type(node.expression) is exp.Identifier:
            node = exp.Dot(this=node.this.expressions[0].copy(), expression=node.expression.copy())
        path, last = self.path(node), node.expression
        if path is None:  # An attribute or a method of any value
            operands = [node.this, *(last.expressions if isinstance(last, exp.Anonymous) else [last])]
            return [(operand, _TRANSFORMED[subtype]) for operand in operands]
        if isinstance(last, exp.Anonymous):
            owner = self.columns.receiver(path, scope)
            if owner is None:
                return self._call(path, node, scope, subtype, out)
            carry(owner, _TRANSFORMED[subtype], out)  # A method of a column
            return self._members(last, scope, _TRANSFORMED[subtype], out)
        if node.find(exp.Anonymous) is None:
            carry(self._named(self.columns.resolve(path, scope, 0)), subtype, out)
        elif (element := self._variable(path, node)) is not None:
            carry(self._hosted(element), subtype, out)
        else:
            return [(node.this, _TRANSFORMED[subtype])]
        return ()

    def _function(self, node: exp.Expr, scope: QueryScope, subtype: Subtype, out: Lineage) -> Sequence[Step]:
        name, arguments = function_name(node), node.expressions
        roles = argument_roles(name, arguments, self._source.dialect)
        if roles is not None:
            scope.counts_rows |= name in AGGREGATES
            return [(argument, THEN[subtype][role]) for argument, role in zip(arguments, roles, strict=True) if role]
        if (
            name in ("VALUES", "VALUE")
            and len(arguments) == 1
            and isinstance(arguments[0], exp.Column | exp.Identifier)
        ):
            # MySQL's VALUES(column) is the value that was to be inserted; Oracle's VALUE(alias) is a whole row.
            path = self.path(arguments[0]) or ()
            found = self.columns.qualified(("excluded", *path), scope, 0) if name == "VALUES" else None
            if found is not None or scope.range(path):
                carry(_whole_row(path, scope) if found is None else found, subtype, out)
                return ()
        if name in ("NEXTVAL", "CURRVAL") and arguments and arguments[0].is_string:
            self.columns.sequence(tuple(self._source.dialect.fold(arguments[0].name).split(".")))
        path = self.path(node) or ()
        if self._source.has_markers or self._host.knows(path):
            return self._call(path, node, scope, subtype, out)
        subtype = _TRANSFORMED[subtype]
        return [(argument, subtype) for argument in arguments]

    def _call(self, path: Path, node: exp.Expr, scope: QueryScope, subtype: Subtype, out: Lineage) -> Sequence[Step]:
        call = node.expression if isinstance(node, exp.Dot) else node
        self._ledger.is_pasted(".".join(path), self._line(call))
        arguments, lineages = self._arguments(call, scope)
        value = self._variable(path, node) or self._host.call(path, arguments, self._line(call))
        if value is not None:
            carry(self._hosted(value), subtype, out)
        else:
            for lineage in lineages:
                carry(lineage, _TRANSFORMED[subtype], out)
        return ()

    def _arguments(self, call: exp.Expr, scope: QueryScope) -> tuple[list[HostArgument], list[Lineage]]:
        arguments, lineages = [], []
        for node in call.expressions:
            name = None
            if isinstance(node, exp.Kwarg):
                name, node = self._source.name(node.this), node.expression
            lineage = self.lineage(node, scope)
            value = HostValue(frozenset(lineage))
            arguments.append(HostArgument(name, self._with_fields(node, value, scope)))
            lineages.append(lineage)
        return arguments, lineages

    def _with_fields(self, node: exp.Expr, value: HostValue, scope: QueryScope) -> HostValue:
        """A record or a CURSOR(..) keeps its columns apart when it is passed to a function."""
        if isinstance(node, QUERIES) and node.parent and function_name(node.parent) == "CURSOR":
            rows = self.rows(node, scope)
            fields = tuple(
                OutputColumn(e.name, frozenset(e.lineage)) for e in rows.entries() if isinstance(e, ResultColumn)
            )
            return value if rows.unknowns else value._replace(fields=fields)
        variable = self._variable(path, node) if (path := self.path(node)) else None
        return variable if variable and variable.origins == value.origins else value

    def _line(self, node: exp.Expr) -> int:
        offset = node.meta_get("start")
        return self._ledger.line if offset is None else self._source.line_at(offset)


def _whole_row(qualifier: Path, scope: QueryScope) -> Lineage:
    member = scope.range(qualifier)
    return merged(map(lineage_of, member.relation.entries())) if member else {}


_VISITORS: dict[type, Callable[[ExpressionTracer, exp.Expr, QueryScope, Subtype, Lineage], Sequence[Step]]] = {
    **dict.fromkeys(_QUERY_TYPES, ExpressionTracer._subquery),
    **dict.fromkeys(_TEXTS, ExpressionTracer._text),
    **dict.fromkeys((exp.Paren, exp.Alias, exp.Prior, exp.ConnectByRoot, exp.Ordered), ExpressionTracer._inner),
    **dict.fromkeys((exp.Identifier, exp.DataType, exp.Var, exp.Null), ExpressionTracer._nothing),
    **dict.fromkeys((exp.Case, exp.If), ExpressionTracer._case),
    **dict.fromkeys((exp.Window, exp.Order), ExpressionTracer._window),
    exp.Tuple: ExpressionTracer._members,
    exp.Star: ExpressionTracer._star,
    exp.Exists: ExpressionTracer._exists,
    exp.WithinGroup: ExpressionTracer._within_group,
    exp.Filter: ExpressionTracer._filter,
    exp.Parameter: ExpressionTracer._parameter,
    exp.PropertyEQ: ExpressionTracer._setting,
    exp.Lambda: ExpressionTracer._lambda,
    exp.Dot: ExpressionTracer._dot,
    exp.Anonymous: ExpressionTracer._function,
}
