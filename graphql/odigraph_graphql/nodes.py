"""Datasets, columns, jobs, steps and gaps, with the flows and edges that link them."""

from __future__ import annotations

from typing import ClassVar

import strawberry
from strawberry.scalars import JSON

from odigraph import ids, model
from odigraph.model import JOB_KINDS, Confidence, FlowType, Kind, Relation, Subtype
from odigraph.stores.protocol import Direction
from odigraph_graphql.declared import attribute_of_any, declared, describes, published_attributes
from odigraph_graphql.fields import (
    chosen_edges,
    computed,
    dormancy,
    edges,
    flows,
    linked,
    neighbour,
    neighbours,
    own_flows,
    plain,
)
from odigraph_graphql.paging import Page

IN, OUT = Direction.IN, Direction.OUT


@strawberry.interface(description="Anything in the graph.")
class Node:
    record_types: ClassVar[tuple[type[model.Node], ...]] = (model.Node,)

    id: strawberry.ID = plain("Made of names, so it survives a new export. It is accepted wherever a name is.")
    kind: Kind = plain("What it is.")
    name: str = plain("SCHEMA.TABLE, SCHEMA.TABLE.COLUMN, or its name in ODI.")
    description: str | None = attribute_of_any("description", "As written in ODI or in the database.")
    attributes: JSON = computed("All that is stored about it.", published_attributes)
    edges_out: Page[Edge] = chosen_edges("The edges of one relation that leave it.", OUT)
    edges_in: Page[Edge] = chosen_edges("The edges of one relation that enter it.", IN)

    @classmethod
    def is_type_of(cls, node: model.Node, _info: object) -> bool:
        return isinstance(node, cls.record_types)


@strawberry.interface(description="A link between two nodes.")
class Edge:
    record_types: ClassVar[tuple[type[model.Edge], ...]] = (model.Edge,)

    relation: Relation = plain("What kind of link it is.")
    source: Node = linked("The node that it leaves.", lambda edge: edge.source)
    target: Node = linked("The node that it enters.", lambda edge: edge.target)
    step: Step | None = linked("The step that it stems from.", lambda edge: edge.step)

    @classmethod
    def is_type_of(cls, edge: model.Edge, _info: object) -> bool:
        return isinstance(edge, cls.record_types)


@describes(model.Constraint)
class DatasetConstraint:
    """An explanation's constraints have the plain name."""


@describes(model.RunSummary)
class Runs:
    seconds: float | None = declared(name="meanSeconds")
    rows: float | None = declared(name="meanRows")


@describes(model.DatasetNode, description="A table, view or file.")
class Dataset(Node):
    table: str | None = declared()
    columns: Page[Column] = neighbours("Its known columns.", Relation.CONTAINS, OUT, {Kind.COLUMN})
    read_by: Page[Access] = edges("Where it is read.", Relation.READS, IN)
    written_by: Page[Access] = edges("Where it is written.", Relation.WRITES, IN)
    upstream: Page[Dataset] = neighbours("The datasets that feed it, dormant code included.", Relation.FEEDS, IN)
    downstream: Page[Dataset] = neighbours("The datasets that it feeds, dormant code included.", Relation.FEEDS, OUT)
    row_flows: Page[Flow] = flows("Flows into all its rows, such as filters, and those with unknown columns.", IN)
    gaps: Page[Gap] = neighbours("Untraced code that names it.", Relation.MENTIONS, IN)


@describes(model.ColumnNode, description="A column of a dataset.")
class Column(Node):
    nullable: bool | None = declared(false_as_null=True)
    dataset: Dataset = linked("The dataset that holds it.", lambda node: ids.dataset_of(node.id))
    flows_in: Page[Flow] = flows("Flows that enter it.", IN)
    flows_out: Page[Flow] = flows("Flows that leave it.", OUT)


