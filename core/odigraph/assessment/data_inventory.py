"""The inventory's lists of tables and of where they are."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from odigraph import ids
from odigraph.assessment import equivalents
from odigraph.assessment.listings import ControlRow, ErrorTableRow, JournalRow, RiskyTypeRow, TableRow, TopologyRow
from odigraph.assessment.work import TableIndex, UnitWork, names_of
from odigraph.iterables import grouped
from odigraph.model import (
    AgentNode,
    ColumnNode,
    ContainsEdge,
    ContextNode,
    DataServerNode,
    KmNode,
    LogicalSchemaNode,
    MapsToEdge,
    ModelNode,
    Node,
    PhysicalSchemaNode,
    ReadEdge,
    SchemaNode,
    UseEdge,
    only,
)
from odigraph.stores.protocol import Direction, Snapshot
from odigraph.wording import counted

_TOPOLOGY_KINDS = (DataServerNode, PhysicalSchemaNode, LogicalSchemaNode, ContextNode, AgentNode, ModelNode)


def journal_kms(snapshot: Snapshot, tables: TableIndex) -> dict[str, list[str]]:
    """Each journalized table, with the ids of its models' JKMs."""
    journalized = [table for table, node in tables.nodes.items() if node.journalized]
    held = snapshot.edges(journalized, Direction.IN, ContainsEdge)
    uses = snapshot.edges([edge.source for edge in held], Direction.OUT, UseEdge)
    kms = {km.id for km in only(KmNode, snapshot.nodes([use.target for use in uses]).values()) if km.type == "JKM"}
    jkms = (use for use in uses if use.target in kms)
    by_model, models = grouped(jkms, lambda use: use.source), grouped(held, lambda edge: edge.target)
    return {table: [use.target for edge in models[table] for use in by_model[edge.source]] for table in journalized}


def journal_rows(
    works: Mapping[str, UnitWork], tables: TableIndex, kms: Mapping[str, Sequence[str]]
) -> Iterator[JournalRow]:
    changes = ((table, work.id) for work in works.values() for table in tables.changes_read(work))
    consumers = grouped(changes, lambda pair: pair[0])
    for table, used in kms.items():
        consumed_by = names_of((unit for _, unit in consumers.get(table, ())), works)
        readers = names_of(tables.readers.get(table, ()), works)
        names = tuple(ids.parts(km)[-1] for km in used)
        yield JournalRow(table, tables.nodes[table].name, names, consumed_by, readers, equivalents.JOURNAL)


def control_rows(works: Mapping[str, UnitWork], tables: TableIndex) -> Iterator[ControlRow]:
    checked = grouped(
        (
            (access.target, work.id)
            for work in works.values()
            if (steps := {step.id for step in work.steps if step.action == "check"})
            for access in work.accesses
            if access.step in steps and isinstance(access, ReadEdge)
        ),
        lambda pair: pair[0],
    )
    for table, node in tables.nodes.items():
        declared = [*node.keys, *node.constraints]
        loaders = () if tables.is_error_table(table) else tables.loaders.get(table, ())
        diagrams = [(unit, diagram) for unit in loaders if (diagram := works[unit].diagram)]
        flow = [unit for unit, diagram in diagrams if diagram.flow_control]
        recycling = [unit for unit, diagram in diagrams if diagram.recycles_errors]
        static = [unit for unit, diagram in diagrams if diagram.static_control]
        static += [unit for _, unit in checked.get(table, ())]
        if declared or flow or static or recycling:
            constraints = tuple(f"{each.name} ({each.type.replace('_', ' ')})" for each in declared)
            yield ControlRow(
                table, node.name, constraints, *(names_of(each, works) for each in (flow, static, recycling))
            )


def error_table_rows(works: Mapping[str, UnitWork], tables: TableIndex) -> Iterator[ErrorTableRow]:
    for table in filter(tables.is_error_table, tables.nodes):
        readers = (*names_of(tables.readers.get(table, ()), works), *tables.consumers.get(table, ()))
        writers = names_of(tables.writers.get(table, ()), works)
        yield ErrorTableRow(table, tables.nodes[table].name, writers, readers, equivalents.ERROR_TABLE)


def table_rows(works: Mapping[str, UnitWork], tables: TableIndex, live: Collection[str]) -> Iterator[TableRow]:
    for table, node in tables.nodes.items():
        loaders, readers, consumers = (by.get(table, ()) for by in (tables.loaders, tables.readers, tables.consumers))
        if loaders or readers or consumers:
            yield TableRow(
                id=table,
                name=node.name,
                database=node.database,
                loaded=any(loader in live for loader in loaders),
                loaded_by=names_of(loaders, works),
                read_by=names_of((unit for unit in readers if [unit] != loaders), works),
                consumers=tuple(consumers),
            )


def risky_type_rows(snapshot: Snapshot, tables: TableIndex) -> dict[str, list[RiskyTypeRow]]:
    """For each table, its columns whose types do not carry over as they are."""
    columns: dict[tuple[str, equivalents.TypeRisk], list[str]] = defaultdict(list)
    for column in snapshot.scan_nodes(ColumnNode):
        table = ids.dataset_of(column.id)
        if column.type and (risk := equivalents.type_risk(column.type, tables.technology(table))):
            columns[table, risk].append(ids.parts(column.id)[-1])
    rows = defaultdict(list)
    for (table, risk), names in columns.items():
        name = tables.nodes[table].name
        rows[table].append(
            RiskyTypeRow(f"{table}|{risk.type}", name, risk.type, tuple(names), risk.equivalent, risk.risk)
        )
    return dict(rows)


def topology_rows(snapshot: Snapshot, tables: TableIndex) -> Iterator[TopologyRow]:
    nodes = {node.id: node for node in snapshot.scan_nodes(*_TOPOLOGY_KINDS)}
    mappings = grouped(snapshot.scan_edges(MapsToEdge), lambda edge: edge.source)
    datasets = grouped(tables.nodes, tables.technology)
    servers = grouped(only(DataServerNode, nodes.values()), lambda server: server.technology)
    for name in sorted(filter(None, {*datasets, *servers})):
        sizes = counted(len(servers[name]), "data server"), counted(len(datasets[name]), "dataset")
        yield TopologyRow(f"technology:{name}", name, "technology", name, sizes)
    for node in sorted(nodes.values(), key=lambda node: (_TOPOLOGY_KINDS.index(type(node)), node.name, node.id)):
        details = [f"{label}: {value}" for label, value in _topology_facts(node).items() if value]
        details += [
            f"{edge.context} → {nodes[edge.target].name}" for edge in mappings.get(node.id, ()) if edge.target in nodes
        ]
        technology = node.technology if isinstance(node, (DataServerNode, SchemaNode, ModelNode)) else None
        yield TopologyRow(node.id, node.name, node.kind.value, technology, tuple(details))


def _topology_facts(node: Node) -> dict[str, object]:
    match node:
        case DataServerNode():
            return {
                "database": node.database,
                "driver": node.driver,
                "url": node.url,
                "user": node.user,
                "link": node.link,
            }
        case PhysicalSchemaNode():
            return {"work schema": node.work_schema}
        case ContextNode():
            return {"default": node.default}
        case AgentNode():
            return {
                "physical agent": node.physical_agent,
                "host": node.host,
                "port": node.port,
                "max sessions": node.max_sessions,
            }
        case ModelNode():
            return {"logical schema": node.logical_schema}
    return {}
