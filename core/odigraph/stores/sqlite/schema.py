"""The file's layout. Nodes are numbered, so that edges and flows stay small."""

APPLICATION_ID = 0x4F444947  # "ODIG"

TABLES = {
    "info": "json TEXT NOT NULL",
    "nodes": (
        "number INTEGER PRIMARY KEY, id TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL, "
        "folded TEXT NOT NULL, last_part TEXT"
    ),
    # Apart from `nodes`, so that searches and traversals do not read the steps' code.
    "attributes": "number INTEGER PRIMARY KEY, json TEXT NOT NULL",
    "edges": "relation TEXT NOT NULL, source INTEGER NOT NULL, target INTEGER NOT NULL, step INTEGER, attributes TEXT",
    "flows": (
        "source INTEGER NOT NULL, target INTEGER NOT NULL, subtype TEXT NOT NULL, confidence TEXT NOT NULL, "
        "job INTEGER, step INTEGER, line INTEGER, expression TEXT"
    ),
}

INDEXES = (
    "CREATE UNIQUE INDEX nodes_by_id ON nodes (id)",
    "CREATE INDEX nodes_by_last_part ON nodes (last_part, folded) WHERE last_part IS NOT NULL",
    "CREATE INDEX nodes_by_kind ON nodes (kind)",
    "CREATE INDEX edges_by_source ON edges (source, relation)",
    "CREATE INDEX edges_by_target ON edges (target, relation)",
    "CREATE INDEX flows_by_source ON flows (source)",
    "CREATE INDEX flows_by_target ON flows (target)",
    "CREATE INDEX flows_by_job ON flows (job)",
)
