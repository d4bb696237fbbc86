"""Scripts as people keep them. Each text gives the same flows through `harvest` and through `odigraph sql`."""

from pathlib import Path

import pytest

from odigraph.config import ScriptSettings
from odigraph.errors import OdigraphError
from odigraph.names import dotted
from odigraph_loaders.sources.database_scripts.standalone import trace_files

LOAD = "INSERT INTO t (p) SELECT x FROM a"
LOADED = "A.X>T.P"


@pytest.fixture
def traced(harvest_files):
    def run(text):
        graph, report = harvest_files({"a.sql": text}), trace_files([Path("db/a.sql")], {}, ScriptSettings("*"))
        direct = {
            (
                dotted(f.source_schema, f.source_table, f.source_column),
                dotted(f.target_schema, f.target_table, f.target_column),
            )
            for f in report.flows
            if f.type == "DIRECT"
        }
        reasons = sorted(gap["reason"] for gap in graph.gaps())
        assert (direct, sorted(gap.reason for gap in report.gaps)) == (graph.direct(), reasons)
        return " ".join(sorted(map(">".join, direct))), reasons

    return run


@pytest.mark.parametrize(
    "before",
    [
        "#########",
        "Today's nightly load\n--------",
        "Procedure to fill the facts",
        "STEP 2\n======",
        "COMMIT;\n.",
        "SELECT 1 FROM dual\n",
        "DROP INDEX i",
        "GRANT\nCREATE TABLE,\nCREATE VIEW TO etl",
        "CD /opt/etl\nINFO t\nCLEAR SCREEN",
        "DELETE FROM u\n/\nCREATE PROCEDURE p IS BEGIN NULL; END;\n/",
    ],
)
def test_what_precedes_a_statement_does_not_cost_it(traced, before):
    assert traced(f"{before}\n{LOAD};") == (LOADED, [])


@pytest.mark.parametrize("before", ["INSRT INTO u (p) VALUES (1)", "Update the facts", "loads.nightly"])
def test_what_may_be_broken_code_is_a_gap_of_its_own(traced, before):
    assert traced(f"{before}\n{LOAD};") == (LOADED, ["unparsable"])


