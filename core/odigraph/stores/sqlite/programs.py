"""Keeps the packed programs in step with the rows that they are derived from.

Triggers note each row that the writer touches, so no way of writing can leave a program stale, and a job whose rows
stay as they are costs nothing.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from odigraph.iterables import batched
from odigraph.model import JOB_KINDS, GraphInfo, JobNode, Relation, only
from odigraph.programs import build_programs
from odigraph.stores.packing import pack_program
from odigraph.stores.protocol import Direction, actions_of
from odigraph.stores.sqlite.numbering import LIST, as_list
from odigraph.stores.sqlite.snapshot import SqliteSnapshot

_JOBS_PER_BATCH = 100
_NOTED = {
    "nodes": "touched_nodes VALUES ({row}.number, {row}.id)",
    "attributes": "touched_nodes VALUES ({row}.number, NULL)",
    "edges": "touched_sources VALUES ({row}.source)",
}
_EVENTS = {"INSERT": ["NEW"], "DELETE": ["OLD"], "UPDATE": ["OLD", "NEW"]}

# A program spells out the ids of its targets, so it is also stale if one of their numbers stands for another id now.
# A node that was only rewritten is noted twice with the same id.
_DELETE_STALE = f"""
    WITH reassigned AS (SELECT number FROM touched_nodes GROUP BY number HAVING count(id) = 1 OR min(id) <> max(id))
    DELETE FROM programs WHERE job IN (
        SELECT number FROM touched_sources
        UNION SELECT number FROM touched_nodes
        UNION SELECT source FROM edges
            WHERE target IN (SELECT number FROM touched_nodes) AND relation = '{Relation.CONTAINS}'
        UNION SELECT source FROM edges WHERE target IN reassigned
    )
"""
_UNPACKED = (
    f"SELECT id, number FROM nodes WHERE kind IN {LIST} AND number NOT IN (SELECT job FROM programs) ORDER BY number"
)


@contextmanager
def keeping_programs(connection: sqlite3.Connection, info: GraphInfo) -> Iterator[None]:
    """Surrounds the writing of a graph, inside its transaction. The triggers last only as long as the connection."""
    if had_programs := bool(connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'programs'").fetchone()):
        _watch_rows(connection)
    yield
    if had_programs:
        connection.execute(_DELETE_STALE)
    for batch in batched(connection.execute(_UNPACKED, (as_list(JOB_KINDS),)).fetchall(), _JOBS_PER_BATCH):
        _pack(connection, SqliteSnapshot(connection, info), dict(batch))


def _watch_rows(connection: sqlite3.Connection) -> None:
    connection.execute("CREATE TEMP TABLE touched_nodes (number INTEGER, id TEXT)")
    connection.execute("CREATE TEMP TABLE touched_sources (number INTEGER)")
    for table, noted in _NOTED.items():
        for event, rows in _EVENTS.items():
            body = "".join(f"INSERT INTO {noted.format(row=row)};" for row in rows)
            connection.execute(f"CREATE TEMP TRIGGER {table}_{event} AFTER {event} ON main.{table} BEGIN {body} END")


def _pack(connection: sqlite3.Connection, snapshot: SqliteSnapshot, numbers: dict[str, int]) -> None:
    jobs = only(JobNode, snapshot.nodes(numbers).values())
    programs = build_programs(jobs, snapshot.contents(numbers), actions_of(snapshot, numbers, Direction.OUT))
    rows = [(numbers[job], packed) for job, program in programs.items() if (packed := pack_program(program))]
    connection.executemany("INSERT INTO programs VALUES (?, ?)", rows)
