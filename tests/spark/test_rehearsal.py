"""Rehearsals of small bundles that are written here, as a team would edit them."""

import json
import sys
from types import SimpleNamespace

import pytest
import yaml
from filelock import FileLock, Timeout

from odigraph.errors import InputError, OdigraphError
from odigraph_service.bundle.manifest import Manifest, ManifestColumn, ManifestTable, SourceFile
from odigraph_service.rehearsal import session
from odigraph_service.rehearsal.data import prepare_rows
from odigraph_service.rehearsal.jobs import read_jobs
from odigraph_service.rehearsal.rehearsal import rehearse
from odigraph_service.rehearsal.scheduler import Scheduler, TaskError
from odigraph_service.rehearsal.session import local_spark
from odigraph_service.rehearsal.warehouse import statements

COLUMNS = (
    ManifestColumn("ID", "id", "DECIMAL(10,2)"),
    ManifestColumn("NAME#", "name#", "STRING"),
    ManifestColumn("AT", "at", "TIMESTAMP"),
)
SOURCE = ManifestTable("STG.IN", "main.bronze.src", COLUMNS, written=False)
TARGET = ManifestTable("DW.OUT", "`my-dw`.gold.out", COLUMNS, written=True)
SETUP = """CREATE SCHEMA IF NOT EXISTS main.bronze; CREATE SCHEMA IF NOT EXISTS `my-dw`.gold;
CREATE VOLUME IF NOT EXISTS main.bronze.files;
CREATE TABLE main.bronze.src (id DECIMAL(10,2) NOT NULL, `name#` STRING, at TIMESTAMP) USING DELTA;
CREATE TABLE `my-dw`.gold.out (id DECIMAL(10,2), `name#` STRING, at TIMESTAMP) USING DELTA;
ALTER TABLE main.bronze.src ADD CONSTRAINT pk PRIMARY KEY (id);"""


def task(key, *after, run_if="ALL_SUCCESS", **kind):
    needs = [dict(zip(("task_key", "outcome"), each.split("="), strict=False)) for each in after]
    return {"task_key": key, "depends_on": needs, "run_if": run_if, **(kind or sql_task(key))}


def sql_task(name, **parameters):
    return {"sql_task": {"file": {"path": f"../{name}.sql"}, "parameters": parameters}}


def starts(key, **parameters):
    return {"run_job_task": {"job_id": f"${{resources.jobs.{key}.id}}", "job_parameters": parameters}}


def write_bundle(folder, jobs, **sql):
    (folder / "resources").mkdir(parents=True)
    jobs = {key: job if isinstance(job, dict) else {"tasks": job} for key, job in jobs.items()}
    (folder / "databricks.yml").write_text("bundle: {name: test}")
    (folder / "resources/all.job.yml").write_text(yaml.safe_dump({"resources": {"jobs": jobs}}))
    files = (SourceFile("more.txt", "/Volumes/main/bronze/files/more.txt"), SourceFile("none.txt", "/Volumes/a/b/none"))
    (folder / "odigraph.json").write_text(Manifest("setup", ("main",), (SOURCE, TARGET), files).as_json())
    for name, text in sql.items():
        (folder / f"{name}.sql").write_text(text)
    return folder


