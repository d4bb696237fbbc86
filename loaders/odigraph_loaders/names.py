"""How the SQL tracer asks what a name means on the connection that the SQL runs on."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from odigraph.model import Confidence, Naming
from odigraph_loaders.lookups import Memo, SharedLookups
from odigraph_loaders.trace import Table

UNKNOWN_SCHEMA = "&"
"""Starts the name of a schema that a client's substitution variable gives, such as &SALES."""


class ObjectName(NamedTuple):
    """A name as SQL spells it: quotes removed, and unquoted parts folded as the dialect folds them."""

    name: str
    schema: str | None = None
    catalog: str | None = None
    link: str | None = None


class ResolvedTable(NamedTuple):
    """The table that a name stands for, with its columns if they are known, and how the name led to it."""

    table: Table
    columns: Sequence[str] | None = None
    """The columns are in table order, or None where they are unknown."""
    confidence: Confidence = Confidence.EXACT
    naming: Naming = Naming.HARD_CODED
    through: str | None = None
    unknown_link: str | None = None
    """A database link that leads nobody knows where. The table is then called TABLE@LINK."""
    namesake: "ResolvedTable | None" = None
    """Where the code's own schema lacks the table, the only one of that name in another schema."""
    skipped_columns: frozenset[str] = frozenset()
    """An INSERT without a list of columns skips these."""
    is_script: bool = False
    """The name is in a script. Beside DDL, unlike beside ODI's models, a missing table is a doubt for a write too."""
    is_matched: bool = False
    """The code's schema is not known, and this is the only table of that name."""


class ViewBases(NamedTuple):
    """Where DML on a view lands."""

    first: ResolvedTable
    """The table that a DELETE reaches."""
    columns: Mapping[str, tuple[ResolvedTable, str]]
    """For each column that the view passes on unchanged, the column behind it."""
    others: ResolvedTable | None = None
    """The table whose unknown columns a star passes on."""
    intercepted: frozenset[str] = frozenset()
    """The events, such as INSERT, that an INSTEAD OF trigger handles."""


class StoredCode(NamedTuple):
    """A procedure, function or package in a database. A package's text holds its specification and its body."""

    database: str
    schema: str
    name: str
    text: str
    dialect: str
    names: "NameResolver"
    """Resolves the names inside the code, as its owner sees them."""
    parsed: Memo[None, Any]
    """The tracer keeps the parsed unit here, so that it lives as long as the catalog does."""
    lookups: SharedLookups
    """All that has been asked of `names`."""
    job_name: str | None = None
    """Its name in node ids, where another object has its own name too, as a trigger may."""
    is_disputed: bool = False
    """Another file defines it differently, so all that it does is inferred."""
    is_namesake: bool = False
    """It answers a name without a schema, for callers whose own schema lacks that name."""
    rivals: tuple["StoredCode", ...] = ()
    """The other definitions. A call follows them too."""


class NameResolver(Protocol):
    """Says what the names in SQL stand for on one connection."""

    def table(self, name: ObjectName) -> ResolvedTable:
        """This never fails: a table that nothing describes has unknown columns."""

    def view_bases(self, view: Table) -> ViewBases | None:
        """Returns None unless it is a view whose query was harvested."""

    def stored_code(self, name: ObjectName) -> StoredCode | None:
        """Returns the top-level unit of that name, if its source was harvested."""

    def sequence(self, name: ObjectName) -> str | None:
        """Returns the node id of the ODI sequence that stands for this database sequence."""

    def known_tables(self, names: Iterable[ObjectName]) -> list[Table]:
        """Returns the described tables among the names, to keep on the gap of an unparsable statement."""
