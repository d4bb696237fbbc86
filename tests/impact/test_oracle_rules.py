"""The rules of Oracle that decide how far a PL/SQL block gets, and what it leaves behind."""

import pytest
from msgspec.structs import replace

import odigraph
from odigraph_service.demo.estate import Estate
from tests.graphs import Sketch, effects, step
from tests.harvesting import Harvested

TRUNCATE = "execute immediate 'truncate table DW.T';"
FILL = "insert into DW.T select * from STG.GOOD;"
STATIC = "insert into DW.U select * from STG.GONE;"
DYNAMIC = "execute immediate 'insert into DW.U select * from STG.GONE';"
CATCH = "exception when others then null;"

# Each case gets a table DW.T and a dropped table STG.GONE of its own: its tasks, its stored code, and the effects.
CASES = {
    "static SQL keeps the whole block from starting": ([f"begin {TRUNCATE} {STATIC} {FILL} end;"], "", "fails stale"),
    "no handler catches that": ([f"begin {TRUNCATE} {STATIC} {FILL} {CATCH} end;"], "", "fails stale"),
    "dynamic SQL fails when it is reached": ([f"begin {TRUNCATE} {DYNAMIC} {FILL} end;"], "", "fails emptied"),
    "a statement before the block has run": (
        [f"truncate table DW.T;\nbegin {STATIC} {FILL} end;"],
        "",
        "fails emptied",
    ),
    "an earlier block has run": ([f"begin {TRUNCATE} end;\n/\nbegin {STATIC} {FILL} end;"], "", "fails emptied"),
    "a delete is rolled back": ([f"begin delete from DW.T; {DYNAMIC} {FILL} end;"], "", "fails stale"),
    "unless it was committed": ([f"begin delete from DW.T;\ncommit;\n{DYNAMIC} {FILL} end;"], "", "fails emptied"),
    "or DDL committed it": (
        [f"begin delete from DW.T; execute immediate 'truncate table DW.U'; {DYNAMIC} {FILL} end;"],
        "",
        "fails emptied",
    ),
    "or a handler commits it": (
        [f"begin delete from DW.T;\n{DYNAMIC}\n{FILL}\nexception when others then commit; raise; end;"],
        "",
        "fails emptied",
    ),
    "a commit that is never reached keeps nothing": (
        [f"begin delete from DW.T; -- commit later\n{DYNAMIC}\n{FILL}\ncommit; end;"],
        "",
        "fails stale",
    ),
    "a load is rolled back, and its truncate is not": (
        [f"begin {TRUNCATE} {FILL} {DYNAMIC} end;"],
        "",
        "fails emptied",
    ),
    "a committed load stands": ([f"begin {TRUNCATE}\n{FILL}\ncommit;\n{DYNAMIC} end;"], "", "fails -"),
    "a called routine's load is rolled back too": (
        ["truncate table DW.T", f"begin DW.FILL_#; {DYNAMIC} end;"],
        f"create procedure DW.FILL_# is begin {FILL} end;",
        "fails emptied",
    ),
    "a routine's own commit keeps its caller's work": (
        ["truncate table DW.T", f"begin {FILL} DW.SAVE_#; {DYNAMIC} end;"],
        "create procedure DW.SAVE_# is begin update STG.GOOD set ID = 1;\ncommit; end;",
        "fails -",
    ),
    "a caught error rolls nothing back": (
        [f"begin DW.HALF_#; {CATCH} end;"],
        f"create procedure DW.HALF_# is begin delete from DW.T; {DYNAMIC} {FILL} end;",
        "silent emptied",
    ),
    "a caught error skips the rest of its block": (
        [f"begin {TRUNCATE} begin {DYNAMIC} {FILL} {CATCH} end; end;"],
        "",
        "silent emptied",
    ),
    "and nothing after that block": (
        [f"begin {TRUNCATE} begin {DYNAMIC} {CATCH} end; begin {FILL} {CATCH} end; end;"],
        "",
        "silent -",
    ),
    "a block that calls an invalid routine is invalid": (
        [f"begin {TRUNCATE} DW.OUTER_#; {FILL} {CATCH} end;"],
        f"create procedure DW.INNER_# is begin {STATIC} end;\n/\ncreate procedure DW.OUTER_# is begin INNER_#; end;",
        "fails stale",
    ),
    "an invalid package body fails each of its callers as they run": (
        [f"begin {TRUNCATE} DW.PACK_#.SOUND; {CATCH} end;"],
        f"create package body DW.PACK_# is procedure BAD is begin {STATIC} end;\n"
        f"procedure SOUND is begin {FILL} end; end;",
        "silent emptied",
    ),
    "dynamic SQL leaves the package valid": (
        ["begin DW.PACK_#.SOUND; end;"],
        f"create package body DW.PACK_# is procedure BAD is begin {DYNAMIC} end;\n"
        f"procedure SOUND is begin {FILL} end; end;",
        "- -",
    ),
    "a broken trigger fails its insert, which a handler can catch": (
        [f"begin {TRUNCATE} {FILL} {CATCH} end;"],
        "create trigger DW.NOTE_# after insert on DW.T for each row begin insert into STG.GONE values (:new.ID); end;",
        "silent emptied",
    ),
    "a view fails with the view under it": (
        ["truncate table DW.T", "insert into DW.T select * from DW.TOP_#"],
        "create view DW.LOW_# as select ID from STG.GONE;\ncreate view DW.TOP_# as select * from DW.LOW_#;",
        "fails emptied",
    ),
    "a materialized view keeps its rows": (
        ["truncate table DW.T", "insert into DW.T select * from DW.KEPT_#"],
        "create materialized view DW.KEPT_# as select ID from STG.GONE;",
        "- stale",
    ),
    "a view is invalid with its function": (
        [f"begin {TRUNCATE} insert into DW.T select * from DW.V_#; end;"],
        "create function DW.F_# return number is n number; begin select max(ID) into n from STG.GONE; return n; end;"
        "\n/\ncreate view DW.V_# as select DW.F_#() ID from STG.GOOD;",
        "fails stale",
    ),
    "a view on a packaged function fails only when it is read": (
        [f"begin {TRUNCATE} insert into DW.T select * from DW.W_#; end;"],
        "create package body DW.PACK_# is function F return number is n number; begin select max(ID) into n from "
        "STG.GONE; return n; end; end;\n/\ncreate view DW.V_# as select DW.PACK_#.F() ID from STG.GOOD;\n"
        "create view DW.W_# as select ID from DW.V_#;",
        "fails emptied",
    ),
}


