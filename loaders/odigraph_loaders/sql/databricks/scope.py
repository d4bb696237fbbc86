"""What the names in one query block mean."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sqlglot import exp

from odigraph_loaders.names import ObjectName
from odigraph_loaders.sql.databricks.conversions import integer_type
from odigraph_loaders.sql.databricks.environment import Sequence, TranslatedTable, TranslationEnvironment
from odigraph_loaders.sql.databricks.types import TypeKind, parse_type
from odigraph_loaders.sql.databricks.values import RefusalError, SqlValue, bracketed, indented, quote_name
from odigraph_loaders.sql.dialects import Dialect


@dataclass(frozen=True, slots=True)
class ScopeColumn:
    """A column of a table in FROM, or of a query's result."""

    name: str
    """As the source statement calls it, in upper case. It is empty if no name reaches it."""
    label: str
    """Its name on Databricks, unquoted."""
    value: SqlValue
    hidden: bool = False
    """A star leaves it out."""

    def within(self, alias: str) -> "ScopeColumn":
        sql, held = f"{alias}.{quote_name(self.label)}", self.value.type
        held = replace(held, whole=integer_type(held).whole) if held.integer else held
        return replace(self, value=SqlValue(sql, held, sequence=self.value.sequence))

    @property
    def selected(self) -> str:
        label = quote_name(self.label)
        return (
            self.value.sql
            if label in (self.value.sql, self.value.sql.partition(".")[2])
            else f"{self.value} AS {label}"
        )


class SortKey(NamedTuple):
    label: str
    direction: str


@dataclass(slots=True)
class SparkQuery:
    fields: list[ScopeColumn]
    clauses: str = ""
    """All that follows the select list."""
    ctes: str = ""
    distinct: bool = False
    compound: str = ""
    """The branches of a UNION or the like, in place of a select list."""
    is_cut: bool = False
    """It ends in an ORDER BY or a LIMIT."""
    order: list[SortKey] = field(default_factory=list)
    """The order in which ROWNUM would count its rows."""

    @property
    def visible(self) -> list[ScopeColumn]:
        return [each for each in self.fields if not each.hidden]

    @property
    def sql(self) -> str:
        columns = ",\n".join(each.selected for each in self.fields)
        columns = f"\n{indented(columns)}" if "\n" in columns else f" {columns}"
        head = self.compound or f"SELECT{' DISTINCT' * self.distinct}{columns}"
        return "\n".join(filter(None, (self.ctes, head, self.clauses)))

    def rewritten(self, change: Callable[[list[ScopeColumn]], list[ScopeColumn]]) -> "SparkQuery":
        """Changes the select list. A query whose rows depend on that list is wrapped in another."""
        changed = change(self.visible)
        if [(each.value.sql, each.label) for each in changed] == [(f.value.sql, f.label) for f in self.fields]:
            return replace(self, fields=changed)
        if not (self.distinct or self.compound or self.is_cut):
            return replace(self, fields=changed)
        source = f"FROM {bracketed(replace(self, ctes='').sql)} AS result"
        return SparkQuery(change([each.within("result") for each in self.visible]), source, self.ctes)


@dataclass(eq=False, slots=True)
class FromItem:
    name: str
    """What qualifies its columns in the source statement, in upper case."""
    alias: str
    """What qualifies them on Databricks."""
    fields: list[ScopeColumn]
    order: list[SortKey] = field(default_factory=list)
    schema: str | None = None


class ColumnMention(NamedTuple):
    relation: FromItem
    field: ScopeColumn
    outer: bool
    """It is marked with (+)."""


@dataclass(slots=True)
class StatementContext:
    """What all blocks of a statement share."""

    text: str
    dialect: Dialect
    environment: TranslationEnvironment
    subquery: Callable[[exp.Expr, "BlockScope"], SparkQuery]
    key_columns: dict[str, str]
    """For a sequence's table, the query for the greatest number that the target holds already."""
    sequences: dict[Sequence, "BlockScope"] = field(default_factory=dict)
    reads: set[str] = field(default_factory=set)
    subqueries: int = 0
    is_query: bool = False
    """Its rows go to a reader, who may take only the first."""

    @property
    def is_oracle(self) -> bool:
        return self.dialect.name == "oracle"

    def table(self, name: ObjectName) -> TranslatedTable:
        table = self.environment.table(name)
        if table is None or not table.columns:
            raise RefusalError(f"The columns of {'.'.join(filter(None, (name.schema, name.name)))} are unknown.")
        return table


