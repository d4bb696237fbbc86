"""Each gap is closed by doing what `odigraph gaps` prints."""

import json
import re
import textwrap

import pytest

from odigraph.gap_reasons import Reason
from odigraph_service.demo.estate import Estate
from tests.command_line import output_of

BLANKS = {
    'source = "SCHEMA.TABLE.COLUMN"': 'source = "S.A.V"',
    'target = "SCHEMA.TABLE.COLUMN"': 'target = "S.X.V"',
    '"VALUE"': '"A"',
    '"ENCODING"': '"cp1251"',
    '"SERVER"': '"DB"',
    '"SERVER:SCHEMA"': '"DB:S"',
}
UNKNOWN_CALL = "begin vendor.load; end;"


class User:
    def __init__(self, folder, capsys):
        self.folder, self._capsys = folder, capsys
        self.estate = Estate()
        for name in "AX":
            self.estate.table(f"S.{name}", "K, V")

    def run(self, *arguments, status=0):
        return output_of(self._capsys, *arguments, status=status)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def harvest(self, toml=""):
        self.write("odigraph.toml", toml)
        (self.folder / "in").mkdir(exist_ok=True)
        self.estate.write(self.folder / "in/export.xml")
        return json.loads(
            self.run("harvest", "in", "--replace", "--keep-going", "--workers", 1, "--format", "json").out
        )

    def ask(self, *arguments):
        return json.loads(self.run(*arguments, "--format", "json").out)

    def printed_settings(self, *arguments):
        """As they are copied from the terminal, with the blanks filled in."""
        lines = re.findall(r"^    (?:\[.*|\S.* = .*)$", self.run("gaps", "--all", *arguments).out, re.MULTILINE)
        settings = textwrap.dedent("\n".join(lines))
        for blank, value in BLANKS.items():
            settings = settings.replace(blank, value)
        return settings


