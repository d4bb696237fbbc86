from tests.jobs.views import accesses, gaps


def test_a_variable_is_a_job_that_reads(estate, harvested):
    estate.variable("LAST", 7, query="select max(k) from s.a", on="S")
    graph = harvested(estate)
    attributes = graph.node("LAST").attributes
    assert (attributes["datatype"], attributes["default"]) == ("numeric", "7")
    assert accesses(graph, "LAST") == {("select", "S.A")}


def test_functions_and_sequences(estate, harvested):
    estate.function("TIDY($(a))", "trim($(a))")
    estate.sequence("NATIVE", on="S", native="SEQ_1")
    estate.sequence("KEPT").set(IndStd="0", LschemaName="S", SpcTab="c", SpcCol="v")
    estate.procedure("P", "insert into s.x (k) values (#DW.KEPT_NEXTVAL)", on="S")
    graph = harvested(estate)
    function = graph.node("TIDY").attributes
    assert (function["syntax"], function["implementations"]) == ("TIDY($(a))", {"ORACLE": "trim($(a))"})
    assert graph.node("NATIVE").native_name == "SEQ_1"
    assert accesses(graph, "NATIVE") == set()
    assert accesses(graph, "KEPT") == {("select", "S.C"), ("update", "S.C")}
    assert accesses(graph, "P") == {("select", "S.C"), ("update", "S.C"), ("insert", "S.X")}


def test_a_km_is_described_but_not_traced(estate, harvested):
    estate.km("IKM Mine", {"TRUNCATE": False}, "Ours").task("truncate table s.x", "S").set(KmVersion="3")
    estate.km("IKM Copy").task("truncate  table\ns.x", "S").set(IsSeeded=1)
    estate.km("LKM Locked").task("secret", encrypted=True)
    estate.procedure("P")
    graph = harvested(estate)
    mine, copy, locked = (graph.node(name).attributes for name in ("IKM Mine", "IKM Copy", "LKM Locked"))
    expected = {"type": "IKM", "tasks": 1, "options": {"TRUNCATE": "0"}, "description": "Ours", "version": "3"}
    assert {key: mine[key] for key in expected} == expected
    assert (copy["digest"], copy["seeded"]) == (mine["digest"], True)
    assert (locked["type"], locked["encrypted"], locked.get("digest")) == ("LKM", True, None)
    assert accesses(graph, "IKM Mine") == set()


def test_a_variable_that_was_not_harvested_is_one_gap(estate, harvested):
    estate.procedure("P", "insert into s.x (k) values (#DW.GONE)", on="S")
    assert gaps(harvested(estate)) == [("missing_object", "The variable #DW.GONE was not harvested")]
