"""Where scripts leave a choice, every candidate is followed and a gap says so."""

import pytest

ROUTINE = (
    "CREATE OR REPLACE PROCEDURE dw.fill (e INT) IS BEGIN INSERT INTO dw.{0} (p, q) SELECT x, e FROM stg.{1}; END;"
)
PACKAGE = """CREATE PACKAGE BODY dw.loads IS CURSOR c IS SELECT x FROM stg.{1};
    PROCEDURE fill (e INT) IS BEGIN FOR r IN c LOOP INSERT INTO dw.{0} (p, q) VALUES (r.x, e); END LOOP; END; END;"""
CALLER = "BEGIN FOR r IN (SELECT id FROM ctl.runs) LOOP {}(r.id); END LOOP; END;"


def reasons(graph):
    return sorted(gap["reason"] for gap in graph.gaps())


def confidences(graph):
    return {flow.confidence for flow in graph.flows}


@pytest.mark.parametrize(("code", "name"), [(ROUTINE, "dw.fill"), (PACKAGE, "dw.loads.fill")])
def test_two_definitions_are_both_traced_until_a_setting_picks_one(harvest_files, code, name):
    files = {"p.sql": code.format("t", "a"), "old/p.sql": code.format("u", "b"), "run.sql": CALLER.format(name)}
    graph = harvest_files(files)
    assert graph.direct(name.upper()) == {("STG.A.X", "DW.T.P"), ("STG.B.X", "DW.U.P")}
    assert graph.direct("run.sql") == {("CTL.RUNS.ID", "DW.T.Q"), ("CTL.RUNS.ID", "DW.U.Q")}
    assert confidences(graph) == {"inferred"}
    [gap] = graph.gaps()
    assert (gap["reason"], "old/p.sql and p.sql" in gap["detail"]) == ("conflicting_definitions", True)

    graph = harvest_files({}, '[scripts]\n"p.sql" = { preferred = true }')
    assert graph.direct() == {("STG.A.X", "DW.T.P"), ("CTL.RUNS.ID", "DW.T.Q")}
    assert (confidences(graph), reasons(graph)) == ({"exact"}, [])


def test_two_definitions_of_a_view(harvest_files):
    view = "CREATE VIEW dw.v AS SELECT x FROM stg.{};"
    graph = harvest_files({"a.sql": view.format("a"), "b.sql": view.format("b")})
    assert graph.direct() == {("STG.A.X", "DW.V.X"), ("STG.B.X", "DW.V.X")}
    assert (confidences(graph), reasons(graph)) == ({"inferred"}, ["conflicting_definitions"])
    graph = harvest_files({}, '[scripts]\n"a.sql" = { preferred = false }')
    assert (graph.direct(), reasons(graph)) == ({("STG.B.X", "DW.V.X")}, [])


def test_copies_that_differ_only_in_layout_are_one_definition(harvest_files):
    code = ROUTINE.format("t", "a")
    copy = code.lower().replace("or replace procedure dw.fill", 'procedure "DW"."FILL" -- A copy\n')
    graph = harvest_files({"a.sql": code, "b.sql": copy})
    assert (confidences(graph), reasons(graph)) == ({"exact"}, [])


def test_a_script_runs_the_definition_that_it_has_reached(harvest_files):
    parts = ROUTINE.format("t", "a"), CALLER.format("dw.fill"), ROUTINE.format("u", "b")
    graph = harvest_files({"a.sql": "\n/\n".join(parts)})
    assert {target for source, target in graph.direct() if source == "CTL.RUNS.ID"} == {"DW.T.Q"}
    assert graph.direct("DW.FILL") == {("STG.B.X", "DW.U.P")}


