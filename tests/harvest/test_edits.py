"""After any edit to the inputs, harvesting again gives the graph and the masks of a first harvest.

ODIGRAPH_TEST_EDITS=100 makes each random series that long.
"""

import os
import shutil
import time
from dataclasses import replace
from datetime import datetime
from random import Random

import pytest

from odigraph.config import load_config
from odigraph_loaders.reading.inputs import FINE_TICK_NS
from odigraph_loaders.sources.jobs.loader import JobLoader
from odigraph_service.demo.estate import Estate
from tests.harvest.test_reuse import CHOICES, USUAL, add_jobs, add_tables, vary_tables
from tests.harvesting import Harvested

PASSWORDS = ["Zq7vXk29pw", "Hb4nTy81rm"]
STATEMENTS = [
    "insert into DW.RATES (ID) select ID from DW.SALES",
    "insert into DW.RATES (ID) select ID from DW.WIDE",
    "insert into DW.WIDE select * from DW.SALES",
    "insert into DW.WIDE (ID) select ID from DW.RATES",
    "update DW.SALES set A = (select max(X) from DW.WIDE, DW.RATES)",
    "update DW.WIDE set X = 1 where y > 0",
    "insert into DW.SALES (A) select w.Y from DW.WIDE w natural join DW.RATES",
    "declare r DW.WIDE%rowtype; begin select * into r from DW.WIDE; update DW.SALES set A = r.X; end;",
    "alter table DW.WIDE add Z number",
    "create table DW.LATE as select * from DW.WIDE",
    "begin DW.OUTER_CALL; end;",
    "begin DW.INNER_CALL; end;",
    "begin DW.COPY_ROWS; end;",
    *(f"update DW.SALES set A = open_portal(B, '{password}')" for password in PASSWORDS),
]
INNER_CODE = [None, "update SALES set A = X", "insert into RATES select * from WIDE", "OUTER_CALL", "delete from LATE"]
SETTINGS = [
    "",
    '[tags]\npii = ["DW.SALES.A"]\n',
    '[owners]\n"DW.*" = "Finance"\n',
    '[[consumers]]\nname = "Report"\nreads = ["DW.SALES"]\n',
]
MORE_CHOICES = {
    "wide columns": ["ID, X", "ID, X, Y", "X, ID", "ID, Y", 'ID, X, "y"', None],
    "inner code": INNER_CODE,
    "marked": [PASSWORDS[0], PASSWORDS[1], None],
    "settings": SETTINGS,
    **{f"job {number}": [*STATEMENTS[number::5], None] for number in range(5)},
}
ALL_CHOICES = CHOICES | MORE_CHOICES


def write_inputs(folder, chosen):
    estate = Estate()
    tables = add_tables(estate, chosen)
    add_jobs(estate, chosen, *tables)
    for name in (f"job {number}" for number in range(5)):
        job = estate.procedure(name, chosen[name] or "commit", on="DW")
        if not chosen[name]:
            estate.ledger.objects.remove(job)
    vary_tables(estate, chosen, *tables)
    estate.write(folder)
    wide, inner, marked = chosen["wide columns"], chosen["inner code"], chosen["marked"]
    files = {
        "code.sql": "create procedure DW.COPY_ROWS is begin insert into SALES (A, B) "
        f"select * from {chosen['routine']}; end;\n/\ncreate synonym DW.OTHER_NAME for DW.{chosen['synonym']};\n",
        "outer.sql": "create procedure DW.OUTER_CALL is begin INNER_CALL; delete from OTHER_NAME; end;",
        "inner.sql": inner and f"create procedure DW.INNER_CALL is begin {inner}; end;",
        "wide.sql": wide and f"create table DW.WIDE ({wide.replace(',', ' number,')} number);",
        "purge.sql": f"delete from DW.{chosen['script']};\n",
        "login.sh": marked and f"sqlplus etl/{marked}@DB @purge.sql\n",
        "odigraph.toml": f'[variables]\n"DW.DECLARED" = ["{chosen["declared value"]}"]\n'
        f'[scripts]\n"*.sql" = "DB:DW"\n{chosen["settings"]}',
    }
    for name, text in files.items():
        if text:
            (folder / name).write_text(text)


