"""Turns INSERT, UPDATE, DELETE, MERGE and CREATE … AS into writes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from sqlglot import exp

from odigraph_loaders.sql.equivalence.blocks import Action, BlockSource, QueryBlock, Write
from odigraph_loaders.sql.equivalence.expressions import TermRelation, TermRows, TermScope, condition_of, term_of
from odigraph_loaders.sql.equivalence.queries import QueryReader, only, renamed
from odigraph_loaders.sql.equivalence.rewrites import make
from odigraph_loaders.sql.equivalence.scripts import name_parts
from odigraph_loaders.sql.equivalence.terms import AGGREGATE, WINDOW, Term, UnreadableError, columns_of, has


def empties(tree: exp.Expr | None) -> bool:
    if isinstance(tree, exp.Delete):
        return not (where := tree.args.get("where")) or where.this.sql() in ("TRUE", "1 = 1")
    if isinstance(tree, exp.Insert):
        return bool(tree.args.get("overwrite"))
    if isinstance(tree, exp.Create):
        return bool(tree.args.get("replace") or (tree.expression and not tree.args.get("exists")))
    return isinstance(tree, exp.TruncateTable | exp.Drop)


def only_defines(tree: exp.Expr | None) -> bool:
    is_bare = isinstance(tree, exp.Create) and not (tree.expression or tree.args.get("clone"))
    return is_bare or isinstance(tree, exp.Drop)


def only_inserts(tree: exp.Expr | None) -> bool:
    return empties(tree) or (isinstance(tree, exp.Insert | exp.Create) and not tree.args.get("where"))


class ChangeReader:
    """`target` gives the table that the statement writes, and `columns` are that table's, in order."""

    def __init__(self, reader: QueryReader, target: Callable[[], BlockSource], columns: Sequence[str]) -> None:
        self._reader, self._target, self._columns = reader, target, columns

    def writes(self, tree: exp.Expr) -> Iterator[Write]:
        """Emptying the table is no write."""
        self._reader = self._reader.with_ctes(tree)
        if isinstance(tree, exp.Insert):
            only(tree, "this", "expression", "overwrite", "with_", "where", "by_name", "hint")
            only(tree.this.this if isinstance(tree.this, exp.Schema) else tree.this, "this", "db", "catalog")
            if replaced := tree.args.get("where"):
                yield self._change(Action.DELETE, tree.this, replaced)
            yield self._insert(tree, is_by_name=bool(tree.args.get("by_name")))
        elif isinstance(tree, exp.Create) and not only_defines(tree):
            only(tree, "this", "kind", "expression", "replace", "properties", "with_")
            yield self._insert(tree, is_by_name=True)
        elif isinstance(tree, exp.Merge):
            only(tree, "this", "using", "on", "whens", "with_", "hint")
            clauses = range(len(tree.args["whens"].expressions))
            yield from (
                [plain] if (plain := self._as_plain_change(tree)) else map(partial(self._merge_clause, tree), clauses)
            )
        elif isinstance(tree, exp.Update | exp.Delete) and not empties(tree):
            only(tree, "this", "expressions", "where", "with_")
            action, where = Action.UPDATE if isinstance(tree, exp.Update) else Action.DELETE, tree.args.get("where")
            yield self._change(action, tree.this, where and where.this, tree.expressions)
        elif isinstance(tree, exp.TruncateTable):
            only(tree, "expressions")

    def _insert(self, tree: exp.Expr, *, is_by_name: bool) -> Write:
        rows = self._reader.rows(tree.expression).nested()
        listed = [each.name for each in tree.this.expressions if isinstance(each, exp.Identifier | exp.ColumnDef)]
        names = listed or ([] if is_by_name else list(self._columns))
        if not (names or is_by_name) or (names and len(names) != len(rows.columns)):
            raise UnreadableError(f"It gives {len(rows.columns)} values for {len(names) or 'unknown'} columns.")
        columns = renamed(rows, names).columns
        if len(dict(columns)) < len(columns):
            raise UnreadableError("Two of its values have the same name, or none.")
        return Write(Action.INSERT, rows.block, dict(columns))

    def _own_rows(self, table: exp.Expr) -> tuple[BlockSource, TermRelation]:
        source = self._target()
        columns = [(name, source.column(name)) for name in source.schema.columns]
        return source, TermRelation(table.alias_or_name.lower(), columns, None if source.schema.is_complete else source)

    def _change(
        self, action: Action, table: exp.Expr, where: exp.Expr | None, assignments: Sequence[exp.Expr] = ()
    ) -> Write:
        scope, (source, relation) = self._reader.scope(), self._own_rows(table)
        source.is_changed, scope.block.sources, scope.relations = True, [source], [relation]
        scope.block.filters = [condition_of(where, scope)] if where else []
        return Write(action, scope.block, _assigned(assignments, scope))

    def _as_plain_change(self, tree: exp.Merge) -> Write | None:
        """Undoes the converter's rewrite of an UPDATE or a DELETE that has a subquery.

        MERGE INTO t USING (SELECT DISTINCT t.k AS old_k, f(t.k) AS new_v FROM t WHERE c) AS changed
        ON t.k <=> changed.old_k WHEN MATCHED THEN UPDATE SET v = changed.new_v
        """
        query, (clause, *others) = tree.args["using"].this, tree.args["whens"].expressions
        if (
            others
            or not clause.args.get("matched")
            or clause.args.get("condition")
            or not isinstance(query, exp.Select)
        ):
            return None
        parts = {name for name, value in query.args.items() if value} - {"where"}
        if parts != {"expressions", "distinct", "from_"} or name_parts(query.args["from_"].this) != name_parts(
            tree.this
        ):
            return None
        table, then = query.args["from_"].this, clause.args["then"]
        selected = {f"{tree.args['using'].alias}.{each.alias}": each.unalias() for each in query.expressions}
        on = tree.args["on"]
        tests = list(on.flatten()) if isinstance(on, exp.And) else [on]
        keys = {each.this.name.lower() for each in tests if _finds_itself(each, selected)}
        if len(keys) < len(tests) or not all(
            each.expression and each.expression.sql() in selected for each in then.expressions
        ):
            return None
        assignments = [
            exp.EQ(this=each.this.copy(), expression=selected[each.expression.sql()].copy())
            for each in then.expressions
        ]
        where = query.args.get("where")
        write = self._change(Action.UPDATE if assignments else Action.DELETE, table, where and where.this, assignments)
        changed = write.block.sources[0]
        read = {column for column in columns_of(write.terms()) if column.source == changed.id}
        is_row_by_row = not has(write.values.values(), WINDOW) and not has(write.values.values(), AGGREGATE)
        return write if is_row_by_row and read <= set(map(changed.column, keys)) else None

    def _merge_clause(self, tree: exp.Merge, position: int) -> Write:
        """WHEN MATCHED is a join, and WHEN NOT MATCHED is NOT EXISTS."""
        *earlier, clause = tree.args["whens"].expressions[: position + 1]
        scope, (target, existing) = self._reader.scope(), self._own_rows(tree.this)
        source, incoming = self._reader.relation(tree.args["using"], scope)
        scope.relations, then = [existing, incoming], clause.args["then"]
        only(then, "this", "expression", "expressions")
        inserts = isinstance(then, exp.Insert)
        target.is_changed = not inserts
        if clause.args.get("matched"):
            scope.block.sources = [target, source]
            scope.block.filters = [condition_of(tree.args["on"], scope)]
        else:
            absent = replace(scope, block=QueryBlock([target if inserts else source]))
            on = condition_of(tree.args["on"], absent)
            scope.block.sources, scope.relations = ([source], [incoming]) if inserts else ([target], [existing])
            scope.block.filters = [make("not", scope.exists(TermRows(absent.block, []), on))]
        for other in (*earlier, clause):
            if all(other.args.get(side) == clause.args.get(side) for side in ("matched", "source")):
                if test := other.args.get("condition"):
                    holds = condition_of(test, scope)
                    scope.block.filters.append(holds if other is clause else make("not", make("is_true", holds)))
                elif other is not clause:
                    raise UnreadableError("A clause of its MERGE can never be reached.")
        if not isinstance(then, exp.Insert | exp.Update):
            return Write(Action.DELETE, scope.block, {})
        if isinstance(then.this, exp.Star) or any(isinstance(each, exp.Star) for each in then.expressions):
            own = replace(scope, relations=[incoming])
            values = {name: own.column("", name) for name in self._columns}
        elif inserts:
            names = [each.name.lower() for each in then.this.expressions] if then.this else self._columns
            values = {name: term_of(each, scope) for name, each in zip(names, then.expression.expressions, strict=True)}
        else:
            values = _assigned(then.expressions, scope)
        return Write(Action.INSERT if inserts else Action.UPDATE, scope.block, values)


def _finds_itself(test: exp.Expr, selected: Mapping[str, exp.Expr]) -> bool:
    """Recognises a join of a row with itself, such as `t.k <=> changed.old_k` where old_k is the table's own k."""
    if not (isinstance(test, exp.NullSafeEQ) and isinstance(test.this, exp.Column)):
        return False
    old = selected.get(test.expression.sql())
    return isinstance(old, exp.Column) and old.name == test.this.name and test.this.sql() not in selected


def _assigned(assignments: Sequence[exp.Expr], scope: TermScope) -> dict[str, Term]:
    if not all(isinstance(each, exp.EQ) and isinstance(each.this, exp.Column) for each in assignments):
        raise UnreadableError("Its SET has a form that is not understood.")
    return {each.this.name.lower(): term_of(each.expression, scope) for each in assignments}
