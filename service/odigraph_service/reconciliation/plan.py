"""A folder's reconcile.json: what its queries compare, so that their results can be judged without the store."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from odigraph.errors import InputError
from odigraph_service.reconciliation.answer import OmittedColumn

PLAN = "reconcile.json"
RESULTS = "results"


@dataclass(frozen=True, slots=True)
class TablePlan:
    id: str
    name: str
    delta_name: str
    jobs: tuple[str, ...]
    is_source: bool
    inputs: tuple[str, ...]
    """The ids of the plan's tables that it is loaded from."""
    obstacle: str = ""
    """Why it has no queries."""
    query_id: str = ""
    """Changes whenever the queries do."""
    file: str = ""
    key: tuple[str, ...] = ()
    columns: tuple[tuple[str, str], ...] = ()
    """Each column's name, and its heading in the results."""
    omitted: tuple[OmittedColumn, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class ReconciliationPlan:
    """The tables whose queries were written, which their results are checked against."""

    harvested_at: str
    tables: tuple[TablePlan, ...]


def read_plan(folder: Path) -> ReconciliationPlan:
    path = folder / PLAN
    try:
        return TypeAdapter(ReconciliationPlan).validate_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Write the queries first: odigraph reconcile -o FOLDER") from error
    except (ValidationError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is damaged. Write the queries again, into a new folder.") from error


def write_plan(folder: Path, plan: ReconciliationPlan, queries: Mapping[str, str]) -> None:
    """Replaces the queries of an earlier plan, and leaves saved results alone."""
    try:
        earlier = {table.file for table in read_plan(folder).tables} if (folder / PLAN).exists() else set()
        if foreign := [name for name in queries if (folder / name).exists() and Path(name).name not in earlier]:
            raise InputError(f"{folder / foreign[0]} was not written by odigraph. Give another folder.")
        for system in ("oracle", "databricks"):
            (folder / system).mkdir(parents=True, exist_ok=True)
            for path in (folder / system).iterdir():
                if path.name in earlier:
                    path.unlink()
        (folder / RESULTS).mkdir(exist_ok=True)
        (folder / PLAN).write_bytes(TypeAdapter(ReconciliationPlan).dump_json(plan, indent=2) + b"\n")
        for name, text in queries.items():
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{error.filename or folder}: cannot be written: {error.strerror}") from error
