import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from odigraph.errors import OdigraphError
from tests.assessment.views import waves
from tests.graphs import Sketch

TABLES = st.sets(st.integers(0, 7), max_size=3)
JOBS = st.lists(st.tuples(TABLES, TABLES, st.sets(st.integers(0, 8), max_size=1)), min_size=1, max_size=9)


def closure(start, needs):
    found, pending = set(), [start]
    while pending:
        fresh = needs[pending.pop()] - found
        found |= fresh
        pending += fresh
    return found


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(JOBS, st.none() | st.integers(1, 3))
def test_no_unit_comes_before_one_that_it_depends_on(assessed, jobs, size):
    sketch = Sketch()
    for number, (reads, writes, calls) in enumerate(jobs):
        steps = [f"select S.T{table}" for table in reads] + [f"insert S.T{table}" for table in writes]
        sketch.job(f"procedure:{number}", *steps, *(f"run procedure:{call}" for call in calls if call < len(jobs)))
    assessment = assessed(sketch, wave_size=size)

    everyone = range(len(jobs))
    data = {job: {other for other in everyone if jobs[job][0] & jobs[other][1]} for job in everyone}
    needs = {job: data[job] | (jobs[job][2] & set(everyone)) for job in everyone}
    plan = [(int(name), number) for number, wave in enumerate(waves(assessment), 1) for name in wave]
    order, wave = [job for job, _ in plan], dict(plan)
    assert sorted(order) == list(everyone)
    for job in everyone:
        for other in needs[job] - {job}:
            if job in closure(other, needs):
                assert wave[job] == wave[other]
            else:
                assert order.index(other) < order.index(job)
                assert other not in data[job] or wave[other] < wave[job]
    for each in assessment.waves:
        assert not size or len(each.units) <= size or each.cycles == (each.units,)
        moved = [job for job in everyone if wave[job] <= each.number]
        behind = [job for job in everyone if wave[job] > each.number]
        shared = {t for job in moved for t in jobs[job][1]} & {t for job in behind for t in jobs[job][0] | jobs[job][1]}
        bridged = {bridge.name for bridge in each.bridges if bridge.direction != "to_databricks"}
        assert bridged == {f"S.T{table}" for table in shared}


def chain():
    sketch = Sketch()
    sketch.job("procedure:Stage", "insert STG.A < SRC.A")
    sketch.job("procedure:Other", "insert STG.B < SRC.B")
    sketch.job("procedure:Fact", "insert DW.F < STG.A")
    sketch.job("procedure:Mart", "insert MART.M < DW.F STG.A STG.B")
    sketch.job("package:All", "run procedure:Stage", "run procedure:Fact")
    sketch.edge("reads", sketch.node("consumer:Board"), sketch.dataset("MART.M"))
    return sketch


def bridges(assessment):
    return [[(each.name, each.direction, each.until_wave) for each in wave.bridges] for wave in assessment.waves]


def test_a_package_moves_with_its_last_step_and_bridges_last_while_needed(assessed):
    assessment = assessed(chain())
    assert waves(assessment) == [["Other", "Stage"], ["Fact", "All"], ["Mart"]]
    assert bridges(assessment) == [
        [
            ("SRC.A", "to_databricks", None),
            ("SRC.B", "to_databricks", None),
            ("STG.A", "to_odi", 3),
            ("STG.B", "to_odi", 3),
        ],
        [("DW.F", "to_odi", 3), ("STG.A", "to_odi", 3), ("STG.B", "to_odi", 3)],
        [("MART.M", "to_odi", None)],
    ]


def test_one_table_needs_only_what_is_upstream(assessed):
    assessment = assessed(chain(), "dw.f")
    assert (assessment.inventory.target, waves(assessment)) == ("DW.F", [["Stage"], ["Fact"]])
    assert bridges(assessment)[1] == [("DW.F", "to_odi", None), ("STG.A", "to_odi", None)]


@pytest.mark.parametrize(
    ("name", "message"), [("SRC.A", "No job loads"), ("Stage", "Name the table"), ("X", "Nothing")]
)
def test_a_target_must_be_a_loaded_table(assessed, name, message):
    with pytest.raises(OdigraphError, match=message):
        assessed(chain(), name)


def test_an_audit_table_does_not_make_one_cycle_of_its_loaders(assessed):
    sketch = Sketch()
    for number in range(12):
        sketch.job(f"procedure:{number}", f"insert S.T{number + 1} < S.T{number}", "insert S.LOG < S.LOG")
    assert waves(assessed(sketch)) == [[str(number)] for number in range(12)]
