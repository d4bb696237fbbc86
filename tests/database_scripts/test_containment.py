"""An unexpected error costs only the object that meets it, and stored code is interpreted a bounded number of times."""

import pytest

from odigraph_loaders.reading import files
from odigraph_loaders.sources.database_scripts import jobs, loader, rivals
from odigraph_loaders.sources.schedulers import launches
from odigraph_loaders.sql.plsql import embedded, routines

GOOD = {"good.sql": "INSERT INTO t (p) SELECT x FROM a;"}
ROUTINE = "CREATE PROCEDURE p IS BEGIN DELETE FROM cursed; END;"


@pytest.mark.parametrize(
    ("module", "function", "name", "text"),
    [
        (files, "redact", "bad.sql", ROUTINE),
        (loader, "outline", "bad.sql", ROUTINE),
        (loader, "fold", "bad.sql", ROUTINE),
        (jobs, "routine_traces", "bad.sql", ROUTINE),
        (embedded, "run_sql", "bad.sql", ROUTINE),
        (embedded, "run_sql", "bad.sql", "DELETE FROM cursed;"),
        (rivals.LocatedObject, "traced", "bad.sql", "CREATE TABLE cursed (a INT);"),
        (embedded, "run_sql", "bad.sql", "CREATE VIEW v AS SELECT a FROM cursed;"),
        (rivals.LocatedObject, "traced", "bad.sql", "CREATE SYNONYM s FOR cursed;"),
        (launches, "entries_of", "bad.cron", "0 1 * * * /bin/cursed.sh"),
    ],
)
def test_an_error_is_a_gap_that_names_its_file(harvest_files, monkeypatch, module, function, name, text):
    real = getattr(module, function)

    def failing(first, *rest, **options):
        return 1 / 0 if "cursed" in repr(first).lower() else real(first, *rest, **options)

    monkeypatch.setattr(module, function, failing)
    graph = harvest_files({name: text, **GOOD})
    assert graph.direct() == {("A.X", "T.P")}
    assert {(gap["reason"], name in gap["detail"]) for gap in graph.gaps()} == {("internal_error", True)}


@pytest.mark.parametrize("is_cyclic", [False, True])
def test_long_chains_and_cycles_are_followed_in_a_few_passes(harvest_files, monkeypatch, is_cyclic):
    passes, run_block, count = [], routines.run_block, 120
    monkeypatch.setattr(routines, "run_block", lambda *arguments: passes.append(run_block(*arguments)))

    def routine(number):
        callees = [number * 7 % count, (number + 1) % count] if is_cyclic else range(number + 1, count)[:1]
        calls = "".join(f"p{callee}(e, got);" for callee in callees) or "NULL;"
        last = "SELECT y INTO got FROM b;" * (number == count - 1)
        return f"""CREATE PROCEDURE p{number} (e INT, got OUT INT) IS CURSOR c IS SELECT 1 FROM dual;
            BEGIN INSERT INTO t{number} (p) VALUES (e); IF e > 0 THEN {calls} END IF; {last} END;\n/\n"""

    run = "DECLARE n INT; BEGIN FOR r IN (SELECT x FROM a) LOOP p0(r.x, n); END LOOP; UPDATE w SET q = n; END;"
    graph = harvest_files({"code.sql": "".join(map(routine, range(count))), "run.sql": run})
    assert graph.direct("run.sql") == {("B.Y", "W.Q"), *(("A.X", f"T{number}.P") for number in range(count))}
    assert graph.gaps() == []
    assert len(passes) <= 8 * count


def test_a_recursive_nested_routine_in_a_cycle_settles(harvest_files):
    code = """CREATE PROCEDURE p (e INT) IS
          PROCEDURE inner_one (f INT) IS BEGIN IF f > 0 THEN inner_one(f - 1); q(f); END IF; END;
        BEGIN inner_one(e); END;\n/
        CREATE PROCEDURE q (e INT) IS BEGIN INSERT INTO t (p) VALUES (e); IF e > 0 THEN p(e); END IF; END;\n/
        BEGIN FOR r IN (SELECT x FROM a) LOOP p(r.x); END LOOP; END;"""
    graph = harvest_files({"code.sql": code})
    assert (graph.direct(), graph.gaps()) == ({("A.X", "T.P")}, [])
