"""Scenarios: generated code, in steps that hold their tasks."""

from collections.abc import Iterator, Sequence

from odigraph.gap_reasons import Reason
from odigraph.iterables import grouped
from odigraph_loaders.repository.objects import Bundle, Row
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.sources.jobs.outlines.branching import (
    TECHNOLOGY_BY_STEP_TYPE,
    VARIABLE_ACTIONS,
    branching_step,
    describe_variable_step,
)
from odigraph_loaders.sources.jobs.outlines.outline import JobOutline, OutlineStep, OutlineTask
from odigraph_loaders.sources.jobs.outlines.procedures import CLEANUP, has_code, source_of
from odigraph_loaders.sources.shared.job_index import JobIndex
from odigraph_loaders.sources.shared.rows import in_tree_order, number
from odigraph_loaders.trace import Gap, Trace
from odigraph_loaders.tracing.task import OPERATING_SYSTEM, TOOLS, Command

_TECHNOLOGY_BY_CHANNEL = {"S": TOOLS, "O": OPERATING_SYSTEM}


def scenario_outline(bundle: Bundle, index: JobIndex, catalog: Catalog) -> JobOutline:
    """A step's key is its number, and a task's is that of its step and its own, as in the run logs."""
    rows = sorted(bundle.rows("SNP_SCEN_STEP"), key=lambda row: number(row, "NNO"))
    keys = {key: key for row in rows if (key := row.get("NNO"))}
    tasks = grouped(bundle.rows("SNP_SCEN_TASK"), lambda row: row.get("NNO", ""))
    rows += [{"NNO": key} for key in tasks if key not in keys]
    steps = []
    for order, row in enumerate(rows):
        step = branching_step(row, row.get("NNO", ""), order, keys)
        steps.append(step)
        if row.get("STEP_TYPE") in VARIABLE_ACTIONS:
            describe_variable_step(step, bundle, row, row.get("VAR_NAME"))
            step.effects = Trace(uses={index.variable(row["VAR_NAME"])} if "VAR_NAME" in row else set())
            if step.action != "refresh":
                continue
        else:
            step.type = "serial"
        steps += _tasks(step, row, tasks[step.key])
        if not tasks[step.key]:
            step.effects = step.effects or Trace()
            step.effects.gaps.append(_no_tasks(step, row, catalog))
    return JobOutline(steps)


def _no_tasks(step: OutlineStep, row: Row, catalog: Catalog) -> Gap:
    """A mapping's step still names its target."""
    targets = (catalog.place(row.get("LSCHEMA_NAME")).table(row["RES_NAME"]),) if "RES_NAME" in row else ()
    return Gap(Reason.MISSING_OBJECT, f"Step {step.name} has no tasks in this scenario", mentions=targets)


def _tasks(step: OutlineStep, step_row: Row, rows: Sequence[Row]) -> Iterator[OutlineStep]:
    holders = {row.get("PAR_SCEN_TASK_NO") for row in rows}
    tree = in_tree_order(rows, "SCEN_TASK_NO", "PAR_SCEN_TASK_NO", lambda row: (number(row, "SCEN_TASK_NO"),))
    for row, parent, order in tree:
        key = f"{step.key}.{row.get('SCEN_TASK_NO')}"
        task = OutlineStep(
            key, _task_name(row, step_row), "task", order, f"{step.key}.{parent}" if parent else step.key
        )
        task.ignores_errors = row.get("IND_ERR") == "1"
        target, source = (_command(row, step_row, side) for side in ("DEF", "COL"))
        holds_tasks = row.get("TASK_TYPE") == "L" or row.get("SCEN_TASK_NO") in holders
        if holds_tasks and not has_code(target) and not has_code(source):
            task.type = "parallel" if row.get("TASK_NAME1") == "PARALLEL" else "serial"
            task.name = row.get("TASK_NAME3") or row.get("TASK_NAME2") or task.name
        else:
            task.task, task.unit = OutlineTask(target, source_of(target, source)), step.key
        if not parent and row.get("MAP_TASK_TYPE") == CLEANUP and step_row.get("CLEANUP_ON_ERROR") == "1":
            step.on_error = step.on_error or key
        yield task


def _task_name(row: Row, step_row: Row) -> str:
    """A 12c mapping names the task first. Elsewhere its name follows the phase and the object."""
    names = [row[column] for column in ("TASK_NAME1", "TASK_NAME2", "TASK_NAME3") if column in row]
    if not names:
        return f"Task {row.get('SCEN_TASK_NO')}"
    return names[0] if step_row.get("STEP_TYPE") == "M" else names[-1]


def _command(row: Row, step_row: Row, side: str) -> Command:
    technology = row.get(f"{side}_TECH_INT_NAME")
    if side == "DEF" and not technology:
        by_step = TECHNOLOGY_BY_STEP_TYPE.get(step_row.get("STEP_TYPE", ""))
        technology = by_step or _TECHNOLOGY_BY_CHANNEL.get(row.get("EXE_CHANNEL", ""))
    context = row.get(f"{side}_CONTEXT_CODE") or step_row.get("CONTEXT_CODE")
    encrypted = row.get(f"{side}_IND_ENC") == "1"
    return Command(row.get(f"{side}_TXT", ""), technology, row.get(f"{side}_LSCHEMA_NAME"), context, encrypted)
