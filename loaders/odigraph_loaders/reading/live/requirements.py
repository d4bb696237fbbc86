"""The tables without which a harvest would quietly be incomplete."""

import sqlalchemy as sa

from odigraph_loaders.reading.connections.schema import Schema
from odigraph_loaders.repository.tables import TABLES, TEXT_TABLES, RepositoryPart, SnpTable

_CATALOGUES_THAT_HIDE_NOTHING = ("postgresql", "sqlite")

_ARRIVED_WITH = {
    "GLOBAL_ID": "SNP_MAPPING SNP_MAP_REF SNP_MAP_COMP SNP_MAP_CP SNP_MAP_CONN SNP_MAP_ATTR SNP_MAP_PROP SNP_MAP_EXPR"
    " SNP_MAP_EXPR_REF SNP_DEPLOY_SPEC SNP_EXEC_UNIT SNP_PHY_NODE",
    "I_DATA_SET": "SNP_DATA_SET SNP_POP_MAPPING SNP_PARTITION SNP_TXT_HEADER",
    "IND_JOB_TYPE": "SNP_LOAD_PLAN SNP_LP_STEP SNP_LP_VAR SNP_LP_STEP_VAR SNP_LP_INST SNP_LPI_RUN SNP_LPI_STEP_LOG",
    "DEF_TXT": "SNP_EXP_TXT_HEADER",
}
"""Tables that 10g lacks, by a column of older tables that came in the same release."""
_SIGNS_OF_RELEASE = {
    "12c": "SNP_CONNECT.GLOBAL_ID SNP_SCEN.GLOBAL_ID SNP_PROJECT.GLOBAL_ID",
    "11g": "SNP_MTXT.FULL_TXT SNP_SCEN_TASK.DEF_TXT SNP_SOURCE_TAB.I_DATA_SET SNP_PLAN_AGENT.IND_JOB_TYPE",
    "10g": "SNP_MTXT_PART.TXT SNP_SCEN_TXT.TXT SNP_TXT.TXT",
}
_REPLACED_BY = {
    "SNP_MTXT_PART": ("SNP_MTXT", "FULL_TXT"),
    "SNP_TXT": ("SNP_TXT_HEADER", "FULL_TEXT"),
    "SNP_EXP_TXT": ("SNP_EXP_TXT_HEADER", "FULL_TXT"),
    "SNP_SCEN_TXT": ("SNP_SCEN_TASK", "DEF_TXT"),
    "SNP_SESS_TXT_LOG": ("SNP_SESS_TASK_LOG", "DEF_TXT"),
}
_MEANINGLESS_WITHOUT = {
    "SNP_TABLE": "SNP_MODEL SNP_COL",
    "SNP_MAPPING": "SNP_MAP_REF SNP_MAP_COMP SNP_MAP_CP SNP_MAP_CONN SNP_MAP_ATTR SNP_MAP_EXPR SNP_MAP_EXPR_REF",
    "SNP_POP": "SNP_POP_COL SNP_SOURCE_TAB",
    "SNP_TRT": "SNP_LINE_TRT",
    "SNP_PACKAGE": "SNP_STEP",
    "SNP_SCEN": "SNP_SCEN_STEP SNP_SCEN_TASK",
    "SNP_LOAD_PLAN": "SNP_LP_STEP",
    "SNP_PSCHEMA_CONT": "SNP_CONTEXT SNP_LSCHEMA SNP_PSCHEMA SNP_CONNECT SNP_MTXT",
}


def missing_tables(schema: Schema, *, with_logs: bool) -> list[str]:
    hides = schema.connection.dialect.name not in _CATALOGUES_THAT_HIDE_NOTHING
    needed = _of_this_version(schema) if hides else _needed_by_those_present(schema)
    return [
        name
        for name, table in TABLES.items()
        if (name in needed and name not in schema.tables) or _is_cut_down(schema, table)
        if with_logs or table.part is not RepositoryPart.LOGS
        if not (name in _REPLACED_BY and schema.has(*_REPLACED_BY[name]))
    ]


def release_of(schema: Schema) -> str | None:
    """Told by the columns that each release brought."""
    for release, signs in _SIGNS_OF_RELEASE.items():
        if any(schema.has(*sign.split(".")) for sign in signs.split()):
            return release
    return None


def _is_cut_down(schema: Schema, table: SnpTable) -> bool:
    """A view that leaves out the columns by which a row finds its owner is as good as none."""
    links = [schema.has(table.name, column) for column in table.owners]
    return table.name in schema.tables and bool(links) and not any(links)


def _of_this_version(schema: Schema) -> set[str]:
    """Where a table without a grant looks just like one that does not exist."""
    parts = {TABLES[name].part for name in schema.tables if name in TABLES}
    if schema.has("SNP_LOC_REPW", "REP_TYPE"):
        types = {kind for (kind,) in schema.rows(sa.select(schema.column("SNP_LOC_REPW", "REP_TYPE")))}
        parts |= {RepositoryPart.EXECUTION, RepositoryPart.DESIGN} if "W" in types else {RepositoryPart.EXECUTION}
    if parts - {RepositoryPart.MASTER}:
        parts |= {RepositoryPart.EXECUTION, RepositoryPart.LOGS}
    later = {
        name
        for column, names in _ARRIVED_WITH.items()
        if not any(schema.has(table, column) for table in schema.tables)
        for name in names.split()
    }
    return {name for name, table in TABLES.items() if table.part in parts} - later


def _needed_by_those_present(schema: Schema) -> set[str]:
    """A table that is really absent is no loss, as in a partial copy, unless others depend on it."""
    needed = set()
    for name in schema.tables.keys() & TABLES.keys():
        table = TABLES[name]
        needed.update(_MEANINGLESS_WITHOUT.get(name, "").split())
        if table.owners and schema.tables.keys().isdisjoint(table.owners.values()):
            needed.add(next(iter(table.owners.values())))
    if schema.tables.keys() & {"SNP_LINE_TRT", "SNP_POP_COL"} and not any(
        TABLES[name].part is RepositoryPart.DESIGN for name in TEXT_TABLES & schema.tables.keys()
    ):
        needed.add("SNP_TXT_HEADER")
    if "SNP_SCEN_TASK" in schema.tables:
        needed.add("SNP_SCEN_TXT")
    return needed
