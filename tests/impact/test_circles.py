"""Jobs that run each other in a circle, against the same jobs written out to each depth, which have no circle."""

from itertools import permutations
from random import Random

import pytest

from tests.graphs import Sketch, effects, step

DEPTHS = range(8)
SEVERITY = {None: 0, "stale": 1, "emptied": 2}
LOAD, CLEAR, FAIL = "insert D.T < S.KEPT", "truncate D.T", "select S.GONE"

# A number is a call of that job, and a tuple is a step that ignores errors.
KNOWN = {
    "a deeper run would have loaded it": [[CLEAR, 1, LOAD, FAIL, LOAD], [2], [0, FAIL]],
    "only the innermost run never fills it": [[1], [LOAD, CLEAR, 2, FAIL], [CLEAR, 0, FAIL]],
    "a run stops before it gets to the load": [[CLEAR, 1], [2, FAIL], [LOAD, 0]],
    "an ignored error comes before the failure": [[1, FAIL, LOAD], [(FAIL,), CLEAR, 0, LOAD]],
}


def random_circle(seed):
    random = Random(seed)
    count = random.choice([1, 2, 2, 3, 3, 4])
    jobs = [[(number + 1) % count] for number in range(count)]
    others = [LOAD, CLEAR, FAIL, random.randrange(count), "insert D.U < S.KEPT", "truncate D.U"]
    for action in [LOAD, CLEAR, FAIL, *random.choices(others, k=random.randint(0, 5))]:
        random.choice(jobs).append(action)
    for actions in jobs:
        random.shuffle(actions)
    return [[(action,) if seed % 2 and random.random() < 0.3 else action for action in actions] for actions in jobs]


def steps_of(actions, callees):
    """Without `callees`, the calls are left out."""
    for action in actions:
        options = {"ignores_errors": True} if isinstance(action, tuple) else {}
        action = action[0] if options else action
        if isinstance(action, str):
            yield step(action, **options)
        elif callees:
            yield step(f"run {callees[action]}", **options)


def table_effects(folder, jobs):
    sketch = Sketch()
    for job in sorted(jobs):
        sketch.job(job, *jobs[job])
    folder.mkdir()
    found = effects(sketch.open(folder).impact("S.GONE"))
    return {table: found.get(table) for table in ("D.T", "D.U")}


def as_circle(folder, jobs, names):
    ids = [f"procedure:{name}" for name in names]
    return table_effects(folder / names, {ids[at]: list(steps_of(actions, ids)) for at, actions in enumerate(jobs)})


def written_out(folder, jobs):
    ids = [[f"procedure:J{number}_{depth}" for number in range(len(jobs))] for depth in DEPTHS]
    copies = {
        ids[depth][number]: list(steps_of(actions, depth and ids[depth - 1]))
        for depth in DEPTHS
        for number, actions in enumerate(jobs)
    }
    return table_effects(folder / "written out", copies)


@pytest.mark.parametrize("jobs", KNOWN.values(), ids=KNOWN)
@pytest.mark.parametrize("names", ["ABC", "BAC", "CBA", "CAB"])
def test_a_table_that_some_run_leaves_empty_is_emptied(tmp_path, jobs, names):
    assert as_circle(tmp_path, jobs, names)["D.T"] == "emptied"


@pytest.mark.parametrize("seed", range(60))
def test_a_circle_is_as_bad_as_a_run_of_any_depth_whatever_its_names(tmp_path, seed):
    jobs = random_circle(seed)
    found = as_circle(tmp_path, jobs, "ABCD")
    assert found == as_circle(tmp_path, jobs, "DCBA")
    for table, effect in written_out(tmp_path, jobs).items():
        assert SEVERITY[found[table]] >= SEVERITY[effect], (table, jobs)


@pytest.mark.parametrize("names", list(permutations("ABC")), ids="".join)
def test_the_innermost_run_of_a_circle_counts_whatever_the_jobs_are_called(tmp_path, names):
    failing, between, clearing = (f"package:{name}" for name in names)
    jobs = {
        failing: ["run procedure:FILL", f"run {between}", "select S.GONE", "run procedure:FILL"],
        between: [f"run {clearing}"],
        clearing: [f"run {failing}", "truncate D.OUT"],
        "procedure:FILL": ["insert D.OUT < S.KEPT"],
    }
    sketch = Sketch()
    for job in sorted(jobs):
        sketch.job(job, *jobs[job])
    found = effects(sketch.open(tmp_path).impact("S.GONE"))
    assert found == dict.fromkeys(names, "fails") | {"FILL": "blocked", "D.OUT": "emptied"}
