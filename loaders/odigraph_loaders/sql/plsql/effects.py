"""What code has been found to do so far."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.model import Confidence
from odigraph_loaders.sql.host import StatementResult
from odigraph_loaders.sql.loads import NO_TABLE, PendingLoad
from odigraph_loaders.sql.plsql.sinks import ForwardedValue
from odigraph_loaders.sql.plsql.symbols import Binding, is_symbolic
from odigraph_loaders.sql.query.ledger import SHAPES_ALL_ROWS
from odigraph_loaders.trace import Access, Call, Definition, Gap, Trace, TracedFlow, ValueOrigin


class RunTimeAction(NamedTuple):
    """An access or call that fails at run time rather than at compile time, so a handler can swallow the failure."""

    action: Access | Call
    is_dynamic: bool = True
    """This is False for a call that is written out, which needs the routine to exist when the caller is compiled."""


class TypeAnchor(NamedTuple):
    """A table named by %TYPE or %ROWTYPE. It counts as a read only if nothing else uses the table."""

    access: Access


class NodeUses(NamedTuple):
    """The sequences that a statement uses, and the markers that stood in it as code."""

    nodes: frozenset[str]
    pasted_as_code: frozenset[str]


class DynamicCodeUse(NamedTuple):
    """A symbol whose text ends up in dynamic SQL, so that a caller's text is worth knowing."""

    origin: ValueOrigin


class CodeRun(NamedTuple):
    """A routine or cursor whose effects are among these."""

    code: object


Event = (
    Access
    | Call
    | Gap
    | Definition
    | StatementResult
    | RunTimeAction
    | TypeAnchor
    | NodeUses
    | DynamicCodeUse
    | CodeRun
    | ForwardedValue
    | PendingLoad
)

_ACTIONS = (Access, Call)


class EffectsPosition(NamedTuple):
    """How many flows and events there were at some point, so that the later ones can be found."""

    flows: int
    events: int


