import csv
import json

import pytest

from odigraph_loaders.unity import warehouse

STATEMENTS = "/api/2.0/sql/statements"


class Warehouse:
    """Runs for two polls, then serves the demo's lineage in chunks through links that expire once."""

    def __init__(self, demo, storage):
        with demo.lineage.open(encoding="utf-8") as file:
            self.header, *rows = csv.reader(file)
        rows = [[None if cell == "null" else cell for cell in row] for row in rows]
        self.chunks = [rows[start : start + 20] for start in range(0, len(rows), 20)]
        self.manifest = {"schema": {"columns": [{"name": name} for name in self.header]}, "total_row_count": len(rows)}
        self.states = [{"state": "PENDING"}, {"state": "RUNNING"}, {"state": "SUCCEEDED"}]
        self.refusals = [403]
        self.storage = storage(self.stored)

    def stored(self, request):
        return (self.refusals.pop(), {}) if self.refusals else (200, self.chunks[int(request.path[1:])])

    def chunk(self, index):
        link = {"chunk_index": index, "external_link": f"{self.storage.url}/{index}?signature=private"}
        return {"external_links": [link | ({"next_chunk_index": index + 1} if index + 1 < len(self.chunks) else {})]}

    def __call__(self, request):
        if "/chunks/" in request.path:
            return 200, self.chunk(int(request.path.rpartition("/")[2]))
        if request.path.endswith("/cancel"):
            return 200, {}
        reply = {"statement_id": "s1", "status": self.states.pop(0)}
        succeeded = reply["status"]["state"] == "SUCCEEDED"
        return 200, reply | ({"manifest": self.manifest, "result": self.chunk(0)} if succeeded else {})


@pytest.fixture
def fake(demo, serve, databricks, no_pauses):
    fake = Warehouse(demo, serve)
    fake.server = databricks(fake)
    return fake


@pytest.fixture
def query(run, demo):
    return lambda *more, **options: run(
        "compare", "unity", "--warehouse", "w1", *demo.store, *demo.config, *more, **options
    )


def test_all_chunks_give_what_the_file_gives(run, demo, fake, query):
    queried = json.loads(query("--since", "2025-03-01", "--format", "json").out)
    filed = run("compare", "unity", "--lineage", demo.lineage, *demo.store, *demo.config, "--format", "json")
    assert queried == json.loads(filed.out)
    [submitted] = [request for request in fake.server.requests if request.method == "POST"]
    assert submitted.path.rstrip("/") == STATEMENTS
    assert submitted.headers["Authorization"] == "Bearer test-token"
    assert submitted.body["parameters"] == [{"name": "since", "type": "DATE", "value": "2025-03-01"}]
    assert len(fake.storage.requests) == len(fake.chunks) + 1 > 2
    assert not any("Authorization" in request.headers for request in fake.storage.requests)


def test_a_failed_statement_comes_with_http_200(fake, query):
    fake.states[-1] = {"state": "FAILED", "error": {"message": "[INSUFFICIENT_PERMISSIONS] No SELECT"}}
    assert "FAILED: [INSUFFICIENT_PERMISSIONS] No SELECT" in query(status=2).err


def test_tables_with_no_direct_access_are_asked_again_without_it(fake, query):
    error = {"message": "[UNRESOLVED_COLUMN.WITH_SUGGESTION] A column with name `direct_access` cannot be resolved."}
    fake.states.insert(0, {"state": "FAILED", "error": error})
    assert json.loads(query("--format", "json").out)["summary"]["not_observed"] == 1
    statements = [request.body["statement"] for request in fake.server.requests if request.method == "POST"]
    assert ["direct_access" in statement for statement in statements] == [True, False]


@pytest.mark.parametrize(
    ("change", "message"), [({"truncated": True}, "--since"), ({"total_row_count": 999}, "999 rows")]
)
def test_a_short_result_is_refused(fake, query, change, message):
    fake.manifest |= change
    assert message in query(status=2).err


def test_a_link_that_never_works_is_not_shown(fake, query):
    fake.refusals = [403] * 5
    message = query(status=2).err
    assert "HTTP 403" in message
    assert "private" not in message


def test_a_statement_that_takes_too_long_is_cancelled(fake, query, monkeypatch):
    monkeypatch.setattr(warehouse, "MAX_WAIT_SECONDS", 0)
    assert "cancelled" in query(status=2).err
    assert fake.server.requests[-1].path == f"{STATEMENTS}/s1/cancel"


def test_a_refused_token_is_not_shown(databricks, query):
    databricks(lambda request: (403, {"error_code": "PERMISSION_DENIED", "message": "Invalid access token."}))
    message = query(status=2).err
    assert "Invalid access token" in message
    assert "test-token" not in message


def test_the_query_runs_on_tables_of_the_documented_shape():
    import duckdb

    database = duckdb.connect()
    ends = "source_table_full_name text, source_path text, target_table_full_name text, target_path text"
    database.execute(f"""
        create table table_lineage ({ends}, direct_access boolean, event_date date);
        create table column_lineage ({ends}, direct_access boolean, event_date date,
                                     source_column_name text, target_column_name text);
        insert into table_lineage values (null, '/in', 't', null, true, '2025-02-01');
        insert into column_lineage values
            ('a', null, 't', null, true, '2025-02-01', 'x', 'y'), ('a', null, 't', null, true, '2025-02-02', 'x', 'y'),
            ('old', null, 't', null, true, '2025-01-31', 'x', 'y'),
            ('a', null, null, null, true, '2025-02-01', 'x', null)
    """)
    text = warehouse.LINEAGE_QUERY.replace("system.access.", "").replace(":since", "$since")
    assert sorted(database.execute(text, {"since": "2025-02-01"}).fetchall(), key=str) == [
        ("a", None, "x", "t", None, "y", True),
        (None, "/in", None, "t", None, None, True),
    ]
    older = warehouse.OLDER_LINEAGE_QUERY.replace("system.access.", "").replace(":since", "$since")
    for table in ("table_lineage", "column_lineage"):
        database.execute(f"alter table {table} drop direct_access")
    assert ("a", None, "x", "t", None, "y") in database.execute(older, {"since": "2025-02-01"}).fetchall()
