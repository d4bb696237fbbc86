"""What the steps of packages and of scenarios have in common: paths, and steps on variables."""

from collections.abc import Mapping

from odigraph_loaders.commands.task import OPERATING_SYSTEM, TOOLS
from odigraph_loaders.jobs.outline import Assignment, Step, given_value, number, plain_text
from odigraph_loaders.repository.objects import Bundle, Row

TECHNOLOGY_BY_STEP_TYPE = {"SE": TOOLS, "OE": OPERATING_SYSTEM}
VARIABLE_ACTIONS = {"V": "refresh", "VP": "refresh", "VD": "declare", "VS": "set", "VE": "evaluate"}


def branching_step(row: Row, key: str, order: int, keys: Mapping[str, str]) -> Step:
    """`keys` has the key for each value that OK_NEXT_STEP and KO_NEXT_STEP can have."""
    on_ok, on_ko = (
        None if row.get(f"{path}_EXIT") == "1" else keys.get(row.get(f"{path}_NEXT_STEP", "")) for path in ("OK", "KO")
    )
    step = Step(key, row.get("STEP_NAME", key), "other", order, branching=True, on_ok=on_ok, on_ko=on_ko)
    step.context = row.get("CONTEXT_CODE")
    step.attributes["retries"] = number(row, "KO_RETRY") or None
    return step


def describe_variable_step(step: Step, bundle: Bundle, row: Row, variable: str | None) -> None:
    action = VARIABLE_ACTIONS[row["STEP_TYPE"]]
    step.type, step.evaluates = "variable", action == "evaluate"
    step.attributes["action"] = action
    if action in ("set", "evaluate"):
        value = plain_text(bundle, row, "I_TXT_VAR_VALUE", "VAR_LONG_VALUE", "VAR_VALUE", "VAR_INCR")
        step.attributes |= {"operator": row.get("VAR_OP"), "value": value}
    if variable and action in ("set", "refresh"):
        step.assignments = (Assignment(variable.upper(), given_value(bundle, row) if action == "set" else None),)