def test_a_file_sees_its_own_table_and_then_the_nearest(harvest_files):
    graph = harvest_files(
        {
            "one/a.sql": "CREATE TABLE w (k INT, n INT);\nCREATE VIEW v (p, q) AS SELECT * FROM w;",
            "two/b.sql": "CREATE TABLE w (n INT, k INT);\nINSERT INTO w SELECT x, y FROM b;\n"
            "ALTER TABLE w ADD m INT;\nINSERT INTO w SELECT 1, 2, z FROM b;",
        }
    )
    assert graph.direct() == {("W.K", "V.P"), ("W.N", "V.Q"), ("B.X", "W.N"), ("B.Y", "W.K"), ("B.Z", "W.M")}
    assert reasons(graph) == []
    graph = harvest_files({"one/c.sql": "INSERT INTO w SELECT x, y FROM c;"})
    assert graph.direct("one/c.sql") == {("C.X", "W.K"), ("C.Y", "W.N")}
    assert reasons(graph) == ["conflicting_definitions"]


def test_a_name_that_only_another_schema_has(harvest_files):
    code = """CREATE TABLE lz.visits (v INT); CREATE TABLE cz.clean (v INT); CREATE TABLE lz.tally (n INT);
        CREATE PROCEDURE cz.load IS BEGIN
          INSERT INTO clean SELECT * FROM visits;
          FOR r IN (SELECT v FROM visits) LOOP INSERT INTO tally (n) VALUES (r.v); END LOOP;
        END;"""
    graph = harvest_files({"all.sql": code})
    assert graph.direct() == {(f"{s}.VISITS.V", t) for s in ("LZ", "CZ") for t in ("CZ.CLEAN.V", "CZ.TALLY.N")}
    assert (confidences(graph), reasons(graph)) == ({"inferred"}, ["ambiguous_table"] * 2)
    assert ("ambiguous_table", "LZ.TALLY") in graph.related("mentions")

    graph = harvest_files({"synonyms.sql": "\n".join(gap["detail"].rpartition(": ")[2] for gap in graph.gaps())})
    assert graph.direct() == {("LZ.VISITS.V", "CZ.CLEAN.V"), ("LZ.VISITS.V", "LZ.TALLY.N")}
    assert (confidences(graph), reasons(graph)) == ({"exact"}, [])


def test_untraced_code_mentions_the_table_that_only_another_schema_has(harvest_files):
    code = "CREATE TABLE lz.visits (v INT);\nCREATE PROCEDURE cz.p IS BEGIN DELETE FROM visits WHERE WHERE; END;"
    assert harvest_files({"a.sql": code}).related("mentions") == {("unparsable", "LZ.VISITS")}


def test_a_procedure_that_only_another_schema_has(harvest_files):
    graph = harvest_files({"p.sql": ROUTINE.format("t", "a"), "run.sql": "CONNECT etl\n" + CALLER.format("fill")})
    assert (graph.direct("run.sql"), graph.related("runs")) == ({("CTL.RUNS.ID", "DW.T.Q")}, {("run.sql", "DW.FILL")})
    [gap] = graph.gaps()
    graph = harvest_files({"synonym.sql": gap["detail"].rpartition(": ")[2]})
    assert (len(graph.direct("run.sql")), confidences(graph), reasons(graph)) == (1, {"exact"}, [])


@pytest.mark.parametrize("login", ["", "ALTER SESSION SET CURRENT_SCHEMA = dw;\n"])
def test_a_target_named_like_its_source_is_another_table(harvest_files, login):
    load = login + "INSERT INTO orders (id) SELECT id FROM stg.orders;"
    graph = harvest_files({"a.sql": "CREATE TABLE stg.orders (id INT);", "b.sql": load})
    assert (graph.direct(), reasons(graph)) == ({("STG.ORDERS.ID", "DW.ORDERS.ID" if login else "ORDERS.ID")}, [])


def test_a_folder_stands_for_the_schema_that_the_code_names(harvest_files):
    files = {
        "sales/tables/orders.sql": "CREATE TABLE orders (id INT);\nINSERT INTO orders SELECT x FROM stg.a;",
        "report.sql": "CREATE VIEW mart.v AS SELECT * FROM sales.orders;",
    }
    graph = harvest_files(files)
    assert graph.direct() == {("STG.A.X", "SALES.ORDERS.ID"), ("SALES.ORDERS.ID", "MART.V.ID")}
    [gap] = graph.gaps()
    assert gap["reason"] == "unmapped_schema"
    graph = harvest_files({}, f'[scripts]\n"{gap["file"]}" = "SALES"')
    assert (len(graph.direct()), confidences(graph), reasons(graph)) == (2, {"exact"}, [])


