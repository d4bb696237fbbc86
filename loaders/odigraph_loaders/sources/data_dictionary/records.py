"""What a data dictionary holds, as plain records."""

from collections.abc import Sequence
from typing import NamedTuple


class DictionaryColumn(NamedTuple):
    name: str
    type: str
    size: int
    """Characters or digits. 0 where the type has no size."""
    scale: int
    nullable: bool

    @property
    def full_type(self) -> str:
        if not self.size:
            return self.type
        return f"{self.type}({self.size},{self.scale})" if self.scale else f"{self.type}({self.size})"


class DictionaryTable(NamedTuple):
    owner: str
    name: str
    is_view: bool
    columns: tuple[DictionaryColumn, ...]


class DictionaryCode(NamedTuple):
    """A view, synonym, link or piece of stored code, as the redacted DDL that would create it."""

    owner: str
    name: str
    kind: str
    text: str


class SchedulerJob(NamedTuple):
    owner: str
    name: str
    type: str
    action: str
    interval: str
    enabled: bool


class Dictionary(NamedTuple):
    label: str
    """Its URL, without credentials."""
    owners: frozenset[str]
    complete: bool
    """False if the account sees only what it was granted, so that a missing object may well exist."""
    tables: Sequence[DictionaryTable]
    code: Sequence[DictionaryCode]
    jobs: Sequence[SchedulerJob]
