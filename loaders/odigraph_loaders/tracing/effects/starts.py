"""Scenarios and load plans that a command starts."""

from collections.abc import Mapping
from typing import Literal

from odigraph.wording import spoken
from odigraph_loaders.tracing.effects.record import CommandRecord
from odigraph_loaders.tracing.task import StartRequest


def record_start(
    record: CommandRecord, kind: Literal["scenario", "load_plan"], arguments: Mapping[str, str], line: int | None
) -> None:
    """`arguments` are those of OdiStartScen or OdiStartLoadPlan. The ones with a dot in their name are variables."""
    noun = spoken(kind)
    name = arguments.get("SCEN_NAME" if kind == "scenario" else "LOAD_PLAN_NAME", "")
    name = record.known(name, f"The name of the {noun} to start", line) or ""
    if not name:
        return
    version = record.known(arguments.get("SCEN_VERSION", ""), f"The version of {name} to start", line)
    # A context that only a run can tell is nearly always the caller's own.
    context = record.resolver.resolve(arguments.get("CONTEXT", ""))
    context = "" if record.run.placeholders.within(context) else context
    given = {variable.lstrip("#"): text for variable, text in arguments.items() if "." in variable}
    record.resolver.keep_in_step(given.values())
    values = tuple(
        (variable, value) for variable, text in given.items() for value in record.resolver.possibilities(text)
    )
    mode = record.resolver.resolve(arguments.get("SYNC_MODE" if kind == "scenario" else "SYNC", "")).upper()
    synchronous = mode != "2" if kind == "scenario" else mode in ("YES", "Y", "TRUE", "1")
    position = len(record.trace.accesses)
    start = StartRequest(
        kind, name.strip(), version or None, values, synchronous, context or None, line, record.confidence, position
    )
    record.starts.append(start)
