"""Adjusts and unites traces."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from odigraph.model import Confidence, Operation
from odigraph_loaders.trace import Access, OutputColumn, Trace, TracedFlow, ValueOrigin
from odigraph_loaders.tracing.effects.loads import relined
from odigraph_loaders.tracing.listing import Listing

_CHANGES_ROWS = frozenset({Operation.INSERT, Operation.UPDATE, Operation.MERGE, Operation.DELETE, Operation.TRUNCATE})


def relocated(trace: Trace, listing: Listing) -> Trace:
    """Returns the trace with the lines of the command as it was written."""
    if listing.lines is None:
        return trace
    return replace(
        trace,
        flows=[flow._replace(line=listing.line(flow.line or 1)) for flow in trace.flows],
        accesses=[access._replace(line=listing.line(access.line or 1)) for access in trace.accesses],
        gaps=[gap._replace(line=listing.line(gap.line or 1)) for gap in trace.gaps],
        calls=[call._replace(line=listing.line(call.line or 1)) for call in trace.calls],
        definitions=[item._replace(line=listing.line(item.line or 1)) for item in trace.definitions],
        loads=[relined(load, listing.line) for load in trace.loads],
        result=trace.result and relined(trace.result, listing.line),
    )


def weakened(trace: Trace, confidence: Confidence) -> Trace:
    if confidence is Confidence.EXACT:
        return trace

    def weak(origin: ValueOrigin) -> ValueOrigin:
        return origin._replace(confidence=origin.confidence.combined(confidence))

    return replace(
        trace,
        flows=[flow._replace(origin=weak(flow.origin)) for flow in trace.flows],
        accesses=[access._replace(confidence=access.confidence.combined(confidence)) for access in trace.accesses],
        outputs=[OutputColumn(output.name, frozenset(map(weak, output.origins))) for output in trace.outputs],
        shaping=frozenset(map(weak, trace.shaping)),
    )


def confirmed(trace: Trace, sure: Trace) -> Trace:
    """What `sure` holds as exact is exact in the trace too."""
    flows = {flow._replace(expression=None) for flow in sure.flows}
    accesses = {access[:3] for access in sure.accesses if access.confidence is Confidence.EXACT}

    def exact(origin: ValueOrigin) -> ValueOrigin:
        return origin._replace(confidence=Confidence.EXACT)

    def among(origins: frozenset[ValueOrigin], found: frozenset[ValueOrigin]) -> frozenset[ValueOrigin]:
        return frozenset(exact(origin) if exact(origin) in found else origin for origin in origins)

    def firmest(flow: TracedFlow) -> TracedFlow:
        firm = flow._replace(origin=exact(flow.origin))
        return firm if firm._replace(expression=None) in flows else flow

    outputs = [
        OutputColumn(own.name, among(own.origins, other.origins))
        for own, other in zip(trace.outputs, sure.outputs, strict=False)
    ]
    return replace(
        trace,
        flows=list(dict.fromkeys(map(firmest, trace.flows))),
        accesses=[
            each._replace(confidence=Confidence.EXACT) if each[:3] in accesses else each for each in trace.accesses
        ],
        outputs=outputs + trace.outputs[len(outputs) :],
        shaping=among(trace.shaping, sure.shaping),
    )


def guarded(trace: Trace) -> Trace:
    accesses = [access._replace(guarded=True) for access in trace.accesses]
    return replace(trace, accesses=accesses, calls=[call._replace(guarded=True) for call in trace.calls])


def shaped_by(shaping: Iterable[ValueOrigin], accesses: Sequence[Access]) -> list[TracedFlow]:
    """Returns the flows of a query that decides how often, and so for which rows, other statements run."""
    written = {access.table: access.line for access in reversed(accesses) if access.operation in _CHANGES_ROWS}
    origins = sorted(shaping, key=lambda origin: (origin.table, origin.column or "", *origin[2:]))
    return [TracedFlow(origin, table, None, line) for table, line in written.items() for origin in origins]


def united(traces: Sequence[Trace]) -> Trace:
    """Unites the traces of several readings of one command. What they share appears once."""
    if len(traces) == 1:
        return traces[0]
    union = Trace()
    # Each reading's accesses keep their order, so a table is not dropped before another reading has read it.
    accesses: dict[tuple[Access, int], int] = {}
    for trace in traces:
        seen: Counter[Access] = Counter()
        for position, access in enumerate(trace.accesses):
            seen[access] += 1
            accesses[access, seen[access]] = max(position, accesses.get((access, seen[access]), 0))
        union.uses |= trace.uses
        union.shaping |= trace.shaping
        union.outputs = _united_outputs(union.outputs, trace.outputs)
    union.accesses = [access for access, _ in sorted(accesses, key=accesses.__getitem__)]
    union.flows = list(dict.fromkeys(flow for trace in traces for flow in trace.flows))
    union.loads = list(dict.fromkeys(load for trace in traces for load in trace.loads))
    union.gaps = list(dict.fromkeys(gap for trace in traces for gap in trace.gaps))
    union.calls = list(dict.fromkeys(call for trace in traces for call in trace.calls))
    union.definitions = list(dict.fromkeys(item for trace in traces for item in trace.definitions))
    return union


def _united_outputs(some: list[OutputColumn], others: list[OutputColumn]) -> list[OutputColumn]:
    shared = [OutputColumn(one.name, one.origins | other.origins) for one, other in zip(some, others, strict=False)]
    return shared + some[len(shared) :] + others[len(shared) :]
