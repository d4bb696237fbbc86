"""A whole rehearsal: set up, load the given rows, run the jobs and save what they loaded."""

import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from odigraph.errors import InputError
from odigraph_service.bundle.manifest import Manifest, ManifestTable, read_manifest
from odigraph_service.rehearsal.data import check_output, file_name, load, prepare_rows, save
from odigraph_service.rehearsal.jobs import Job, read_jobs
from odigraph_service.rehearsal.scheduler import Scheduler, State, TaskError, TaskRun
from odigraph_service.rehearsal.session import local_spark
from odigraph_service.rehearsal.warehouse import Warehouse


@dataclass(frozen=True, slots=True)
class TableResult:
    name: str
    rows: int | None
    error: str | None = None


@dataclass(slots=True)
class Rehearsal:
    tasks: list[TaskRun] = field(default_factory=list)
    tables: list[TableResult] = field(default_factory=list)
    """The views, and the tables that a job loads."""
    unused_files: list[str] = field(default_factory=list)
    """Files among the data that belong to no table or source file of the bundle."""

    @property
    def failed(self) -> bool:
        return any(each.state is State.FAILED for each in self.tasks) or any(each.error for each in self.tables)


def rehearse(
    folder: Path,
    data: Path | None = None,
    output: Path | None = None,
    *,
    jobs: Sequence[str] = (),
    parameters: Mapping[str, str] | None = None,
    on_task: Callable[[TaskRun], None] = lambda run: None,
) -> Rehearsal:
    """Without `jobs`, runs each job that no other starts. `parameters` replace the defaults of the jobs' own."""
    manifest, defined, parameters = read_manifest(folder), read_jobs(folder), parameters or {}
    _check_names([manifest.setup, *(jobs or manifest.run_order)], parameters, defined)
    given, result = _files_in(data), Rehearsal()
    results = [table for table in manifest.tables if table.written or table.view]

    def report(run: TaskRun) -> None:
        result.tasks.append(run)
        on_task(run)

    with tempfile.TemporaryDirectory(prefix="odigraph-") as temporary:
        scratch = Path(temporary)
        staged, files = _stage(manifest, given, scratch)
        result.unused_files = sorted(path.name for path in given.values())
        if output and data and output.resolve() == data.resolve():
            raise InputError(f"The results would replace the data in {data}. Give another folder.")
        if output:
            check_output(output, results)
        warehouse = Warehouse(local_spark(), scratch, files)
        scheduler = Scheduler(folder, defined, warehouse.run_file, report)
        scheduler.run(manifest.setup, {})
        for table, path in staged.items():
            try:
                load(warehouse, table, path)
            except TaskError as error:
                if result.failed:
                    return result
                raise InputError(
                    f"{file_name(table)} does not fit its table: {str(error).partition(': ')[2]}"
                ) from None
        for key in jobs or manifest.run_order:
            scheduler.run(key, parameters)
        result.tables = [_result(warehouse, table, output) for table in results if warehouse.has_table(table.name)]
    return result


def _check_names(keys: list[str], parameters: Mapping[str, str], defined: Mapping[str, Job]) -> None:
    if missing := [key for key in keys if key not in defined]:
        raise InputError(f"The bundle has no job {missing[0]}. It has: {', '.join(sorted(defined))}.")
    known = sorted({name for job in defined.values() for name in job.parameters})
    if missing := [name for name in parameters if name not in known]:
        raise InputError(f"No job has the parameter {missing[0]}. They have: {', '.join(known) or 'none'}.")


def _files_in(data: Path | None) -> dict[str, Path]:
    """The folder's files, by their names in upper case."""
    found: dict[str, Path] = {}
    try:
        for path in sorted(data.iterdir()) if data else ():
            if path.is_file() and not path.name.startswith(".") and found.setdefault(path.name.upper(), path) != path:
                raise InputError(f"{found[path.name.upper()]} and {path} differ only in their letter case.")
    except OSError as error:
        raise InputError(f"{data}: cannot be read: {error.strerror}") from error
    return found


def _stage(
    manifest: Manifest, given: dict[str, Path], scratch: Path
) -> tuple[dict[ManifestTable, Path], dict[str, Path]]:
    """Copies each table's rows and each source file to the scratch folder, and takes it out of `given`."""
    tables, files = {}, {}
    for place, table in enumerate(manifest.tables):
        if not table.view and (path := given.pop(file_name(table).upper(), None)):
            tables[table] = scratch / f"table{place}.json"
            prepare_rows(path, table, tables[table])
    for place, file in enumerate(manifest.files):
        # Spark would skip a file whose name starts with an underscore, and expand one with a star.
        files[file.path] = scratch / f"file{place}"
        files[file.path].touch()
        if path := given.get(file.odi_name.upper()):
            try:
                shutil.copyfile(path, files[file.path])
            except OSError as error:
                raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    for file in manifest.files:
        given.pop(file.odi_name.upper(), None)
    return tables, files


def _result(warehouse: Warehouse, table: ManifestTable, output: Path | None) -> TableResult:
    try:
        rows = save(warehouse, table, output) if output else warehouse.rows(f"SELECT COUNT(*) FROM {table.name}")[0][0]
    except TaskError as error:
        return TableResult(table.odi_name, None, str(error))
    return TableResult(table.odi_name, rows)
