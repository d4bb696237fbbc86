"""The tables and SELECTs of a query that is being written. A SELECT passes on only the columns that are asked of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from odigraph_loaders.sources.mappings.diagram import ConnectorPoint
from odigraph_loaders.sources.mappings.logic.spelling import UniqueNames

Key = tuple[ConnectorPoint, str]
"""An attribute, by its point and name. One that only a typed name shows has no lasting identity of its own."""


@dataclass(eq=False, slots=True)
class SelectBlock:
    """A table, or a common table expression."""

    name: str
    """What qualifies its columns."""
    table: str | None = None
    """As the SQL spells it."""
    inputs: Sequence["SelectBlock"] = ()
    shows: int = 0
    """A bit for each point whose attributes it can give."""
    columns: dict[Key, str] = field(default_factory=dict)
    constants: dict[Key, str] = field(default_factory=dict)
    """Values that are computed only on the target, such as a sequence's, which DISTINCT must not see."""
    items: list[str] = field(default_factory=list)
    rest: str = ""
    """All that follows the select list."""
    is_distinct: bool = False
    passed: Callable[[Key, str], str] | None = None
    """What becomes of a column that it passes on, if anything does."""
    names: UniqueNames = field(default_factory=UniqueNames)

    @property
    def source(self) -> str:
        """Returns the text by which a FROM clause names the block."""
        return self.name if self.table is None else f"{self.table} {self.name}"

    def add(self, key: Key | None, wish: str, sql: str) -> str:
        """Adds a column to the select list, and returns its name."""
        is_taken = key and wish.upper() in self.names.taken
        name = self.names.new(f"{key[0].component.name}_{wish}" if key and is_taken else wish)
        self.items.append(aliased(sql, name))
        if key:
            self.columns[key] = name
        return name

    def select(self, indent: str = "") -> str:
        listed = f",\n{indent}  ".join(self.items or ["1 AS ONE"])
        clauses = self.rest.replace(CLAUSE, f"\n{indent}")
        return f"{indent}SELECT{' DISTINCT' if self.is_distinct else ''}\n{indent}  {listed}{clauses}"


CLAUSE = "\0"
"""Begins a clause in `Block.rest`. A plain newline may be inside a string, which indenting would change."""


def aliased(sql: str, name: str) -> str:
    qualifier, _, column = sql.partition(".")
    return sql if column == name and qualifier.isidentifier() else f"{sql} AS {name}"


def all_of(conditions: Sequence[str]) -> str:
    return conditions[0] if len(conditions) == 1 else f"{CLAUSE}  AND ".join(f"({each})" for each in conditions)


def clause(keyword: str, conditions: Sequence[str]) -> str:
    return f"{CLAUSE}{keyword} {all_of(conditions)}" if conditions else ""
