"""The SQL of one run. A scenario mostly runs just what its design does, and that is traced only once."""

from functools import partial
from typing import NamedTuple

from odigraph_loaders.lookups import Memo
from odigraph_loaders.names import ObjectName, ResolvedTable
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.resolving.command_names import CommandNames
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.sql import Tracer
from odigraph_loaders.trace import Input, Table, Trace

_STATEMENTS_KEPT = 1_000


class SqlRequest(NamedTuple):
    """A statement to trace. With the statements before it and the catalog, this is all that decides its trace."""

    text: str
    dialect: str
    place: SchemaBinding
    supplied: tuple[tuple[tuple[str, str], tuple[Table, str]], ...]
    files: tuple[tuple[str, ResolvedTable], ...]
    inputs: tuple[tuple[str, Input], ...]


History = object
"""Stands for one series of the statements that change a run's state, such as DDL, from the start of the run."""
KnownSql = Memo[tuple[History, SqlRequest], tuple[History, Trace]]


def known_sql() -> KnownSql:
    return Memo(_STATEMENTS_KEPT)


class SqlHistory:
    """Traces the SQL of one run, or takes the trace from an earlier run that was in the same state."""

    def __init__(self) -> None:
        self._tracer = Tracer()
        self._history: History = None
        self._passed_over: list[SqlRequest] = []
        """The tracer catches up on these when the run first differs from all that are known."""

    def trace(self, sql: SqlRequest, catalog: Catalog, known: KnownSql) -> Trace:
        """Other runs share the trace, so it must not be changed."""
        self._passed_over.append(sql)
        before = self._history
        self._history, trace = known.get((before, sql), partial(self._catch_up, catalog))
        if self._history is before:
            del self._passed_over[-1:]  # It changed nothing, so there is nothing to catch up on.
        return trace

    def synonyms(self, catalog: Catalog) -> dict[tuple[str, ObjectName], ObjectName | None]:
        """Returns the run's synonyms, as `Tracer.synonyms` gives them."""
        history = self._history
        self._catch_up(catalog)
        self._history = history
        return self._tracer.synonyms()

    def _catch_up(self, catalog: Catalog) -> tuple[History, Trace]:
        """Traces the statements that were passed over. Returns the history after the last, and its trace."""
        waiting, self._passed_over, trace = self._passed_over, [], Trace()
        before, self._history = self._history, History()  # If tracing fails, the run is like no other from here on.
        for text, dialect, place, supplied, files, inputs in waiting:
            names = CommandNames(catalog, place, dict(supplied), dict(files))
            trace = self._tracer.trace(text, dialect, names, dict(inputs))
        return self._history if self._tracer.has_changed else before, trace
