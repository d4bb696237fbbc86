"""What the steps of packages and of scenarios have in common: paths, and steps on variables."""

from collections.abc import Mapping

from odigraph_loaders.repository.objects import Bundle, Row
from odigraph_loaders.sources.jobs.outlines.outline import OutlineStep, VariableAssignment
from odigraph_loaders.sources.shared.rows import number, value_text
from odigraph_loaders.tracing.task import OPERATING_SYSTEM, TOOLS, PossibleValue

TECHNOLOGY_BY_STEP_TYPE = {"SE": TOOLS, "OE": OPERATING_SYSTEM}
VARIABLE_ACTIONS = {"V": "refresh", "VP": "refresh", "VD": "declare", "VS": "set", "VE": "evaluate"}


def branching_step(row: Row, key: str, order: int, keys: Mapping[str, str]) -> OutlineStep:
    """`keys` has the key for each value that OK_NEXT_STEP and KO_NEXT_STEP can have."""
    on_ok, on_ko = (
        None if row.get(f"{path}_EXIT") == "1" else keys.get(row.get(f"{path}_NEXT_STEP", "")) for path in ("OK", "KO")
    )
    step = OutlineStep(key, row.get("STEP_NAME", key), "other", order, branching=True, on_ok=on_ok, on_ko=on_ko)
    step.context = row.get("CONTEXT_CODE")
    step.retries = number(row, "KO_RETRY") or None
    return step


def describe_variable_step(step: OutlineStep, bundle: Bundle, row: Row, variable: str | None) -> None:
    action = VARIABLE_ACTIONS[row["STEP_TYPE"]]
    step.type, step.evaluates = "variable", action == "evaluate"
    step.action, step.variable = action, variable and variable.upper()
    if action == "set" and _increments(bundle, row):
        step.increment = row.get("VAR_INCR") or value_text(bundle, row)
    if action in ("set", "evaluate"):
        step.operator, step.value = row.get("VAR_OP"), value_text(bundle, row) or row.get("VAR_INCR")
    if variable and action in ("set", "refresh"):
        step.assignments = (VariableAssignment(variable.upper(), _new_value(bundle, row) if action == "set" else None),)


def _new_value(bundle: Bundle, row: Row) -> PossibleValue:
    """Only a run can tell the value of a variable that is incremented."""
    text, stored = value_text(bundle, row), bundle.text(row, "I_TXT_VAR_VALUE")
    return PossibleValue(None if _increments(bundle, row) or (stored and stored.encrypted) else text or "")


def _increments(bundle: Bundle, row: Row) -> bool:
    return row.get("VAR_OP", "=").strip() != "=" or (value_text(bundle, row) is None and bool(number(row, "VAR_INCR")))
