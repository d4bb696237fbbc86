"""Load plans: a tree of steps whose leaves run scenarios."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from odigraph.gap_reasons import Reason
from odigraph.model import Kind, StepType
from odigraph_loaders.repository.objects import Bundle, Row
from odigraph_loaders.sources.jobs.outlines.outline import (
    Callee,
    JobOutline,
    OutlineStep,
    OutlineTask,
    VariableAssignment,
)
from odigraph_loaders.sources.shared.job_index import JobIndex, missing_job
from odigraph_loaders.sources.shared.rows import in_tree_order, number, plain_text, value_text
from odigraph_loaders.trace import Gap, Trace
from odigraph_loaders.tracing.task import Command, PossibleValue

_TYPES: dict[str, StepType] = {
    "SE": "serial",
    "PA": "parallel",
    "RS": "call",
    "CS": "case",
    "CW": "when",
    "CE": "else",
    "EX": "exception",
}
_IN_SERIES = ("serial", "when", "else", "exception")


def load_plan_outline(bundle: Bundle, index: JobIndex) -> JobOutline:
    rows = bundle.rows("SNP_LP_STEP")
    tree = list(in_tree_order(rows, "I_LP_STEP", "PAR_I_LP_STEP", _sibling_order))
    keys = {row.get("I_LP_STEP", ""): str(position) for position, (row, _, _) in enumerate(tree, 1)}
    queries = {row.get("VAR_NAME", "").upper(): _refresh_query(bundle, row) for row in bundle.rows("SNP_LP_VAR")}
    settings = defaultdict(list)
    for row in bundle.rows("SNP_LP_STEP_VAR"):
        if "VAR_NAME" in row and (row.get("IND_REFRESH") == "1" or value_text(bundle, row)):
            settings[row.get("I_LP_STEP")].append(row)
    steps = []
    first_child: dict[str | None, int] = defaultdict(int)
    for row, parent, order in tree:
        id_ = row.get("I_LP_STEP", "")
        step = _step(bundle, row, keys[id_], order + first_child[parent], index)
        step.parent, step.on_error = keys.get(parent or ""), keys.get(row.get("I_LP_STEP_EXCEPT", ""))
        step.assignments = tuple(_assignment(bundle, setting, queries) for setting in settings[id_])
        if used := {index.variable(each["VAR_NAME"]) for each in (row, *settings[id_]) if "VAR_NAME" in each}:
            step.effects = step.effects or Trace()
            step.effects.uses |= used
        refreshes = [(name, value) for name, value in step.assignments if isinstance(value, Command)]
        steps += _after_refreshes(step, refreshes) if refreshes else [step]
        first_child[id_] = len(refreshes) if step.type in _IN_SERIES else 0
    return JobOutline(steps)


def _sibling_order(row: Row) -> tuple[bool, int, int]:
    return row.get("LP_STEP_TYPE") in ("EX", "CE"), number(row, "STEP_ORDER"), number(row, "I_LP_STEP")


def _step(bundle: Bundle, row: Row, key: str, order: int, index: JobIndex) -> OutlineStep:
    """A type that is not known runs its scenario if it names one, and otherwise its children in series."""
    type_ = _TYPES.get(row.get("LP_STEP_TYPE", ""), "call" if "SCEN_NAME" in row else "serial")
    step = OutlineStep(key, row.get("LP_STEP_NAME", key), type_, order, context=row.get("CONTEXT_CODE"))
    step.disabled = row.get("IND_ENABLED") == "0"
    step.ignores_errors = row.get("EXCEPT_BEHAVIOR") == "I" and type_ != "exception"
    step.agent = row.get("LAGENT_NAME")
    if type_ == "parallel":
        step.max_errors = max(number(row, "MAX_PAR_ERROR"), 0) or None
        # The restart type "from failed children". Under the default, a failure stops the steps that still run.
        step.waits_for_all = row.get("RESTART_TYPE") == "PF"
    elif type_ == "case":
        step.variable = row.get("VAR_NAME", "").upper()
    elif type_ == "when":
        step.operator, step.value = row.get("VAR_OP"), value_text(bundle, row)
    elif type_ == "call":
        name, version = row.get("SCEN_NAME", step.name), row.get("SCEN_VERSION")
        if scenario := index.job(Kind.SCENARIO, name, version):
            step.callee = Callee(scenario.id)
        else:
            step.effects = Trace(gaps=[Gap(Reason.MISSING_OBJECT, missing_job(Kind.SCENARIO, name, version))])
    return step


def _refresh_query(bundle: Bundle, row: Row) -> Command | None:
    text = plain_text(bundle, row, "I_TXT_SQL", "REFRESH_SQL")
    return Command(text, logical_schema=row.get("LSCHEMA_NAME")) if text else None


def _assignment(bundle: Bundle, row: Row, queries: Mapping[str, Command | None]) -> VariableAssignment:
    name = row["VAR_NAME"].upper()
    return VariableAssignment(
        name, queries.get(name) if row.get("IND_REFRESH") == "1" else PossibleValue(value_text(bundle, row))
    )


def _after_refreshes(step: OutlineStep, refreshes: Sequence[tuple[str, Command]]) -> list[OutlineStep]:
    """Variables are refreshed as a step begins, so a step that is not a series is put at the end of one."""
    holder = step
    if step.type not in _IN_SERIES:
        holder = OutlineStep(f"{step.key}.0", step.name, "serial", step.order, step.parent, on_error=step.on_error)
        holder.ignores_errors, holder.disabled, holder.assignments = (
            step.ignores_errors,
            step.disabled,
            step.assignments,
        )
        step.parent, step.order, step.assignments = holder.key, len(refreshes), ()
        step.on_error, step.ignores_errors = None, False
    queries = []
    for order, (name, query) in enumerate(refreshes):
        key = f"{step.key}.{order + 1}"
        queries.append(
            OutlineStep(key, f"Refresh {name}", "task", order, holder.key, task=OutlineTask(query), unit=key)
        )
        queries[-1].variable = name
    return [holder, *queries] if holder is step else [holder, *queries, step]
