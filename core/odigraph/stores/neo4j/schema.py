"""Labels, relationship types and indexes.

Each node and relationship has a `_position`: its graph's number, then its place in the order of writing. One index
on it gives that order back, tells odigraph's relationships from a user's, and finds what is left of an old graph.
"""

from neo4j import Session
from neo4j.exceptions import ClientError

from odigraph.model import JOB_KINDS, Kind, Relation

FLOWS_TO = "FLOWS_TO"
RELATIONSHIP_TYPES = (*(relation.name for relation in Relation), FLOWS_TO)

# Enterprise's other runtimes do not promise to run a query's parts or rows in order. And no plan depends on the
# statistics, which every load changes, so planning again would only hold up a reader.
OPTIONS = "CYPHER runtime=slotted replan=skip "

_POSITIONS_PER_GRAPH = 1 << 32
_CONSTRAINTS = {
    "odigraph_store": "FOR (s:OdigraphStore) REQUIRE s.name IS UNIQUE",
    "odigraph_graph": "FOR (g:OdigraphGraph) REQUIRE g.number IS UNIQUE",
    "odigraph_node": "FOR (n:OdigraphNode) REQUIRE (n.graph, n.id) IS UNIQUE",
}
_INDEXES = {
    "odigraph_node_position": "FOR (n:OdigraphNode) ON (n.kind, n._position)",
    "odigraph_node_search": "FOR (n:OdigraphNode) ON (n._search)",
    **{f"odigraph_{name.lower()}_position": f"FOR ()-[r:{name}]-() ON (r._position)" for name in RELATIONSHIP_TYPES},
    # For people who write Cypher.
    **{f"odigraph_{label.lower()}_name": f"FOR (n:{label}) ON (n.name)" for label in ("Dataset", "Column", "Job")},
}


def labels(kind: Kind) -> str:
    """Returns a text such as `:LoadPlan:Job:OdigraphNode`. Labels cannot be parameters."""
    own = "KM" if kind is Kind.KM else kind.title().replace("_", "")
    return f":{own}{':Job' if kind in JOB_KINDS else ''}:OdigraphNode"


def positions(graph: int) -> range:
    return range(graph * _POSITIONS_PER_GRAPH, (graph + 1) * _POSITIONS_PER_GRAPH)


def search_key(text: str) -> str:
    """Backwards, so that one index finds a name both by its end and by any part of it."""
    return text.casefold()[::-1]


def create_schema(session: Session) -> None:
    ours = "SHOW INDEXES YIELD name, state WHERE name STARTS WITH 'odigraph_'"
    present = session.run(ours).value("name")
    for noun, definitions in (("CONSTRAINT", _CONSTRAINTS), ("INDEX", _INDEXES)):
        for name, definition in definitions.items():
            if name not in present:
                _create(session, f"CREATE {noun} {name} IF NOT EXISTS {definition}")
    for name in session.run(f"{ours} AND state <> 'ONLINE'").value("name"):
        session.run("CALL db.awaitIndex($name)", name=name).consume()


def _create(session: Session, statement: str) -> None:
    try:
        session.execute_write(lambda transaction: transaction.run(statement).consume())
    except ClientError as error:
        # IF NOT EXISTS does not cover two first harvests that create it at the same moment.
        if error.code != "Neo.ClientError.Schema.EquivalentSchemaRuleAlreadyExists":
            raise
