import pytest
from hypothesis import given
from hypothesis import strategies as st

from odigraph_loaders.reading.scripts import Script, kind_by_name
from odigraph_loaders.reading.staging import stage
from odigraph_loaders.sources.schedulers import find_launches, load_schedulers
from odigraph_loaders.sources.schedulers.cron import read_cron_line
from odigraph_service.demo.estate import Estate
from tests.jobs.views import gaps

A1, A2, B, PLAN = "scenario:A|001", "scenario:A|002", "scenario:B|001", "load_plan:Night Load"
WRAPPER = '#!/bin/sh\nSCEN=$1\nshift\n"$ODI_HOME/bin/startscen.sh" -INSTANCE=Agent1 "$SCEN" "${1:--1}" PROD 5\n'


@pytest.fixture(scope="module")
def jobs():
    estate = Estate()
    for name, version in (("A", "001"), ("A", "002"), ("B", "001")):
        estate.scenario(name, version)
    estate.load_plan("Night Load")
    return estate


@pytest.fixture(scope="module")
def load(jobs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    repository = stage([str(jobs.write(folder / "export.xml"))], folder / "cache").repository
    return lambda files: load_schedulers(
        find_launches(
            [Script(name, kind_by_name(name) or "schedule", text) for name, text in files.items()], repository
        ),
        repository,
    )


STARTED = {
    "cron": ({"crontab": "V=001\n0 2 * * * cd /odi && ./startscen.sh A $V PROD >/tmp/log 2>&1 # nightly"}, {A1}),
    "cron with a user": ({"crontab": "@daily odi /odi/startloadplan.sh 'Night Load' PROD -AGENT_URL=x"}, {PLAN}),
    "cron through a script": (
        {"crontab": "0 2 * * * /x/run.sh A 001\n0 3 * * * sh run.sh A", "run.sh": WRAPPER},
        {A1, A2},
    ),
    "a script that nothing runs": ({"a.sh": "for s in A B; do startscen.sh $s 001 PROD; done"}, {A1, B}),
    "a batch file that nothing runs": ({"a.bat": "set Scen=A\r\nstartscen.cmd %SCEN% 001 PROD"}, {A1}),
    "ODI's own script": ({"startscen.sh": 'startcmd.sh OdiStartScen "-SCEN_NAME=$1"'}, set()),
    "Windows task": (
        {
            "t.xml": '<Task xmlns="t"><Exec><Command>"C:\\My ODI\\startscen.cmd"</Command>'
            "<Arguments>B 001 P</Arguments></Exec></Task>"
        },
        {B},
    ),
    "JSON": ({"jobs.json": '{"Command": "/odi/startloadplan.sh \\"Night Load\\" PROD", "Host": "h"}'}, {PLAN}),
    "CSV": (
        {"jobs.csv": 'job;command;owner\nJ1;startscen.sh A 001 PROD;odi\nJ2;"startscen.sh B 001 PROD";odi'},
        {A1, B},
    ),
}


@pytest.mark.parametrize(("files", "expected"), STARTED.values(), ids=STARTED)
def test_what_is_started(load, files, expected):
    fragment = load(files)
    assert {edge.target for edge in fragment.edges} == expected
    assert [node.detail for node in fragment.nodes.values() if node.kind == "gap"] == []


def described(fragment, *keys):
    return [(node.name, *map(node.attributes.get, keys)) for node in fragment.nodes.values()]


def test_a_script_that_cron_runs_is_not_a_schedule_itself(load):
    fragment = load({"crontab": "\n30 2 * * 1-5 run.sh B\n#0 4 * * * run.sh A", "run.sh": WRAPPER})
    assert described(fragment, "source", "active", "when", "context", "agent", "file", "line") == [
        ("B", "cron", True, "on Mon, Tue, Wed, Thu, Fri at 02:30", "PROD", "Agent1", "crontab", 2),
        ("A", "cron", None, "daily at 04:00", "PROD", "Agent1", "crontab", 3),
    ]


def test_autosys(load):
    jil = """/* insert_job: OLD
        command: startscen.sh A 001 PROD */
        insert_job: BOX job_type: b
        start_times: "02:00, 14:00"
        insert_job: LOAD job_type: c
        box_name: BOX
        command: run.sh B
        insert_job: FROZEN
        command: startscen.sh A 001 PROD
        status: ON_ICE"""
    assert described(load({"jobs.jil": jil, "run.sh": WRAPPER}), "active", "when", "runs_per_day", "line") == [
        ("LOAD", True, "daily at 02:00, 14:00", 2, 5),
        ("FROZEN", None, None, None, 8),
    ]


def test_control_m(load):
    export = """<DEFTABLE><FOLDER><VARIABLE NAME="%%S" VALUE="A"/>
        <JOB JOBNAME="ONE" CMDLINE="startscen.sh %%S 001 PROD" DAYS="ALL" TIMEFROM="0230"/>
        <JOB JOBNAME="TWO" MEMNAME="run.sh" DAYS="ALL" CYCLIC="1" INTERVAL="00002H">
          <VARIABLE NAME="%%PARM1" VALUE="B"/></JOB></FOLDER></DEFTABLE>"""
    fragment = load({"jobs.xml": export, "run.sh": WRAPPER})
    assert [edge.target for edge in fragment.edges] == [A1, B]
    assert described(fragment, "when", "runs_per_day") == [
        ("ONE", "daily at 02:30", 1),
        ("TWO", "daily, then every 120 minutes", 12),
    ]


@pytest.mark.parametrize(
    ("times", "when", "runs_per_day", "quartz"),
    [
        ("0 2,14 * * *", "daily at 02:00, 14:00", 2, "0 0 2,14 * * ?"),
        ("*/15 8-17 * * *", "daily at minute */15 of hour 8-17", 40, "0 0,15,30,45 8,9,10,11,12,13,14,15,16,17 * * ?"),
        ("0 0 * * SAT,7", "on Sun, Sat at 00:00", 2 / 7, "0 0 0 ? * SUN,SAT"),
        ("5 4 1 * *", "monthly on day 1 at 04:05", 12 / 365.25, "0 5 4 1 * ?"),
        ("0 0 31 dec *", "on day 31 in Dec at 00:00", 1 / 365.25, "0 0 0 31 12 ?"),
    ],
)
def test_cron_times(times, when, runs_per_day, quartz):
    assert read_cron_line(f"{times} run it") == ((when, pytest.approx(runs_per_day), quartz), "run it")


def test_names_that_cannot_be_resolved_are_gaps(jobs, harvested, tmp_path):
    script = tmp_path / "night.sh"
    script.write_text(
        "startscen.sh $1 001 PROD\nstartscen.sh GONE 001 PROD\nstartscen.sh A $V PROD\n", encoding="utf-8"
    )
    graph = harvested(jobs, script)
    assert gaps(graph) == [
        ("missing_object", "The scenario GONE version 001 was not harvested, but night.sh, line 2 starts it"),
        ("os_command", "night.sh, line 1 starts a scenario whose name is only known at run time: $1"),
        ("os_command", "night.sh, line 3 starts version $V of A, taken as the latest"),
    ]
    assert graph.nodes[A2].status == "called"


def test_scripts_that_multiply_are_cut_short(load):
    functions = "".join(f"f{n}() {{ {f'f{n + 1}; ' * 10}}}\n" for n in range(12))
    assert described(load({"a.sh": f"{functions}f0"}), "file") == [("too_large", "a.sh")]


def test_a_command_with_too_many_readings_is_cut_short(load):
    values = " ".join(map(str, range(40)))
    script = f"for x in {values}; do for y in {values}; do startscen.sh A 001 PROD DW.N=$x$y; done; done"
    assert described(load({"a.sh": script}), "file") == [("A", "a.sh"), ("too_large", "a.sh")]


PIECES = [
    *"'\"`\\(){}<>;&|#$%=\n ",
    "startscen.sh ",
    "a.sh ",
    "for x in ",
    "if ",
    "f",
    "<<E",
    "0 * * * * ",
    "insert_job: ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_ends_in_schedules_or_gaps(load, text):
    fragment = load({"a.sh": text, "a.bat": text, "crontab": text})
    assert {node.kind for node in fragment.nodes.values()} <= {"schedule", "gap"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_as_they_are_saved(jobs, harvested, tmp_path, encoding):
    files = {
        "crontab.txt": "# Chargé la nuit\n\n 0\t2 * * *\trun.sh A 001\n",
        "run.sh": WRAPPER,
        "task.xml": f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\n<Task><Exec>'
        "<Command>STARTSCEN.CMD</Command><Arguments>b 001 PROD</Arguments></Exec></Task>",
    }
    (tmp_path / "outside").mkdir()
    for name, text in files.items():
        (tmp_path / "outside" / name).write_text(text, encoding=encoding, newline="\r\n")
    graph = harvested(jobs, tmp_path / "outside")
    assert sorted(edge.target for edge in graph.edges if edge.relation == "schedules") == [A1, B]


@pytest.mark.parametrize(
    ("command", "file"),
    [("sh /opt/etl/kick.sh", "kick.sh"), ("su odi -c kick.sh", "kick.sh"), ("powershell -File kick.ps1", "kick.ps1")],
)
def test_a_script_that_odi_runs_is_no_schedule(estate, harvested, tmp_path, command, file):
    estate.scenario(estate.procedure("LOAD", "delete from s.x", on="S"))
    estate.package("DRIVER").os_command(command)
    (script := tmp_path / file).write_text("startscen.sh LOAD 001 GLOBAL\n")
    graph = harvested(estate, script)
    assert [(graph.name(edge.source), edge.relation) for edge in graph.edges if edge.target == "scenario:LOAD|001"] == [
        ("DRIVER", "runs")
    ]