def numbered(text, number):
    return text.replace("_#", f"_{number}").replace("DW.T", f"DW.T{number}_").replace("STG.GONE", f"STG.GONE{number}")


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    folder, estate, scripts = tmp_path_factory.mktemp("rules"), Estate(), []
    for table in ("STG.GOOD", "DW.U"):
        estate.table(table, "ID")
    for number, (tasks, stored, _) in enumerate(CASES.values()):
        for table in ("DW.T", "STG.GONE"):
            estate.table(numbered(table, number), "ID")
        estate.procedure(f"JOB{number}", *(numbered(task, number) for task in tasks), on="DW")
        scripts += [numbered(stored, number) + "\n/\n"] if stored else []
    (folder / "code.sql").write_text("".join(scripts))
    return odigraph.open(Harvested(folder, estate.write(folder / "export.xml"), folder / "code.sql").location)


@pytest.mark.parametrize("case", CASES)
def test_the_job_and_its_table(graph, case):
    number = list(CASES).index(case)
    found = effects(graph.impact(f"STG.GONE{number}"))
    assert " ".join(found.get(name, "-") for name in (f"JOB{number}", f"DW.T{number}_")) == CASES[case][2]


def test_a_block_that_calls_a_dropped_routine_does_not_start(graph):
    number = list(CASES).index("a caught error rolls nothing back")
    assert effects(graph.impact(f"DW.HALF_{number}"))[f"JOB{number}"] == "fails"


def test_a_routine_fails_for_the_statement_of_another_in_its_package(graph):
    number = list(CASES).index("an invalid package body fails each of its callers as they run")
    [sound] = (item for item in graph.impact(f"STG.GONE{number}").affected if item.name.endswith(".SOUND"))
    assert [(link.cause, link.target.name.rpartition(".")[2]) for link in sound.via] == [
        ("reads", "BAD"),
        ("compiled_with", "SOUND"),
    ]


@pytest.mark.parametrize(
    ("between", "effect"),
    [
        ("commit;", "emptied"),
        ("x := '--'; commit;", "emptied"),
        ("/* commit; */", "stale"),
        ("x := 'a commit';", "stale"),
    ],
)
def test_only_a_commit_in_code_keeps_a_delete(tmp_path, between, effect):
    sketch = Sketch()
    block = {"block": 1, "dynamic": True}
    sketch.job("procedure:P", step("delete D.A; insert D.A < S.T", access=block, code=f"delete D.A;\n{between}"))
    sketch.edges = [
        replace(edge, clears=True) if getattr(edge, "operation", None) == "delete" else edge for edge in sketch.edges
    ]
    assert effects(sketch.open(tmp_path).impact("S.T"))["D.A"] == effect
