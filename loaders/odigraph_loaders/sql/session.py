"""Traces single statements and expressions, remembering the DDL of those before."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from odigraph.gap_reasons import Reason
from odigraph_loaders.names import NameResolver, ObjectName, ResolvedTable
from odigraph_loaders.sql.candidates import Candidates
from odigraph_loaders.sql.dialects import dialect_named
from odigraph_loaders.sql.host import Host, HostValue, StatementResult
from odigraph_loaders.sql.objects import SessionObjects
from odigraph_loaders.sql.query.ledger import StatementLedger
from odigraph_loaders.sql.query.queries import QueryTracer
from odigraph_loaders.sql.query.relations import ResultColumn, unimplied
from odigraph_loaders.sql.query.scope import QueryScope
from odigraph_loaders.sql.statements.dispatch import read
from odigraph_loaders.sql.syntax.source import StatementSource
from odigraph_loaders.sql.syntax.tokens import MAX_NESTING, MAX_STATEMENT_LENGTH, UntraceableError
from odigraph_loaders.trace import DefinedColumn, Definition, Input, OutputColumn, Table, Trace

T = TypeVar("T")

NO_HOST = Host()
_NO_ROWS, _FAILED = StatementResult(), StatementResult(complete=False)
_FRAMES_PER_LEVEL = 40


class Session:
    """Traces the statements of one connection to a database, each against the objects that the earlier ones left."""

    def __init__(self, names: NameResolver, dialect: str = "oracle", inputs: Mapping[str, Input] | None = None) -> None:
        self.dialect = dialect_named(dialect)
        self.inputs: Mapping[str, Input] = inputs or {}
        """The inputs go by marker word, or by bind name without its colon."""
        self.objects = SessionObjects(names, self.dialect)

    def statement(self, text: str, trace: Trace, line: int = 1, host: Host = NO_HOST) -> StatementResult:
        """Adds what the statement does to the trace. What cannot be traced is a gap there, never an error."""
        with Candidates(self.objects, text) as candidates:
            result = self.run(text, own := Trace(), line, host, _statement) or _FAILED
            if candidates.follow(own):
                result = self.run(text, own := Trace(), line, host, _statement) or _FAILED
                result = candidates.add_both(result, own)
            candidates.report(own)
        trace.extend(own)
        return result

    def expression(self, text: str, trace: Trace, line: int = 1, host: Host = NO_HOST) -> HostValue:
        return self.run(text, trace, line, host, _expression) or HostValue()

    def table(self, name: ObjectName) -> ResolvedTable:
        return self.objects.table(name)

    def mentions(self, text: str) -> tuple[Table, ...]:
        return self.objects.mentions(text[:MAX_STATEMENT_LENGTH])

    def declare(self, name: str, columns: Sequence[DefinedColumn]) -> Definition:
        """Makes a table variable known."""
        table = self.objects.own_table(ObjectName(name)).table
        self.objects.create(table, [column.name for column in columns])
        return Definition(table, "temporary", tuple(columns))

    def run(self, text: str, trace: Trace, line: int, host: Host, reader: Callable[[QueryTracer], T]) -> T | None:
        """Returns what the reader makes of the text, or None after a gap."""
        source = StatementSource(text, line, self.dialect, self.inputs, host)
        try:
            source.tokenize()
            ledger = StatementLedger(source, self.objects)
            queries = QueryTracer(ledger, host)
            if source.is_deep:
                with RoomToRecurse():
                    result = reader(queries)
            else:
                result = reader(queries)
        except UntraceableError as error:
            self._give_up(source, error, trace)
        except RecursionError:
            self._give_up(source, UntraceableError("The statement nests too deeply.", 0, Reason.TOO_LARGE), trace)
        except (AttributeError, LookupError, TypeError, ValueError):
            # sqlglot accepts much that is not SQL, and makes trees of it that have no meaning.
            self._give_up(
                source, UntraceableError("The statement has a form that is not traced.", 0, Reason.UNSUPPORTED), trace
            )
        else:
            ledger.commit(trace)
            queries.close()
            return result
        return None

    def _give_up(self, source: StatementSource, error: UntraceableError, trace: Trace) -> None:
        ledger, failed = StatementLedger(source, self.objects), Trace()
        if error.reason is Reason.TOO_LARGE or not ledger.blame_pasted_values():
            ledger.gap(error.reason, error.detail, source.line_at(error.offset) if error.offset else None)
        ledger.commit(failed)
        mentions = self.mentions(source.text)
        failed.gaps = [gap._replace(mentions=mentions) for gap in failed.gaps]
        trace.extend(failed)


def _statement(queries: QueryTracer) -> StatementResult:
    items = queries.source.items
    rows = read(items, queries, QueryScope(queries.source.dialect)) if items else None
    if rows is None:
        return _NO_ROWS
    relation = rows.relation
    outputs = tuple(
        OutputColumn(e.name, frozenset(e.lineage)) for e in relation.entries() if isinstance(e, ResultColumn)
    )
    shaping = {*unimplied(relation.shaping, relation.origins()), *(o for u in relation.unknowns for o in u.tables())}
    return StatementResult(outputs, frozenset(shaping), rows.into, complete=not relation.unknowns)


def _expression(queries: QueryTracer) -> HostValue:
    scope, node = QueryScope(queries.source.dialect), queries.source.expression(queries.source.items)
    return queries.expressions.hosted(node, scope) or HostValue(frozenset(queries.expressions.lineage(node, scope)))


class RoomToRecurse:
    """Raises Python's recursion limit for a while, by enough for the deepest statement that is accepted."""

    def __enter__(self) -> None:
        self._usual = sys.getrecursionlimit()
        sys.setrecursionlimit(self._usual + MAX_NESTING * _FRAMES_PER_LEVEL)

    def __exit__(self, *_: object) -> None:
        sys.setrecursionlimit(self._usual)
