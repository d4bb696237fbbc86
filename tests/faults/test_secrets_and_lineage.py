"""Hiding passwords changes no edge, erases no name, and gives the same graph however the inputs arrive."""

import pytest

from odigraph_service.demo.estate import Estate
from tests.faults.forms import write_forms
from tests.harvesting import Harvested

LOAD = "insert into HR.PAY (ID) select ID from HR.STAFF"
PASTED = "begin open_portal('Zq7x9'); end;"


@pytest.fixture
def estate():
    estate = Estate()
    estate.server("DB", url="jdbc:oracle:thin:@db.example:1521/DB", user="HR")
    for table in ("HR.STAFF", "HR.PAY", "HR.PAY_NORTH", "SCOTT.STAFF", "SCOTT.PAY"):
        estate.table(table, "ID")
    return estate


@pytest.fixture
def harvested(tmp_path):
    def harvested(*inputs, store="store", **options):
        (tmp_path / store).mkdir(exist_ok=True)
        return Harvested(tmp_path / store, *inputs, **options)

    return harvested


def lineage(graph):
    edges = [(edge.link, {**edge.attributes, "options": None}) for edge in graph.edges]
    return list(graph.nodes), edges, [flow._replace(expression=None) for flow in graph.flows]


def code_of(graph, procedure):
    prefix = graph.node(procedure, "procedure").id.replace("procedure:", "step:procedure:")
    return graph.nodes[f"{prefix}|1"].code


def test_lineage_is_as_it_would_be_with_nothing_hidden(harvested, tmp_path, monkeypatch):
    write_forms(tmp_path / "in", 12, "mixed")
    hidden = harvested(tmp_path / "in")
    for name, stand_in in {
        "repository.normalising.redact": lambda text, _: text,
        "reading.files.redact": lambda text, _: text,
        "reading.cache.units.mask_named_values": lambda *_: None,
        "harvest.pipeline.without_secrets": lambda graph, *_: (graph, set()),
    }.items():
        monkeypatch.setattr(f"odigraph_loaders.{name}", stand_in)
    plain = harvested(tmp_path / "in", store="plain")
    assert str(plain.nodes).count("Zq7x") > 200
    assert len(hidden.flows) > 10
    assert lineage(hidden) == lineage(plain)


@pytest.mark.parametrize(
    ("technology", "code"),
    [
        ("ORACLE", "insert into scott.PAY (ID) select ID from scott.STAFF"),
        ("ORACLE", "begin execute immediate 'insert into ' || 'scott' || '.PAY select ID from scott.STAFF'; end;"),
        ("ORACLE", "insert into SCOTT.PAY (ID) select ID from #DW.CREDENTIALS"),
        ("OPERATING_SYSTEM", "U=scott\nsqlplus $U/$U@DB <<E\ninsert into PAY (ID) select ID from STAFF;\nE"),
        ("OPERATING_SYSTEM", "sqlplus -s /nolog @copy.sql scott scott"),
    ],
)
def test_a_name_that_is_also_a_password_stays(estate, harvested, tmp_path, technology, code):
    estate.variable("DB_PASSWORD", "scott")
    estate.variable("CREDENTIALS", "SCOTT.STAFF")
    estate.procedure("Copy").task(code, "HR", technology=technology)
    inputs = estate.write(tmp_path / "in")
    (inputs / "copy.sql").write_text("insert into &1..PAY (ID) select ID from &2..STAFF;\n")
    graph = harvested(inputs)
    assert graph.direct("Copy") == {("SCOTT.STAFF.ID", "SCOTT.PAY.ID")}
    assert code_of(graph, "Copy") == code
    assert graph.node("DB_PASSWORD").default == "REDACTED"


@pytest.mark.parametrize(
    ("password", "technology", "code", "kept"),
    [
        ("oracle", "OPERATING_SYSTEM", "/u01/app/oracle/bin/stats -v oracle", "/u01/app/oracle/bin/stats -v REDACTED"),
        ("manager", "ORACLE", "call manager.p('manager')", "call manager.p('REDACTED')"),
        ("old_1", "ORACLE", "-- delete from old_1; drop table old_1.a", None),
        ("it's 9", "ORACLE", "call p('it''s 9')", "call p('REDACTED')"),
        ("p@ss/9", "JYTHON", "get('k?q=p%40ss%2F9')", "get('k?q=REDACTED')"),
        ("x", "OPERATING_SYSTEM", "load.sh HR.PAY north /in/a.csv 20240131 $DAY #DW.DAY --fast -n 20 EUR", None),
        ("x", "OPERATING_SYSTEM", "load.sh east west east", "load.sh WITHHELD_1 WITHHELD_2 WITHHELD_1"),
        ("x", "OPERATING_SYSTEM", 'echo "Nothing was loaded"', None),
        ("x", "ORACLE", "select t.cmd from x t where t.sql like 'select%' and a\n!= 'other'", None),
        ("x", "MICROSOFT_SQL_SERVER", "declare\n@first varchar(10), @second integer", None),
        ("x", "OPERATING_SYSTEM", "hive -e \"load data inpath '/in' into table sales\"", None),
        ("x", "OPERATING_SYSTEM", "run.sh load load.ctl", "run.sh WITHHELD_1 load.ctl"),
        ("x", "SUNOPSIS_API", "OdiStartScen -SCEN_NAME=CHILD -DW.LoadMode=delta", None),
        ("default", "ORACLE", "call p('default')", None),
        ("x", "JYTHON", 'cursor.execute("delete from something")', None),
    ],
)
def test_what_is_left_of_a_command(estate, harvested, tmp_path, password, technology, code, kept):
    estate.variable("DB_PASSWORD", password)
    estate.procedure("Run").task(code, technology=technology)
    assert code_of(harvested(estate.write(tmp_path / "in")), "Run") == (kept or code)


