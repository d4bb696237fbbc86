"""Impact says what happens when the change is really made. `python -m tests.impact.judge` runs many more estates."""

import ast
from pathlib import Path

import pytest

from odigraph.impact import simulation, statements, transactions
from tests.impact.judge import estates
from tests.impact.judge.verdicts import Case

SEEDS = (0, 18, 23, 28, 49, 57, 67, 73, 78, 90, 882, 1855)


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    made = {}
    return lambda seed: made.get(seed) or made.setdefault(seed, Case(seed, tmp_path_factory.mktemp("judged")))


@pytest.mark.parametrize("seed", SEEDS)
def test_impact_agrees_with_the_runs(case, seed):
    assert list(case(seed).disagreements()) == []


FAULTS = {
    "later steps are not skipped": (simulation._Run, "_skip", lambda *_: None),
    "a failing block still compiles": (statements.StatementRunner, "_compile_error", lambda *_: None),
    "a trigger is no part of its write": (statements, "_triggers", lambda *_: []),
    "no handler catches anything": (statements, "_is_caught", lambda _: False),
    "a loaded table stays empty": (statements, "_without", lambda cleared, _: cleared),
    "nothing is rolled back": (transactions.Transaction, "write", lambda *_: None),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_judge_notices_a_fault_in_the_simulation(case, monkeypatch, fault):
    monkeypatch.setattr(*FAULTS[fault])
    assert any(next(case(seed).disagreements(), None) for seed in SEEDS)


@pytest.mark.parametrize("module", ["estates", "database", "runner"])
def test_the_judge_shares_no_code_with_the_product(module):
    tree = ast.parse(Path(estates.__file__).with_name(f"{module}.py").read_text("utf-8"))
    imports = [ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert imports
    assert [line for line in imports if "odigraph" in line] == []
