"""A table whose schema is not certain is followed to every candidate, as inferred and with a gap."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Self

from odigraph.gap_reasons import Reason
from odigraph.model import Confidence, Operation
from odigraph_loaders.names import UNKNOWN_SCHEMA
from odigraph_loaders.sql.host import StatementResult
from odigraph_loaders.sql.objects import SessionObjects
from odigraph_loaders.trace import Access, Gap, Table, Trace, ValueOrigin


class Candidates:
    """Gathers, while one statement is traced, the tables in other schemas that its unknown names may mean.

    If CZ has no RAW but LZ has, `SELECT v FROM raw` is read again with the columns of LZ.RAW, and reads both tables.
    A table that the statement writes stays in the login's schema.
    """

    def __init__(self, objects: SessionObjects, text: str) -> None:
        self._objects, self._text = objects, text
        self._meant: Mapping[Table, Table] = {}

    def __enter__(self) -> Self:
        objects = self._objects
        # A function that the statement calls has statements of its own.
        self._outer = objects.statement, objects.namesakes, objects.followed
        objects.statement, objects.namesakes, objects.followed = self._text, {}, ()
        return self

    def __exit__(self, *_: object) -> None:
        self._objects.statement, self._objects.namesakes, self._objects.followed = self._outer

    def follow(self, trace: Trace) -> bool:
        """Lets the doubtful names that were read stand for their namesakes. Returns whether there are any."""
        if self._objects.namesakes:
            self._meant = _only_read(self._objects, trace.accesses)
            self._objects.followed = set(self._meant.values())
        return bool(self._meant)

    def add_both(self, result: StatementResult, trace: Trace) -> StatementResult:
        """Adds the tables as they were named to a trace and a result that have only their namesakes."""
        return _with_both(result, trace, self._meant)

    def report(self, trace: Trace) -> None:
        if self._objects.namesakes:
            trace.gaps += _doubted_writes(self._objects, trace.accesses)
        trace.gaps += _unknown_schemas(trace.accesses)


def _only_read(objects: SessionObjects, accesses: list[Access]) -> dict[Table, Table]:
    """Returns the tables that the statement reads and does not write, by their namesakes."""
    written = {access.table for access in accesses if access.operation is not Operation.SELECT}
    read = (access.table for access in accesses if access.table in objects.namesakes and access.table not in written)
    return {objects.namesakes[table].table: table for table in read}


def _doubted_writes(objects: SessionObjects, accesses: list[Access]) -> Iterator[Gap]:
    """There is no doubt if the statement names both tables, as `INSERT INTO orders SELECT * FROM stg.orders` does."""
    for table, operation, line, *_ in accesses:
        if operation is not Operation.SELECT and table in objects.doubted_targets and table in objects.namesakes:
            other = objects.namesakes[table].table
            if all(access.table != other for access in accesses) and not table.schema.startswith(UNKNOWN_SCHEMA):
                yield _ambiguity(table, other, line)


def _ambiguity(table: Table, other: Table, line: int | None) -> Gap:
    detail = f"{table} is not known, so the name may mean {other}."
    if other.schema:
        detail += f" If it does, harvest a file with: CREATE SYNONYM {table} FOR {other};"
    else:
        detail += " If it does, give the schema of the script that creates it under [scripts] in odigraph.toml."
    return Gap(Reason.AMBIGUOUS_TABLE, detail, line, (table, other), str(table))


def _with_both(result: StatementResult, trace: Trace, meant: Mapping[Table, Table]) -> StatementResult:
    def both(origin: ValueOrigin) -> tuple[ValueOrigin, ...]:
        is_doubted = origin.table in meant and origin.confidence is Confidence.INFERRED
        return (origin, origin._replace(table=meant[origin.table])) if is_doubted else (origin,)

    def all_of(origins: Iterable[ValueOrigin]) -> frozenset[ValueOrigin]:
        return frozenset(each for origin in origins for each in both(origin))

    trace.flows = [flow._replace(origin=each) for flow in trace.flows for each in both(flow.origin)]
    reads = [access for access in trace.accesses if access.table in meant and access.operation is Operation.SELECT]
    trace.accesses[:0] = (read._replace(table=meant[read.table], confidence=Confidence.INFERRED) for read in reads)
    for read in reads:
        other, table = read.table, meant[read.table]
        if not table.schema.startswith(UNKNOWN_SCHEMA):
            trace.gaps.append(_ambiguity(table, other, read.line))
    outputs = tuple(output._replace(origins=all_of(output.origins)) for output in result.outputs)
    return result._replace(outputs=outputs, shaping=all_of(result.shaping))


def _unknown_schemas(accesses: list[Access]) -> Iterator[Gap]:
    for access in accesses:
        if (table := access.table).schema.startswith(UNKNOWN_SCHEMA):
            detail = f"The schema {table.schema} is only known when the script is run."
            yield Gap(Reason.UNMAPPED_SCHEMA, detail, access.line, (table,), table.schema)
