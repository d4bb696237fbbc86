"""A job runs the same steps as ODI would, and ends the same way, whichever steps fail."""

import random
import re
from itertools import combinations

from odigraph_service.demo.estate import Estate
from odigraph_service.rehearsal.jobs import read_jobs
from odigraph_service.rehearsal.scheduler import Scheduler, TaskError

STEPS = 6
FAILURES = [set(chosen) for size in (0, 1, 2) for chosen in combinations(range(STEPS), size)]


def marking_estate():
    """Procedure N only writes the number N."""
    estate = Estate()
    estate.table("DW.LOG", "N NUMBER(2)")
    return estate, [estate.procedure(f"P{n}", f"insert into DW.LOG values ({n})", on="DW") for n in range(STEPS)]


def outcomes(bundle):
    jobs = read_jobs(bundle.folder)

    def outcome(job, failing, parameters=None):
        ran = []

        def run_sql(text, given):
            if "raise_error" in text:
                raise TaskError("on purpose")
            ran.append(int(re.search(r"from the procedure P(\d)", text)[1]))
            if ran[-1] in failing:
                raise TaskError("as told")
            return {}

        succeeds = Scheduler(bundle.folder, jobs, run_sql, lambda task: None).run(job, parameters or {})
        return ran, succeeds

    return outcome


def test_packages_follow_their_paths(converted):
    estate, procedures = marking_estate()
    chance, links = random.Random(1), {}
    for name in (f"k{number}" for number in range(15)):
        package = estate.package(name)
        steps = [package.step(procedure, linked=False) for procedure in procedures]
        links[name] = [
            (
                chance.choice([*range(n + 1, STEPS), *[n + 1] * 4 * (n + 1 < STEPS), None]),
                chance.choice([*range(n + 1, STEPS), None, None]),
            )
            for n in range(STEPS)
        ]
        for step, (ok, ko) in zip(steps, links[name], strict=True):
            step.ok(ok and steps[ok]).ko(ko and steps[ko])
    outcome = outcomes(converted(estate))
    for name, paths in links.items():
        for failing in FAILURES:
            ran, step = [], 0
            while step is not None:
                ran.append(step)
                step = paths[step][step in failing]
            assert outcome(name, failing) == (ran, ran[-1] not in failing), (paths, failing)


def random_step(chance, numbers):
    """(kind, children or a number, the number that its exception step runs, whether it ignores errors)."""
    handler = numbers.pop() if len(numbers) > 1 and chance.random() < 0.3 else None
    ignores = chance.random() < 0.25
    if len(numbers) == 1:
        return "run", numbers[0], handler, ignores
    cut = chance.randrange(1, len(numbers))
    children = [random_step(chance, numbers[:cut]), random_step(chance, numbers[cut:])]
    return chance.choice(["serial", "serial", "parallel", "case"]), children, handler, ignores


def add_step(plan, holder, description, scenarios, variable):
    kind, content, handler, ignores = description
    if kind == "run":
        step = holder.run(scenarios[content])
    elif kind == "case":
        step = holder.case(variable)
        for arm, child in zip((step.when("=", "A"), step.when("=", "B")), content, strict=True):
            add_step(plan, arm, child, scenarios, variable)
    else:
        step = getattr(holder, kind)()
        for child in content:
            add_step(plan, step, child, scenarios, variable)
    step.on_error(None if handler is None else plan.exception("Tell", scenarios[handler]), ignore=ignores)


def as_odi_runs(description, failing, mode, ran):
    kind, content, handler, ignores = description
    if kind == "run":
        ran.append(content)
        succeeds = content not in failing
    else:
        children = [child for child, value in zip(content, "AB", strict=True) if kind != "case" or value == mode]
        results = (as_odi_runs(child, failing, mode, ran) for child in children)
        succeeds = all(list(results) if kind == "parallel" else results)
    if not succeeds and handler is not None:
        ran.append(handler)
        return ignores and handler not in failing
    return succeeds or ignores


def test_load_plans_follow_their_groups_cases_and_exceptions(converted):
    estate, procedures = marking_estate()
    scenarios, variable, chance = list(map(estate.scenario, procedures)), estate.variable("MODE", "A"), random.Random(2)
    plans = {f"l{number}": random_step(chance, list(range(STEPS))) for number in range(18)}
    for name, description in plans.items():
        plan = estate.load_plan(name)
        add_step(plan, plan.root, description, scenarios, variable)
    outcome = outcomes(converted(estate))
    for name, description in plans.items():
        for failing in FAILURES:
            for mode in "ABC" if "case" in str(description) else "A":
                expected = []
                succeeds = as_odi_runs(description, failing, mode, expected)
                ran, result = outcome(name, failing, {"mode": mode})
                assert (sorted(ran), result) == (sorted(expected), succeeds), (description, failing, mode)


def test_jobs_that_are_started_together_are_all_waited_for(converted):
    estate, procedures = marking_estate()
    for procedure in procedures[:2]:
        estate.scenario(procedure)
    starts = [f"OdiStartScen -SCEN_NAME=P{n} -SCEN_VERSION=-1 -SYNC_MODE=2" for n in (0, 1)]
    package = estate.package("Night", *starts, "OdiWaitForChildSession -MAX_CHILD_ERROR=1", procedures[2])
    package.steps[2].ko(package.step(procedures[3], linked=False))
    bundle = converted(estate)
    assert [task.get("depends_on") for task in bundle.jobs["night"]["tasks"][:2]] == [None, None]
    assert outcomes(bundle)("night", set()) == ([0, 1, 2], True)
    assert outcomes(bundle)("night", {0}) == ([0, 1, 3], True)


def test_a_loop_fails_on_purpose_and_its_steps_get_no_jobs(converted):
    estate, procedures = marking_estate()
    package = estate.package("Again", *procedures)
    package.steps[-1].ok(package.steps[1])
    bundle = converted(estate)
    assert bundle.units["Again"].status == "manual"
    assert "Step 'P5', on success 'P1'" in bundle.sql("Again")
    assert bundle.manifest.run_order == ("again",)
    assert outcomes(bundle)("again", set()) == ([], False)
