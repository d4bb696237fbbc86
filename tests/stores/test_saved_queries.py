"""Runs the queries of deploy/neo4j/queries as they are shipped, beside a second graph that is still loading."""

import re
from contextlib import closing, suppress
from pathlib import Path

import pytest
from neo4j.graph import Node as StoredNode
from neo4j.graph import Path as StoredPath
from neo4j.graph import Relationship

from odigraph import ids
from odigraph.model import Confidence, Flow, Graph, Kind, Relation, Subtype, edge_from, node_from
from odigraph.stores import open_store
from odigraph.stores.neo4j.schema import RELATIONSHIP_TYPES, labels
from tests.stores.sample import INFO, REQUIRED

FOLDER = Path(__file__).parents[2] / "deploy" / "neo4j"
DISCOUNT, NET, COMMISSION = "STG.ORDERS.DISCOUNT", "DW.SALES.NET", "MART.COMMISSIONS.COMMISSION"
TABLES = ["STG.ORDERS", "DW.SALES", "MART.COMMISSIONS", "DW.AUDIT"]
OTHERS = {
    "Load": (Kind.PROCEDURE, {}),
    "Insert": (Kind.STEP, {}),
    "Pay": (Kind.MAPPING, {}),
    "Fix": (Kind.PROCEDURE, {}),
    "Old": (Kind.SCENARIO, {"status": "superseded"}),
    "Paused": (Kind.STEP, {"disabled": True}),
    "Within": (Kind.STEP, {"parent": "step:procedure:Load|Paused"}),
    "PAY": (Kind.SCENARIO, {"status": "called"}),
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
    ("PAY", "generated_from", "Pay", {}),
    ("PAY", "reads", "DW.SALES", {}),
    ("PAY", "writes", "MART.COMMISSIONS", {}),
    ("Daily", "schedules", "Night", {}),
    ("Off", "schedules", "Fix", {}),
    ("MART.COMMISSIONS", "contains", COMMISSION, {}),
    ("Report", "reads", COMMISSION, {}),
    ("Fix", "contains", "script", {}),
    ("script", "mentions", "DW.AUDIT", {}),
]
NEVER_RUN = [
    ("Load", "writes", "MART.COMMISSIONS", "step:procedure:Load|Within"),
    ("STG.ORDERS", "feeds", "DW.AUDIT", "step:procedure:Load|Within"),
    ("Old", "reads", "STG.ORDERS", None),
    ("Daily", "schedules", "Load", None),
]
"""What a step within a disabled one does, and a superseded scenario."""
FLOWS = [
    (DISCOUNT, NET, Subtype.TRANSFORMATION, "Load", "1 - discount"),
    (DISCOUNT, "DW.SALES.FLAG", Subtype.CONDITIONAL, "Load", "discount > 0"),
    (NET, COMMISSION, Subtype.AGGREGATION, "Pay", "sum(net)"),
]
HOPS = [
    ("DW.SALES", "READS", "Fix", "WRITES", "MART.COMMISSIONS"),
    ("DW.SALES", "READS", "Pay", "WRITES", "MART.COMMISSIONS"),
    ("STG.ORDERS", "READS", "Load", "WRITES", "DW.SALES"),
]
ANSWERS = {
    "01-overview": [
        ("column", 4),
        ("dataset", 4),
        ("step", 3),
        *((kind, 2) for kind in ("procedure", "scenario", "schedule")),
        *((kind, 1) for kind in ("consumer", "gap", "mapping", "package")),
    ],
    "02-table-neighbours": [("STG.ORDERS", "READS", "Load", "WRITES", "DW.SALES")],
    "03-downstream-tables": HOPS,
    "04-upstream-tables": HOPS,
    "05-downstream-columns": [
        (NET, "FLOWS_TO", COMMISSION, [["MART.COMMISSIONS", COMMISSION]]),
        (DISCOUNT, "FLOWS_TO", NET, []),
    ],
    "06-column-evidence": [(NET, "AGGREGATION", "sum(net)", "Pay", "Insert", 1)],
    "07-path-between-columns": [([DISCOUNT, NET, COMMISSION], [["MART.COMMISSIONS", COMMISSION]])],
    "08-written-by-procedures-alone": [("DW.AUDIT", ["Load"]), ("DW.SALES", ["Load"])],
    "09-hard-coded-names": [("STG.ORDERS", "procedure", "Load", "Insert", 3)],
    "10-schedules-of-a-table": [
        ("Daily", "SCHEDULES", "Night", "RUNS", "Pay"),
        (None, None, "Pay", "WRITES", "MART.COMMISSIONS"),
    ],
    "11-busiest-tables": [("DW.SALES", 3), ("STG.ORDERS", 2)],
    "12-written-and-never-read": [("DW.AUDIT", True)],
    "13-gaps": [("Fix", "script", "Jython", ["DW.AUDIT"])],
}


def estate():
    columns = dict.fromkeys((name for flow in FLOWS for name in flow[:2]), (Kind.COLUMN, {}))
    described = dict.fromkeys(TABLES, (Kind.DATASET, {})) | columns | OTHERS
    id_of = {name: ids.node_id(kind, name) for name, (kind, _) in described.items()}
    id_of |= {name: ids.step_id(id_of["Load"], name) for name in ("Insert", "Paused", "Within")}
    step = id_of["Insert"]
    edges = [
        edge_from(Relation(relation), id_of[a], id_of[b], step, REQUIRED.get(relation, {}) | attributes)
        for a, relation, b, attributes in EDGES
    ]
    edges += [
        edge_from(Relation(relation), id_of[a], id_of[b], place, REQUIRED.get(relation, {}))
        for a, relation, b, place in NEVER_RUN
    ]
    return Graph(
        INFO,
        [
            node_from(id_of[name], kind, name, REQUIRED.get(kind, {}) | attributes)
            for name, (kind, attributes) in described.items()
        ],
        edges,
        [Flow(id_of[a], id_of[b], how, Confidence.EXACT, id_of[job], step, 1, text) for a, b, how, job, text in FLOWS],
    )


def plain(value):
    if isinstance(value, list):
        return list(map(plain, value))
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
    answers = {name: [tuple(map(plain, row)) for row in cypher(text)] for name, text in queries.items()}
    for name, text in queries.items():
        if text.startswith("// Draw"):  # A drawing has no order.
            answers[name].sort(key=str)
    assert answers == ANSWERS


@pytest.mark.parametrize(
    ("selector", "known"),
    [("node", {label for kind in Kind for label in labels(kind).split(":")}), ("relationship", RELATIONSHIP_TYPES)],
)
def test_the_style_names_only_what_the_graph_has(selector, known):
    styled = re.findall(rf"^{selector}\.(\w+) \{{", (FOLDER / "odigraph.grass").read_text(encoding="utf-8"), re.M)
    assert styled
    assert set(styled) <= set(known)