def test_values_that_are_plainly_no_password_stay(estate, harvested, tmp_path):
    values = ["FULL", "north", "HR.PAY", "/in/sales", "2024-01-31", "1000", "true", "a = 1", "UTF-8", "#DW.V0", "||||"]
    for number, value in enumerate([*values, "tiger"]):
        estate.variable(f"V{number}", value)
    graph = harvested(estate.write(tmp_path / "in"))
    defaults = [graph.node(f"V{number}").default for number in range(len(values) + 1)]
    assert defaults == [*values, "WITHHELD_1"]


def test_a_word_that_a_secret_column_is_compared_with_stays_in_other_code(estate, harvested, tmp_path):
    report = "insert into HR.PAY (ID) select ID from HR.STAFF where state = 'expired'"
    estate.procedure("Purge", "delete from HR.STAFF where token = 'expired'", on="HR")
    estate.procedure("Report", report, on="HR")
    graph = harvested(estate.write(tmp_path / "in"))
    assert code_of(graph, "Purge") == "delete from HR.STAFF where token = 'REDACTED'"
    assert code_of(graph, "Report") == report


def test_diff_sees_a_value_that_its_name_explains_and_no_new_numbering(run, tmp_path):
    for store, partition, firsts in (("old", "P202401", []), ("new", "P202402", ["first"])):
        estate = Estate()
        variable, procedure = estate.variable("PARTITION_NAME", partition), estate.procedure("Load", options={"X": ""})
        for word in (*firsts, "east"):
            procedure.task(f"load.sh {word}", technology="OPERATING_SYSTEM", name=word.title())
        package = estate.package("Night")
        package.assign(variable, partition)
        package.step(procedure, options={"X": "west"})
        run("harvest", estate.write(tmp_path / store), "--store", f"{store}.db")
    printed = run("diff", "old.db", "new.db").out
    assert "default: P202401 → P202402" in printed
    assert "value: P202401 → P202402" in printed
    assert "step added: First" in printed
    assert "WITHHELD" not in printed


def test_diff_says_where_it_cannot_see_a_change(run, tmp_path):
    for word in ("east", "west"):
        estate = Estate()
        estate.procedure("Plain", "commit", on="HR")
        estate.procedure("Script").task(f"load.sh {word}", technology="OPERATING_SYSTEM")
        estate.variable("SIDE", word)
        estate.package("Caller").step(estate.procedure("Called", options={"X": ""}), options={"X": word})
        run("harvest", estate.write(tmp_path / word), "--store", f"{word}.db")
    assert "has changed, in: Caller, SIDE, Script." in " ".join(run("diff", "east.db", "west.db").out.split())


def test_a_secret_that_comes_or_goes_reaches_objects_that_did_not_change(estate, harvested, tmp_path):
    estate.procedure("Portal", PASTED, LOAD, on="HR")
    inputs = estate.write(tmp_path / "in")
    assert code_of(before := harvested(inputs), "Portal") == PASTED

    (inputs / "env.sh").write_text("export PORTAL_PASSWORD=Zq7x9\n")
    again = harvested(inputs)
    assert code_of(again, "Portal") == PASTED.replace("Zq7x9", "REDACTED")
    assert b"Zq7x9" not in b"".join(path.read_bytes() for path in (tmp_path / "store").rglob("*") if path.is_file())
    for name, files in {"forwards": sorted(inputs.iterdir()), "backwards": sorted(inputs.iterdir())[::-1]}.items():
        fresh = harvested(*files, store=name)
        assert (fresh.nodes, fresh.edges, fresh.flows) == (again.nodes, again.edges, again.flows)

    (inputs / "env.sh").unlink()
    assert harvested(inputs).nodes == before.nodes


def test_a_password_passed_by_position_to_a_harvested_routine_is_masked(estate, harvested, tmp_path):
    script = tmp_path / "fetch.sql"
    script.write_text(
        "create procedure hr.pull(p_site varchar2, n number(3, 1), p_password varchar2) is begin null; end;\n/\n"
    )
    estate.procedure("Pull", "begin hr.pull('Northern', least(1, 2), 'Zq7x9'); end;", on="HR")
    graph = harvested(estate.write(tmp_path / "in"), script)
    assert code_of(graph, "Pull") == "begin hr.pull('Northern', least(1, 2), 'REDACTED'); end;"
    assert "Zq7x9" not in repr(graph.nodes)
