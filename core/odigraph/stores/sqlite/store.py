"""Opens the file, and replaces its graph in one transaction. With a write-ahead log, readers never wait for that."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from odigraph.errors import ForeignStoreError, NoGraphError, StoreError
from odigraph.model import Graph, GraphInfo
from odigraph.stores.info import check_format, info_from_json
from odigraph.stores.sqlite.schema import APPLICATION_ID
from odigraph.stores.sqlite.snapshot import SqliteSnapshot

LOCK_WAIT_SECONDS = 30
_WRITE_CACHE_KIB = 64_000


class SqliteStore:
    def __init__(self, location: str | os.PathLike[str]) -> None:
        self.location = os.fspath(location)
        self._path = Path(location).absolute()

    def current(self) -> GraphInfo | None:
        if not self._path.exists():
            return None
        with self._reading() as connection:
            return self._info(connection)

    @contextmanager
    def snapshot(self) -> Iterator[SqliteSnapshot]:
        if self._path.exists():
            with self._reading() as connection:
                if info := self._info(connection):
                    yield SqliteSnapshot(connection, info)
                    return
        raise NoGraphError(
            f"There is no graph in {self.location}. Run `odigraph harvest` first, or name another store."
        )

    def replace(self, graph: Graph, approve: Callable[[GraphInfo], None] | None = None) -> None:
        # Imported here, since a question would spend a twentieth of its time on importing the writer.
        from odigraph.stores.sqlite.programs import keeping_programs
        from odigraph.stores.sqlite.writer import write_graph

        with self._writing() as connection:
            if (old := self._info(connection)) and approve:
                approve(old)
            with keeping_programs(connection, graph.info):
                write_graph(connection, graph)

    def renew(self, info: GraphInfo) -> bool:
        from odigraph.stores.sqlite.writer import write_info

        with self._writing() as connection:
            stored = self._info(connection)
            if is_same := stored is not None and stored.stamp == info.stamp:
                write_info(connection, info)
            return is_same

    def close(self) -> None:
        """Nothing stays open: each snapshot has its own connection."""

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        failure = "could not be written, and keeps the graph that it had"
        if self._path.exists():  # Some other program's file is refused before its journal mode is touched.
            with self._reading(failure) as connection:
                self._info(connection)
        with self._connected("mode=rwc", failure) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute(f"PRAGMA cache_size = -{_WRITE_CACHE_KIB}")
            connection.execute("PRAGMA secure_delete = ON")  # A row may go because a word in it has become a secret.
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.execute("COMMIT")

    @contextmanager
    def _reading(self, failure: str = "could not be read") -> Iterator[sqlite3.Connection]:
        # A reader creates the log's index beside the file. Where it cannot, and no writer has, the file is whole.
        frozen = not os.access(self._path.parent, os.W_OK) and not Path(f"{self._path}-wal").exists()
        with self._connected("immutable=1" if frozen else "mode=rw", failure) as connection:
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def _connected(self, options: str, failure: str) -> Iterator[sqlite3.Connection]:
        if self._path.is_dir():
            raise ForeignStoreError(f"{self.location} is a folder. A store is one file, such as odigraph.db.")
        uri = f"{self._path.as_uri()}?{options}"
        try:
            connection = sqlite3.connect(
                uri, LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
            )
            with closing(connection):
                yield connection
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", None)
            if code == sqlite3.SQLITE_NOTADB:
                raise self._foreign_file() from error
            cause = "another harvest is writing to it" if code == sqlite3.SQLITE_BUSY else error
            # Even a reader needs room for the log's index, and SQLite does not always name the cause.
            hint = " Is the disk full?" if code and code & 0xFF == sqlite3.SQLITE_IOERR else ""
            raise StoreError(f"{self.location} {failure}: {cause}.{hint}") from error

    def _info(self, connection: sqlite3.Connection) -> GraphInfo | None:
        if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            # SQLite takes a file of one byte for an empty database.
            if connection.execute("SELECT 1 FROM sqlite_master").fetchone() or self._path.stat().st_size == 1:
                raise self._foreign_file()
            return None
        check_format(self.location, connection.execute("PRAGMA user_version").fetchone()[0])
        return info_from_json(connection.execute("SELECT json FROM info").fetchone()[0])

    def _foreign_file(self) -> StoreError:
        return ForeignStoreError(
            f"{self.location} is not an odigraph store, and was left as it is. Name another store."
        )
