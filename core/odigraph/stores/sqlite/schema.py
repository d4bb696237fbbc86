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
    # Derived from the tables above. Formats 1 and 2 lack it.
    "programs": "job INTEGER PRIMARY KEY, packed BLOB NOT NULL",
    # For the writer alone. Format 1 lacks it.
    "sections": "name TEXT, first INTEGER, size INTEGER NOT NULL, digest BLOB NOT NULL, PRIMARY KEY (name, first)",
}

INDEXES = {
    "nodes": {
        "nodes_by_id": "CREATE UNIQUE INDEX {} (id)",
        "nodes_by_last_part": "CREATE INDEX {} (last_part, folded) WHERE last_part IS NOT NULL",
        "nodes_by_kind": "CREATE INDEX {} (kind)",
    },
    "edges": {
        "edges_by_source": "CREATE INDEX {} (source, relation)",
        "edges_by_target": "CREATE INDEX {} (target, relation)",
    },
    "flows": {
        "flows_by_source": "CREATE INDEX {} (source)",
        "flows_by_target": "CREATE INDEX {} (target)",
        "flows_by_job": "CREATE INDEX {} (job)",
    },
}
"""By table and name. The braces stand for both."""
