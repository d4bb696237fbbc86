"""Flows and lineage as flat records, with names in place of ids."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from odigraph import ids
from odigraph.iterables import batched
from odigraph.model import ColumnNode, Confidence, Flow, FlowType, Kind, ScenarioStatus, Subtype, narrowed
from odigraph.queries.entities import version_of
from odigraph.queries.lineage import Lineage
from odigraph.queries.reader import Nodes
from odigraph.queries.versions import status_of
from odigraph.stores.protocol import Snapshot

_BATCH = 50_000


@dataclass(frozen=True, slots=True)
class FlowRecord:
    """`target_column` is None where the source shapes all rows, and both columns where only the tables are known."""

    source_database: str | None
    source_schema: str | None
    source_table: str
    source_column: str | None
    target_database: str | None
    target_schema: str | None
    target_table: str
    target_column: str | None
    type: FlowType
    subtype: Subtype
    job_kind: Kind | None
    job: str | None
    version: str | None
    step: str | None
    line: int | None
    expression: str | None
    confidence: Confidence
    on_source: bool = False
    """The line counts in the step's source command."""
    status: ScenarioStatus | None = None
    """The status of the job, if that is a scenario version."""


class LineageRow(NamedTuple):
    source: str
    target: str
    type: FlowType
    subtype: Subtype | None
    job_kind: Kind | None
    job: str | None
    version: str | None
    step: str | None
    line: int | None
    expression: str | None
    confidence: Confidence
    source_id: str
    target_id: str


def lineage_rows(answer: Lineage) -> Iterator[LineageRow]:
    names = {node.id: node.name for node in answer.nodes}
    for edge in answer.edges:
        kind, job, version = (edge.job.kind, edge.job.name, edge.job.version) if edge.job else (None, None, None)
        evidence = edge.step, edge.line, edge.expression, edge.confidence
        yield LineageRow(
            names[edge.source],
            names[edge.target],
            edge.type,
            edge.subtype,
            kind,
            job,
            version,
            *evidence,
            edge.source,
            edge.target,
        )


def flow_records(snapshot: Snapshot, flows: Iterable[Flow]) -> Iterator[FlowRecord]:
    """One record for each flow, in order. Memory stays flat however many there are."""
    for batch in batched(flows, _BATCH):
        nodes = Nodes(snapshot)
        ends = {end for flow in batch for end in (flow.source, flow.target)}
        nodes.load([*ends, *map(ids.dataset_of, ends), *(place for flow in batch for place in (flow.job, flow.step))])
        places = {end: _place(nodes, end) for end in ends}
        for flow in batch:
            job = nodes[flow.job] if flow.job else None
            yield FlowRecord(
                *places[flow.source],
                *places[flow.target],
                type=flow.subtype.type,
                subtype=flow.subtype,
                job_kind=job.kind if job else None,
                job=job.name if job else None,
                version=version_of(job),
                step=nodes.name(flow.step),
                line=flow.line,
                expression=flow.expression,
                confidence=flow.confidence,
                on_source=flow.on_source,
                status=status_of(job),
            )


def _place(nodes: Nodes, end: str) -> tuple[str | None, str | None, str, str | None]:
    dataset = nodes.dataset(ids.dataset_of(end))
    column = (narrowed(ColumnNode, nodes[end]).column or ids.parts(end)[-1]) if ids.is_column(end) else None
    return dataset.database, dataset.schema, dataset.table or dataset.name, column