class Effects(NamedTuple):
    """The flows and events of some code, which become a trace at the end of the script."""

    flows: list[TracedFlow]
    events: list[Event]
    """The events are in the order in which they happen."""

    @property
    def mark(self) -> EffectsPosition:
        return EffectsPosition(len(self.flows), len(self.events))

    def cut(self, mark: EffectsPosition) -> "Effects":
        """Takes out all that followed the mark."""
        later = Effects(self.flows[mark.flows :], self.events[mark.events :])
        del self.flows[mark.flows :], self.events[mark.events :]
        return later

    def extend(self, later: "Effects") -> None:
        self.flows.extend(later.flows)
        self.events.extend(later.events)

    def add_trace(self, trace: Trace) -> None:
        self.flows.extend(trace.flows)
        self.events.extend((*trace.accesses, *trace.definitions, *trace.gaps))
        if trace.uses or trace.pasted_as_code:
            self.events.append(NodeUses(frozenset(trace.uses), frozenset(trace.pasted_as_code)))

    def ran(self, since: EffectsPosition | None = None) -> set[object]:
        return {event.code for event in self.events[since.events if since else 0 :] if isinstance(event, CodeRun)}

    def distinct(self) -> "Effects":
        return Effects(list(dict.fromkeys(self.flows)), list(dict.fromkeys(self.events)))

    def without(self, others: "Effects") -> "Effects":
        flows, events = set(others.flows), set(others.events)
        return Effects([f for f in self.flows if f not in flows], [e for e in self.events if e not in events])

    def bound(self, binding: Binding) -> "Effects":
        flows = [_from(origin, flow) for flow in self.flows for origin in binding.origins(flow.origin)]
        events: list[Event] = []
        for event in self.events:
            if isinstance(event, DynamicCodeUse):
                events += run_as_code(binding.origins(event.origin))
            elif isinstance(event, ForwardedValue):
                events += (event._replace(origin=origin) for origin in binding.origins(event.origin))
            elif isinstance(event, StatementResult):
                outputs = tuple(output._replace(origins=binding.applied(output.origins)) for output in event.outputs)
                events.append(event._replace(outputs=outputs, shaping=binding.applied(event.shaping)))
            else:
                events.append(event)
        return Effects(flows, events)

    def relined(self, line_of: Callable[[int | None], int | None]) -> "Effects":
        def moved(event: Event) -> Event:
            if isinstance(event, RunTimeAction):
                return event._replace(action=event.action._replace(line=line_of(event.action.line)))
            if isinstance(event, PendingLoad):
                return event.moved(line_of)
            if isinstance(event, TypeAnchor):
                return TypeAnchor(event.access._replace(line=line_of(event.access.line)))
            if isinstance(event, Access | Call | Gap | Definition | ForwardedValue):
                return event._replace(line=line_of(event.line))
            return event

        return Effects([flow._replace(line=line_of(flow.line)) for flow in self.flows], list(map(moved, self.events)))

    def inferred(self) -> "Effects":
        def doubted(event: Event) -> Event:
            if isinstance(event, RunTimeAction) and isinstance(event.action, Access):
                return event._replace(action=event.action._replace(confidence=Confidence.INFERRED))
            if isinstance(event, ForwardedValue):
                return event._replace(origin=inferred(event.origin))
            return event._replace(confidence=Confidence.INFERRED) if isinstance(event, Access) else event

        flows = [flow._replace(origin=inferred(flow.origin)) for flow in self.flows]
        return Effects(flows, list(map(doubted, self.events)))

    def catchable(self) -> "Effects":
        actions = (event.action if isinstance(event, RunTimeAction) else event for event in self.events)
        return Effects(
            self.flows, [RunTimeAction(each) if isinstance(each, Access | Call) else each for each in actions]
        )

    def compiled(self, block: int) -> "Effects":
        """Marks them as one block's. Oracle resolves all its names before it starts, but those in dynamic SQL."""

        def marked(event: Event) -> Event:
            if isinstance(event, RunTimeAction):
                return event._replace(action=event.action._replace(block=block, dynamic=event.is_dynamic))
            if isinstance(event, TypeAnchor):
                return TypeAnchor(event.access._replace(block=block))
            return event._replace(block=block) if isinstance(event, Access | Call) else event

        return Effects(self.flows, list(map(marked, self.events)))

    def accesses(self) -> list[Access]:
        actions = (event.action if isinstance(event, RunTimeAction) else event for event in self.events)
        return [action for action in actions if isinstance(action, Access)]

    def to_trace(self) -> Trace:
        trace = Trace(flows=self.flows)
        anchors = []
        handed_on: dict[TracedFlow, None] = {}
        handlers: dict[int, int] = {}
        for event in self.events:
            event = event.action if isinstance(event, RunTimeAction) else event
            if isinstance(event, _ACTIONS) and event.handler:
                event = event._replace(handler=handlers.setdefault(event.handler, len(handlers) + 1))
            if isinstance(event, Access):
                trace.accesses.append(event)
            elif isinstance(event, Call):
                trace.calls.append(event._replace(after_accesses=len(trace.accesses)))
            elif isinstance(event, Gap):
                trace.gaps.append(event)
            elif isinstance(event, Definition):
                trace.definitions.append(event)
            elif isinstance(event, StatementResult):
                trace.outputs, trace.shaping = list(event.outputs), event.shaping
            elif isinstance(event, PendingLoad):
                if event.table is NO_TABLE:
                    trace.result = event.load()
                else:
                    trace.loads.append(event.load())
            elif isinstance(event, NodeUses):
                trace.uses |= event.nodes
                trace.pasted_as_code |= event.pasted_as_code
            elif isinstance(event, TypeAnchor):
                anchors.append(event.access)
            elif isinstance(event, ForwardedValue):
                reached = event.sinks.reached(event.symbol)
                handed_on |= dict.fromkeys(_from(event.origin, flow._replace(line=event.line)) for flow in reached)
        if handed_on:
            trace.flows = [*self.flows, *handed_on]
        if anchors:
            used = {access.table for access in trace.accesses}
            unused = [anchor for anchor in dict.fromkeys(anchors) if anchor.table not in used]
            trace.accesses[:0] = unused
            trace.calls = [call._replace(after_accesses=call.after_accesses + len(unused)) for call in trace.calls]
        if trace.gaps:
            trace.gaps = _distinct(trace.gaps)
        return trace


def _distinct(gaps: list[Gap]) -> list[Gap]:
    """A doubt about one table or schema is reported once, on the line where it first arises."""
    kept: dict[object, Gap] = {}
    for gap in gaps:
        key = gap[:2] if gap.reason in (Reason.AMBIGUOUS_TABLE, Reason.UNMAPPED_SCHEMA) else gap
        first = kept.get(key, gap)
        kept[key] = first._replace(mentions=tuple(dict.fromkeys(first.mentions + gap.mentions)))
    return list(kept.values())


def no_effects() -> Effects:
    return Effects([], [])


def inferred(origin: ValueOrigin) -> ValueOrigin:
    return origin._replace(confidence=Confidence.INFERRED)


def inferred_trace(trace: Trace) -> Trace:
    doubted = Effects(trace.flows, list(trace.accesses)).inferred()
    return replace(trace, flows=doubted.flows, accesses=doubted.accesses())


def run_as_code(origins: Iterable[ValueOrigin]) -> list[DynamicCodeUse]:
    return [DynamicCodeUse(ValueOrigin(origin.table, origin.column)) for origin in origins if is_symbolic(origin)]


def _from(origin: ValueOrigin, flow: TracedFlow) -> TracedFlow:
    shapes_rows = origin.column is None or origin.subtype in SHAPES_ALL_ROWS
    return flow._replace(origin=origin, column=None if shapes_rows else flow.column)
