"""Queries and the writes that use them, with no names left but those of tables and their columns."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import count
from typing import NamedTuple

from odigraph_loaders.sql.databricks.environment import TranslatedTable
from odigraph_loaders.sql.databricks.types import TypeKind, parse_type
from odigraph_loaders.sql.equivalence.rewrites import as_condition, rebuilt
from odigraph_loaders.sql.equivalence.terms import Replace, Term, TermType, conjuncts, in_order

_SOURCE_IDS = count(1)


class TableSchema(NamedTuple):
    columns: Mapping[str, TermType]
    """The columns are in their order, by their names in lower case."""
    keys: Sequence[Sequence[str]] = ()
    """The columns of each unique key."""
    is_complete: bool = True


UNKNOWN_TABLE = TableSchema({}, is_complete=False)


class TableCatalog(NamedTuple):
    """ODI's tables, by their full names in Databricks, in lower case and without quotes."""

    tables: Mapping[str, TableSchema]
    aliases: Mapping[str, str]
    """Other names that the rules give a table."""


def table_schema(
    table: TranslatedTable, mandatory: Collection[str], keys: Iterable[Sequence[str]], *, is_complete: bool
) -> TableSchema:
    """`mandatory` and `keys` have ODI's names for the columns."""
    columns, names = {}, {column.name: column.delta_name.lower() for column in table.columns}
    for column in table.columns:
        parsed, size = parse_type(column.type, table.dialect), re.search(r"\((\d+)", column.type)
        type_ = TermType("time" if parsed.is_time else "")
        if parsed.kind is TypeKind.NUMBER:
            type_ = TermType("number", max(parsed.scale, 0))
        elif parsed.kind is TypeKind.TEXT:
            type_ = TermType("text", length=int(size[1]) if size else None, is_padded=bool(parsed.width))
        columns[names[column.name]] = type_._replace(is_mandatory=column.name in mandatory)
    known_keys = [[names[name] for name in key] for key in keys if key and names.keys() >= set(key)]
    return TableSchema(columns, known_keys, is_complete)


class SourceRole(StrEnum):
    INNER = "inner"
    LEFT = "left"
    FULL = "full"
    SUBQUERY = "subquery"
    BRANCH = "branch"
    """The source is a branch of a UNION ALL."""


@dataclass(slots=True, eq=False)
class BlockSource:
    """A table, or a nested query."""

    role: SourceRole = SourceRole.INNER
    table: str = ""
    block: "QueryBlock | None" = None
    on: list[Term] = field(default_factory=list)
    schema: TableSchema = UNKNOWN_TABLE
    read_at: int | None = None
    """The number of the statement that reads the table, if that is in the write's own script."""
    is_changed: bool = False
    """Its rows are the ones that an UPDATE or a DELETE changes."""
    id: int = field(default_factory=lambda: next(_SOURCE_IDS))

    def column(self, name: str) -> Term:
        return Term(
            "column", value=f"{self.table}.{name}", source=self.id, type=self.schema.columns.get(name, TermType())
        )

    @property
    def tables(self) -> list[str]:
        return sorted(each.table for each in (self.block.every_source() if self.block else [self]) if each.table)


@dataclass(slots=True, eq=False)
class QueryBlock:
    """One SELECT, without its list of values: each `output` term that names the block holds its own."""

    sources: list[BlockSource] = field(default_factory=list)
    filters: list[Term] = field(default_factory=list)
    """The filters include the conditions of the inner joins."""
    group: list[Term] | None = None
    """DISTINCT groups by all that it selects."""
    having: list[Term] = field(default_factory=list)
    qualify: list[Term] = field(default_factory=list)
    limit: list[Term] = field(default_factory=list)
    """LIMIT and OFFSET, with their ORDER BY."""

    @property
    def is_union(self) -> bool:
        return any(source.role is SourceRole.BRANCH for source in self.sources)

    @property
    def conditions(self) -> list[Term]:
        return [*self.filters, *self.having, *self.qualify, *(term for each in self.sources for term in each.on)]

    def every_source(self) -> Iterator[BlockSource]:
        for source in self.sources:
            yield source
            yield from source.block.every_source() if source.block else ()

    def every_block(self) -> list["QueryBlock"]:
        return [self, *(source.block for source in self.every_source() if source.block)]

    def copy(self) -> "QueryBlock":
        """The copy shares its lists of terms, so they are replaced and never changed."""
        return replace(self, sources=[replace(each, block=each.block and each.block.copy()) for each in self.sources])


class Action(StrEnum):
    INSERT = "insert"
    UPDATE = "update"
    DELETE = "delete"


@dataclass(slots=True, eq=False)
class Write:
    """A MERGE is one write for each of its clauses, and an INSERT one for each branch of its UNION ALL."""

    action: Action
    block: QueryBlock
    values: dict[str, Term]
    """The values go by the target's column."""
    place: str = ""
    text: str = ""
    timing: tuple[object, ...] = ()
    """All that it depends on in the statements around it. Writes are only equal if this is."""

    def copy(self) -> "Write":
        return replace(self, block=self.block.copy())

    def terms(self) -> Iterator[Term]:
        yield from self.values.values()
        for block in self.block.every_block():
            yield from (*block.conditions, *(block.group or ()), *block.limit)

    def rewrite(self, change: Replace) -> None:
        rebuild = rebuilt(change)

        def conditions(terms: Iterable[Term]) -> list[Term]:
            return conjuncts(as_condition(rebuild(term)) for term in terms)

        self.values = {name: rebuild(term) for name, term in self.values.items()}
        for block in self.block.every_block():
            block.filters, block.having = conditions(block.filters), conditions(block.having)
            block.qualify, block.limit = conditions(block.qualify), list(map(rebuild, block.limit))
            block.group = block.group and in_order(set(map(rebuild, block.group)))
            for source in block.sources:
                source.on = conditions(source.on)