@dataclass(slots=True)
class BlockScope:
    statement: StatementContext
    parent: "BlockScope | None" = None
    ctes: dict[str, FromItem] = field(default_factory=dict)
    relations: list[FromItem] = field(default_factory=list)
    computed: dict[int | str, SqlValue] = field(default_factory=dict)
    """Values that a layer under the block works out: by the id of their node, or by name for ROWNUM and LEVEL."""
    aliases: dict[str, SqlValue] = field(default_factory=dict)
    group_keys: set[str] = field(default_factory=set)
    uses: list[ColumnMention] = field(default_factory=list)
    row_number: SqlValue | None = None
    """Numbers the rows that take numbers from a sequence."""
    allows_outer_marks: bool = False
    starts_subquery: bool = False

    def inner(self) -> "BlockScope":
        return BlockScope(self.statement, self, dict(self.ctes))

    def outwards(self) -> Iterator["BlockScope"]:
        scope: BlockScope | None = self
        while scope:
            yield scope
            scope = scope.parent

    @property
    def use_count(self) -> int:
        """Returns how often a column of this block or one around it has been read. A correlated subquery raises it."""
        return sum(len(scope.uses) for scope in self.outwards())

    def find(self, name: str, table: str = "", schema: str = "", *, outer: bool = False) -> SqlValue | None:
        depth = 0
        for scope in self.outwards():
            depth += scope.starts_subquery
            named = [each for each in scope.relations if table in ("", each.name)]
            named = [each for each in named if each.schema == schema] or named
            found = [
                ColumnMention(each, column, outer) for each in named for column in each.fields if column.name == name
            ]
            found = [use for use in found if not use.field.hidden] or found
            if len(found) > 1:
                raise RefusalError(f"The column {name} is ambiguous.")
            if found and depth > 1:
                raise RefusalError(f"A subquery reads {name} from two levels up, which Databricks does not allow.")
            if found:
                scope.uses.append(found[0])
                return found[0].field.value
        return None

    def free_alias(self, wanted: str) -> str:
        taken = {each.alias.strip("`").lower() for scope in self.outwards() for each in scope.relations}
        return quote_name(unique(wanted, taken))

    def add_table(self, table: TranslatedTable, name: ObjectName, alias: str = "") -> tuple[FromItem, str]:
        """Returns the relation, and how FROM names it."""
        self.statement.reads.add(table.name)
        own_name = table.name.rpartition(".")[2]
        qualifier = self.free_alias(alias or (own_name if own_name.isidentifier() else name.name.lower()))
        fields = []
        for column in table.columns:
            value = SqlValue(f"{qualifier}.{quote_name(column.delta_name)}", parse_type(column.type, table.dialect))
            if self.statement.is_oracle and table.dialect not in ("oracle", "generic") and value.kind is TypeKind.TEXT:
                value = replace(value, sql=f"NULLIF({value}, '')")
            if value.type.scale < 0:
                value = replace(value, type=replace(value.type, scale=0))
            fields.append(ScopeColumn(column.name.upper(), column.delta_name, value))
        relation = FromItem((alias or name.name).upper(), qualifier, fields, schema=name.schema)
        self.relations.append(relation)
        return relation, table.name if qualifier == own_name else f"{table.name} AS {qualifier}"

    def add_result(
        self, name: str, alias: str, fields: Iterable[ScopeColumn], order: Iterable[SortKey] = ()
    ) -> FromItem:
        qualifier = self.free_alias(alias)
        self.relations.append(FromItem(name.upper(), qualifier, [each.within(qualifier) for each in fields], [*order]))
        return self.relations[-1]


def unique(wanted: str, taken: Collection[str]) -> str:
    """`taken` is in lower case, since Databricks ignores case."""
    name, number = wanted, 1
    while name.lower() in taken:
        number += 1
        name = f"{wanted}_{number}"
    return name


def with_unique_labels(fields: Iterable[ScopeColumn]) -> list[ScopeColumn]:
    found: dict[str, ScopeColumn] = {}
    for each in fields:
        label = unique(each.label, found)
        found[label.lower()] = replace(each, label=label)
    return list(found.values())


def in_block(*nodes: exp.Expr | None) -> Iterator[exp.Expr]:
    """Returns the nodes and all under them, but for what belongs to a subquery."""
    for node in filter(None, nodes):
        yield from node.dfs(prune=lambda each: isinstance(each, exp.Query))


def is_pseudocolumn(node: exp.Expr, *names: str) -> bool:
    return isinstance(node, exp.Column) and not node.table and node.name.upper() in names and not node.this.quoted


def conjuncts(node: exp.Expr | None) -> list[exp.Expr]:
    found, pending = [], [node] if node else []
    while pending:
        each = pending.pop()
        if isinstance(each, exp.Where | exp.Paren):
            pending.append(each.this)
        elif isinstance(each, exp.And):
            pending += each.expression, each.this
        else:
            found.append(each)
    return found
