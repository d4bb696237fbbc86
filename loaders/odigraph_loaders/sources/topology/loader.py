"""Contexts, data servers, schemas and agents as nodes."""

from collections.abc import Iterator
from functools import partial

from odigraph.ids import node_id
from odigraph.model import Kind, Relation
from odigraph.names import dotted
from odigraph_loaders.failures import contained
from odigraph_loaders.repository.objects import Repository, Row
from odigraph_loaders.resolving.topology import Topology
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.protocol import Source


class TopologySource(Source):
    def fragments(self) -> Iterator[Fragment]:
        yield _fragment(self.inputs.repository, self.inputs.catalog.topology)


def _fragment(repository: Repository, topology: Topology) -> Fragment:
    fragment = Fragment()
    for code, head in topology.contexts.items():
        fragment.add_node(head.id, Kind.CONTEXT, code, code=code, default=head.row.get("DEF_CONT") == "1")
    for server in topology.servers.values():
        connection = {"driver": server.driver, "url": server.url, "user": server.user, "link": server.link}
        where = {"technology": server.technology, "database": server.database()}
        fragment.add_node(server.id, Kind.DATA_SERVER, server.name, **where, **connection)
    for id_, place in topology.physical.items():
        if place.server:
            name = dotted(place.server.name, place.catalog, place.schema)
            schemas = {"database": place.database(), "schema": place.schema, "work_schema": place.work_schema}
            fragment.add_node(id_, Kind.PHYSICAL_SCHEMA, name, technology=place.technology, **schemas)
            fragment.add_edge(Relation.CONTAINS, place.server.id, id_)
    for head in repository.heads("SNP_LSCHEMA"):
        place = topology.place(head.name)
        resolved = {"database": place.database(), "schema": place.schema} if place.server else {}
        fragment.add_node(head.id, Kind.LOGICAL_SCHEMA, head.name.strip(), technology=place.technology, **resolved)
    for (context, _), (logical, physical) in sorted(topology.mappings.items()):
        fragment.add_edge(Relation.MAPS_TO, logical.id, physical, context=context)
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
        address = {"host": row.get("HOST_NAME"), "port": _number(row, "HOST_PORT")}
        limits = {"physical_agent": row.get("AGENT_NAME"), "max_sessions": _number(row, "MAX_THREAD")}
        path = (head.name,) if head.table == "SNP_LAGENT" else ("physical", head.name)
        fragment.add_node(node_id(Kind.AGENT, *path), Kind.AGENT, head.name, **address, **limits)


def _number(row: Row, column: str) -> int | None:
    return int(row[column]) if row.get(column, "").isdecimal() else None
