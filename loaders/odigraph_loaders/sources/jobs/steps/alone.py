"""What a procedure does when it is run alone, with its defaults, beyond what its callers make it do."""

from collections.abc import Sequence
from dataclasses import replace

from odigraph.gap_reasons import Reason
from odigraph.model import Confidence
from odigraph_loaders.trace import Trace
from odigraph_loaders.tracing.effects.traces import weakened

_FOR_WANT_OF_A_VALUE = frozenset({Reason.UNRESOLVED_VARIABLE, Reason.UNRESOLVED_TEMPLATE, Reason.UNPARSABLE})


def does_more(alone: Trace, called: Sequence[Trace]) -> bool:
    """Tells whether a command does more with its defaults than in `called`, which has it in each caller's use."""
    columns = {(access.table, column) for trace in called for access in trace.accesses for column in access.columns}
    actions = {access[:2] for trace in called for access in trace.accesses}
    jobs = {call.job for trace in called for call in trace.calls}
    return any(call.job not in jobs for call in alone.calls) or any(
        access[:2] not in actions or any((access.table, column) not in columns for column in access.columns)
        for access in alone.accesses
    )


def lineage_added_by_defaults(alone: Trace, called: Sequence[Trace]) -> Trace:
    """What the defaults add is inferred, since nothing is known to use them. An unusable default is no gap."""
    weak = weakened(alone, Confidence.INFERRED)
    if not called:
        return weak
    twins = {access[:4]: access for trace in called for access in trace.accesses}
    accesses = [twins.get(access[:4], access) for access in weak.accesses]
    if not does_more(alone, called):
        return replace(weak, accesses=accesses, flows=[], gaps=[])
    known = {(flow.origin[:3], flow.target, flow.column) for trace in called for flow in trace.flows}
    return replace(
        weak,
        accesses=accesses,
        flows=[flow for flow in weak.flows if (flow.origin[:3], flow.target, flow.column) not in known],
        gaps=[gap for gap in weak.gaps if gap.reason not in _FOR_WANT_OF_A_VALUE],
    )
