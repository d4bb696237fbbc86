"""Where data lives, and the objects of a repository that are neither data nor jobs."""

from __future__ import annotations

from typing import Any

from odigraph import model
from odigraph.model import Relation, kinds_of
from odigraph_graphql.declared import describes
from odigraph_graphql.fields import edges, neighbour, neighbours, resolved
from odigraph_graphql.limits import DEFAULT_PAGE
from odigraph_graphql.nodes import IN, OUT, Access, Column, Dataset, Node, Schedule
from odigraph_graphql.paging import After, First, Page, page
from odigraph_graphql.reading import Info

_CONTAINERS = (model.ProjectNode, model.FolderNode, model.ModelNode)


def _datasets(root: model.Node, info: Info, first: First = DEFAULT_PAGE, after: After = None) -> Any:
    return page(info.context, info.context.datasets_in(root), first, after)


@describes(model.DataServerNode)
class DataServer(Node):
    schemas: Page[PhysicalSchema] = neighbours("Its physical schemas.", Relation.CONTAINS, OUT)
    datasets: Page[Dataset] = resolved(_datasets, "The datasets that it reaches.")


@describes(model.PhysicalSchemaNode)
class PhysicalSchema(Node):
    server: DataServer | None = neighbour("Its data server.", Relation.CONTAINS, IN)
    logical_schemas: Page[LogicalSchema] = neighbours("What maps to it, in any context.", Relation.MAPS_TO, IN)
    datasets: Page[Dataset] = resolved(_datasets, "The datasets in it.")


@describes(model.LogicalSchemaNode)
class LogicalSchema(Node):
    physical_schemas: Page[PhysicalSchema] = neighbours("What it maps to, in any context.", Relation.MAPS_TO, OUT)
    datasets: Page[Dataset] = resolved(_datasets, "The datasets in it, in the graph's context.")


@describes(model.ContextNode)
class Context(Node):
    pass


@describes(model.AgentNode)
class Agent(Node):
    schedules: Page[Schedule] = neighbours("The schedules that it runs.", Relation.SCHEDULES, OUT)


@describes(*_CONTAINERS, description="A project, a folder or a model.")
class Container(Node):
    parent: Container | None = neighbour("What holds it.", Relation.CONTAINS, IN, kinds_of(*_CONTAINERS))
    contents: Page[Node] = neighbours("The folders, jobs or datasets that it holds.", Relation.CONTAINS, OUT)


@describes(
    model.KmNode,
    model.FunctionNode,
    model.SequenceNode,
    description="A knowledge module, a user function or a sequence.",
)
class SharedObject(Node):
    used_by: Page[Node] = neighbours("The jobs and functions that use it.", Relation.USES, IN)


@describes(model.ConsumerNode)
class Consumer(Node):
    reads: Page[Access] = edges("What it reads.", Relation.READS, OUT)


@describes(model.TagNode)
class Tag(Node):
    columns: Page[Column] = neighbours("The columns that it marks.", Relation.CONTAINS, OUT)
