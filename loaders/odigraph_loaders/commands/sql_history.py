"""The SQL of one run. A scenario mostly runs just what its design does, and that is traced only once."""

from typing import NamedTuple

from odigraph_loaders.catalog.catalog import Catalog
from odigraph_loaders.catalog.places import Place
from odigraph_loaders.commands.effects.names import CommandNames
from odigraph_loaders.lookups import Memo
from odigraph_loaders.names import Resolved
from odigraph_loaders.sql import Tracer
from odigraph_loaders.trace import Input, Table, Trace

_STATEMENTS_KEPT = 1_000


class Sql(NamedTuple):
    """With the statements before it and the catalog, this is all that decides a trace."""

    text: str
    dialect: str
    place: Place
    supplied: tuple[tuple[tuple[str, str], tuple[Table, str]], ...]
    files: tuple[tuple[str, Resolved], ...]
    inputs: tuple[tuple[str, Input], ...]


History = object
"""Stands for one series of statements from the start of a run."""
KnownSql = Memo[tuple[History, Sql], tuple[History, Trace]]


def known_sql() -> KnownSql:
    return Memo(_STATEMENTS_KEPT)


class SqlHistory:
    def __init__(self) -> None:
        self._tracer = Tracer()
        self._history: History = None
        self._passed_over: list[Sql] = []
        """The tracer catches up on these when the run first differs from all that are known."""

    def trace(self, sql: Sql, catalog: Catalog, known: KnownSql) -> Trace:
        """Other runs share the trace, so it must not be changed."""

        def catch_up() -> tuple[History, Trace]:
            waiting, self._passed_over, self._history = self._passed_over, [], History()
            for text, dialect, place, supplied, files, inputs in waiting:
                names = CommandNames(catalog, place, dict(supplied), dict(files))
                trace = self._tracer.trace(text, dialect, names, dict(inputs))
            return self._history, trace

        self._passed_over.append(sql)
        self._history, trace = known.get((self._history, sql), catch_up)
        return trace
