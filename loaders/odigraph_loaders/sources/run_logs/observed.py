"""Traces what a task with dynamic SQL really ran, from the statements in the session log."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from odigraph.gap_reasons import Reason
from odigraph.ids import node_id, step_id
from odigraph.model import Confidence, Kind
from odigraph_loaders.lookups import Watched
from odigraph_loaders.reading.run_logs.records import LoggedTask, RunHistory
from odigraph_loaders.sources.run_logs.usage import is_in_context
from odigraph_loaders.trace import Gap, Trace
from odigraph_loaders.tracing.task import Command, TaskTrace

TraceCommands = Callable[[Command, Command | None], TaskTrace]
_Key = TypeVar("_Key")

_DYNAMIC = frozenset({Reason.DYNAMIC_SQL, Reason.UNRESOLVED_VARIABLE, Reason.UNRESOLVED_TEMPLATE})
_FIRST_WORD = re.compile(r"\s*([A-Za-z]+)\s")


class Observations:
    def __init__(self, history: RunHistory, context: str | None) -> None:
        self._tasks: Watched[str, list[LoggedTask]] = Watched()
        for logged in history.tasks:
            if is_in_context(logged.subject, context):
                job = node_id(Kind.SCENARIO, logged.subject.name, logged.subject.version)
                self._tasks.setdefault(step_id(job, f"{logged.step}.{logged.task}"), []).append(logged)

    def has_logs(self, step: str, written: TaskTrace) -> bool:
        """Tells whether the task as written leaves a gap that the logs may fill. `step` is the task's node id."""
        return bool(written.dialect) and _is_dynamic(written) and step in self._tasks

    def completed(
        self, step: str, written: TaskTrace, target: Command, source: Command | None, tracer: TraceCommands
    ) -> TaskTrace:
        """Returns the task's trace with what its logged statements add."""
        logs = self._tasks[step]
        commands = sorted({command for logged in logs for command in logged.commands})
        ran = [
            tracer(_as_logged(target, command.target), source and _as_logged(source, command.source))
            for command in commands
            if _could_come_from(target, command.target)
        ]
        if not ran:
            return written
        closed = all(logged.complete for logged in logs)
        return written._replace(
            target=_completed(written.target, [each.target for each in ran], closed),
            source=written.source and _completed(written.source, [each.source for each in ran if each.source], closed),
        )


def _is_dynamic(traced: TaskTrace) -> bool:
    return any(gap.reason in _DYNAMIC for trace in (traced.target, traced.source) if trace for gap in trace.gaps)


def _as_logged(command: Command, text: str) -> Command:
    """ODI leaves a side out of the log where it ran as written."""
    return command._replace(text=text or command.text)


def _could_come_from(written: Command, logged: str) -> bool:
    """A scenario that is generated again keeps its version, while its task numbers may shift."""
    ours, theirs = _FIRST_WORD.match(written.text), _FIRST_WORD.match(logged)
    return not (ours and theirs) or ours[1].upper() == theirs[1].upper()


def _completed(written: Trace, ran: list[Trace], closed: bool) -> Trace:
    """Lines of a logged statement are not those of the task's code, so what it adds has none."""
    result = Trace()
    result.extend(written)
    # A logged statement can still be dynamic. Then the gap that points into the code is the more useful one.
    if closed and not any(gap.reason in _DYNAMIC for trace in ran for gap in trace.gaps):
        result.gaps = [gap for gap in written.gaps if gap.reason not in _DYNAMIC]
    flows = {(flow.origin[:3], flow.target, flow.column) for flow in written.flows}
    accesses = {(access.table, access.operation, access.columns) for access in written.accesses}
    calls, gaps = {call.job for call in written.calls}, {gap[:2] for gap in written.gaps}
    for trace in ran:
        result.extend(
            replace(
                trace,
                flows=[
                    flow._replace(origin=flow.origin._replace(confidence=_observed(flow.origin.confidence)), line=None)
                    for flow in trace.flows
                    if _is_new(flows, (flow.origin[:3], flow.target, flow.column))
                ],
                accesses=[
                    access._replace(confidence=_observed(access.confidence), line=None)
                    for access in trace.accesses
                    if _is_new(accesses, (access.table, access.operation, access.columns))
                ],
                calls=[call._replace(line=None) for call in trace.calls if _is_new(calls, call.job)],
                gaps=[
                    Gap(gap.reason, f"As logged: {gap.detail}", None, gap.mentions)
                    for gap in trace.gaps
                    if gap.reason not in _DYNAMIC and _is_new(gaps, gap[:2])
                ],
            )
        )
    return result


def _observed(confidence: Confidence) -> Confidence:
    return Confidence.OBSERVED.combined(confidence)


def _is_new(known: set[_Key], key: _Key) -> bool:
    new = key not in known
    known.add(key)
    return new
