"""The calls of ODI's tools that become tasks of a job: those that start other jobs, and wait for them."""

from collections.abc import Mapping
from typing import NamedTuple

from odigraph.model import RunEdge, StepNode, only
from odigraph.programs import Program
from odigraph_loaders.tracing.listing import Listing
from odigraph_loaders.tracing.tools.calls import BEGINS_WITH_TOOL, tool_calls
from odigraph_service.bundle.variables import obstacle_in

_STARTS = ("STARTSCEN", "STARTLOADPLAN")
_WAITS = ("WAITFORCHILDSESSION", "WAITFORLOADPLANS")
_NEEDLESS = ("BEEP", "PINGAGENT", "PURGELOG", "UPDATEAGENTSCHEDULE", "REMOVETEMPORARYOBJECTS")
"""These tools look after ODI itself, so Databricks needs nothing in their place."""


class JobStart(NamedTuple):
    """A tool's start of another job."""

    job: str
    step: str
    values: Mapping[str, str]
    """What it passes, by variable. A value may name the caller's variables."""
    is_asynchronous: bool = False
    ignores_errors: bool = False


class Wait(NamedTuple):
    name: str
    error_limit: int | str | None


def tool_actions(program: Program, step: StepNode) -> list[JobStart | Wait] | None:
    """The step's starts and waits. Returns None if it does more, or the harvest found other jobs than it names."""
    code = step.code or ""
    if step.sql or step.source_code or not BEGINS_WITH_TOOL.match(code):
        return None
    runs = only(RunEdge, program.actions.get(step.id, ()))
    actions: list[JobStart | Wait] = []
    for call in tool_calls(Listing(code)):
        values = {name.lstrip("#"): text for name, text in call.arguments.items() if "." in name}
        is_known = "#" not in call.get("SCEN_NAME", "LOAD_PLAN_NAME") and not any(map(obstacle_in, values.values()))
        if call.tool in _STARTS and runs and is_known:
            run = runs.pop(0)
            actions.append(JobStart(run.target, step.id, values, run.asynchronous, step.ignores_errors))
        elif call.tool in _WAITS:
            actions.append(Wait(step.name, step.child_error_limit))
        elif call.tool not in _NEEDLESS:
            return None
    return None if runs else actions