def test_a_bundle_runs_on_the_given_rows_and_its_tables_are_saved(spark, tmp_path):
    main = {
        "parameters": [{"name": "who", "default": "nobody"}],
        "tasks": [
            task("most"),
            task("load", "most", **sql_task("load", top="{{tasks.most.output.first_row.top}}")),
            task("script", "load"),
            task("merge", "script"),
            task("overflow", "merge"),
            task("broken", "overflow", run_if="ALL_DONE"),
        ],
    }
    bundle = write_bundle(
        tmp_path / "bundle",
        {"setup": [task("setup")], "main": main},
        setup=SETUP,
        most="DECLARE VARIABLE n INT DEFAULT 1; SELECT MAX(id) + n AS top FROM main.bronze.src; -- The end; really",
        load="""CREATE TEMPORARY VIEW more (name STRING) USING csv OPTIONS (path '/Volumes/main/bronze/files/more.txt');
            CREATE TEMPORARY VIEW none (name STRING) USING csv OPTIONS (path '/Volumes/a/b/none');
            INSERT INTO `my-dw`.gold.out SELECT * FROM main.bronze.src
            UNION ALL SELECT :top::DECIMAL, name || ';:who main.bronze.src', NULL FROM (TABLE more UNION TABLE none)""",
        script="-- A\nBEGIN\nDECLARE n INT DEFAULT 9; INSERT INTO `my-dw`.gold.out SELECT n, :who, NULL;\nEND;\n",
        merge="""MERGE INTO `my-dw`.gold.out t USING (
            SELECT (SELECT MAX(id) FROM `my-dw`.gold.out) AS id FROM (
              SELECT * FROM main.bronze.src
              WHERE id < 2 AND EXISTS (SELECT 1 FROM `my-dw`.gold.out o WHERE o.id > src.id)
            )) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET id = 8""",
        overflow="INSERT INTO `my-dw`.gold.out (id) SELECT CAST(id * 100 AS DECIMAL(1)) FROM main.bronze.src",
        broken="SELECT 1;\n\nSELECT n FROM main.bronze.absent",
    )
    data = tmp_path / "data"
    data.mkdir()
    (data / "stg.in.csv").write_text('at,ID,NAME#\n2024-01-31 14:30:00,1.50,"a,\n""b"""\n0001-01-01,2,\n')
    (data / "more.txt").write_text("file\n")
    (data / "STG.TYPO.csv").write_text("ID\n")

    result = rehearse(bundle, data, tmp_path / "out", parameters={"who": "it's \\ ${me}"})

    assert [run.task for run in result.tasks if run.error] == ["overflow", "broken"]
    assert "cannot be represented as Decimal(1, 0)" in result.tasks[-2].error
    assert (tmp_path / "out/DW.OUT.csv").read_text() == (
        'ID,NAME#,AT\n1.5,"a,\n""b""",2024-01-31 14:30:00\n2,,0001-01-01 00:00:00\n'
        "3,file;:who main.bronze.src,\n8,it's \\ ${me},\n"
    )
    assert result.failed
    assert result.tasks[-1].error.startswith("Line 3: [TABLE_OR_VIEW_NOT_FOUND] The table or view main.bronze.`absent`")
    assert result.unused_files == ["STG.TYPO.csv"]


def states(tmp_path, jobs, **parameters):
    """Runs the jobs without Spark: a file fails if its name starts with `bad`, and otherwise returns n = 5."""
    names = {each["task_key"] for tasks in jobs.values() for each in tasks}
    folder, runs, seen = write_bundle(tmp_path, jobs, **{name: name for name in names}), [], {}

    def run_sql(text, values):
        seen[text] = values
        if text.startswith("bad"):
            raise TaskError("on purpose")
        return {"N": "5"}

    succeeded = Scheduler(folder, read_jobs(folder), run_sql, runs.append).run("main", parameters)
    return succeeded, {run.task: run.error or run.state for run in runs}, seen


def test_failures_and_conditions_choose_the_tasks_that_run(tmp_path):
    large = {"condition_task": {"op": "GREATER_THAN", "left": "{{tasks.ok.output.first_row.n}}", "right": "10"}}
    tasks = [
        task("end", "next", "handler", run_if="AT_LEAST_ONE_SUCCESS"),
        task("ok"),
        task("bad"),
        task("next", "bad", "ok"),
        task("handler", "next", "ok", run_if="AT_LEAST_ONE_FAILED"),
        task("all_failed", "bad", "ok", run_if="ALL_FAILED"),
        task("large", "ok", **large),
        task("yes", "large=true"),
        task("no", "large=false"),
        task("after_yes", "yes", run_if="ALL_DONE"),
        task("either", "yes", "no"),
    ]
    succeeded, found, _ = states(tmp_path, {"main": tasks})
    assert succeeded
    assert {key: state for key, state in found.items() if state != "success"} == {
        "bad": "on purpose",
        "next": "upstream_failed",
        **dict.fromkeys(("all_failed", "yes", "after_yes"), "excluded"),
    }


def test_a_job_passes_its_parameters_down_and_its_failure_up(tmp_path):
    jobs = {"main": [task("call", **starts("child", a="task", b="{{job.parameters.a}}!"))], "child": [task("bad")]}
    succeeded, found, seen = states(tmp_path, jobs, a="job")
    assert (succeeded, found["call"], seen["bad"]) == (False, "The job child failed.", {"a": "job", "b": "job!"})


