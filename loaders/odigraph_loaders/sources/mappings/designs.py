"""A mapping's physical designs: where components run, with which KMs, and the commands around them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from odigraph.iterables import grouped
from odigraph.model import PhysicalDesign
from odigraph.walks import reached
from odigraph_loaders.repository.objects import Row
from odigraph_loaders.sources.mappings.kms import Kms, KmUse
from odigraph_loaders.sources.mappings.rows import MappingRows
from odigraph_loaders.sources.records import without_blanks
from odigraph_loaders.tracing.task import Command

_ACCESS_POINT = "A"
_READS_IN_PLACE = re.compile(r"DB ?LINK|EXTERNAL TABLE", re.IGNORECASE)
"""These LKMs copy nothing: the source is read when the target is filled."""


class PhysicalNode(NamedTuple):
    name: str
    component: str | None
    """The number of a component of the mapping itself. All within a reusable mapping have that of its instance."""
    is_access_point: bool
    uses: tuple[KmUse, ...]


class MappingDesign(NamedTuple):
    name: str
    staging: str | None
    nodes: list[PhysicalNode]
    loaded: set[str | None]
    """The components whose rows an LKM copies to another server."""
    commands: dict[str, Command]
    """Under BEGIN and END."""

    def description(self) -> PhysicalDesign:
        uses = {repr(each := use.description()): each for node in self.nodes for use in node.uses}
        kms = tuple(uses[key] for key in sorted(uses))
        return without_blanks(PhysicalDesign(name=self.name, staging=self.staging, kms=kms))


def logical_schemas(rows: MappingRows) -> dict[str | None, str]:
    """Where each component runs, by its number. The first design that says so decides."""
    units = {
        unit.get("I_EXEC_UNIT"): rows.current_name(unit.get("I_LSCHEMA_REF"), "SNP_LSCHEMA", "LSCHEMA_NAME")
        or unit.get("LSCHEMA_NAME")
        for unit in rows.bundle.rows("SNP_EXEC_UNIT")
    }
    return {
        node.get("I_MAP_COMP"): schema
        for node in reversed(rows.bundle.rows("SNP_PHY_NODE"))
        if node.get("NODE_TYPE") != _ACCESS_POINT and (schema := units.get(node.get("I_EXEC_UNIT")))
    }


def read_designs(rows: MappingRows, kms: Kms) -> Iterator[MappingDesign]:
    default = rows.property("I_MAPPING", rows.head.row, "DEFAULT_STAGING_LOCATION_NAME")
    for row in rows.bundle.rows("SNP_DEPLOY_SPEC"):
        nodes = [node for node in rows.bundle.rows("SNP_PHY_NODE") if node["I_OWNER_DS"] == row.get("I_DEPLOY_SPEC")]
        staging = rows.property("I_DEPLOY_SPEC", row, "STAGING_LOCATION") or default
        commands = {when: command for when in ("BEGIN", "END") if (command := _command(rows, row, when))}
        yield MappingDesign(
            row.get("NAME", ""),
            staging.text if staging else row.get("LOG_STAGELOC_NAME"),
            [_node(rows, node, kms) for node in nodes],
            _loaded(rows, nodes),
            commands,
        )


def named_commands(designs: Sequence[MappingDesign], when: str, target_schema: str | None) -> dict[str, Command]:
    """By step name. One that several designs share is one step, and one without a location runs at the target."""
    owners: dict[Command, list[str]] = {}
    for design in designs:
        if command := design.commands.get(when):
            located = command._replace(logical_schema=command.logical_schema or target_schema)
            owners.setdefault(located, []).append(design.name)
    title = f"{when.title()} mapping command"
    return {
        title if len(names) == len(designs) else f"{title} ({', '.join(names)})": command
        for command, names in owners.items()
    }


def _node(rows: MappingRows, row: Row, kms: Kms) -> PhysicalNode:
    is_access_point = row.get("NODE_TYPE") == _ACCESS_POINT
    # A node's options are for the KM that loads it, or else for the one that extracts from it.
    usual_types = {
        "I_TGT_COMP_KM": "LKM" if is_access_point else "IKM",
        "I_SRC_COMP_KM": "LKM" if is_access_point else "XKM",
        "I_CHECK_KM": "CKM",
    }
    uses: dict[str, KmUse] = {}
    for column, usual_type in usual_types.items():
        if (number := row.get(column)) is None or number in uses or number not in rows.outside:
            continue
        reference = rows.outside[number]
        km = kms.find(rows.head, reference.get("I_REF_ID"), reference.get("REF_GUID"), rows.name_of(number), usual_type)
        holder = "CKM_PROCEDURE_OPTIONS." if usual_type == "CKM" else "KM_PROCEDURE_OPTIONS."
        properties = rows.properties("I_PHY_NODE", row) if usual_type == "CKM" or not uses else []
        options = {each.row.get("NAME", ""): each.text for each in properties if each.name.startswith(holder)}
        uses[number] = KmUse(km, options)
    return PhysicalNode(row.get("NAME", ""), row.get("I_MAP_COMP"), is_access_point, tuple(uses.values()))


def _loaded(rows: MappingRows, nodes: list[Row]) -> set[str | None]:
    """Returns the components upstream of an access point that copies rows. A node's parent is the next downstream."""
    children = grouped(nodes, lambda node: node.get("I_PAR_PHY_NODE"))
    copying = [
        node.get("I_PHY_NODE", "")
        for node in nodes
        if node.get("NODE_TYPE") == _ACCESS_POINT
        and not _READS_IN_PLACE.search(rows.name_of(node.get("I_TGT_COMP_KM")))
    ]
    parents = reached(copying, lambda parent: (node.get("I_PHY_NODE", "") for node in children[parent]))
    upstream = (node for parent in parents for node in children[parent])
    return {node.get("I_MAP_COMP") for node in upstream if node.get("NODE_TYPE") != _ACCESS_POINT}


def _command(rows: MappingRows, design: Row, when: str) -> Command | None:
    text = rows.property("I_DEPLOY_SPEC", design, f"{when}_MAPPING_CMD")
    if text is None or not text.text.strip():
        return None

    def setting(suffix: str, table: str, column: str) -> str | None:
        found = rows.property("I_DEPLOY_SPEC", design, f"{when}_MAPPING_CMD_{suffix}")
        return (rows.current_name(found.row.get("I_PROP_XREF_VALUE"), table, column) or found.value) if found else None

    technology = setting("TECH", "SNP_TECHNO", "TECH_INT_NAME")
    code = "_".join(technology.upper().split()) if technology else None
    return Command(text.text, code, setting("LOCATION", "SNP_LSCHEMA", "LSCHEMA_NAME"))
