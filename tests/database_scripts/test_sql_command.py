import json

import pytest

from tests.command_line import exit_code

SCHEMA = {"STG.ORDERS": ["ID", "NET"], "DW.SALES": ["REF", "AMOUNT"]}
LOAD = "-- café\nINSERT INTO dw.sales\nSELECT * FROM stg.orders;\n"


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, *arguments):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return exit_code("sql", *arguments), *capsys.readouterr()

    return run


@pytest.mark.parametrize("schema", [SCHEMA, json.loads(json.dumps(SCHEMA).lower())])
@pytest.mark.parametrize("saved", [LOAD.encode(), LOAD.encode("utf-16"), LOAD.replace("\n", "\r\n").encode("cp1252")])
def test_json(run, saved, schema):
    code, out, _ = run(
        {"a.sql": saved, "s.json": json.dumps(schema)}, "a.sql", "--schema", "s.json", "--format", "json"
    )
    report = json.loads(out)
    found = [(f["source_table"], f["source_column"], f["target_column"], f["type"], f["job"]) for f in report["flows"]]
    assert found == [("ORDERS", "NET", "AMOUNT", "DIRECT", "a.sql"), ("ORDERS", "ID", "REF", "DIRECT", "a.sql")]
    assert (code, report["reads"], report["writes"], report["gaps"]) == (0, ["STG.ORDERS"], ["DW.SALES"], [])


def test_files_are_one_run_and_secrets_stay_out(run):
    files = {
        "a.prc": "CREATE PROCEDURE put (n NUMBER) IS BEGIN INSERT INTO dw.sales (ref) VALUES (n); END;",
        "b.sql": "HOST sqlplus etl/hunter2@db\n"
        "BEGIN FOR r IN (SELECT id FROM stg.orders) LOOP put(r.id); END LOOP; END;",
    }
    code, out, _ = run(files, "a.prc", "b.sql")
    assert code == 0
    assert out.splitlines()[1].split() == ["STG.ORDERS.ID", "DW.SALES.REF", "IDENTITY", "b.sql:2"]
    assert "Gap (os_command) b.sql:1" in out
    assert "hunter2" not in out


@pytest.mark.parametrize(
    ("schema", "arguments", "message"),
    [
        ("{", ["a.sql"], "not valid JSON"),
        ("[]", ["a.sql"], "must be an object"),
        ('{"T": "X"}', ["a.sql"], "T must have a list"),
        ("{}", ["absent.sql"], "absent.sql"),
        ("{}", ["a.sql", "--dialect", "cobol"], "Unknown SQL dialect"),
    ],
)
def test_bad_input(run, schema, arguments, message):
    code, out, err = run({"a.sql": LOAD, "s.json": schema}, *arguments, "--schema", "s.json")
    assert (code, out) == (2, "")
    assert message in err
