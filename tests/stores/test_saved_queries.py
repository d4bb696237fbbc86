"""Runs the queries of deploy/neo4j/queries as they are shipped, beside a second graph that is still loading."""

import re
from contextlib import closing, suppress
from pathlib import Path

import pytest
from neo4j.graph import Node as StoredNode
from neo4j.graph import Path as StoredPath
from neo4j.graph import Relationship

from odigraph import ids
from odigraph.model import Confidence, Edge, Flow, Graph, Kind, Node, Relation, Subtype
from odigraph.stores import open_store
from odigraph.stores.neo4j.schema import RELATIONSHIP_TYPES, labels
from tests.stores.sample import INFO

FOLDER = Path(__file__).parents[2] / "deploy" / "neo4j"
DISCOUNT, NET, COMMISSION = "STG.ORDERS.DISCOUNT", "DW.SALES.NET", "MART.COMMISSIONS.COMMISSION"
TABLES = ["STG.ORDERS", "DW.SALES", "MART.COMMISSIONS", "DW.AUDIT"]
OTHERS = {
    "Load": (Kind.PROCEDURE, {}),
    "Insert": (Kind.STEP, {}),
    "Pay": (Kind.MAPPING, {}),
    "Fix": (Kind.PROCEDURE, {}),
    "Night": (Kind.PACKAGE, {}),
    "Daily": (Kind.SCHEDULE, {"active": True, "when": "daily"}),
    "Off": (Kind.SCHEDULE, {"active": False, "when": "hourly"}),
    "Report": (Kind.CONSUMER, {}),
    "script": (Kind.GAP, {"reason": "script", "detail": "Jython"}),
}
EDGES = [
    ("Load", "contains", "Insert", {}),
    ("Load", "reads", "STG.ORDERS", {"operation": "select", "naming": "hard_coded", "line": 3}),
    ("Load", "writes", "DW.SALES", {"operation": "insert", "naming": "model"}),
    ("Load", "writes", "DW.AUDIT", {"operation": "insert"}),
    ("Pay", "reads", "DW.SALES", {}),
    ("Pay", "writes", "MART.COMMISSIONS", {}),
    ("Fix", "reads", "DW.SALES", {}),
    ("Fix", "writes", "MART.COMMISSIONS", {}),
    ("STG.ORDERS", "feeds", "DW.SALES", {}),
    ("DW.SALES", "feeds", "MART.COMMISSIONS", {}),
    ("Night", "runs", "Pay", {}),
    ("Daily", "schedules", "Night", {}),
    ("Off", "schedules", "Fix", {}),
    ("MART.COMMISSIONS", "contains", COMMISSION, {}),
    ("Report", "reads", COMMISSION, {}),
    ("Fix", "contains", "script", {}),
    ("script", "mentions", "DW.AUDIT", {}),
]
FLOWS = [
    (DISCOUNT, NET, Subtype.TRANSFORMATION, "Load", "1 - discount"),
    (DISCOUNT, "DW.SALES.FLAG", Subtype.CONDITIONAL, "Load", "discount > 0"),
    (NET, COMMISSION, Subtype.AGGREGATION, "Pay", "sum(net)"),
]
ANSWERS = {
    "01-overview": [
        ("column", 4),
        ("dataset", 4),
        ("procedure", 2),
        ("schedule", 2),
        *((kind, 1) for kind in ("consumer", "gap", "mapping", "package", "step")),
    ],
    "02-table-neighbours": [("Load", "READS", "STG.ORDERS")],
    "03-downstream-tables": [("DW.SALES",), ("MART.COMMISSIONS",)],
    "04-upstream-tables": [("DW.SALES", False), ("STG.ORDERS", True)],
    "05-downstream-columns": [(NET,), (COMMISSION,)],
    "06-column-evidence": [(NET, "AGGREGATION", "sum(net)", "Pay", "Insert", 1)],
    "07-path-between-columns": [([DISCOUNT, NET, COMMISSION],)],
    "08-written-by-procedures-alone": [("DW.AUDIT", ["Load"]), ("DW.SALES", ["Load"])],
    "09-hard-coded-names": [("STG.ORDERS", "procedure", "Load", "Insert", 3)],
    "10-schedules-of-a-table": [("Night", "daily")],
    "11-busiest-tables": [("DW.SALES", 2), ("STG.ORDERS", 1)],
    "12-written-and-never-read": [("DW.AUDIT", True)],
    "13-gaps": [("Fix", "script", "Jython", ["DW.AUDIT"])],
}


def estate():
    columns = dict.fromkeys((name for flow in FLOWS for name in flow[:2]), (Kind.COLUMN, {}))
    described = dict.fromkeys(TABLES, (Kind.DATASET, {})) | columns | OTHERS
    id_of = {name: ids.node_id(kind, name) for name, (kind, _) in described.items()}
    step = id_of["Insert"]
    return Graph(
        INFO,
        [Node(id_of[name], kind, name, attributes) for name, (kind, attributes) in described.items()],
        [Edge(Relation(relation), id_of[a], id_of[b], step, attributes) for a, relation, b, attributes in EDGES],
        [Flow(id_of[a], id_of[b], how, Confidence.EXACT, id_of[job], step, 1, text) for a, b, how, job, text in FLOWS],
    )


def plain(value):
    if isinstance(value, StoredPath):
        return [node["name"] for node in value.nodes]
    if isinstance(value, StoredNode):
        return value["name"]
    return value.type if isinstance(value, Relationship) else value


def test_each_saved_query_gives_its_answer_from_the_current_graph_alone(neo4j_location, cypher):
    def interrupted():
        raise KeyboardInterrupt
        yield

    with closing(open_store(neo4j_location)) as store:
        store.replace(estate())
        with suppress(KeyboardInterrupt):
            store.replace(estate()._replace(flows=interrupted()))
    assert cypher("MATCH (n:Dataset {name: 'STG.ORDERS'}) RETURN count(n)") == [(2,)]
    queries = {path.stem: path.read_text(encoding="utf-8") for path in (FOLDER / "queries").glob("*.cypher")}
    assert all(text.startswith("// ") for text in queries.values()), "Browser takes its title from the first line"
    assert {name: [tuple(map(plain, row)) for row in cypher(text)] for name, text in queries.items()} == ANSWERS


@pytest.mark.parametrize(
    ("selector", "known"),
    [("node", {label for kind in Kind for label in labels(kind).split(":")}), ("relationship", RELATIONSHIP_TYPES)],
)
def test_the_style_names_only_what_the_graph_has(selector, known):
    styled = re.findall(rf"^{selector}\.(\w+) \{{", (FOLDER / "odigraph.grass").read_text(encoding="utf-8"), re.M)
    assert styled
    assert set(styled) <= set(known)
