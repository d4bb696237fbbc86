"""A small graph with awkward names, for the contract suite."""

from dataclasses import replace

from odigraph.ids import column_id, node_id, step_id
from odigraph.model import (
    ColumnNode,
    Confidence,
    Constraint,
    ContainsEdge,
    DatasetNode,
    Edge,
    FeedEdge,
    Flow,
    Graph,
    GraphInfo,
    Kind,
    Node,
    Operation,
    ProcedureNode,
    ReadEdge,
    Relation,
    RunSummary,
    StepNode,
    Subtype,
    WriteEdge,
)

ORDERS = node_id(Kind.DATASET, "oracle://db:1521/dw", "STG", "ORDERS")
SALES = node_id(Kind.DATASET, "oracle://db:1521/dw", "DW", "SALES")
ODD = node_id(Kind.DATASET, "", "Ünï", "50%_'|\"`$x")
AMOUNT, TOTAL = column_id(ORDERS, "AMOUNT"), column_id(SALES, "TOTAL")
JOB = node_id(Kind.PROCEDURE, "DW", "Load sales")
STEP = step_id(JOB, "1")

EXACT = Confidence.EXACT
REQUIRED = {
    Kind.STEP: {"type": "task", "order": 0},
    Kind.GAP: {"reason": "script"},
    Relation.READS: {"operation": "select", "confidence": EXACT},
    Relation.WRITES: {"operation": "insert", "confidence": EXACT},
    Relation.FEEDS: {"direct": True, "confidence": EXACT},
}
"""The attributes without which the model refuses a node or an edge."""

NODES = [
    DatasetNode(ORDERS, "STG.ORDERS", keys=(Constraint(name="PK", type="primary", columns=("ID",)),), described=True),
    ColumnNode(AMOUNT, "STG.ORDERS.AMOUNT", position=1, type="NUMBER(10,2)"),
    DatasetNode(SALES, "DW.SALES", servers=("A", "B")),
    ColumnNode(TOTAL, "DW.SALES.TOTAL"),
    DatasetNode(ODD, "Ünï.50%_'|\"`$x"),
    ProcedureNode(JOB, "Load sales", runs=RunSummary(count=3, seconds=1.5)),
    StepNode(STEP, "orders", type="task", order=0, code="insert\n'é'"),
]
EDGES = [
    ContainsEdge(ORDERS, AMOUNT),
    ContainsEdge(SALES, TOTAL),
    ContainsEdge(JOB, STEP),
    WriteEdge(JOB, SALES, STEP, operation=Operation.TRUNCATE, order=0, clears=True, confidence=EXACT),
    ReadEdge(JOB, ORDERS, STEP, operation=Operation.SELECT, order=1, columns=("AMOUNT",), confidence=EXACT),
    WriteEdge(JOB, SALES, STEP, operation=Operation.INSERT, order=2, confidence=EXACT),
    FeedEdge(ORDERS, SALES, STEP, direct=True, confidence=EXACT),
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