@describes(
    model.JobNode, description="A mapping, interface, procedure, package, scenario, load plan, variable or stored code."
)
class Job(Node):
    status: str | None = declared()
    steps: Page[Step] = neighbours("All its steps. `parent` gives their tree.", Relation.CONTAINS, OUT, {Kind.STEP})
    reads: Page[Access] = edges("What it reads.", Relation.READS, OUT)
    writes: Page[Access] = edges("What it writes.", Relation.WRITES, OUT)
    calls: Page[Call] = edges("The jobs that it runs.", Relation.RUNS, OUT)
    called_by: Page[Call] = edges("The jobs that run it.", Relation.RUNS, IN)
    uses: Page[Node] = neighbours("Variables, functions, sequences, KMs and reusable mappings.", Relation.USES, OUT)
    used_by: Page[Job] = neighbours("The jobs that use this variable or reusable mapping.", Relation.USES, IN)
    generated_from: Job | None = neighbour("A scenario's design.", Relation.GENERATED_FROM, OUT, JOB_KINDS)
    scenarios: Page[Job] = neighbours("The scenarios generated from it.", Relation.GENERATED_FROM, IN)
    schedules: Page[Schedule] = neighbours("What starts it.", Relation.SCHEDULES, IN)
    gaps: Page[Gap] = neighbours("What could not be traced in it.", Relation.CONTAINS, OUT, {Kind.GAP})
    flows: Page[Flow] = own_flows("The flows that it causes.")


@describes(model.StepNode)
class Step(Node):
    order: int | None = declared()
    type: str | None = declared()
    job: Job = linked("The job that holds it.", lambda node: ids.job_of(node.id))
    parent: Step | None = linked("The step that holds it.", lambda node: node.parent)
    on_ok: Step | None = linked("The step after success, where steps branch.", lambda node: node.on_ok)
    on_ko: Step | None = linked("The step after failure, where steps branch.", lambda node: node.on_ko)
    dormant: bool = dormancy("Whether it never runs.", lambda node: node.id)


@describes(model.GapNode)
class Gap(Node):
    remedy: str = computed("How to close it.", lambda node: node.reason.remedy)
    job: Job | None = linked("The job that it is in.", lambda node: node.job)
    step: Step | None = linked("The step that it is in.", lambda node: node.step)
    mentions: Page[Dataset] = neighbours("The datasets that the untraced code names.", Relation.MENTIONS, OUT)


@describes(model.ScheduleNode)
class Schedule(Node):
    active: bool | None = declared(false_as_null=True)
    agent: Node | None = neighbour("The agent that runs it.", Relation.SCHEDULES, IN)
    jobs: Page[Job] = neighbours("What it starts.", Relation.SCHEDULES, OUT)


@strawberry.type(description="Data moving from a column to a column, with its evidence.")
class Flow:
    source: Node = linked("A column, or a dataset where only the tables are known.", lambda flow: flow.source)
    target: Node = linked("A column, or a dataset where the source shapes all its rows.", lambda flow: flow.target)
    type: FlowType = computed("Whether a value moves.", lambda flow: flow.subtype.type)
    subtype: Subtype = plain("How the source is used.")
    confidence: Confidence = plain("How it is known.")
    job: Job | None = linked("The job that causes it.", lambda flow: flow.job)
    step: Step | None = linked("The step that causes it.", lambda flow: flow.step)
    line: int | None = plain("The line in the step's code.")
    expression: str | None = plain("The expression that uses the source.")
    dormant: bool = dormancy("Whether its code never runs.", lambda flow: flow.step or flow.job)


@describes(model.AccessEdge)
class Access(Edge):
    operation: str | None = declared()
    by: Node = linked("A job, a consumer or a table-based sequence.", lambda edge: edge.source)
    dataset: Dataset = linked("What is read or written.", lambda edge: ids.dataset_of(edge.target))
    dormant: bool = dormancy("Whether its code never runs.", lambda edge: edge.step or edge.source)


@describes(model.RunEdge)
class Call(Edge):
    caller: Job = linked("The job that runs.", lambda edge: edge.source)
    callee: Job = linked("The job that is run.", lambda edge: edge.target)
    dormant: bool = dormancy("Whether the step never runs.", lambda edge: edge.step or edge.source)
