"""Fixes that can be pasted, and the schedules and reports that a change breaks."""

import pytest

import odigraph
from odigraph import ids
from odigraph.config import load_config
from odigraph_service.demo.estate import Estate, schedule
from tests.graphs import Sketch, effects, item, step
from tests.harvesting import Harvested

FILES = {
    "objects.sql": "create synonym DW.FEED for STG.FED;\ncreate synonym DW.ALIAS for DW.FEED;\n"
    "create public synonym SHARED for STG.OPEN;\ncreate view DW.ON_HARD as select ID from STG.HARD;",
    "crontab": "0 6 * * * startscen.sh PLAIN 001 GLOBAL\n# 0 7 * * * startscen.sh PLAIN 001 GLOBAL\n",
    "odigraph.toml": '[[consumers]]\nname = "Board"\ntype = "report"\nreads = ["DW.T.V"]\n'
    '[[consumers]]\nname = "Totals"\nreads = ["DW.ON_HARD.ID"]\n',
}


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    folder, estate = tmp_path_factory.mktemp("fixes"), Estate()
    tables = {name: estate.table(name, "ID, V") for name in ("STG.HARD", "STG.FED", "STG.OPEN", "DW.T", "SRC.MAPPED")}
    for name in ("LOG.NAMED", "STG.STARRED", "DW.BY_POSITION"):
        estate.table(name, "ID, V")
    estate.files("OUT", "/data/out").table("REPORT", "ID", resource="report.csv")
    copy = "insert into DW.T (ID, V)\nselect ID, V from {}".format
    estate.procedure("Hard", copy("STG.HARD"), on="DW")
    estate.scenario(estate.procedure("Synonym", copy("ALIAS"), copy("SHARED"), on="DW"))
    estate.scenario(estate.procedure("Logical", copy('<%=odiRef.getObjectName("L", "NAMED", "LOG", "D")%>'), on="DW"))
    estate.procedure("Star", "insert into DW.T (ID, V) select * from STG.STARRED", on="DW")
    estate.procedure("Position", "insert into DW.BY_POSITION select ID, V from DW.T", on="DW")
    estate.procedure("Source").task(
        "insert into DW.T (ID) values (:ID)", "DW", source="select ID from STG.HARD", source_on="DW"
    )
    estate.procedure("Tidy").task(
        "OdiFileCopy -FILE=/data/out/report.csv -TOFILE=/data/old.csv", technology="SUNOPSIS_API"
    )
    mapping = estate.mapping("Mapped")
    mapping.target(tables["DW.T"], mapping.source(tables["SRC.MAPPED"], "M"), {"V": "M.V"})
    estate.scenario(mapping)
    plain = estate.scenario(estate.procedure("Plain", "delete from DW.T", on="DW"))
    schedule(plain, "02:00")
    estate.load_plan("NIGHT", plain)
    estate.write(folder / "in")
    for name, text in FILES.items():
        (folder / "in" / name).write_text(text)
    return odigraph.open(Harvested(folder, folder / "in", config=load_config(folder / "in" / "odigraph.toml")).location)


HARD = "Edit procedure Hard, step 'Task 1', line 2: "
REGENERATE = "Regenerate the scenario once its design is fixed."