@pytest.fixture
def user(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return User(tmp_path, capsys)


def task(code, on="S", **details):
    return lambda user: user.estate.procedure('Load "ünï"\\').task(code, on, **details)


def file(name, text):
    return lambda user: user.write(f"in/{name}", text)


def both(*parts):
    return lambda user: [part(user) for part in parts]


def unknown_component(user):
    mapping = user.estate.mapping("Map")
    cube = mapping.component("CUBE", "N", mapping.source(user.estate.table("S.B", "K")))
    cube.attribute("K")
    mapping.target(user.estate.table("S.Y", "K"), cube, {"K": "N.K"})


def variable(user):
    user.estate.variable("SOURCE")


def second_server(user):
    user.estate.schema("FAR", server="OTHER")


def routine(name, table):
    return file(name, f"create procedure s.tidy as begin delete from s.{table}; end;\n/\n")


def scenario_copy(name, table, seed):
    def write(user):
        estate = Estate(seed=seed)
        estate.scenario("LOAD").task(f"delete from s.{table}", "S")
        (user.folder / "in").mkdir(exist_ok=True)
        estate.write(user.folder / "in" / name)

    return write


BY_SETTING = [
    (Reason.CONFLICTING_DEFINITIONS, both(routine("tidy.sql", "a"), routine("tidy_old.sql", "x"))),
    (Reason.CONFLICTING_DEFINITIONS, both(scenario_copy("dev.xml", "a", 1), scenario_copy("prod.xml", "x", 2))),
    (Reason.GUESSED_ENCODING, file("v.sql", "create view s.v as select k from s.заказы;".encode("cp1251"))),
    (Reason.UNMAPPED_SCHEMA, file("v.sql", "create view s.v as select k from &&sales..a;")),
    (Reason.UNPARSABLE, task("insert into s.x select from where (")),
    (Reason.UNSUPPORTED, task("OdiInvokeWebService -URL=x", None, technology="SUNOPSIS_API")),
    (Reason.TOO_LARGE, task(f"insert into s.x (k) select {'(' * 600}k{')' * 600} from s.a")),
    (Reason.ENCRYPTED, task("a8yXk2", encrypted=True)),
    (Reason.DYNAMIC_SQL, task("declare q long; begin select v into q from s.a; execute immediate q; end;")),
    (Reason.UNRESOLVED_VARIABLE, both(variable, task("insert into s.x select k, v from s.#DW.SOURCE"))),
    (Reason.UNRESOLVED_VARIABLE, both(variable, task("OdiFileDelete -FILE=/in/#SOURCE", None))),
    (Reason.UNRESOLVED_VARIABLE, both(variable, task("begin delete from s.#DW.SOURCE; end;"))),
    (Reason.UNRESOLVED_TEMPLATE, task("insert into s.x select <%=Helper.columns()%> from s.a")),
    (Reason.UNKNOWN_ROUTINE, task(UNKNOWN_CALL)),
    (Reason.UNKNOWN_COLUMNS, task("insert into s.x select * from s.new")),
    (Reason.AMBIGUOUS_COLUMN, task("insert into s.x (k) select n from s.one, s.two")),
    (Reason.UNRESOLVED_COLUMN, task("insert into s.x (k) select missing from (select k from s.a)")),
    (Reason.UNKNOWN_LINK, task("insert into s.x (k) select k from s.a@far.example.com")),
    (Reason.UNKNOWN_COMPONENT, unknown_component),
    (Reason.OS_COMMAND, task("/opt/load.sh", None, technology="OPERATING_SYSTEM")),
    (Reason.SCRIPT, task("load()", None, technology="JAVASCRIPT")),
    (Reason.MISSING_OBJECT, task("OdiStartScen -SCEN_NAME=GONE -SCEN_VERSION=001", None)),
    (Reason.UNMAPPED_SCHEMA, task("delete from a", "NOWHERE")),
    (Reason.UNMAPPED_SCHEMA, both(second_server, file("[old] load.sql", "insert into n (k) select k from m;"))),
]
BY_INPUT = [
    (
        Reason.AMBIGUOUS_TABLE,
        file("fill.sql", "create procedure t.fill as begin insert into t.y (k) select k from a; end;\n/\n"),
        "the synonym that the gap gives",
        lambda user: user.write("in/a.sql", re.search("CREATE SYNONYM [^;]+;", user.ask("gaps")[0]["detail"])[0]),
    ),
    (
        Reason.UNKNOWN_ROUTINE,
        task("begin s.tidy; end;"),
        "add its .sql",
        file("tidy.sql", "create procedure s.tidy as begin delete from s.a; end;\n/\n"),
    ),
    (
        Reason.UNKNOWN_COLUMNS,
        task("insert into s.x select * from s.new"),
        "the CREATE TABLE of S.NEW",
        file("new.sql", "create table s.new (k int, v int);"),
    ),
    (
        Reason.AMBIGUOUS_COLUMN,
        task("insert into s.x (k) select n from s.one, s.two"),
        "the CREATE TABLE of S.ONE, S.TWO",
        file("new.sql", "create table s.one (n int);\ncreate table s.two (m int);"),
    ),
    (
        Reason.OS_COMMAND,
        task("/opt/load.sh", None, technology="OPERATING_SYSTEM"),
        "Harvest the script",
        file("load.sh", "#!/bin/sh\ncp /in/a.csv /out/a.csv\n"),
    ),
    (
        Reason.MISSING_OBJECT,
        task("OdiStartScen -SCEN_NAME=GONE -SCEN_VERSION=001", None),
        "Export the missing object",
        lambda user: user.estate.scenario("GONE").task("delete from s.a", "S"),
    ),
    (
        Reason.BAD_FILE,
        file("cut.xml", '<?xml version="1.0"?>\n<SunopsisExport><Object'),
        "Export the file again",
        lambda user: user.estate.write(user.folder / "in/cut.xml"),
    ),
]


@pytest.mark.parametrize(("reason", "make"), BY_SETTING)
def test_the_printed_setting_closes_the_gap(user, reason, make):
    make(user)
    user.harvest()
    assert reason in {gap["reason"] for gap in user.ask("gaps")}
    summary = user.harvest(user.printed_settings("--reason", reason))
    assert user.ask("gaps") == []
    assert (summary["coverage"]["gap"], summary["counts"].get("gap")) == (0, None)


@pytest.mark.parametrize(("reason", "make", "words", "supply"), BY_INPUT)
def test_the_printed_input_closes_the_gap(user, reason, make, words, supply):
    make(user)
    user.harvest()
    assert [(gap["reason"], words in gap["remedy"]) for gap in user.ask("gaps")] == [(reason, True)]
    supply(user)
    user.harvest()
    assert user.ask("gaps") == []


def test_an_object_that_odigraph_fails_on_is_closed_as_a_whole(user, monkeypatch):
    user.estate.procedure("Load", UNKNOWN_CALL, on="S")
    monkeypatch.setattr("odigraph_loaders.sources.jobs.loader.record_steps", None)
    user.harvest()
    assert [gap["reason"] for gap in user.ask("gaps")] == [Reason.INTERNAL_ERROR]
    summary = user.harvest(user.printed_settings())
    assert (user.ask("gaps"), summary["coverage"]["gap"], summary["coverage"]["declared"]) == ([], 0, 1)


def test_every_reason_has_its_remedy_followed_here():
    assert {case[0] for case in (*BY_SETTING, *BY_INPUT)} | {Reason.INTERNAL_ERROR} == set(Reason)


def declared(job, step, rest='source = "S.A.V"\ntarget = "S.X.V"'):
    return f'[[flows.declared]]\njob = "{job}"\nstep = "{step}"\n{rest}\n'


def test_a_declaration_closes_its_own_step_only_and_counts_as_declared(user):
    user.estate.procedure(
        "Load", f"begin execute immediate 'truncate table s.x'; {UNKNOWN_CALL} end;", UNKNOWN_CALL, on="S"
    )
    user.estate.procedure("Other", UNKNOWN_CALL, on="S")
    summary = user.harvest(declared("load", "task 1"))
    assert {(gap["job"], gap["step"]) for gap in user.ask("gaps")} == {("Load", "Task 2"), ("Other", "Task 1")}
    assert summary["coverage"] == {"traced": 0, "irrelevant": 0, "gap": 2, "declared": 1}
    assert [(flow["step"], flow["confidence"]) for flow in user.ask("export", "flows")] == [("Task 1", "declared")]
    writes = [edge["attributes"] for edge in user.ask("export", "graph")["edges"] if edge["relation"] == "writes"]
    assert [write["operation"] for write in sorted(writes, key=lambda write: write["order"])] == ["truncate", "insert"]


def test_namesakes_are_refused_and_the_printed_spelling_tells_them_apart(user):
    for folder in ("North", "South"):
        user.estate.folder(folder)
        user.estate.procedure("Load").task(UNKNOWN_CALL, "S", name="Call").task(UNKNOWN_CALL, "S", name="Call")
    user.harvest()
    first, *others = user.ask("gaps")
    user.write("odigraph.toml", declared("Load", "Call"))
    assert "could mean 4 steps" in user.run("harvest", "in", status=2).err
    user.harvest(re.sub(r"source = (?s:.*)", "moves_data = false", first["toml"]))
    assert [gap["id"] for gap in user.ask("gaps")] == [gap["id"] for gap in others]


@pytest.mark.parametrize(
    "toml", [declared("Load", "Task 9"), declared("Load", "Task 1", 'source = "SCHEMA.TABLE.COLUMN"\ntarget = "S.X.V"')]
)
def test_a_declaration_that_names_nothing_closes_nothing(user, toml):
    user.estate.procedure("Load", UNKNOWN_CALL, on="S")
    user.harvest(toml)
    assert {gap["reason"] for gap in user.ask("gaps")} == {"unknown_routine", "missing_object"}


def test_a_step_without_flows_must_say_that_it_moves_no_data(user):
    user.write("odigraph.toml", declared("Load", "Task 1", ""))
    assert "moves_data" in user.run("harvest", "in", status=2).err


def test_gaps_with_one_cause_are_one_entry(user):
    variable(user)
    for number in range(3):
        user.estate.procedure(f"Load {number}", UNKNOWN_CALL, "delete from s.#SOURCE", on="S")
    user.estate.procedure("Tidy", "OdiFileDelete -FILE=/in/#SOURCE")
    user.harvest()
    text = user.run("gaps").out
    assert text.startswith("7 gaps, with 2 causes")
    assert "unresolved_variable in 4 places" in text
    assert (text.count("VENDOR.LOAD"), text.count("[variables]")) == (1, 1)


def test_a_pattern_that_matches_nothing_is_to_be_corrected(user):
    user.harvest('[scripts]\n"lods/*" = "DB:S"')
    assert "Correct the pattern" in user.run("gaps").out
