"""Chooses the gaps that could hide more impact than was found."""

from collections.abc import Collection, Iterable
from dataclasses import asdict
from itertools import islice

from odigraph.gap_reasons import Reason
from odigraph.impact.answer import Relevance, RelevantGap
from odigraph.model import GapNode, Kind, MentionsEdge
from odigraph.queries.gaps import gap_records
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction, Snapshot

MAX_UNRELATED_GAPS = 10

_TABLES_ARE_KNOWN = {Reason.UNKNOWN_COLUMNS, Reason.AMBIGUOUS_COLUMN, Reason.UNRESOLVED_COLUMN, Reason.UNMAPPED_SCHEMA}


def relevant_gaps(
    snapshot: Snapshot, nodes: Nodes, subjects: Collection[str], affected: Collection[str], own_gaps: Iterable[str]
) -> tuple[RelevantGap, ...]:
    """`subjects` and `affected` are datasets. `own_gaps` are those of the affected jobs."""
    if not snapshot.info.counts.get(Kind.GAP):
        return ()
    relevance = dict.fromkeys(own_gaps, Relevance.IN_AFFECTED_JOB)
    mentions = snapshot.edges([*subjects, *affected], Direction.IN, MentionsEdge)
    relevance |= {edge.source: Relevance.MENTIONS_AFFECTED for edge in mentions}
    relevance |= {edge.source: Relevance.MENTIONS_SUBJECT for edge in mentions if edge.target in subjects}
    blind = (
        gap.id
        for gap in snapshot.scan_nodes(GapNode)
        if gap.id not in relevance and gap.reason not in _TABLES_ARE_KNOWN
    )
    relevance |= dict.fromkeys(islice(blind, MAX_UNRELATED_GAPS), Relevance.COULD_NAME_ANYTHING)
    ranks = list(Relevance)
    records = gap_records(nodes, sorted(relevance, key=lambda gap: (ranks.index(relevance[gap]), gap)))
    return tuple(RelevantGap(**asdict(record), relevance=relevance[record.id]) for record in records)
