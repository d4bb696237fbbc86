"""The inventory's lists of tables and of where they are."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from odigraph import ids
from odigraph.assessment import equivalents
from odigraph.assessment.listings import ControlRow, ErrorTableRow, JournalRow, RiskyTypeRow, TableRow, TopologyRow
from odigraph.assessment.work import Tables, Work, names_of
from odigraph.iterables import grouped
from odigraph.model import ColumnNode, ContainsEdge, Kind, MapsToEdge, Relation, UseEdge, node_type
from odigraph.stores.protocol import Direction, Snapshot
from odigraph.wording import counted

_TOPOLOGY = {
    Kind.DATA_SERVER: ("database", "driver", "url", "user", "link"),
    Kind.PHYSICAL_SCHEMA: ("work_schema",),
    Kind.LOGICAL_SCHEMA: (),
    Kind.CONTEXT: ("default",),
    Kind.AGENT: ("physical_agent", "host", "port", "max_sessions"),
    Kind.MODEL: ("logical_schema",),
}
_CONTROLS = ("flow_control", "static_control", "recycles_errors")


def journal_kms(snapshot: Snapshot, tables: Tables) -> dict[str, list[str]]:
    """Each journalized table, with the ids of its models' JKMs."""
    journalized = [table for table, node in tables.nodes.items() if node.attributes.get("journalized")]
    held = snapshot.edges(journalized, Direction.IN, ContainsEdge)
    uses = snapshot.edges([edge.source for edge in held], Direction.OUT, UseEdge)
    kms = snapshot.nodes([use.target for use in uses])
    jkms = (use for use in uses if use.target in kms and kms[use.target].attributes.get("type") == "JKM")
    by_model, models = grouped(jkms, lambda use: use.source), grouped(held, lambda edge: edge.target)
    return {table: [use.target for edge in models[table] for use in by_model[edge.source]] for table in journalized}


def journal_rows(works: Mapping[str, Work], tables: Tables, kms: Mapping[str, Sequence[str]]) -> Iterator[JournalRow]:
    changes = ((table, work.id) for work in works.values() for table in tables.changes_read(work))
    consumers = grouped(changes, lambda pair: pair[0])
    for table, used in kms.items():
        consumed_by = names_of((unit for _, unit in consumers.get(table, ())), works)
        readers = names_of(tables.readers.get(table, ()), works)
        names = tuple(ids.parts(km)[-1] for km in used)
        yield JournalRow(table, tables.nodes[table].name, names, consumed_by, readers, equivalents.JOURNAL)


def control_rows(works: Mapping[str, Work], tables: Tables) -> Iterator[ControlRow]:
    checked = grouped(
        (
            (access.target, work.id)
            for work in works.values()
            if (steps := {step.id for step in work.steps if step.attributes.get("action") == "check"})
            for access in work.accesses
            if access.step in steps and access.relation is Relation.READS
        ),
        lambda pair: pair[0],
    )
    for table, node in tables.nodes.items():
        declared = [*node.attributes.get("keys", ()), *node.attributes.get("constraints", ())]
        loaders = () if tables.is_error_table(table) else tables.loaders.get(table, ())
        flow, static, recycling = (
            [unit for unit in loaders if works[unit].head.attributes.get(key)] for key in _CONTROLS
        )
        static += [unit for _, unit in checked.get(table, ())]
        if declared or flow or static or recycling:
            constraints = tuple(f"{each['name']} ({each['type'].replace('_', ' ')})" for each in declared)
            yield ControlRow(
                table, node.name, constraints, *(names_of(each, works) for each in (flow, static, recycling))
            )


def error_table_rows(works: Mapping[str, Work], tables: Tables) -> Iterator[ErrorTableRow]:
    for table in filter(tables.is_error_table, tables.nodes):
        readers = (*names_of(tables.readers.get(table, ()), works), *tables.consumers.get(table, ()))
        writers = names_of(tables.writers.get(table, ()), works)
        yield ErrorTableRow(table, tables.nodes[table].name, writers, readers, equivalents.ERROR_TABLE)


def table_rows(works: Mapping[str, Work], tables: Tables, live: Collection[str]) -> Iterator[TableRow]:
    for table, node in tables.nodes.items():
        loaders, readers, consumers = (by.get(table, ()) for by in (tables.loaders, tables.readers, tables.consumers))
        if loaders or readers or consumers:
            yield TableRow(
                id=table,
                name=node.name,
                database=node.attributes.get("database"),
                loaded=any(loader in live for loader in loaders),
                loaded_by=names_of(loaders, works),
                read_by=names_of((unit for unit in readers if [unit] != loaders), works),
                consumers=tuple(consumers),
            )


def risky_type_rows(snapshot: Snapshot, tables: Tables) -> dict[str, list[RiskyTypeRow]]:
    """By table."""
    columns: dict[tuple[str, equivalents.TypeRisk], list[str]] = defaultdict(list)
    for column in snapshot.scan_nodes(ColumnNode):
        table = ids.dataset_of(column.id)
        if (type_ := column.attributes.get("type")) and (
            risk := equivalents.type_risk(type_, tables.technology(table))
        ):
            columns[table, risk].append(ids.parts(column.id)[-1])
    rows = defaultdict(list)
    for (table, risk), names in columns.items():
        name = tables.nodes[table].name
        rows[table].append(
            RiskyTypeRow(f"{table}|{risk.type}", name, risk.type, tuple(names), risk.equivalent, risk.risk)
        )
    return dict(rows)


def topology_rows(snapshot: Snapshot, tables: Tables) -> Iterator[TopologyRow]:
    nodes = {node.id: node for node in snapshot.scan_nodes(*map(node_type, _TOPOLOGY))}
    mappings = grouped(snapshot.scan_edges(MapsToEdge), lambda edge: edge.source)
    datasets = grouped(tables.nodes, tables.technology)
    servers = grouped(
        (n for n in nodes.values() if n.kind is Kind.DATA_SERVER), lambda n: n.attributes.get("technology")
    )
    for name in sorted(filter(None, {*datasets, *servers})):
        sizes = counted(len(servers[name]), "data server"), counted(len(datasets[name]), "dataset")
        yield TopologyRow(f"technology:{name}", name, "technology", name, sizes)
    for node in sorted(nodes.values(), key=lambda node: (list(_TOPOLOGY).index(node.kind), node.name, node.id)):
        facts = node.attributes
        details = [f"{key.replace('_', ' ')}: {facts[key]}" for key in _TOPOLOGY[node.kind] if key in facts]
        details += [
            f"{edge.attributes['context']} → {nodes[edge.target].name}"
            for edge in mappings.get(node.id, ())
            if edge.target in nodes
        ]
        yield TopologyRow(node.id, node.name, node.kind.value, facts.get("technology"), tuple(details))