@pytest.mark.parametrize(
    ("text", "flows"),
    [
        (f"CREATE PROCEDURE p IS n INT; BEGIN SELECT s.NEXTVAL INTO n FROM dual; n := s.CURRVAL; {LOAD}; END;", LOADED),
        (f"CREATE PROCEDURE p IS BEGIN EXECUTE IMMEDIATE 'CREATE PROCEDURE q IS BEGIN {LOAD}; q; END;'; END;", LOADED),
        (
            f"CREATE PROCEDURE n IS BEGIN {LOAD}; END;\n/\n"
            "CREATE TRIGGER n BEFORE INSERT ON t FOR EACH ROW BEGIN :NEW.q := :NEW.p; END;",
            f"{LOADED} T.P>T.Q",
        ),
        (
            "BEGIN EXECUTE IMMEDIATE q'[CREATE PROCEDURE p IS BEGIN EXECUTE IMMEDIATE "
            f"'CREATE PROCEDURE q IS BEGIN {LOAD}; p; END;'; END;]'; END;",
            LOADED,
        ),
        (f"{LOAD}\uff1b\nUPDATE t SET q = p\uff1b", f"{LOADED} T.P>T.Q"),
        ("SQL> INSERT INTO t (p)\n  2  SELECT x FROM a;\n\nSQL> UPDATE t SET q = p;", f"{LOADED} T.P>T.Q"),
        ("CREATE TABLE t (p INT, q INT AS (p * 2));", "T.P>T.Q"),
        ("DECLARE x INT := 0; BEGIN SELECT MAX(x) INTO x FROM a; UPDATE t SET p = x; END;", LOADED),
        ("DECLARE n INT := 0; BEGIN SELECT n + x INTO n FROM a; UPDATE t SET p = n; END;", LOADED),
        ("CREATE PROCEDURE p (x INT) IS BEGIN INSERT INTO t (p) SELECT x FROM a WHERE a.x > p.x; END;", LOADED),
        (
            "DECLARE limit INT; BEGIN SELECT x INTO limit FROM a; "
            "IF limit > 0THEN UPDATE t SET p = limit; END IF; END;",
            LOADED,
        ),
        ("INSERT INTO t (p) SELECT x FROM b, a WHERE a.x > b.y", LOADED),
        ("INSERT INTO t (p, q) SELECT a.session_user, current_role FROM a", "A.CURRENT_ROLE>T.Q A.SESSION_USER>T.P"),
        ("INSERT INTO t\uff08p\uff09SELECT NVL(x\uff0c'\uff0c') FROM a", LOADED),
        ("SET DEFINE ^\nDEFINE s = a\nINSERT INTO t (p) SELECT x FROM ^s;", LOADED),
        ("CREATE SNAPSHOT t AS SELECT MAX( x ) FROM a", "A.X>T.MAX(X)"),
        (
            "CREATE TYPE o AS OBJECT (p INT);\n/\nCREATE VIEW t OF o WITH OBJECT IDENTIFIER (p) AS SELECT x FROM a;",
            LOADED,
        ),
        (
            "CREATE TABLE t (h INT);\nALTER TABLE t ADD p INT ADD q INT MODIFY h INVISIBLE;\n"
            "INSERT INTO t SELECT x, 1 FROM a",
            LOADED,
        ),
        ("BEGIN EXECUTE IMMEDIATE 'INSERT INTO ' || USER || '.t (p) SELECT x FROM a'; END;", LOADED),
        (
            "GRANT EXECUTE, SELECT ON SCHEMA::s TO etl\nGO\nCREATE NONCLUSTERED INDEX i ON s.T (P)\nGO\n"
            "CREATE PROC s.p AS BEGIN ATOMIC WITH (LANGUAGE = N'English') INSERT s.T (P) SELECT X FROM s.A END",
            "s.A.X>s.T.P",
        ),
        (
            "CREATE TABLE s.T (N INT IDENTITY(1, 1), P INT)\nGO\nCREATE PROC s.p AS INSERT s.T SELECT X FROM s.A",
            "s.A.X>s.T.P",
        ),
        (
            "BEGIN EXECUTE IMMEDIATE 'INSERT INTO t (p' || CASE WHEN SYSDATE > 1 THEN ', q' END || ') SELECT x' "
            "|| CASE WHEN SYSDATE > 1 THEN ', y' END || ' FROM a'; END;",
            f"{LOADED} A.Y>T.Q",
        ),
        ("CREATE VIEW [s].[T] AS SELECT [X] FROM [s].[A]", "s.A.X>s.T.X"),
        ("CREATE PROCEDURE s.p @n INT AS INSERT INTO s.T (P) SELECT X FROM s.A WHERE K = @n", "s.A.X>s.T.P"),
        (
            "CREATE FUNCTION f(m character varying DEFAULT 'x'::character varying) RETURNS void "
            "LANGUAGE plpgsql AS $$\n"
            "BEGIN -- It had a VARCHAR2.\nINSERT INTO s.t (p) SELECT x FROM s.a; RAISE NOTICE '%', SQLERRM; END $$;",
            "s.a.x>s.t.p",
        ),
    ],
)
def test_it_is_traced_without_a_gap(traced, text, flows):
    assert traced(text) == (flows, [])


@pytest.mark.parametrize(
    "body",
    [
        f"SELECT '{LOAD} WHERE k > ' || MAX(k) INTO s FROM marks; EXECUTE IMMEDIATE s;",
        "s := 'w_' || TO_CHAR(SYSDATE, 'DD'); EXECUTE IMMEDIATE 'CREATE TABLE ' || s || ' AS SELECT x FROM a';"
        "EXECUTE IMMEDIATE 'INSERT INTO t (p) SELECT x FROM ' || s;",
    ],
)
def test_dynamic_sql_keeps_what_is_known_of_it(traced, body):
    flows, reasons = traced(f"DECLARE s VARCHAR2(200); BEGIN {body} END;")
    assert (flows, set(reasons)) == (LOADED, {"dynamic_sql"})


