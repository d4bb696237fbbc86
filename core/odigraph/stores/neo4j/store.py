"""Replaces a graph in three moves: load beside the old one, switch the pointer, remove the old one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from neo4j import Session

from odigraph.errors import NoGraphError
from odigraph.model import Graph, GraphInfo
from odigraph.stores.neo4j import pointer
from odigraph.stores.neo4j.removal import remove_waste
from odigraph.stores.neo4j.schema import create_schema
from odigraph.stores.neo4j.server import Neo4jServer
from odigraph.stores.neo4j.snapshot import Neo4jSnapshot
from odigraph.stores.neo4j.writer import Neo4jWriter


class Neo4jStore:
    def __init__(self, url: str) -> None:
        self._server = Neo4jServer(url)
        self.location = self._server.location

    def current(self) -> GraphInfo | None:
        with self._server.session() as session:
            graph = self._current(session)
        return graph.info if graph else None

    @contextmanager
    def snapshot(self) -> Iterator[Neo4jSnapshot]:
        with self._server.session() as session:
            if not (graph := self._current(session)):
                raise NoGraphError(f"There is no graph in {self.location}. Run `odigraph harvest` first.")
            yield Neo4jSnapshot(self._server, session, graph)

    def replace(self, graph: Graph, approve: Callable[[GraphInfo], None] | None = None) -> None:
        self.current()  # Fails at once on a wrong address, and refuses a newer format before its indexes are touched.
        explaining = self._server.explaining
        with self._server.session(writes=True) as session:
            with explaining("could not be written, and keeps the graph that it had"):
                create_schema(session)
                number = session.execute_write(pointer.begin_load, self.location, approve)
                remove_waste(session)
                writer = Neo4jWriter(session, self.location, number)
                writer.write(graph)
            with explaining("did not confirm the new graph, and holds either it or the old one, whole"):
                writer.commit(pointer.switch)
            with explaining("holds the new graph, but the next harvest must finish removing the old one"):
                remove_waste(session)

    def renew(self, info: GraphInfo) -> bool:
        failure = "could not be written, and keeps the graph that it had"
        with self._server.session(writes=True) as session, self._server.explaining(failure):
            return session.execute_write(pointer.renew, self.location, info)

    def close(self) -> None:
        self._server.close()

    def _current(self, session: Session) -> pointer.StoredGraph | None:
        with self._server.explaining("could not be read"):
            return pointer.read_current(session, self.location)