def test_nothing_but_the_bundles_own_sql_runs(tmp_path):
    (tmp_path / "outside.sql").write_text("SELECT 1")
    tasks = [
        task("outside", **sql_task("../outside")),
        task("notebook", notebook_task={"notebook_path": "x.py"}),
        task("again", **starts("main")),
    ]
    _, found, seen = states(tmp_path / "bundle", {"main": tasks})
    assert not seen
    assert "inside the bundle's folder" in found["outside"]
    assert "runs only SQL files" in found["notebook"]
    assert found["again"] == "The job main starts itself."


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ([task("a", "b"), task("b", "a")], "depend on each other"),
        ([task("a", "b")], "depends on b"),
        ([task("a", run_if="MAYBE")], "tasks.0.run_if"),
    ],
)
def test_a_damaged_job_is_named(tmp_path, tasks, message):
    with pytest.raises(InputError, match=message):
        read_jobs(write_bundle(tmp_path, {"main": tasks}))


def test_statements_end_only_at_semicolons_in_code():
    text = "-- a;\nSELECT ';\\'', `b;`; /* ; */\n\nSELECT 2;;\nBEGIN a; b; END"
    assert list(statements(text)) == [(2, "SELECT ';\\'', `b;`"), (4, "SELECT 2"), (5, "BEGIN a; b; END")]


def prepared(tmp_path, data):
    (tmp_path / "rows.csv").write_bytes(data)
    prepare_rows(tmp_path / "rows.csv", SOURCE, tmp_path / "rows.json")
    return [json.loads(line) for line in (tmp_path / "rows.json").read_text().splitlines()]


@pytest.mark.parametrize(
    "data",
    [
        "ID,NAME#,AT\n1.5,Zoë,2024-01-31 00:00:00\n".encode(),
        "ID, MORE, NAME#, AT\n1.5, x, Zoë, 2024/01/31".encode(),
        "Export of Monday\r\n\r\nid;name#;at\r\n;;\r\n1.5;Zoë;31.01.2024\r\n\r\n".encode("cp1252"),
        '"AT"\t"ID"\t"NAME#"\n31-JAN-2024\t 1.5\t"Zoë"'.encode("utf-16"),
    ],
)
def test_rows_are_read_however_they_were_saved(tmp_path, data):
    assert prepared(tmp_path, data) == [{"c0": "1.5", "c1": "Zoë", "c2": "2024-01-31T00:00:00"}]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"ID;AT\n1,5;\n", "line 2: ID is '1,5'"),
        (b"ID,AT\n1,01/02/2024\n", "line 2: AT is '01/02/2024'"),
        (b"ID,NAME\n", "has no column NAME"),
        (b"1,a\n", "no header line"),
        (b"ID,AT\n1\n", "line 2 has 1 cells"),
        (b"PK\x03\x04", "is a workbook"),
    ],
)
def test_rows_that_could_be_misread_are_refused(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        prepared(tmp_path, data)


def test_a_file_that_no_rehearsal_wrote_is_kept(tmp_path):
    bundle = write_bundle(tmp_path / "bundle", {"setup": [], "main": []})
    (tmp_path / "DW.OUT.csv").write_text("mine")
    with pytest.raises(InputError, match="not the result of a rehearsal"):
        rehearse(bundle, output=tmp_path)
    assert (tmp_path / "DW.OUT.csv").read_text() == "mine"


def test_without_spark_the_install_command_is_given(monkeypatch):
    monkeypatch.setitem(sys.modules, "delta", None)
    with pytest.raises(OdigraphError, match=r"pip install '\.\[spark\]'"):
        local_spark.__wrapped__()


def test_sessions_start_in_turn(monkeypatch, tmp_path):
    monkeypatch.setattr(session, "_START_LOCK", lock := tmp_path / "new folder" / "spark.lock")

    def start():
        with pytest.raises(Timeout), FileLock(lock, timeout=0):
            pass
        return "a session"

    monkeypatch.setattr("delta.configure_spark_with_delta_pip", lambda builder: SimpleNamespace(getOrCreate=start))
    assert local_spark.__wrapped__() == "a session"
    with FileLock(lock, timeout=0) as released:
        assert released.is_locked


def test_a_lock_that_cannot_be_made_is_named(monkeypatch, tmp_path):
    (tmp_path / "taken").touch()
    monkeypatch.setattr(session, "_START_LOCK", tmp_path / "taken" / "spark.lock")
    with pytest.raises(OdigraphError, match=r"Spark did not start.*taken"):
        local_spark.__wrapped__()
