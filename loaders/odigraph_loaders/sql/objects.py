"""What names mean during one run: the catalog's answer, overlaid with the DDL seen so far."""

import re
from collections.abc import Container, Sequence

from odigraph.model import Confidence
from odigraph.sql_spelling import ANY_QUOTED_NAME
from odigraph_loaders.names import UNKNOWN_SCHEMA, NameResolver, ObjectName, ResolvedTable, ViewBases
from odigraph_loaders.sql.dialects import Dialect
from odigraph_loaders.sql.syntax.source import object_name
from odigraph_loaders.trace import MARKER, Table

PUBLIC = "PUBLIC"

_PART = rf"{ANY_QUOTED_NAME}|[\w$#]+"
# A name has up to four parts, and perhaps a link: sales."Order Lines"@remote.
_DOTTED_NAME = re.compile(rf"((?:{_PART})(?:[ \t]?\.[ \t]?(?:{_PART})){{0,3}})(?:@([\w$#.]+))?")


class SessionObjects:
    """Resolves names to tables, through the tables, views and synonyms that the run has created or dropped."""

    def __init__(self, names: NameResolver, dialect: Dialect) -> None:
        self.names, self._dialect = names, dialect
        self.schema: str | None = None
        self.catalog: str | None = None
        self.synonyms: dict[ObjectName, ObjectName] = {}
        self.run_time_synonyms: set[ObjectName] = set()
        """These synonyms were created for a target that only a run can tell."""
        self.links: dict[str, str] = {}
        self.directories: dict[str, str] = {}
        self.automatic: dict[Table, set[str]] = {}
        """The columns that an INSERT without a list of columns skips."""
        self.views: dict[Table, ViewBases] = {}
        self.statement = ""
        """The text of the one that is being traced."""
        self.namesakes: dict[Table, ResolvedTable] = {}
        """For the unknown tables that the current statement names, the one in another schema that may be meant."""
        self.doubted_targets: set[Table] = set()
        """A write to one of these tables is a gap."""
        self.followed: Container[Table] = ()
        """The names of these tables stand for their namesakes, for now."""
        self.changes = 0
        """How often a table was created, or a column or a doubt was learnt. DML can change nothing else."""
        self._synonyms_by_table: dict[tuple[str, ...], ObjectName] = {}
        self._created: dict[tuple[str, ...], tuple[Table, tuple[str, ...] | None]] = {}
        self._learnt: dict[Table, dict[str, str]] = {}

    def table(self, name: ObjectName) -> ResolvedTable:
        """Returns the table that a query or DML means by the name."""
        resolved = self._through_synonyms(name)
        if self._exists(resolved):
            return resolved
        doubted = resolved
        if self.schema and not (name.schema or name.link or resolved.namesake):
            # The catalog only looks in other schemas where the name's own schema is not certain.
            doubted = self.names.table(ObjectName(name.name, UNKNOWN_SCHEMA, self.catalog))
        if doubted.namesake is None:
            return resolved
        self.namesakes[resolved.table] = doubted.namesake
        if doubted.is_script and not name.schema:
            self.doubted_targets.add(resolved.table)
            self.changes += 1
        return doubted.namesake if resolved.table in self.followed else resolved

    def _through_synonyms(self, name: ObjectName) -> ResolvedTable:
        resolved = self.own_table(name)
        if self.schema and not (name.schema or name.link or self._exists(resolved)):
            # The catalog only tries its public synonyms for a name without a schema.
            public = self.names.table(ObjectName(name.name, PUBLIC))
            if public.table.schema.upper() not in ("", PUBLIC) and public.confidence is Confidence.EXACT:
                resolved = public
        if not self.synonyms:
            return resolved
        seen = set()
        while name not in seen:
            seen.add(name)
            target = self._synonyms_by_table.get(self._key(resolved.table))
            if target is None and not (name.schema or name.link or self._exists(resolved)):
                target = self.synonyms.get(ObjectName(name.name, PUBLIC))
            if target is None:
                break
            name, resolved = target, self.own_table(target)
        return resolved

    def own_table(self, name: ObjectName) -> ResolvedTable:
        """Returns the table that DDL means by the name: this run's synonyms are not followed."""
        resolved = self.names.table(self.qualified(name))
        if resolved.is_matched and self._is_spelt_out(resolved.table):
            resolved = ResolvedTable(resolved.table._replace(schema=""))
        if resolved.skipped_columns:
            self.automatic.setdefault(resolved.table, set(resolved.skipped_columns))
        created = self._created.get(self._key(resolved.table)) if self._created else None
        return resolved._replace(table=created[0], columns=created[1] or resolved.columns) if created else resolved

    def qualified(self, name: ObjectName) -> ObjectName:
        if not (self.schema or self.catalog) or name.link or name.name.startswith(("#", "@")):
            return name
        return name._replace(schema=name.schema or self.schema, catalog=name.catalog or self.catalog)

    def view_bases(self, view: Table) -> ViewBases | None:
        return self.views.get(view) or self.names.view_bases(view)

    def intercept(self, name: ObjectName, events: frozenset[str]) -> None:
        """Notes a trigger. On a view it runs instead of the DML."""
        if self.views and (bases := self.views.get(view := self.table(name).table)):
            self.views[view] = bases._replace(intercepted=bases.intercepted | events)

    def create(self, table: Table, columns: Sequence[str] | None) -> None:
        self._created[self._key(table)] = table, None if columns is None else tuple(columns)
        self.changes += 1
        self._learnt.pop(table, None)

    def drop(self, table: Table) -> None:
        self._created.pop(self._key(table), None)
        self.views.pop(table, None)
        self._learnt.pop(table, None)

    def set_synonym(self, name: ObjectName, target: ObjectName | None) -> None:
        """Creates a synonym or, without a target, drops it."""
        name = self.qualified(name)
        key = self._key(self.names.table(name).table)
        self.run_time_synonyms.discard(name)
        if target is None:
            self.synonyms.pop(name, None)
            self._synonyms_by_table.pop(key, None)
        else:
            self.synonyms[name] = self._synonyms_by_table[key] = self.qualified(target)

    def learnt(self, table: Table) -> dict[str, str]:
        """Returns the columns that the SQL so far has shown the table to have, by their keys."""
        return self._learnt.setdefault(table, {})

    def learn(self, table: Table, column: str) -> str:
        """Notes that the table has the column. Returns the column as it was first spelt."""
        known, key = self.learnt(table), self._dialect.key(column)
        self.changes += key not in known
        return known.setdefault(key, column)

    def mentions(self, text: str) -> tuple[Table, ...]:
        """Returns the known tables that any text names."""
        names: dict[ObjectName, None] = {}
        for dotted, link in dict.fromkeys(_DOTTED_NAME.findall(text)):
            parts = tuple(p[1:-1] if p[0] in '"[`' else self._dialect.fold(p) for p in re.findall(_PART, dotted))
            if not MARKER.search(dotted):
                names[self.qualified(object_name(parts, link))] = None
        own = {table.name.upper() for table, _ in self._created.values()} | {s.name.upper() for s in self.synonyms}
        made = [self.table(name) for name in names if name.name.upper() in own]
        return tuple(dict.fromkeys([*self.names.known_tables(names), *(r.table for r in made if self._exists(r))]))

    def _is_spelt_out(self, table: Table) -> bool:
        """In `INSERT INTO orders SELECT * FROM stg.orders`, the two names are not for one table."""
        spelling = rf'(?<![\w$#]){re.escape(table.schema)}"?\.\s*"?{re.escape(table.name)}(?![\w$#])'
        return re.search(spelling, self.statement, re.IGNORECASE) is not None

    def _exists(self, resolved: ResolvedTable) -> bool:
        return resolved.columns is not None or self._key(resolved.table) in self._created

    def _key(self, table: Table) -> tuple[str, ...]:
        return table.database, self._dialect.key(table.schema), self._dialect.key(table.name)
