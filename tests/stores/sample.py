"""A small graph with awkward names, for the contract suite."""

from dataclasses import replace

from odigraph.ids import column_id, node_id, step_id
from odigraph.model import Confidence, Edge, Flow, Graph, GraphInfo, Kind, Node, Relation, Subtype, edge_from, node_from

ORDERS = node_id(Kind.DATASET, "oracle://db:1521/dw", "STG", "ORDERS")
SALES = node_id(Kind.DATASET, "oracle://db:1521/dw", "DW", "SALES")
ODD = node_id(Kind.DATASET, "", "Ünï", "50%_'|\"`$x")
AMOUNT, TOTAL = column_id(ORDERS, "AMOUNT"), column_id(SALES, "TOTAL")
JOB = node_id(Kind.PROCEDURE, "DW", "Load sales")
STEP = step_id(JOB, "1")

NODES = [
    node_from(ORDERS, Kind.DATASET, "STG.ORDERS", {"keys": [{"name": "PK", "columns": ["ID"]}], "described": True}),
    node_from(AMOUNT, Kind.COLUMN, "STG.ORDERS.AMOUNT", {"position": 1, "type": "NUMBER(10,2)"}),
    node_from(SALES, Kind.DATASET, "DW.SALES", {"servers": ["A", "B"]}),
    node_from(TOTAL, Kind.COLUMN, "DW.SALES.TOTAL"),
    node_from(ODD, Kind.DATASET, "Ünï.50%_'|\"`$x"),
    node_from(JOB, Kind.PROCEDURE, "Load sales", {"runs": {"count": 3, "seconds": 1.5}}),
    node_from(STEP, Kind.STEP, "orders", {"order": 0, "code": "insert\n'é'"}),
]
EDGES = [
    edge_from(Relation.CONTAINS, ORDERS, AMOUNT),
    edge_from(Relation.CONTAINS, SALES, TOTAL),
    edge_from(Relation.CONTAINS, JOB, STEP),
    edge_from(Relation.WRITES, JOB, SALES, STEP, {"operation": "truncate", "order": 0, "clears": True}),
    edge_from(Relation.READS, JOB, ORDERS, STEP, {"operation": "select", "order": 1, "columns": ["AMOUNT"]}),
    edge_from(Relation.WRITES, JOB, SALES, STEP, {"operation": "insert", "order": 2}),
    edge_from(Relation.FEEDS, ORDERS, SALES, STEP, {"direct": True, "confidence": "exact"}),
]
FLOWS = [
    Flow(AMOUNT, TOTAL, Subtype.AGGREGATION, Confidence.EXACT, JOB, STEP, 2, "sum(amount)"),
    Flow(AMOUNT, SALES, Subtype.FILTER, Confidence.INFERRED, JOB, STEP, 3, "amount > 0"),
    Flow(ODD, SALES, Subtype.TRANSFORMATION, Confidence.DECLARED, None, None, None, None),
]
INFO = GraphInfo("PROD", "2026-01-02T03:04:05+00:00", ("/exports",), {"procedure": 1, "flows": 3}, {"traced": 1})


def sample_graph(info=INFO):
    return Graph(info, iter(NODES), iter(EDGES), iter(FLOWS))


SMALLER = Graph(replace(INFO, context="DEV"), NODES[:2], EDGES[:1], [])
WHOLE = (INFO, NODES, EDGES, FLOWS)


def contents(snapshot):
    return snapshot.info, list(snapshot.scan_nodes(Node)), list(snapshot.scan_edges(Edge)), list(snapshot.scan_flows())


def stored(store):
    with store.snapshot() as snapshot:
        return contents(snapshot)


def sizes_in_neo4j(cypher):
    """Nodes and relationships of any graph, without the pointer and one graph's record."""
    [(nodes, relationships)] = cypher("RETURN COUNT { () }, COUNT { ()-->() }")
    return nodes - 2, relationships