@pytest.mark.parametrize(
    ("code", "schema"),
    [
        ("CREATE VIEW dw.v AS SELECT x FROM &&src..a;", "&SRC"),
        ('CREATE VIEW dw.v AS SELECT x FROM "&&src".a;', "&SRC"),
        ("INSERT INTO dw.v (x) SELECT x FROM &src_owner.a;", "&SRC_OWNER"),
        ("CONNECT &src/&word\nINSERT INTO dw.v (x) SELECT x FROM a;", "&SRC"),
        ("ALTER SESSION SET CURRENT_SCHEMA = &src;\nINSERT INTO dw.v (x) SELECT x FROM a;", "&SRC"),
        ("CREATE PROCEDURE &src..p IS BEGIN INSERT INTO dw.v (x) SELECT x FROM a; END;", "&SRC"),
    ],
)
def test_a_substitution_variable_is_a_schema_until_an_alias_names_it(harvest_files, code, schema):
    graph = harvest_files({"a.sql": code})
    assert graph.direct() == {(f"{schema}.A.X", "DW.V.X")}
    assert [gap["subject"] for gap in graph.gaps()] == [schema]
    graph = harvest_files({}, f'[aliases.schemas]\n"{schema}" = "STG"')
    assert (graph.direct(), reasons(graph)) == ({("STG.A.X", "DW.V.X")}, [])


def test_no_placeholder_reaches_the_graph(harvest_files):
    code = """SPOOL &log
        CREATE TABLE t_&n (a VARCHAR2(&size));
        CREATE VIEW v_&n AS SELECT x + &step y FROM a_&n;
        CREATE PROCEDURE p_&n IS BEGIN INSERT INTO t (a) SELECT x * &step FROM a; DELETE FROM t_&n; END;
/
        BEGIN EXECUTE IMMEDIATE 'CREATE TABLE s_' || TO_CHAR(SYSDATE) || ' AS SELECT x FROM a'; END;
/
        @&next"""
    graph = harvest_files({"a.sql": code})
    assert ("A.X", "T.A") in graph.direct()
    assert "ODIPASTE" not in repr((graph.nodes, graph.edges, graph.flows)).upper()
    assert not [node for node in graph.nodes.values() if "{" in node.name]


@pytest.mark.parametrize("encoding", ["cp1251", "koi8_r"])
def test_a_guessed_encoding_is_a_gap_where_it_decides_a_name(harvest_files, encoding):
    files = {
        "named.sql": "CREATE VIEW dw.v AS SELECT id FROM stg.заказы;".encode(encoding),
        "comment.sql": "-- заказы\nCREATE VIEW dw.w AS SELECT id FROM stg.a WHERE k = 'да';".encode(encoding),
        "unicode.sql": "CREATE VIEW dw.x AS SELECT id FROM stg.заказы;",
    }
    assert [(gap["reason"], gap["file"]) for gap in harvest_files(files).gaps()] == [("guessed_encoding", "named.sql")]
    graph = harvest_files({}, f'[scripts]\n"*" = {{ encoding = "{encoding}" }}')
    assert {target for source, target in graph.direct() if source == "STG.ЗАКАЗЫ.ID"} == {"DW.V.ID", "DW.X.ID"}
    assert reasons(graph) == []


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_sql_that_cannot_be_read_as_text_is_a_gap(harvest_files, encoding):
    view = "CREATE VIEW dw.v AS SELECT id FROM stg.a;"
    graph = harvest_files({"wide.sql": view.encode(encoding), "control01.ctl": bytes(100) + b"x", "plain.sql": view})
    [gap] = graph.gaps()
    assert gap["reason"] == "bad_file"
    assert gap["detail"].startswith("wide.sql is not text, or is UTF-16")
