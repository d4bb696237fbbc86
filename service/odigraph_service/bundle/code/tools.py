"""The calls of ODI's tools that become tasks of a job: those that start other jobs, and wait for them."""

from collections.abc import Mapping
from typing import NamedTuple

from odigraph.impact.programs import Program
from odigraph.model import Node, Relation
from odigraph_loaders.tracing.listing import Listing
from odigraph_loaders.tracing.tools.calls import BEGINS_WITH_TOOL, tool_calls
from odigraph_service.bundle.variables import obstacle_in

_STARTS = ("STARTSCEN", "STARTLOADPLAN")
_WAITS = ("WAITFORCHILDSESSION", "WAITFORLOADPLANS")
_NEEDLESS = ("BEEP", "PINGAGENT", "PURGELOG", "UPDATEAGENTSCHEDULE", "REMOVETEMPORARYOBJECTS")
"""They look after ODI itself."""


class Start(NamedTuple):
    job: str
    step: str
    values: Mapping[str, str]
    """What it passes, by variable. A value may name the caller's variables."""
    is_asynchronous: bool = False
    ignores_errors: bool = False


class Wait(NamedTuple):
    name: str
    error_limit: int | str | None


def tool_actions(program: Program, step: Node) -> list[Start | Wait] | None:
    """None unless all that the step does is of this kind, and the harvest found exactly the jobs that it names."""
    facts = step.attributes
    code = facts.get("code", "")
    if "sql" in facts or "source_code" in facts or not BEGINS_WITH_TOOL.match(code):
        return None
    runs = [action for action in program.actions.get(step.id, ()) if action.relation is Relation.RUNS]
    actions: list[Start | Wait] = []
    for call in tool_calls(Listing(code)):
        values = {name.lstrip("#"): text for name, text in call.arguments.items() if "." in name}
        is_known = "#" not in call.get("SCEN_NAME", "LOAD_PLAN_NAME") and not any(map(obstacle_in, values.values()))
        if call.tool in _STARTS and runs and is_known:
            run = runs.pop(0)
            is_asynchronous = bool(run.attributes.get("asynchronous"))
            actions.append(Start(run.target, step.id, values, is_asynchronous, bool(facts.get("ignores_errors"))))
        elif call.tool in _WAITS:
            actions.append(Wait(step.name, facts.get("child_error_limit")))
        elif call.tool not in _NEEDLESS:
            return None
    return None if runs else actions
