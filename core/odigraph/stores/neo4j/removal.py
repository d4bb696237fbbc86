"""Removes replaced and abandoned graphs, a batch at a time.

A user's relationship is never deleted. Where one is attached to an old node, that node stays, as an
`(:OdigraphRetired)` that belongs to no graph, until the relationship is gone.
"""

from neo4j import ManagedTransaction, Session

from odigraph.model import Kind
from odigraph.stores.neo4j import pointer
from odigraph.stores.neo4j.schema import OPTIONS, RELATIONSHIP_TYPES, labels, positions

_BATCH = 10_000

_RELATIONSHIPS = """
MATCH ()-[r:{type}]->() USING INDEX r:{type}(_position) WHERE $start <= r._position < $stop
WITH r LIMIT $batch
DELETE r
RETURN count(*)
"""
_NODES = """
MATCH (n:OdigraphNode {{graph: $graph}}) USING INDEX n:OdigraphNode(graph, id) WHERE n.id IS NOT NULL
WITH n LIMIT $batch
WITH n, EXISTS {{ (n)--() }} AS is_attached
FOREACH (_ IN CASE WHEN is_attached THEN [1] END |
    SET n:OdigraphRetired REMOVE n{labels}, n.graph, n._position, n._search, n._layout, n._flows, n._program)
FOREACH (_ IN CASE WHEN NOT is_attached THEN [1] END | DELETE n)
RETURN count(*)
"""
_RECORD = "MATCH (g:OdigraphGraph {number: $graph}) WHERE NOT (g)--() DELETE g RETURN count(*)"
_RETIRED = "MATCH (n:OdigraphRetired) WHERE NOT (n)--() WITH n LIMIT $batch DELETE n RETURN count(*)"

# The record goes last, since it is how the next harvest finds what an interrupted removal has left.
_STEPS = (
    *(_RELATIONSHIPS.format(type=name) for name in RELATIONSHIP_TYPES),
    _NODES.format(labels="".join(map(labels, Kind))),
    _RETIRED,
    _RECORD,
)


def remove_waste(session: Session) -> None:
    for graph in session.execute_write(pointer.waste):
        step = 0
        while step < len(_STEPS):
            step = session.execute_write(_remove_batch, graph, step)


def _remove_batch(transaction: ManagedTransaction, graph: int, first_step: int) -> int:
    """Gives the step to go on with."""
    pointer.lock(transaction)  # Two harvests may be removing the same graph.
    span, room = positions(graph), _BATCH
    for step in range(first_step, len(_STEPS)):
        result = transaction.run(OPTIONS + _STEPS[step], graph=graph, start=span.start, stop=span.stop, batch=room)
        room -= result.single(strict=True)[0]
        if room <= 0:
            return step
    return len(_STEPS)
