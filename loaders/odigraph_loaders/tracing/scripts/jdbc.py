"""JDBC, zxJDBC and groovy.sql, as far as they decide which SQL runs with which values."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from odigraph.gap_reasons import Reason
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.trace import MARKER, Trace, ValueOrigin
from odigraph_loaders.tracing.effects.record import CommandRecord
from odigraph_loaders.tracing.effects.statements import SqlRunner
from odigraph_loaders.tracing.effects.traces import shaped_by
from odigraph_loaders.tracing.language.interpreter import ScriptInterpreter
from odigraph_loaders.tracing.language.values import Function, UnknownValue, Value
from odigraph_loaders.tracing.listing import Listing
from odigraph_loaders.tracing.placeholders import Placeholder
from odigraph_loaders.tracing.variables.rows import QueryResult
from odigraph_loaders.tracing.variables.syntax import SQL

_RUNS = frozenset(
    [
        "execute",
        "executeUpdate",
        "executeLargeUpdate",
        "executeQuery",
        "executeInsert",
        "executemany",
        "addBatch",
        "call",
        "rows",
        "firstRow",
        "eachRow",
        "query",
    ]
)
_QUIET = re.compile(
    r"close|commit|rollback|executeBatch|clear\w+|register\w+|is[A-Z]\w*|wasNull|getWarnings|getUpdateCount"
    r"|set(?:AutoCommit|FetchSize|QueryTimeout|MaxRows|TransactionIsolation|ReadOnly|Savepoint)|getAutoCommit"
    r"|getMoreResults|rowcount|updateCount|first|last|beforeFirst|getRow|size|isEmpty"
)
_LOOKS_BACK = 300
"""How many lines before the call that runs it the text of a statement is looked for."""
# A bind is JDBC's ?, or Groovy's ?.name or :name.
_PLACEHOLDER = re.compile(r"\?(?:\.(\w+))?|(?<![:\w]):(\w+)")
# JDBC spells a call as {call load_orders(?)} or {? = call count_orders()}.
_ESCAPED_CALL = re.compile(r"\s*\{\s*(?:(\S+)\s*=\s*)?call\s+(.*)\}\s*;?\s*", re.IGNORECASE | re.DOTALL)


@dataclass(slots=True)
class Connection:
    """Also a statement or a cursor, which is a connection with some state."""

    place: SchemaBinding
    sql: str | None = None
    binds: dict[Value, Value] = field(default_factory=dict)
    result: QueryResult | None = None


@dataclass(frozen=True, slots=True)
class ResultSet:
    """A result set, and any row of it. JDBC counts columns from 1."""

    rows: QueryResult

    @property
    def origins(self) -> frozenset[ValueOrigin]:
        return self.rows.origins


class Jdbc:
    """Follows a script's calls on connections and result sets. `listing` is the code that the interpreter follows."""

    def __init__(
        self, record: CommandRecord, statements: SqlRunner, interpreter: ScriptInterpreter, listing: Listing
    ) -> None:
        self._record = record
        self._statements = statements
        self._interpreter = interpreter
        self._operations = interpreter.operations
        self._listing = listing
        self._shaping: dict[str, frozenset[ValueOrigin]] = {}
        """This has, for each marker, what decides the rows of the query that the value came from."""

    def on_connection(self, connection: Connection, method: str, arguments: list[Value]) -> Value:
        """Returns NotImplemented for a method that is not known."""
        closure = arguments[-1] if arguments and isinstance(arguments[-1], Function) else None
        arguments = arguments[:-1] if closure else arguments
        if method in ("createStatement", "cursor", "getConnection", "connection"):
            return Connection(connection.place)
        if method in ("prepareStatement", "prepareCall") and arguments:
            return Connection(connection.place, self._operations.text(arguments[0]))
        if method == "callproc" and arguments:
            values = arguments[1] if arguments[1:] and isinstance(arguments[1], list) else []
            call = f"{{call {self._operations.text(arguments[0])}({', '.join('?' * len(values))})}}"
            return self._execute(Connection(connection.place), "execute", [call, values])
        if method in _RUNS:
            result = self._execute(connection, method, arguments)
            return self._interpreter.invoke(closure, [result]) if closure else result
        if closure:
            sql = next((argument for argument in arguments if isinstance(argument, str)), None)
            return self._interpreter.invoke(closure, [Connection(connection.place, sql)])
        if method in ("getResultSet", "iterator", "fetchone", "fetchall", "fetchmany") and connection.result:
            return ResultSet(connection.result)
        if _QUIET.fullmatch(method):
            return UnknownValue(method, inert=True, identity=str(self._interpreter.line))
        if method.startswith("set") and len(arguments) >= 2:
            connection.binds[_key(arguments[0])] = None if method == "setNull" else arguments[1]
            return None
        return NotImplemented

    def on_result(self, result: ResultSet, method: str, arguments: list[Value]) -> Value:
        if method == "next":
            return UnknownValue("next row", inert=True, identity=f"{self._interpreter.line} {result.rows.query}")
        if method in ("fetchone", "fetchall", "toRowResult", "iterator"):
            return result
        if _QUIET.fullmatch(method):
            return UnknownValue(method, inert=True, identity=result.rows.query)
        if method.startswith("get") and arguments:
            key = arguments[0]
            return self.column(result, key - 1 if isinstance(key, int) and method != "getAt" else key)
        return NotImplemented

    def column(self, result: ResultSet, key: Value) -> str:
        """Returns a column's value, by name or by position from 0."""
        rows = result.rows
        name = key.upper() if isinstance(key, str) and not MARKER.search(key) else None
        position = rows.positions().get(name) if name else key
        label = f"the query's column {name or (key + 1 if isinstance(key, int) else '')}".strip()
        if isinstance(position, int) and 0 <= position < len(rows.outputs):
            placeholder = rows.column(position, label, Reason.DYNAMIC_SQL)
        elif (unlisted := rows.unlisted(name, label, Reason.DYNAMIC_SQL)) is not None:
            placeholder = unlisted
        else:
            self._record.gap(Reason.SCRIPT, "Which column of a query the script takes is not known", self._line())
            tables = frozenset(ValueOrigin(origin.table, None) for origin in rows.origins)
            placeholder = Placeholder(label, Reason.DYNAMIC_SQL, origins=tables)
        word = self._record.run.placeholders.add(placeholder)
        self._shaping[word] = rows.shaping
        return word

    def _execute(self, connection: Connection, method: str, arguments: list[Value]) -> Value:
        record = self._record
        sql, binds = connection.sql, dict(connection.binds)
        if sql is None:
            named = [arguments.pop(0)] if len(arguments) > 1 and isinstance(arguments[0], dict) else []
            if not arguments:
                return NotImplemented
            sql, arguments = self._operations.text(arguments[0]), arguments[1:] + named
        binds |= self._binds(arguments[0] if len(arguments) == 1 else arguments, many=method == "executemany")
        listing = self._located(self._bound(sql, binds))
        before = len(record.trace.accesses)
        connection.result = rows = self._statements.run(listing, connection.place)
        shaping = {origin for word in MARKER.findall(listing.text) for origin in self._shaping.get(word.upper(), ())}
        record.add(Trace(shaped_by(shaping, record.trace.accesses[before:])))
        if method in ("executeQuery", "rows", "firstRow", "eachRow", "query"):
            return ResultSet(rows)
        return UnknownValue(method, inert=True, identity=sql)

    def _binds(self, values: Value, *, many: bool) -> dict[Value, Value]:
        if many and isinstance(values, list) and values:
            values = values[0]
        if isinstance(values, ResultSet):
            values = [self.column(values, position) for position in range(len(values.rows.outputs))]
        if isinstance(values, dict):
            return {_key(key): value for key, value in values.items()}
        return dict(enumerate(values if isinstance(values, list) else [values], 1))

    def _bound(self, sql: str, binds: dict[Value, Value]) -> str:
        pieces, position, count = [], 0, 0
        for start, end, quoted in SQL.stretches(sql):
            for match in () if quoted else _PLACEHOLDER.finditer(sql, start, end):
                name = (match[1] or match[2] or "").upper()
                if name in ("NEW", "OLD"):
                    continue
                count += 1
                value = binds.get(name, binds.get(count))
                placeholder = Placeholder(match[0], Reason.DYNAMIC_SQL, origins=self._operations.origins(value))
                word = self._record.run.placeholders.add(placeholder)
                words = MARKER.findall(value if isinstance(value, str) else "")
                self._shaping[word] = frozenset().union(*(self._shaping.get(item, ()) for item in words))
                pieces += [sql[position : match.start()], word]
                position = match.end()
        sql = "".join(pieces) + sql[position:]
        call = _ESCAPED_CALL.fullmatch(sql)
        return f"call {call[2]}" if call else sql

    def _located(self, sql: str) -> Listing:
        """Each line of the SQL is credited to the line of the script that holds it, or else to the one that runs it."""
        running, parts = self._interpreter.line, sql.split("\n")
        numbers = range(max(running - len(parts) - _LOOKS_BACK, 1), running + len(parts))
        nearby = list(zip(numbers, self._script_lines[numbers.start - 1 : numbers.stop], strict=False))
        lines = []
        for part in parts[:_LOOKS_BACK]:
            fixed = MARKER.split(part)[0].strip()
            holders = [number for number, line in nearby if len(fixed) > 3 and fixed in line]
            lines.append(self._listing.line(min(holders, key=lambda number: abs(number - running), default=running)))
        return Listing(sql, tuple(lines))

    @cached_property
    def _script_lines(self) -> list[str]:
        return self._listing.text.split("\n")

    def _line(self) -> int:
        return self._listing.line(self._interpreter.line)


def _key(key: Value) -> Value:
    return key.upper() if isinstance(key, str) else key if isinstance(key, int) else None
