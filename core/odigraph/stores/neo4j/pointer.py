"""The pointer to the current graph, and the rules by which it moves.

`(:OdigraphStore)` holds the numbers of the `current` graph and of the one that is `loading`. Any other
`(:OdigraphGraph)` is waste. A load begins by taking `loading`, even from another load, since a killed harvest looks
like a slow one. Each write locks the pointer and checks it, so a load that has lost `loading` writes nothing more
and is never switched in.
"""

import json
import secrets
from collections.abc import Callable, Sequence
from typing import NamedTuple

from neo4j import ManagedTransaction, Result, Session

from odigraph.errors import StoreError
from odigraph.model import GraphInfo
from odigraph.stores.info import check_format, info_from_json, info_to_json
from odigraph.stores.neo4j.properties import Layout
from odigraph.stores.neo4j.schema import OPTIONS
from odigraph.stores.protocol import FORMAT_VERSION

# In place of null: a number changes where it lies, which is safe for readers, who take no locks.
_NO_GRAPH = 0
_GRAPH_NUMBERS = 1 << 30

# The pointer is read once, since it may move between two reads of one query.
_READ = """
MATCH (s:OdigraphStore)
WITH s.format AS format, s.current AS number
OPTIONAL MATCH (g:OdigraphGraph {number: number})
RETURN format, number, g.info, g.layouts
"""
_LOCK = "MATCH (s:OdigraphStore) SET s.lock = true REMOVE s.lock"


class StoredGraph(NamedTuple):
    number: int
    info: GraphInfo
    layouts: Sequence[Layout]
    format: int = FORMAT_VERSION


def read_current(session: Session | ManagedTransaction, location: str) -> StoredGraph | None:
    missing = None
    while row := _run(session, _READ).single():
        version, number, info, layouts = row
        check_format(location, version)
        if info and layouts:
            return StoredGraph(number, info_from_json(info), json.loads(layouts), version)
        # A harvest removed the graph in the middle of the query, or, if it stays missing, a person did.
        if number in (_NO_GRAPH, missing):
            break
        missing = number
    return None


def begin_load(transaction: ManagedTransaction, location: str, approve: Callable[[GraphInfo], None] | None) -> int:
    """Gives the new graph's number. The approved graph stays current for as long as this load holds `loading`."""
    _run(
        transaction,
        "MERGE (s:OdigraphStore {name: 'odigraph'}) ON CREATE SET s.format = $format, s.current = $no, s.loading = $no",
        format=FORMAT_VERSION,
        no=_NO_GRAPH,
    )
    lock(transaction)
    if (old := read_current(transaction, location)) and approve:
        approve(old.info)
    # Not counted up, or a reader could mistake a new graph for its own once the database has been emptied.
    number = 1 + secrets.randbelow(_GRAPH_NUMBERS)
    _run(transaction, "MATCH (s:OdigraphStore) SET s.loading = $n CREATE (:OdigraphGraph {number: $n})", n=number)
    return number


def lock(transaction: ManagedTransaction) -> None:
    _run(transaction, _LOCK)


def hold_load(transaction: ManagedTransaction, location: str, number: int) -> None:
    """Until the transaction ends, no other harvest can take over."""
    lock(transaction)
    if not _run(transaction, "MATCH (s:OdigraphStore {loading: $number}) RETURN true", number=number).single():
        raise StoreError(f"Another harvest began to write to {location}, so this one stopped and stored nothing.")


def describe(transaction: ManagedTransaction, graph: StoredGraph) -> None:
    _run(
        transaction,
        "MATCH (g:OdigraphGraph {number: $number}) "
        "SET g.info = $info, g.layouts = $layouts, g.context = $context, g.harvested_at = $harvested_at",
        number=graph.number,
        info=info_to_json(graph.info),
        layouts=json.dumps(graph.layouts),
        context=graph.info.context,
        harvested_at=graph.info.harvested_at,
    )


def renew(transaction: ManagedTransaction, location: str, info: GraphInfo) -> bool:
    lock(transaction)
    graph = read_current(transaction, location)
    if graph is None or graph.info.stamp != info.stamp:
        return False
    describe(transaction, graph._replace(info=info))
    return True


def switch(transaction: ManagedTransaction) -> None:
    _run(
        transaction,
        "MATCH (s:OdigraphStore) SET s.format = $format, s.current = s.loading, s.loading = $no",
        format=FORMAT_VERSION,
        no=_NO_GRAPH,
    )


def waste(transaction: ManagedTransaction) -> list[int]:
    """The graphs that can never be current again."""
    lock(transaction)
    query = "MATCH (s:OdigraphStore), (g:OdigraphGraph) WHERE NOT g.number IN [s.current, s.loading] RETURN g.number"
    return _run(transaction, query).value()


def _run(runner: Session | ManagedTransaction, query: str, **parameters: object) -> Result:
    return runner.run(OPTIONS + query, parameters)
