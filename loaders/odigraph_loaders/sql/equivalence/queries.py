"""Turns sqlglot's queries into blocks, one for each SELECT. `flattening` then takes the needless ones out."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from sqlglot import exp

from odigraph_loaders.sql.equivalence.blocks import BlockSource, QueryBlock, SourceRole
from odigraph_loaders.sql.equivalence.expressions import (
    TermRelation,
    TermRows,
    TermScope,
    condition_of,
    ordering,
    term_of,
)
from odigraph_loaders.sql.equivalence.rewrites import make
from odigraph_loaders.sql.equivalence.terms import AGGREGATE, NULL, Term, UnreadableError, has, literal, output

_SELECT_PARTS = {"expressions", "from_", "joins", "where", "group", "having", "qualify", "distinct", "windows"}
_QUERY_PARTS = {"with_", "order", "limit", "offset", "hint", "cluster", "distribute", "sort"}


@dataclass(frozen=True, slots=True)
class QueryReader:
    table: Callable[[exp.Table], TermRows | BlockSource]
    """Gives a view's or a layer's rows, or else the table itself."""
    variables: Collection[str] = ()
    without: Collection[str] = ()
    """Values that are selected under these names are taken as NULL."""
    ctes: Mapping[str, tuple[exp.CTE, "QueryReader"]] = field(default_factory=dict)

    def with_ctes(self, node: exp.Expr) -> "QueryReader":
        reader, clause = self, node.args.get("with_")
        if clause and clause.args.get("recursive"):
            raise UnreadableError("A recursive query is not compared.")
        for cte in clause.expressions if clause else ():
            reader = replace(reader, ctes={**reader.ctes, cte.alias.lower(): (cte, reader)})
        return reader

    def scope(self, parent: TermScope | None = None) -> TermScope:
        return TermScope(QueryBlock(), self.rows, parent, self.variables)

    def rows(self, node: exp.Expr, parent: TermScope | None = None) -> TermRows:
        reader = self.with_ctes(node)
        match node:
            case exp.Select():
                only(node, *_SELECT_PARTS, *_QUERY_PARTS)
                return reader._select(node, parent)
            case exp.SetOperation():
                only(node, "this", "expression", "distinct", "with_", "order")
                return reader._set_operation(node, parent)
            case exp.Subquery():
                only(node, "this", "alias", "with_", "order")
                return reader.rows(node.this, parent)
            case exp.Values():
                scope = reader.scope()
                listed = [[term_of(each, scope) for each in row.expressions] for row in node.expressions]
                if scope.block.sources and len(listed) > 1:
                    raise UnreadableError("A list of VALUES holds subqueries.")
                named = [[(f"col{at}", term) for at, term in enumerate(row, 1)] for row in listed]
                return union_all([TermRows(scope.block.copy(), row) for row in named])
        raise UnreadableError(f"A query in the form of {node.key.upper()} is not understood.")

    def relation(self, node: exp.Expr, scope: TermScope) -> tuple[BlockSource, TermRelation]:
        found: TermRows | BlockSource
        if isinstance(node, exp.Table):
            only(node, "this", "db", "catalog", "alias", "hints")
            if not node.db and (known := self.ctes.get(node.name.lower())):
                found = renamed(known[1].rows(known[0].this), known[0].alias_column_names)
            else:
                found = self.table(node)
        else:
            found = self.rows(node, scope.parent)
        alias = (node.alias or (node.name if isinstance(node, exp.Table) else "")).lower()
        if isinstance(found, TermRows):
            block, columns = renamed(found, node.alias_column_names).nested()
            return block.sources[0], TermRelation(alias, columns)
        if node.alias_column_names:
            raise UnreadableError("The columns of a table are renamed by position.")
        columns = [(name, found.column(name)) for name in found.schema.columns]
        return found, TermRelation(alias, columns, None if found.schema.is_complete else found)

    def _select(self, node: exp.Select, parent: TermScope | None) -> TermRows:
        scope = self.scope(parent)
        scope.windows = {each.name.lower(): each for each in node.args.get("windows") or ()}
        if first := node.args.get("from_"):
            source, relation = self.relation(first.this, scope)
            scope.block.sources, scope.relations = [source], [relation]
        for join in node.args.get("joins") or ():
            self._join(join, scope)
        block, columns = scope.block, []
        if where := node.args.get("where"):
            block.filters = [*block.filters, condition_of(where.this, scope)]
        for item in node.expressions:
            for name, term in self._selected(item, scope):
                columns.append((name, term))
                scope.aliases[name] = term
        values = [term for _, term in columns]

        def key(each: exp.Expr) -> Term:
            return values[int(each.name) - 1] if each.is_int else term_of(each, scope)

        block.having, block.qualify = (
            [condition_of(clause.this, scope)] if (clause := node.args.get(name)) else []
            for name in ("having", "qualify")
        )
        if group := node.args.get("group"):
            only(group, "expressions", "all")
            if group.find(exp.Rollup, exp.Cube, exp.GroupingSets):
                raise UnreadableError("ROLLUP, CUBE and GROUPING SETS are not compared.")
            plain = [term for term in values if not has([term], AGGREGATE) and not term.is_constant]
            block.group = plain if group.args.get("all") else list(map(key, group.expressions))
        elif block.having or has(values, AGGREGATE):
            block.group = []
        rows = distinct(TermRows(block, columns)) if node.args.get("distinct") else TermRows(block, columns)
        if cuts := [(name, clause) for name in ("limit", "offset") if (clause := node.args.get(name))]:
            if rows.block is not block:
                raise UnreadableError("DISTINCT with LIMIT is not compared.")
            scope.merged |= scope.aliases
            block.limit = [make(name, term_of(clause.expression, scope)) for name, clause in cuts]
            block.limit.append(ordering(node.args.get("order"), key))
        return rows

    def _selected(self, item: exp.Expr, scope: TermScope) -> Iterator[tuple[str, Term]]:
        if not (isinstance(item, exp.Star | exp.Column) and item.is_star):
            name = item.alias_or_name.lower() if isinstance(item, exp.Alias | exp.Column) else ""
            yield name, NULL if name in self.without else term_of(item, scope)
            return
        star, table = (item.this, item.table.lower()) if isinstance(item, exp.Column) else (item, "")
        only(star, "except_")
        relations = [each for each in scope.relations if not table or each.alias == table]
        if not relations or any(each.open_source for each in relations):
            raise UnreadableError("It selects * from a table whose columns are not known.")
        merged = {} if table else scope.merged
        left_out = {each.name.lower() for each in star.args.get("except_") or ()}
        own = (column for each in relations for column in each.columns if column[0] not in merged)
        yield from (column for column in (*merged.items(), *own) if column[0] not in left_out)

    def _join(self, join: exp.Join, scope: TermScope) -> None:
        only(join, "this", "on", "using", "side", "kind")
        if join.side in ("RIGHT", "FULL") or any(each.role is SourceRole.FULL for each in scope.block.sources):
            _nest_left_side(scope)
        block = scope.block
        source, relation = self.relation(join.this, scope)
        right = replace(scope, relations=[relation], merged={}, parent=None)
        names = [each.name.lower() for each in join.args.get("using") or ()]
        pairs = {name: (scope.column("", name), right.column("", name)) for name in names}
        scope.relations.append(relation)
        on = [make("=", *pair) for pair in pairs.values()]
        on += [condition_of(join.args["on"], scope)] if join.args.get("on") else []
        for name, pair in pairs.items():
            scope.merged[name] = make("coalesce", *pair) if join.side == "FULL" else pair[join.side == "RIGHT"]
        if join.kind in ("SEMI", "ANTI"):
            scope.relations.pop()
            exists = scope.exists(TermRows(QueryBlock([source]), []), *on)
            block.filters = [*block.filters, exists if join.kind == "SEMI" else make("not", exists)]
            return
        if not join.side:
            block.filters = [*block.filters, *on]
        for optional in {"LEFT": [source], "RIGHT": block.sources[:1], "FULL": [*block.sources[:1], source]}.get(
            join.side, []
        ):
            optional.role, optional.on = SourceRole.FULL if join.side == "FULL" else SourceRole.LEFT, on
        block.sources.append(source)

    def _set_operation(self, node: exp.SetOperation, parent: TermScope | None) -> TermRows:
        is_distinct = bool(node.args.get("distinct"))
        if isinstance(node, exp.Union):
            rows = union_all([self.rows(each, parent) for each in _branches(node, is_distinct)])
            return distinct(rows) if is_distinct else rows
        if not is_distinct:
            raise UnreadableError(f"{node.key.upper()} ALL is not compared.")
        left, right = (self.rows(each, parent).nested() for each in (node.this, node.expression))
        same = (make("<=>", one[1], other[1]) for one, other in zip(left.columns, right.columns, strict=True))
        exists = TermScope(left.block, self.rows).exists(right, *same)
        left.block.filters = [exists if isinstance(node, exp.Intersect) else make("not", exists)]
        return distinct(left)


def only(node: exp.Expr, *known: str) -> None:
    """Refuses a node with any other clause, so that none is passed over."""
    for name, value in node.args.items():
        if value and name not in known:
            raise UnreadableError(f"The {name.strip('_').upper()} clause of {node.key.upper()} is not compared.")


def renamed(rows: TermRows, names: list[str]) -> TermRows:
    if not names:
        return rows
    return TermRows(rows.block, [(name.lower(), term) for name, (_, term) in zip(names, rows.columns, strict=True)])


def distinct(rows: TermRows) -> TermRows:
    rows = rows.nested()
    rows.block.group = [term for _, term in rows.columns] or [literal(1)]
    return rows


def union_all(branches: list[TermRows]) -> TermRows:
    if len(branches) == 1:
        return branches[0]
    nested = [each.nested(SourceRole.BRANCH) for each in branches]
    columns = zip(*(each.columns for each in nested), strict=True)
    return TermRows(
        QueryBlock([each.block.sources[0] for each in nested]),
        [(same[0][0], make("either", *(term for _, term in same))) for same in columns],
    ).nested()


def _branches(node: exp.Expr, is_distinct: bool) -> Iterator[exp.Expr]:
    for side in (node.this, node.expression):
        is_plain = isinstance(side, exp.Union) and not any(map(side.args.get, ("with_", "limit", "by_name")))
        if is_plain and (is_distinct or not side.args.get("distinct")):
            yield from _branches(side, is_distinct)
        else:
            yield side


def _nest_left_side(scope: TermScope) -> None:
    """An outer join may lose all that was joined before it, so that becomes one source."""
    if any(each.open_source for each in scope.relations):
        if len(scope.block.sources) > 1 or scope.block.filters:
            raise UnreadableError("An outer join follows a table whose columns are not known.")
        return
    source = BlockSource(block=scope.block)
    scope.block = QueryBlock([source])
    scope.merged = {name: output(source.id, term) for name, term in scope.merged.items()}
    scope.relations = [
        TermRelation(each.alias, [(name, output(source.id, term)) for name, term in each.columns])
        for each in scope.relations
    ]
