"""Losses that leave no node behind to be missed: a synonym, and a routine's old list of parameters."""

from collections.abc import Iterator, Sequence

import msgspec

from odigraph import ids
from odigraph.diff.answer import Harm
from odigraph.diff.breaks import Loss
from odigraph.diff.dangling import spells
from odigraph.diff.pairing import Pairing
from odigraph.diff.side import ComparedGraph, is_declared
from odigraph.gap_reasons import Reason
from odigraph.iterables import grouped
from odigraph.model import AccessEdge, Edge, Kind, Naming
from odigraph.queries.gaps import GapRecord


def lost_synonyms(old: ComparedGraph, new: ComparedGraph) -> Iterator[Loss]:
    """Code that still spells the synonym now names a table that nothing declares."""
    undeclared = (node for id_, node in new.datasets.items() if not (id_ in old.datasets or is_declared(node)))
    strays = grouped(undeclared, lambda node: node.name.rpartition(".")[2])
    for edge in old.snapshot.scan_edges(AccessEdge) if strays else ():
        if edge.naming is Naming.SYNONYM and edge.through:
            owner, _, name = edge.through.partition("@")[0].rpartition(".")
            # The name of a public synonym now leads into the schema of whoever spells it.
            for stray in (each for each in strays[name] if owner == "PUBLIC" or each.name == f"{owner}.{name}"):
                yield Loss(stray, Harm.REMOVED, f"was a synonym for {old.datasets[edge.target].name}, and is gone")


def lost_signatures(pairing: Pairing, gaps: Sequence[GapRecord], calls: Sequence[Edge]) -> Iterator[tuple[str, Loss]]:
    """By old id, the routines that are still there while a call no longer finds them.

    The loss has an id of its own, so that the callers who have followed the change are not taken to be hurt.
    """
    unknown = grouped((gap for gap in gaps if gap.reason is Reason.UNKNOWN_ROUTINE), lambda gap: gap.detail)
    under_other_names = {call.target for call in calls}
    for before, after in pairing.pairs if unknown else ():
        if before.id in under_other_names:
            reason = "is no longer found by a call through a synonym"
        elif after.kind is Kind.ROUTINE and any(spells(detail, after) for detail in unknown):
            reason = "is no longer found by the name and arguments that it is called with"
        else:
            continue
        earlier = msgspec.structs.replace(
            after, id=ids.node_id(Kind.ROUTINE, "earlier parameters", *ids.parts(after.id))
        )
        yield before.id, Loss(earlier, Harm.RETYPED, reason)
