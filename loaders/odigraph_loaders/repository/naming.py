"""Works out where an object stands among projects, folders, models and servers. Its id is made of those names."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from odigraph.ids import node_id, parts
from odigraph.model import Kind
from odigraph_loaders.repository.links import Links
from odigraph_loaders.repository.objects import Head, OutsideReference, Row

GLOBAL = "GLOBAL"
UNKNOWN = "?"

_NAMES = {
    "SNP_TECHNO": ("technology", "TECHNO_NAME"),
    "SNP_CONNECT": (Kind.DATA_SERVER, "CON_NAME"),
    "SNP_PSCHEMA": (Kind.PHYSICAL_SCHEMA, "EXT_NAME"),
    "SNP_LSCHEMA": (Kind.LOGICAL_SCHEMA, "LSCHEMA_NAME"),
    "SNP_CONTEXT": (Kind.CONTEXT, "CONTEXT_NAME"),
    "SNP_PSCHEMA_CONT": ("schema_allocation", ""),
    "SNP_AGENT": (Kind.AGENT, "AGENT_NAME"),
    "SNP_LAGENT": ("logical_agent", "LAGENT_NAME"),
    "SNP_ALLOC_AGENT": ("agent_allocation", ""),
    "SNP_PROJECT": (Kind.PROJECT, "PROJECT_NAME"),
    "SNP_FOLDER": (Kind.FOLDER, "FOLDER_NAME"),
    "SNP_MODEL": (Kind.MODEL, "MOD_NAME"),
    "SNP_TABLE": ("datastore", "TABLE_NAME"),
    "SNP_VAR": (Kind.VARIABLE, "VAR_NAME"),
    "SNP_SEQUENCE": (Kind.SEQUENCE, "SEQ_NAME"),
    "SNP_UFUNC": (Kind.FUNCTION, "UFUNC_NAME"),
    "SNP_TRT": (Kind.PROCEDURE, "TRT_NAME"),
    "SNP_MAPPING": (Kind.MAPPING, "NAME"),
    "SNP_POP": (Kind.INTERFACE, "POP_NAME"),
    "SNP_PACKAGE": (Kind.PACKAGE, "PACK_NAME"),
    "SNP_SCEN": (Kind.SCENARIO, "SCEN_NAME"),
    "SNP_LOAD_PLAN": (Kind.LOAD_PLAN, "LOAD_PLAN_NAME"),
    "SNP_PLAN_AGENT": (Kind.SCHEDULE, "SCEN_NAME"),
    "SNP_SESSION": ("session", "SESS_NAME"),
    "SNP_SCEN_REPORT": ("scenario_report", "SCEN_RUN_NO"),
    "SNP_LP_INST": ("load_plan_instance", "LOAD_PLAN_NAME"),
}
_IN_PROJECTS = frozenset(
    {"SNP_FOLDER", "SNP_VAR", "SNP_SEQUENCE", "SNP_UFUNC", "SNP_TRT", "SNP_MAPPING", "SNP_POP", "SNP_PACKAGE"}
)
_ID_COLUMNS = {
    "SNP_TECHNO": ("TECH_INT_NAME",),
    "SNP_CONTEXT": ("CONTEXT_CODE",),
    "SNP_PROJECT": ("PROJECT_CODE",),
    "SNP_MODEL": ("COD_MOD",),
    "SNP_SCEN": ("SCEN_NAME", "SCEN_VERSION"),
    "SNP_PLAN_AGENT": ("SCEN_NAME", "SCEN_VERSION", "CONTEXT_CODE", "LAGENT_NAME"),
    "SNP_SESSION": ("SESS_NAME", "SESS_BEG", "SESS_NO"),
    "SNP_SCEN_REPORT": ("SCEN_RUN_NO", "SESS_BEG"),
    "SNP_LP_INST": ("LOAD_PLAN_NAME", "I_LP_INST"),
}
_ID_REFERENCES = {
    "SNP_TABLE": {"I_MOD": "SNP_MODEL"},
    "SNP_PSCHEMA": {"I_CONNECT": "SNP_CONNECT"},
    "SNP_PSCHEMA_CONT": {"I_CONTEXT": "SNP_CONTEXT", "I_LSCHEMA": "SNP_LSCHEMA"},
    "SNP_ALLOC_AGENT": {"I_CONTEXT": "SNP_CONTEXT", "I_LAGENT": "SNP_LAGENT"},
}


class ProjectPlace(NamedTuple):
    project: str | None = None
    folders: tuple[str, ...] = ()
    parent: str | None = None


def display_name(table: str, row: Row) -> str:
    return row.get(_NAMES[table][1], "")


def _kind(table: str, row: Row) -> str:
    if table == "SNP_TRT" and row.get("TRT_TYPE", "U") != "U":
        return Kind.KM
    if table == "SNP_MAPPING" and row.get("IS_REUSABLE") in ("Y", "1"):
        return Kind.REUSABLE_MAPPING
    return _NAMES[table][0]


class Namer:
    """Names objects after their holders, which must already be among `heads` if they were harvested at all."""

    def __init__(self, links: Links, heads: Mapping[str, Head]) -> None:
        self._links = links
        self._heads = heads

    def head(self, source: str, table: str, row: Row) -> Head:
        name = display_name(table, row)
        place = self._place(source, table, row) if table in _IN_PROJECTS else ProjectPlace()
        path: tuple[str, ...]
        if table in _IN_PROJECTS:
            path = (place.project or GLOBAL, *place.folders, name)
        elif table in _ID_COLUMNS:
            path = tuple(row.get(column, "") for column in _ID_COLUMNS[table])
            path = (path[0] or name, *path[1:])
        else:
            holders = [self._id_part(source, to, row.get(by)) for by, to in _ID_REFERENCES.get(table, {}).items()]
            if table == "SNP_PSCHEMA":
                holders.append(".".join(row[column] for column in ("CATALOG_NAME", "SCHEMA_NAME") if column in row))
            elif name:
                holders.append(name)
            path = tuple(holders)
        return Head(node_id(_kind(table, row), *path), table, name or "|".join(path), row, source, *place)

    def holders(self, head: Head) -> tuple[tuple[str, str], ...]:
        """The display path above an object, as an OutsideReference to it would give it."""
        if head.table == "SNP_TABLE" and (model := self._follow(head.source, "SNP_MODEL", head.row.get("I_MOD"))):
            return (("SNP_MODEL", model.name),)
        if head.table not in _IN_PROJECTS:
            return ()
        project = self._heads.get(node_id(Kind.PROJECT, head.project or ""))
        folders = tuple(("SNP_FOLDER", folder) for folder in head.folders)
        return (("SNP_PROJECT", project.name), *folders) if project else folders

    def _follow(self, source: str, table: str, number: str | None) -> Head | None:
        return self._heads.get(self._links.follow(source, table, number) or "")

    def _id_part(self, source: str, table: str, number: str | None) -> str:
        if holder := self._follow(source, table, number):
            return parts(holder.id)[-1]
        reference = self._links.reference(source, table, number)
        return (reference and reference.name) or f"{UNKNOWN}{number or ''}"

    def _place(self, source: str, table: str, row: Row) -> ProjectPlace:
        folder_number = row.get("PAR_I_FOLDER" if table == "SNP_FOLDER" else "I_FOLDER")
        if folder := self._follow(source, "SNP_FOLDER", folder_number):
            return ProjectPlace(folder.project, (*folder.folders, folder.name), folder.id)
        if named := self._links.reference(source, "SNP_FOLDER", folder_number):
            return ProjectPlace(self._project_code(named), named.names("SNP_FOLDER"))
        if project := self._follow(source, "SNP_PROJECT", row.get("I_PROJECT")):
            return ProjectPlace(parts(project.id)[0], (), project.id)
        if named := self._links.reference(source, "SNP_PROJECT", row.get("I_PROJECT")):
            return ProjectPlace(self._project_code(named))
        if "G" in (row.get("VAR_TYPE"), row.get("SEQ_TYPE")) or not (folder_number or "I_PROJECT" in row):
            return ProjectPlace()
        return ProjectPlace(UNKNOWN)

    def _project_code(self, reference: OutsideReference) -> str:
        """A reference gives the project's name. Without the project, its code is taken to be ODI's default."""
        name = next(iter(reference.names("SNP_PROJECT")), UNKNOWN).strip()
        projects = list(self._links.by_name.get(("SNP_PROJECT", name), ()))
        return parts(projects[0])[0] if len(projects) == 1 else re.sub(r"[^\w?]", "_", name).upper()
