"""An OS command and a scheduler understand the same shell, so each case is run as both."""

import pytest

from odigraph.config import Config
from odigraph_loaders.reading.scripts import Script
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.sources.schedulers import launches
from odigraph_loaders.sources.schedulers.launches import find_launches
from odigraph_loaders.tracing.task import OPERATING_SYSTEM, Command, TaskSettings
from odigraph_loaders.tracing.tracer import CommandTracer

LIBRARY = {
    "run.sh": 'SCEN=$1\nshift\n"$ODI_HOME/bin/startscen.sh" -INSTANCE=Agent1 "$SCEN" "${1:--1}" PROD 5\n',
    "env.sh": "S=B; RUN=$HOME/startscen.sh",
    "test.sh": "startscen.sh B 1",
    "one.bat": "startscen.bat %~1 1 PROD",
}
SH = {
    "a loop": ("for s in A B; do\n  startscen.sh $s \\\n 1 PROD || exit 1\ndone", "A 1, B 1"),
    "a loop over a list": ('L="A B"; for s in $L; do startscen.sh $s 1; done', "A 1, B 1"),
    "a loop over scripts": ("for s in run.sh test.sh; do retry $s A; done", "A -1, B 1"),
    "a loop over functions": ("do_a() { run.sh A; }; do_b() { run.sh B; }; for x in a b; do do_$x; done", "A -1, B -1"),
    "values stay in step": ("for s in A B; do V=v$s; startscen.sh $s $V; done", "A vA, B vB"),
    "branches": ('S=A\nif [ -f x ]; then S="B"; fi\nstartscen.sh $S 1', "A 1, B 1"),
    "a chained block": ("S=A\ntrue || { S=B; }\nstartscen.sh $S 1", "A 1, B 1"),
    "a case": ('S=""\ncase $X in\n d) S=A;;\n m) S=B;;\nesac\nstartscen.sh ${S} 1', "A 1, B 1"),
    "an ending that may be empty": ('X=""; [ -f x ] && X=2\nstartscen.sh A$X 1', "A 1, A2 1"),
    "several words in a branch": ('if x; then W="A 1"; else W="B 2"; fi\nstartscen.sh $W', "A 1, B 2"),
    "a reassignment": ("S=A\nexport S=B\nstartscen.sh $S 1", "B 1"),
    "declarations": ("typeset -x S=A; declare V=1; export S; startscen.sh ${S:?} ${V:-2}", "A 1"),
    "for its output": ("S=B\nOUT=$(startscen.sh $S 1)\nX=`startscen.sh A 1`", "A 1, B 1"),
    "a subshell in a branch": ("if true; then (cd /x; ./test.sh); fi", "B 1"),
    "a function": ('go() {\n  S=$1; shift\n  startscen.sh $S "$@"\n}\ngo A 1\ngo B -1', "A 1, B -1"),
    "a shift in one branch": (
        'f() { case $1 in\n run) shift; startscen.sh "$@";;\n *) shift 2;;\nesac; }; f run A 1',
        "A 1",
    ),
    "a shift that may not happen": ("f() { [ $1 = x ] && shift; startscen.sh $1 1; }; f A B", "A 1, B 1"),
    "new arguments": ("set -- A 1\nstartscen.sh $1 $2", "A 1"),
    "sourced settings": ("S=A; . /x/env.sh\n$RUN $S 1", "B 1"),
    "a child keeps its variables": ("S=A; sh env.sh; startscen.sh $S 1", "A 1"),
    "a default for an argument": ("run.sh A 1; nohup sh -x run.sh B &", "A 1, B -1"),
    "wrappers": ("sudo -u odi startscen.sh A 1; timeout 9 flock /l run.sh B", "A 1, B -1"),
    "another shell": ('su - odi -c "cd /odi; startscen.sh B 1"; bash -lc "run.sh A"', "A -1, B 1"),
    "fed to a shell": ('ssh etl <<END\nstartscen.sh B 1\nEND\necho "run.sh A" | sh', "A -1, B 1"),
    "startcmd": ('startcmd.sh OdiStartScen "-SCEN_NAME=A" "-SCEN_VERSION=1"', "A 1"),
    "only mentioned": ('# startscen.sh A 1\necho "startscen.sh A 1"\ncat <<END\nstartscen.sh A 1\nEND', ""),
    "only handled": ("if [ -x startscen.sh ]; then chmod +x test.sh; scp test.sh far:; fi", ""),
}
BATCH = {
    "any letter case": ("@echo it's on\r\nREM startscen B\r\nset Scen=A\r\ncall %ODI%\\StartScen.cmd %SCEN% 1", "A 1"),
    "a loop and a call": ("for %%s in (A B) do call %~dp0one.bat %%s", "A 1, B 1"),
    "a condition": ('set "S=A"\nif "%X%"=="a b" set S=B\nif not exist x startscen.cmd !S! 1', "A 1, B 1"),
    "blanks": ('set S=A B\ncmd /c "C:\\My ODI\\startscen.cmd" "%S%" 1', "A B 1"),
}
POWERSHELL = {
    "a variable": ('$name = "B"\n& "C:\\odi\\startscen.cmd" $name 1', "B 1"),
    "a result": ("$result = startscen.cmd A 1", "A 1"),
}
CASES = {
    f"{suffix}: {name}": (f"main.{suffix}", *case)
    for suffix, cases in (("sh", SH), ("bat", BATCH), ("ps1", POWERSHELL))
    for name, case in cases.items()
}


def by_os_command(repository, scripts, file):
    tracer = CommandTracer(repository, Catalog(repository, Config()), Config(), scripts)
    return tracer.starts(Command(file, OPERATING_SYSTEM), TaskSettings())


def by_cron(repository, scripts, file):
    found, cut_short = find_launches([*scripts, Script("crontab", "schedule", f"@daily odi /x/{file}")], repository)
    assert not cut_short
    return [each.started for each in found if each.file == "crontab"]


@pytest.mark.parametrize("started", [by_os_command, by_cron])
@pytest.mark.parametrize(("file", "text", "expected"), CASES.values(), ids=CASES)
def test_what_a_script_starts(staged, started, file, text, expected):
    scripts = [Script(label, "shell", code) for label, code in (LIBRARY | {file: text}).items()]
    found = {f"{start.name} {start.version}" for start in started(staged.repository, scripts, file)}
    assert ", ".join(sorted(found)) == expected


def test_scripts_in_one_tangle_share_one_allowance(staged, monkeypatch):
    monkeypatch.setattr(launches, "MAX_TOTAL_STEPS", 4000)
    monkeypatch.setattr(launches, "MIN_SEARCH_STEPS", 50)
    calls = []
    monkeypatch.setattr(launches._Launchers, "run", lambda self, call: calls.append(call))
    texts = {f"level{n}.sh": f"work\nlevel{n + 1}.sh a\nlevel{n + 1}.sh b" for n in range(30)}
    texts |= {f"caller{n}.sh": f"level0.sh {n}" for n in range(20)} | {"plain.sh": "startscen.sh LOAD 001"}
    found, gaps = find_launches([Script(label, "shell", text) for label, text in texts.items()], staged.repository)
    assert len(calls) < 4000
    assert [each.started.name for each in found] == ["LOAD"]
    assert {f"caller{n}.sh" for n in range(20)} <= {file for file, gap in gaps.items() if gap.reason == "too_large"}
