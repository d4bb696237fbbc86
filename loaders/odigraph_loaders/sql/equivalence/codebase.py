"""One side's scripts: which statements write each table, and what the names in them mean."""

import re
from collections import defaultdict
from collections.abc import Iterable

from sqlglot import exp

from odigraph.walks import reached
from odigraph_loaders.sql.equivalence.blocks import UNKNOWN_TABLE, TableCatalog, TableSchema
from odigraph_loaders.sql.equivalence.changes import only_defines
from odigraph_loaders.sql.equivalence.functions import type_of
from odigraph_loaders.sql.equivalence.scripts import ScriptStatement, SqlScript, name_parts, statements


class Codebase:
    def __init__(self, scripts: Iterable[SqlScript], catalog: TableCatalog) -> None:
        self.catalog = catalog
        every = [statement for script in scripts for statement in statements(script)]
        self.failing = {each.path: each for each in every if each.fails}
        """This has, for each script, a statement that fails on purpose."""
        self.unread = [each for each in every if not (each.target or each.fails)]
        self._temporary = {each.target[-1] for each in every if _is_temporary(each)}
        self._own_temporary = {(each.path, each.target[-1]) for each in every if _is_temporary(each)}
        own = {".".join(parts) for each in every if len(parts := _qualified(each.target, each)) == 3}
        self._endings = [_by_ending([*catalog.tables, *catalog.aliases]), _by_ending(own)]
        # Where the rules give a table two names and the code loads the second from the first, the second is a layer.
        self._aliases = {alias: table for alias, table in catalog.aliases.items() if not {alias, table} <= own}
        self._aliases = {alias: table for alias, table in self._aliases.items() if not self._feeds(table, alias, every)}
        self.statements: defaultdict[str, list[ScriptStatement]] = defaultdict(list)
        for statement in (each for each in every if each.target):
            self.statements[self.resolved(statement.target, statement)].append(statement)
        self.written = {name for name, own in self.statements.items() if not all(only_defines(s.tree) for s in own)}

    def resolved(self, parts: tuple[str, ...], statement: ScriptStatement) -> str:
        """A name without its catalog or schema stands for the one known table that ends so."""
        if len(parts) == 1 and (statement.path, parts[0]) in self._own_temporary:
            return parts[0]
        name = ".".join(_qualified(parts, statement))
        found = next((endings[name] for endings in self._endings if name in endings), {name})
        found = {self._aliases.get(each, each) for each in found}
        if len(parts) == 1 and parts[0] in self._temporary and found.isdisjoint(self.catalog.tables):
            return parts[0]
        return found.pop() if len(found) == 1 else name

    def definition(self, table: str, reader: ScriptStatement | None = None) -> exp.Create | None:
        """Returns the CREATE that lists its columns or names its file, from the reader's own script if that has one."""
        own = self.statements.get(table, ())
        found = [each for each in own if isinstance(each.tree, exp.Create) and only_defines(each.tree)]
        found.sort(key=lambda each: bool(reader and each.path == reader.path and each.number <= reader.number))
        return tree if found and isinstance(tree := found[-1].tree, exp.Create) else None

    def declared(self, table: str, reader: ScriptStatement | None = None) -> dict[str, exp.ColumnDef]:
        columns = created.this.expressions if (created := self.definition(table, reader)) else ()
        return {each.name.lower(): each for each in columns if isinstance(each, exp.ColumnDef) and each.kind}

    def schema(self, table: str, reader: ScriptStatement | None = None) -> TableSchema:
        """Returns ODI's types and keys, with the columns in the order of the code's own CREATE TABLE."""
        known = self.catalog.tables.get(table, UNKNOWN_TABLE)
        if declared := self.declared(table, reader):
            types = {name: known.columns.get(name) or type_of(each.args["kind"]) for name, each in declared.items()}
            return TableSchema(types, known.keys)
        return known

    def inputs(self, table: str) -> set[str]:
        return {name for statement in self.statements.get(table, ()) for name in self._named(statement)} - {table}

    def upstream(self, table: str) -> set[str]:
        return set(reached([table], self.inputs)) - {table}

    def layers(self, table: str) -> set[str]:
        """Returns the views and tables on the way to it that ODI does not have."""

        def own_inputs(name: str) -> set[str]:
            return {each for each in self.inputs(name) if each in self.statements and each not in self.catalog.tables}

        return set(reached([table], own_inputs)) - {table}

    def _named(self, statement: ScriptStatement) -> set[str]:
        if statement.tree:
            ctes = {(cte.alias.lower(),) for cte in statement.tree.find_all(exp.CTE)}
            names = set(map(name_parts, statement.tree.find_all(exp.Table))) - ctes - {()}
        else:
            names = {tuple(name.lower().split(" . ")) for name in re.findall(r"\w+(?: \. \w+)*", statement.words)}
        return {self.resolved(parts, statement) for parts in names}

    def _feeds(self, table: str, alias: str, every: Iterable[ScriptStatement]) -> bool:
        loads = (each for each in every if each.tree and ".".join(_qualified(each.target, each)) == alias)
        return any(
            ".".join(_qualified(name_parts(read), each)) == table
            for each in loads
            for read in (each.tree.find_all(exp.Table) if each.tree else ())
        )


def _is_temporary(statement: ScriptStatement) -> bool:
    return bool(statement.target and re.match(r"CREATE (OR REPLACE )?TEMP", statement.words))


def _qualified(parts: tuple[str, ...], statement: ScriptStatement) -> tuple[str, ...]:
    parts = (statement.schema, *parts) if len(parts) == 1 and statement.schema else parts
    return (statement.catalog, *parts) if len(parts) == 2 and statement.catalog else parts


def _by_ending(names: Iterable[str]) -> dict[str, set[str]]:
    endings = defaultdict(set)
    for name in names:
        for start in range(3):
            endings[name.split(".", start)[-1]].add(name)
    return endings
