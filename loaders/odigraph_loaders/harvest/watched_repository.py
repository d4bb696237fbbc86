"""A repository that notes what it is asked."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from odigraph_loaders.lookups import LookupSource
from odigraph_loaders.repository.objects import Bundle, Head, OutsideReference, Repository
from odigraph_loaders.repository.tables import HEAD_TABLES


class WatchedRepository(LookupSource):
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def heads(self, table: str) -> Sequence[Head]:
        self.note(("heads", table))
        return self._repository.heads(table)

    def load(self, head: Head) -> Bundle:
        self.note(("load", head.id))
        return self._repository.load(head)

    def digest(self, head: Head) -> str:
        self.note(("load", head.id))
        return self._repository.digest(head)

    def follow(self, origin: Head, table: str, number: str | None, guid: str | None = None) -> Head | None:
        self.note(("follow", origin.id, table, number, guid))
        return self._repository.follow(origin, table, number, guid)

    def reference(self, origin: Head, table: str, number: str | None) -> OutsideReference | None:
        self.note(("reference", origin.id, table, number))
        return self._repository.reference(origin, table, number)

    def answer(self, question: Any) -> object:
        """Plain tuples are fingerprinted several times faster than named ones."""
        method, subject, *arguments = question
        if method == "heads":
            return list(map(tuple, self._repository.heads(subject)))
        if (head := self._by_id.get(subject)) is None:
            return "gone"
        if method == "load":
            return *head, self._repository.digest(head)
        found = (self._repository.follow if method == "follow" else self._repository.reference)(head, *arguments)
        return found and tuple(found)

    @cached_property
    def _by_id(self) -> dict[str, Head]:
        return {head.id: head for table in HEAD_TABLES for head in self._repository.heads(table)}
