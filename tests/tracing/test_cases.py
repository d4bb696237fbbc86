"""Each case is one run, of one `text` or several `tasks`, against the estate in conftest.py.

`flows` lists every flow as "SOURCE > TARGET", and `gaps` every reason. The other keys are checked where they are given.
"""

import tomllib
from pathlib import Path

import pytest

from odigraph.model import Operation
from odigraph_loaders.trace import Trace
from odigraph_loaders.tracing.run import Run
from odigraph_loaders.tracing.task import OWN_VALUES, Command, PossibleValue, TaskSettings

CASES = {
    f"{path.stem}: {name}": case
    for path in sorted((Path(__file__).parent / "cases").glob("*.toml"))
    for name, case in tomllib.loads(path.read_text(encoding="utf-8")).items()
}


def name(table, column=None):
    return ".".join(filter(None, [str(table), column]))


def start_text(start):
    values = [f"{variable}={value.text}" for variable, value in start.values]
    return " ".join(filter(None, [start.kind, start.name, start.version, start.context, *values]))


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_case(tracer, case):
    values = {
        variable: tuple(OWN_VALUES if text == "(own)" else PossibleValue(text) for text in texts)
        for variable, texts in case.get("values", {}).items()
    }
    settings, run, trace, starts = TaskSettings("DW", case.get("options", {}), values), Run(), Trace(), []
    for task in case.get("tasks", [case]):
        task = case | ({"text": task} if isinstance(task, str) else task)
        target = Command(task["text"], task.get("technology"), task.get("on", "DW"), task.get("context"))
        source = Command(task["source"], None, task.get("source_on", "STG")) if "source" in task else None
        traced = tracer.trace(target, source, settings, run)
        trace.extend(traced.source or Trace())
        trace.extend(traced.target)
        starts += traced.starts

    found = {
        "flows": {f"{name(*flow.origin[:2])} > {name(flow.target, flow.column)}" for flow in trace.flows},
        "gaps": {gap.reason.value for gap in trace.gaps},
        "confidence": {flow.origin.confidence.value for flow in trace.flows},
        "lines": {flow.line for flow in trace.flows},
        "uses": trace.uses,
        "reads": {name(item.table) for item in trace.accesses if item.operation is Operation.SELECT},
        "writes": {f"{a.operation} {name(a.table)}" for a in trace.accesses if a.operation is not Operation.SELECT},
        "guarded": {name(item.table) for item in trace.accesses if item.guarded},
        "databases": {item.table.database for item in trace.accesses},
        "through": {item.through or "" for item in trace.accesses},
        "mentions": {name(table) for gap in trace.gaps for table in gap.mentions},
        "starts": set(map(start_text, starts)),
    }
    expected = {"flows": set(), "gaps": set()} | {key: set(case[key]) for key in found if key in case}
    details = [gap.detail for gap in trace.gaps]
    assert {key: found[key] for key in expected} == expected, details
    assert case.get("says", "") in " ".join(details)
    assert "ODIPASTE" not in repr((trace, starts, traced.sql)).replace(repr(trace.pasted_as_code), "").upper()
