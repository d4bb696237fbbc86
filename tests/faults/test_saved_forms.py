"""A script gives the same graph however it was saved."""

import json
from pathlib import Path

import pytest

from odigraph_service.demo.estate import Estate

FILES = {
    "view.sql": "-- Créée à Noël\ncreate view DW.BIG as\nselect ID from DW.SALES;\n",
    "night.sh": "#!/bin/sh\n# Exécutée à Noël\nJOB=NIGHT\nstartscen.sh \\\n  $JOB 001 GLOBAL\n",
    "crontab": "# Exécutée à Noël\n\n0 2 * * * startscen.sh NIGHT 001 GLOBAL\n",
}
FORMS = {
    "Windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "old Mac line ends": lambda text: text.replace("\n", "\r").encode(),
    "a stray NUL": lambda text: text.replace("\n", "\0\n", 1).encode(),
    "padded with NULs": lambda text: text.encode() + bytes(100),
}


@pytest.mark.parametrize("form", FORMS)
def test_scripts(harvested, tmp_path, form):
    estate = Estate()
    estate.table("DW.SALES", "ID")
    estate.scenario("NIGHT")
    (tmp_path / "scripts").mkdir()
    for name, text in FILES.items():
        Path(tmp_path, "scripts", name).write_bytes(FORMS[form](text))
    graph = harvested(estate, tmp_path / "scripts")
    assert graph.direct() == {("DW.SALES.ID", "DW.BIG.ID")}
    schedules = [node for node in graph.nodes.values() if node.kind == "schedule"]
    assert {(each.file, each.line) for each in schedules} == {("night.sh", 4), ("crontab", 3)}
    assert not graph.gaps()


@pytest.mark.parametrize("form", FORMS)
def test_a_script_traced_on_its_own(run, form):
    Path("a.sql").write_bytes(FORMS[form]("insert into T (N)\n\n-- Noël\nselect ID from SALES;\n"))
    report = json.loads(run("sql", "a.sql", "--format", "json")[1])
    flows = [(flow["source_column"], flow["target_column"], flow["line"]) for flow in report["flows"]]
    assert (flows, report["gaps"]) == ([("ID", "N", 4)], [])