@pytest.mark.parametrize(
    ("question", "job", "fix"),
    [
        ("STG.HARD move ARC", "Hard", f"{HARD}change STG.HARD to ARC.HARD."),
        ("STG.HARD move ARC.hard", "Hard", f"{HARD}change STG.HARD to ARC.hard."),
        ("STG.HARD move HARD", "Hard", f"{HARD}change STG.HARD to HARD.HARD."),
        ("STG.HARD move ARC.OLD", "Hard", f"{HARD}change STG.HARD to ARC.OLD."),
        ("STG.HARD move", "Hard", f"{HARD}change STG.HARD to its new place."),
        ("STG.HARD rename", "Hard", f"{HARD}change STG.HARD to its new name."),
        ("STG.HARD rename SOFT", "Hard", f"{HARD}change STG.HARD to STG.SOFT."),
        ("schema:STG move ARC", "Hard", f"{HARD}change STG.HARD to ARC.HARD."),
        ("schema:STG rename ARC", "Hard", f"{HARD}change STG.HARD to ARC.HARD."),
        ("STG.HARD.V rename W", "Hard", f"{HARD}change column STG.HARD.V to W."),
        ("STG.HARD.V rename STG.HARD.W", "Hard", f"{HARD}change column STG.HARD.V to W."),
        ("STG.HARD.V move STG.OTHER", "Hard", f"{HARD}change STG.HARD.V to STG.OTHER.V."),
        ("STG.HARD.V move STG.OTHER.W", "Hard", f"{HARD}change STG.HARD.V to STG.OTHER.W."),
        ("STG.HARD drop", "Hard", f"{HARD}remove or replace its use of STG.HARD."),
        ("STG.HARD drop", "Source", "Edit procedure Source, step 'Task 1', command on source, line 1: remove or"),
        ("STG.FED move ARC", "Synonym", "Change the synonym: create or replace synonym DW.FEED for ARC.FED;"),
        ("STG.FED rename", "SYNONYM@001", "Change the synonym: create or replace synonym DW.FEED for NEW_NAME;"),
        ("STG.OPEN rename X", "Synonym", "Change the synonym: create or replace public synonym SHARED for STG.X;"),
        (
            "STG.FED.V rename W",
            "Synonym",
            "Edit procedure Synonym, step 'Task 1', line 2: change column STG.FED.V to W.",
        ),
        ("STG.FED drop", "Synonym", "Drop synonym DW.FEED, which points at STG.FED. Edit procedure Synonym, step"),
        ("STG.FED.V drop", "SYNONYM@001", REGENERATE),
        ("LOG.NAMED move ARC", "Logical", "Give the tasks that name LOG.NAMED a logical schema that maps to ARC, or"),
        (
            "LOG.NAMED move ARC.X",
            "Logical",
            "logical schema LOG there. Edit procedure Logical, step 'Task 1', line 2: ",
        ),
        ("LOG.NAMED move", "Logical", "that maps to its new schema, or point logical schema LOG there."),
        ("schema:LOG move ARC", "LOGICAL@001", " at ARC in the topology."),
        ("schema:LOG move", "Logical", " at the new schema in the topology."),
        (
            "SRC.MAPPED move ARC.X",
            "Mapped",
            "model SRC there. In model SRC, change the resource name of SRC.MAPPED to X.",
        ),
        ("SRC.MAPPED.V rename", "Mapped", "In model SRC, change the attribute SRC.MAPPED.V to the new name."),
        (
            "SRC.MAPPED drop",
            "Mapped",
            "In model SRC, delete the datastore SRC.MAPPED once nothing uses it. Edit mapping",
        ),
        ("SRC.MAPPED.V drop", "Mapped", "In model SRC, delete the attribute SRC.MAPPED.V once"),
        (
            "STG.STARRED.V rename W",
            "Star",
            "STG.STARRED.V through * or by position. Where it spells the name, write W.",
        ),
        ("DW.BY_POSITION.V rename", "Position", "Test procedure Position, step 'Task 1', line 1: it can reach"),
        ("report.csv move /archive", "Tidy", "change /data/out/report.csv to /archive/report.csv."),
        ("report.csv move /archive/", "Tidy", "change /data/out/report.csv to /archive/report.csv."),
        ("report.csv move D:\\archive\\old.csv", "Tidy", "change /data/out/report.csv to D:/archive/old.csv."),
        ("report.csv rename sales.csv", "Tidy", "change /data/out/report.csv to /data/out/sales.csv."),
        ("PLAIN@001 rename DAILY", "NIGHT", "Edit load plan NIGHT, step 'PLAIN': change PLAIN@001 to DAILY."),
        ("DW.T.V rename W", "Board", "Edit report Board: change column DW.T.V to W."),
        ("server:DB move newhost", "Board", "Connect report Board to newhost."),
        ("server:DB move", "Hard", "Point data server DB, and any database link to it, at the new address."),
    ],
)
def test_the_fix(graph, question, job, fix):
    name, change, *to = question.split()
    answer = graph.impact(name, change, to=to[0] if to else None)
    texts = [reference.mend for reference in item(answer, job).references]
    assert any(fix in text for text in texts), texts
    assert {mend.change for mend in answer.mends} == {change}


@pytest.mark.parametrize(
    ("question", "actions", "said"),
    [
        ("schema:LOG move", ["topology"], True),
        ("STG.FED move", ["synonym"], True),
        ("LOG.NAMED move", ["topology", "regenerate"], False),
        ("SRC.MAPPED move", ["model", "regenerate"], False),
        ("STG.FED drop", ["synonym", "edit", "regenerate"], False),
        ("STG.FED retype", [], False),
    ],
)
def test_regenerating_is_either_asked_for_or_ruled_out(graph, question, actions, said):
    answer = graph.impact(*question.split())
    assert [mend.action for mend in answer.mends] == actions
    assert ("No scenario needs regenerating." in answer.notes) is said


def test_a_step_that_clears_and_loads_a_table_gets_one_fix(tmp_path):
    sketch = Sketch()
    job = sketch.job("mapping:M", step("insert D.T < S.T", name="T"))
    sketch.edge("writes", job, sketch.dataset("D.T"), ids.step_id(job, "T"), operation="truncate")
    fixes = [reference.mend for reference in item(sketch.open(tmp_path).impact("D.T"), "M").references]
    assert [fix for fix in fixes if fix] == ["Edit mapping M, step 'T', line 1: remove or replace its use of D.T."]


def test_what_starts_a_dropped_scenario_fails(graph):
    answer = graph.impact("PLAIN@001")
    assert sorted((each.effect, *each.notes) for each in answer.affected if each.kind == "schedule") == [
        ("dormant", "Scheduled daily at 07:00, in crontab, line 2."),
        ("fails", "Scheduled daily at 02:00."),
        ("fails", "Scheduled daily at 06:00, in crontab, line 1."),
    ]
    assert [mend.text.partition(": remove")[0] for mend in answer.mends] == [
        "Edit crontab, line 1",
        "Edit load plan NIGHT, step 'PLAIN'",
        "Edit the schedule of PLAIN (daily at 02:00)",
    ]


@pytest.mark.parametrize(
    ("question", "board", "totals"),
    [
        ("DW.T.V", "fails", None),
        ("DW.T move", "fails", None),
        ("DW.T.ID", "stale", None),
        ("DW.T.V retype", "stale", None),
        ("STG.HARD.ID", "stale", "fails"),
    ],
)
def test_a_report_fails_only_without_what_it_reads(graph, question, board, totals):
    found = effects(graph.impact(*question.split()))
    assert (found.get("Board"), found.get("Totals")) == (board, totals)


def test_a_link_says_which_command_its_line_is_in(graph):
    answer = graph.impact("STG.HARD")
    assert [item(answer, job).via[-1].on_source for job in ("Hard", "Source")] == [False, True]
    assert [item(answer, job).references[0].on_source for job in ("Hard", "Source")] == [False, True]


def test_a_star_may_survive_a_new_name_but_not_a_drop(graph):
    assert [item(graph.impact("STG.STARRED.V", change), "Star").confidence for change in ("rename", "drop")] == [
        "inferred",
        "exact",
    ]
