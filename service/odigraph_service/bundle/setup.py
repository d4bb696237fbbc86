"""The job that creates a bundle's schemas, volumes, tables and views. Running it again changes no data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from odigraph.assessment.work import UnitWork
from odigraph.model import Operation
from odigraph_loaders.sql.databricks import delta_type
from odigraph_service.bundle import ddl
from odigraph_service.bundle.jobs.workflow import Workflow
from odigraph_service.bundle.manifest import ManifestColumn, ManifestTable
from odigraph_service.bundle.tables import DeltaCatalog, DeltaTable
from odigraph_service.bundle.units import SETUP, UnitConverter

_SEQUENCE_COLUMNS = (("last_value", "DECIMAL(38,0)"),)
_VARIABLE_COLUMNS = (("name", "STRING"), ("value", "STRING"), ("run_id", "STRING"), ("set_at", "TIMESTAMP"))


def setup_job(
    name: str, units: UnitConverter, works: Sequence[UnitWork], catalog: DeltaCatalog, views: Mapping[str, str]
) -> tuple[Workflow, list[ManifestTable]]:
    """Returns the job and the tables that it creates. `views` has each view's file, by its dataset, in order."""
    files, scripts = units.files, list(units.files.scripts.values())
    # What a person has yet to write needs its tables too.
    touched = (table for work in works for table in (*work.reads, *work.writes))
    described = [table for table in touched if catalog.datasets[table].described]
    used = dict.fromkeys([*(dataset for script in scripts for dataset in script.datasets), *described])
    tables = [catalog.table(dataset) for dataset in used if not catalog.is_file(dataset)]
    state: dict[str, Sequence[tuple[str, str]]] = {
        table: _SEQUENCE_COLUMNS for script in scripts for table in script.sequences
    }
    if units.variable_tasks.uses_table:
        state[units.variable_table] = _VARIABLE_COLUMNS
    schemas = {ddl.schema_of(table.name) for table in tables}
    if state or any(script.has_scratch_tables for script in scripts):
        schemas.add(catalog.state_schema)
    created = {each.target for work in works for each in work.accesses if each.operation is Operation.CREATE}
    texts = ddl.table_files([table for table in tables if table.dataset.id not in views], created)
    texts |= {"state": ddl.state_file(state)} if state else {}

    job = Workflow(SETUP, f"{name}: setup", "Creates the schemas, volumes, tables and views.")
    paths = {file.path for script in scripts for file in script.files}
    start = job.sql("schemas", (), files.add_text(SETUP, "schemas", ddl.schemas_file(schemas, paths)))
    entry = tuple(end for key, text in texts.items() for end in job.sql(key, start, files.add_text(SETUP, key, text)))
    for dataset, path in views.items():
        entry = job.sql(catalog.datasets[dataset].name, entry or start, path)

    written = {table for work in works for table in work.writes}
    listed = [_listed(table, table.dataset.id in written, table.dataset.id in views) for table in tables]
    for table, columns in state.items():
        own = tuple(ManifestColumn(column.upper(), column, type_) for column, type_ in columns)
        listed.append(ManifestTable(f"ODI_STATE.{table.rpartition('.')[2].upper()}", table, own, written=True))
    return job, _told_apart(sorted(listed, key=lambda table: (not table.written, table.name)))


def _listed(table: DeltaTable, is_written: bool, is_view: bool) -> ManifestTable:
    columns = tuple(
        ManifestColumn(each.name, each.delta_name, delta_type(each.type, table.table.dialect))
        for each in ddl.columns_of(table)
    )
    name = table.dataset.table if table.dataset.type == "file" else table.dataset.name
    return ManifestTable(name, table.name, columns, is_written and not is_view, is_view)


def _told_apart(tables: Sequence[ManifestTable]) -> list[ManifestTable]:
    """Where two databases have a table of one name, the second goes by its name in Databricks."""
    taken: dict[str, ManifestTable] = {}
    return [
        table if taken.setdefault(table.odi_name.upper(), table) is table else replace(table, odi_name=table.name)
        for table in tables
    ]
