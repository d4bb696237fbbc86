"""Contexts, data servers, schemas and agents as nodes."""

from collections.abc import Iterator
from functools import partial

from odigraph.ids import node_id
from odigraph.model import (
    AgentNode,
    ContainsEdge,
    ContextNode,
    DataServerNode,
    Kind,
    LogicalSchemaNode,
    MapsToEdge,
    PhysicalSchemaNode,
)
from odigraph.names import dotted
from odigraph_loaders.failures import contained
from odigraph_loaders.repository.objects import Repository, Row
from odigraph_loaders.resolving.topology import Topology
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.protocol import GraphSource


class TopologySource(GraphSource):
    def fragments(self) -> Iterator[Fragment]:
        yield _fragment(self.inputs.repository, self.inputs.catalog.topology)


def _fragment(repository: Repository, topology: Topology) -> Fragment:
    fragment = Fragment()
    for code, head in topology.contexts.items():
        fragment.add(ContextNode(head.id, code, code=code, default=head.row.get("DEF_CONT") == "1"))
    for server in topology.servers.values():
        fragment.add(
            DataServerNode(
                server.id,
                server.name,
                technology=server.technology,
                database=server.database(),
                driver=server.driver,
                url=server.url,
                user=server.user,
                link=server.link,
            )
        )
    for id_, place in topology.physical.items():
        if place.server:
            name = dotted(place.server.name, place.catalog, place.schema)
            fragment.add(
                PhysicalSchemaNode(
                    id_,
                    name,
                    technology=place.technology,
                    database=place.database(),
                    schema=place.schema,
                    work_schema=place.work_schema,
                )
            )
            fragment.add(ContainsEdge(place.server.id, id_))
    for head in repository.heads("SNP_LSCHEMA"):
        place = topology.place(head.name)
        database, schema = (place.database(), place.schema) if place.server else (None, None)
        fragment.add(
            LogicalSchemaNode(head.id, head.name.strip(), technology=place.technology, database=database, schema=schema)
        )
    for (context, _), (logical, physical) in sorted(topology.mappings.items()):
        fragment.add(MapsToEdge(logical.id, physical, context=context))
    for id_, gap in topology.failures.items():
        fragment.add_gap(None, None, gap, file=id_)
    with contained("the agents", partial(fragment.add_gap, None, None, file="topology")):
        _add_agents(fragment, repository, topology)
    return fragment


def _add_agents(fragment: Fragment, repository: Repository, topology: Topology) -> None:
    """A logical agent has the address of the physical agent that the chosen context gives it."""
    context = topology.contexts.get(topology.context or "")
    allocated = {}
    for head in repository.heads("SNP_ALLOC_AGENT"):
        owner, logical, physical = (
            repository.follow(head, f"SNP_{name}", head.row.get(f"I_{name}")) for name in ("CONTEXT", "LAGENT", "AGENT")
        )
        if context and owner and owner.id == context.id and logical and physical:
            allocated[logical.id] = physical
    in_use = {physical.id for physical in allocated.values()}
    others = [head for head in repository.heads("SNP_AGENT") if head.id not in in_use]
    for head in [*others, *repository.heads("SNP_LAGENT")]:
        physical = allocated.get(head.id, head)
        row = physical.row
        path = (head.name,) if head.table == "SNP_LAGENT" else ("physical", head.name)
        fragment.add(
            AgentNode(
                node_id(Kind.AGENT, *path),
                head.name,
                host=row.get("HOST_NAME"),
                port=_number(row, "HOST_PORT"),
                physical_agent=row.get("AGENT_NAME"),
                max_sessions=_number(row, "MAX_THREAD"),
            )
        )


def _number(row: Row, column: str) -> int | None:
    return int(row[column]) if row.get(column, "").isdecimal() else None