class Workplace:
    """Inputs that are edited in place, as a user's are, and the store that follows them."""

    def __init__(self, folder):
        self.folder, self.inputs = folder, folder / "inputs"
        self.chosen = USUAL | {name: values[0] for name, values in MORE_CHOICES.items()}
        write_inputs(self.inputs, self.chosen)
        self.harvest("kept")

    def edit(self, changes, keep_times=False):
        self.chosen |= changes
        write_inputs(draft := self.folder / "draft", self.chosen)
        for path in self.inputs.iterdir():
            if not (draft / path.name).exists():
                path.unlink()
        for new in draft.iterdir():
            path = self.inputs / new.name
            old = path.stat() if path.exists() else None
            if old is None or path.read_bytes() != new.read_bytes():
                path.write_bytes(new.read_bytes())
                if old and keep_times:
                    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
        shutil.rmtree(draft)

    def harvest(self, store):
        time.sleep(FINE_TICK_NS / 1e9)
        (self.folder / store).mkdir(exist_ok=True)
        config = load_config(self.inputs / "odigraph.toml")
        options = {"config": config, "context": self.chosen["context"], "since": datetime(2024, 1, 1)}
        graph = Harvested(self.folder / store, self.inputs, **options)
        info = replace(graph.result.info, harvested_at="")
        return list(graph.nodes.values()), graph.edges, graph.flows, info, graph.result.skipped

    def check(self):
        """Returns the graph."""
        shutil.rmtree(self.folder / "fresh", ignore_errors=True)
        again = self.harvest("kept")
        assert again == self.harvest("fresh")
        for path in (self.folder / "kept").rglob("*.*"):
            if path.is_file():
                hidden = [self.chosen["marked"]] if path.name.startswith("graph.db") else PASSWORDS
                assert not [word for word in hidden if word and word.encode() in path.read_bytes()], path
        return again


def edit_at_random(workplace, random):
    match random.choices(["edit", "touch", "nothing"], [8, 1, 1])[0]:
        case "edit":
            names = random.sample(list(CHOICES), random.randint(0, 1)) + random.sample(list(MORE_CHOICES), 2)
            workplace.edit({name: random.choice(ALL_CHOICES[name]) for name in names}, random.random() < 0.5)
        case "touch":
            random.choice(sorted(workplace.inputs.iterdir())).touch()


@pytest.mark.parametrize("seed", range(2))
def test_any_series_of_edits_gives_the_graph_of_a_first_harvest(tmp_path, seed):
    workplace, random = Workplace(tmp_path), Random(seed)
    for _ in range(int(os.environ.get("ODIGRAPH_TEST_EDITS", "6"))):
        edit_at_random(workplace, random)
        workplace.check()


def test_a_job_depends_on_the_columns_and_the_routines_that_it_uses(tmp_path, monkeypatch):
    workplace, traced, load = Workplace(tmp_path), set(), JobLoader.load
    monkeypatch.setattr(JobLoader, "load", lambda self, bundle: traced.add(bundle.head.name) or load(self, bundle))

    def retraced(changes):
        workplace.edit(changes)
        traced.clear()
        workplace.harvest("kept")
        return sorted(traced)

    jobs = {
        "job 0": "insert into DW.RATES (ID) select ID from DW.WIDE",
        "job 1": "insert into DW.RATES select * from DW.WIDE",
        "job 2": "begin DW.INNER_CALL; end;",
        "job 3": "begin DW.OUTER_CALL; end;",
        "job 4": "update DW.SALES set A = (select max(Y) from DW.WIDE, DW.LATE)",
    }
    retraced(jobs | {"inner code": "update SALES set A = (select max(X) from WIDE, LATE)"})
    assert retraced({"wide columns": "ID, X, Z"}) == ["job 1"]
    # Job 3 finds the routine interpreted already, and still depends on the column that it reads.
    assert retraced({"wide columns": "ID, Y"}) == ["job 1", "job 2", "job 3", "job 4"]
    assert retraced({"inner code": "delete from WIDE"}) == ["job 2", "job 3"]
    workplace.check()


def test_a_routine_is_not_remembered_from_before_the_tables_that_jobs_create(tmp_path):
    """Tasks with DDL are traced first, to find those tables, and one of them may call the routine."""
    workplace = Workplace(tmp_path)
    early = "begin DW.INNER_CALL; execute immediate 'create table DW.OTHER (A number)'; end;"
    jobs = {"job 0": early, "job 1": "create table DW.LATE (ID number, X number)", "job 2": "begin DW.INNER_CALL; end;"}
    workplace.edit(jobs | {"inner code": "insert into RATES select * from LATE"})
    assert not [node for node in workplace.harvest("kept")[0] if "INNER_CALL" in node.id and node.kind == "gap"]
    workplace.edit({"job 0": "commit"})
    workplace.check()


def test_masks_follow_the_file_that_marks_a_password(tmp_path):
    workplace = Workplace(tmp_path)
    repeats = next(statement for statement in STATEMENTS if PASSWORDS[0] in statement)
    workplace.edit({"job 0": repeats})
    assert PASSWORDS[0] not in repr(workplace.check())
    workplace.edit({"marked": PASSWORDS[1]}, keep_times=True)  # The file keeps its size too.
    assert PASSWORDS[0] in repr(workplace.check())
    workplace.edit({"marked": PASSWORDS[0]}, keep_times=True)
    assert PASSWORDS[0] not in repr(workplace.check())