@pytest.mark.parametrize(
    ("statement", "is_gap"),
    [
        ("INSERT INTO t VALUES (1, MDSYS.SDO_GEOMETRY(2001, NULL, MDSYS.SDO_POINT_TYPE(1, 2, 3), NULL, NULL))", False),
        ("CTX_DDL.SYNC_INDEX('i')", False),
        ("EXECUTE IMMEDIATE 'ALTER INDEX ' || n || ' REBUILD ' || n", False),
        ("EXECUTE IMMEDIATE 'CREATE BITMAP INDEX ' || n || ' ON ' || n || ' (a)'", False),
        ("EXECUTE IMMEDIATE 'ALTER TABLE t TRUNCATE PARTITION ' || n", False),
        ("EXECUTE IMMEDIATE 'ALTER TABLE ' || n || ' ADD PARTITION ' || n || ' VALUES (1)'", False),
        ("EXECUTE IMMEDIATE 'GRANT SELECT ON ' || n || ' TO etl'", False),
        ("EXECUTE IMMEDIATE 'ALTER TABLE ' || n || ' TRUNCATE PARTITION p'", True),
        ("EXECUTE IMMEDIATE 'ALTER TABLE t EXCHANGE PARTITION p WITH TABLE ' || n", True),
        ("EXECUTE IMMEDIATE 'ALTER TABLE t ' || n", True),
        ("EXECUTE IMMEDIATE 'ALTER SESSION SET CURRENT_SCHEMA = ' || n", True),
        ("DBMS_DATAPUMP.START_JOB(1)", True),
        ("DBMS_REDEFINITION.START_REDEF_TABLE('DW', 'T', 'U')", True),
    ],
)
def test_only_what_may_move_data_is_a_gap(traced, statement, is_gap):
    assert bool(traced(f"CREATE PROCEDURE p (n VARCHAR2) IS BEGIN {statement}; END;")[1]) == is_gap


def test_a_file_without_signs_has_its_neighbours_dialect_or_the_one_that_is_set(harvest_files):
    files = {"pg/f.sql": "SELECT x::text FROM s.a;", "pg/v.sql": "CREATE VIEW s.V AS SELECT x FROM s.A;"}
    assert harvest_files(files).direct() == {("s.a.x", "s.v.x")}
    assert harvest_files({}, '[scripts]\n"pg/v*" = { dialect = "tsql" }').direct() == {("s.A.x", "s.V.x")}


@pytest.mark.parametrize("folder", ["db", "db/loads", "db/loads/a.sql", "./db/../db"])
@pytest.mark.parametrize("pattern", ["db/loads/*.sql", "loads/*.sql", "loads", "A.SQL", "./db/*", "db\\\\loads\\\\*"])
def test_a_pattern_matches_whichever_folder_is_harvested(harvest_files, folder, pattern):
    graph = harvest_files({"loads/a.sql": LOAD}, f'[scripts]\n"{pattern}" = "DW"', folder)
    assert (graph.direct(), graph.gaps()) == ({("DW.A.X", "DW.T.P")}, [])


def test_a_pattern_that_matches_nothing_is_reported(harvest_files):
    [gap] = harvest_files({"a.sql": LOAD}, '[scripts]\n"lods/*" = "DW"').gaps()
    assert '"lods/*"' in gap["detail"]


@pytest.mark.parametrize("setting", ['dialect = "cobol"', 'encoding = "klingon"', "preferred = 1", 'dialekt = "tsql"'])
def test_a_wrong_setting_is_an_error(harvest_files, setting):
    with pytest.raises(OdigraphError, match=setting.split()[0]):
        harvest_files({"a.sql": LOAD}, f'[scripts]\n"*.sql" = {{ {setting} }}')
