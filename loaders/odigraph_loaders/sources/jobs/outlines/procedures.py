"""Procedures: tasks in run order, and the options that steer them."""

from collections import defaultdict

from odigraph_loaders.repository.objects import Bundle, Row
from odigraph_loaders.sources.jobs.outlines.outline import JobOutline, OutlineStep, OutlineTask
from odigraph_loaders.sources.shared.rows import number, plain_text
from odigraph_loaders.tracing.task import Command

CLEANUP = "MC"
_BOOLEANS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def procedure_outline(bundle: Bundle) -> JobOutline:
    names = {row.get("I_USER_EXIT"): row.get("UE_NAME", "").upper() for row in bundle.rows("SNP_USER_EXIT")}
    switches = defaultdict(list)
    for link in bundle.rows("SNP_LINE_TRT_UE"):
        column = "I_LINE_TRT" if "I_LINE_TRT" in link else "ORD_TRT"
        if name := names.get(link.get("I_USER_EXIT")):
            switches[column, link.get(column)].append(name)
    steps = []
    rows = sorted(bundle.rows("SNP_LINE_TRT"), key=lambda r: (r.get("MAP_TASK_TYPE") == CLEANUP, number(r, "ORD_TRT")))
    for order, row in enumerate(rows):
        linked = [name for column in ("I_LINE_TRT", "ORD_TRT") for name in switches[column, row.get(column)]]
        target, source = (_command(bundle, row, side) for side in ("DEF", "COL"))
        task = OutlineTask(target, source_of(target, source), () if row.get("ALWAYS_EXE") == "1" else tuple(linked))
        key = str(order + 1)
        name = row.get("SQL_NAME", f"Task {key}")
        steps.append(OutlineStep(key, name, "task", order, ignores_errors=row.get("IND_ERR") == "1", task=task))
    return JobOutline(steps)


def target_commands(procedure: Bundle) -> list[Command]:
    """Returns each task's command on the target, in no order. This is far cheaper than an outline."""
    return [_command(procedure, row, "DEF") for row in procedure.rows("SNP_LINE_TRT")]


def has_code(command: Command) -> bool:
    return command.encrypted or bool(command.text.strip())


def source_of(target: Command, source: Command) -> Command | None:
    """A source without code still lends its connection, as to getInfo("SRC_JAVA_URL") or getJDBCConnection("SRC")."""
    return source if has_code(source) or (source.logical_schema and "SRC" in target.text.upper()) else None


def option_values(procedure: Bundle, given: dict[str, str] | None = None) -> dict[str, str]:
    """Returns the defaults, or what a caller gives instead. Names are in upper case, and booleans are 1 or 0."""
    values = {}
    for row in procedure.rows("SNP_USER_EXIT"):
        name = row.get("UE_NAME", "").upper()
        value = (given or {}).get(name, plain_text(procedure, row, "I_TXT_VALUE", "SHORT_VALUE") or "")
        values[name] = _BOOLEANS.get(value.strip().lower(), value) if row.get("UE_TYPE") in ("B", "C") else value
    return values


def _command(bundle: Bundle, row: Row, side: str) -> Command:
    text, encrypted = bundle.text(row, f"{side}_I_TXT") or ("", False)
    where = (row.get(f"{side}_TECHNO"), row.get(f"{side}_LSCHEMA_NAME"), row.get(f"{side}_CONTEXT_CODE"))
    return Command(text, *where, encrypted)
