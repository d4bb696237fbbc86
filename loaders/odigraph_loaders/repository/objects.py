"""ODI's objects as rows of SNP_ tables. Nothing that reads these knows if they came from XML or a database."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

Row = Mapping[str, str]
"""Values by SNP_ column name, with secrets redacted. A null is absent."""


class LongText(NamedTuple):
    text: str
    encrypted: bool = False


class Head(NamedTuple):
    """What identifies one of ODI's top-level objects, such as a mapping, a datastore or a data server."""

    id: str
    """Its node id (see odigraph.ids), the same in whichever file or repository the object appears."""
    table: str
    name: str
    row: Row
    source: str
    """The file or repository within which its numeric ids are meaningful."""
    project: str | None = None
    """The project's code."""
    folders: tuple[str, ...] = ()
    parent: str | None = None
    """The node id of the folder or project that holds it, if that was harvested."""
    rivals: tuple[tuple[str, str], ...] = ()
    """Where repositories hold different code as this scenario version: the id and source of each, itself included."""


class OutsideReference(NamedTuple):
    """What an export says of an object that it refers to but does not hold."""

    guid: str | None
    path: tuple[tuple[str, str], ...]
    """Tables and display names, outermost first: (("SNP_PROJECT", "Sales"), ("SNP_TRT", "Purge"))."""

    @property
    def name(self) -> str | None:
        return self.path[-1][1] if self.path else None

    def names(self, table: str) -> tuple[str, ...]:
        return tuple(name for kind, name in self.path if kind == table)


@dataclass(frozen=True, slots=True)
class Bundle:
    """A top-level object with all the rows that it owns, and the long texts that they point to."""

    head: Head
    tables: Mapping[str, Sequence[Row]]
    texts: Mapping[str, LongText]
    digest: str
    """Changes whenever any of the content does."""

    def rows(self, table: str) -> Sequence[Row]:
        return self.tables.get(table, ())

    def text(self, row: Row, column: str) -> LongText | None:
        """The long text that a column such as DEF_I_TXT points to, its pieces joined."""
        return self.texts.get(row.get(column, ""))


class Repository(Protocol):
    """All inputs as one repository: each object once, in its newest form. It can be sent to a worker process."""

    def heads(self, table: str) -> Sequence[Head]:
        """Returns the heads of this table, sorted by id."""

    def load(self, head: Head) -> Bundle: ...

    def digest(self, head: Head) -> str:
        """Returns the digest of the object's bundle, nearly always without loading it."""

    def follow(self, origin: Head, table: str, number: str | None, guid: str | None = None) -> Head | None:
        """The object that a numeric id or global id inside `origin` refers to. None where the reference dangles."""

    def reference(self, origin: Head, table: str, number: str | None) -> OutsideReference | None:
        """How the export of `origin` names an object outside it, which is all there is to know if that dangles."""
