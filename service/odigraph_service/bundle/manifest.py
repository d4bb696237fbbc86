"""A bundle's odigraph.json: what ODI called its tables and files, and which files odigraph wrote."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from odigraph.errors import InputError

MANIFEST = "odigraph.json"


@dataclass(frozen=True, slots=True)
class ManifestColumn:
    """A column, by its name in ODI and in Databricks."""

    odi_name: str
    name: str
    type: str
    """Its type in Databricks."""


@dataclass(frozen=True, slots=True)
class ManifestTable:
    odi_name: str
    """SCHEMA.TABLE."""
    name: str
    """Its catalog, schema and name, as the bundle's SQL writes them."""
    columns: tuple[ManifestColumn, ...]
    written: bool
    view: bool = False


@dataclass(frozen=True, slots=True)
class SourceFile:
    odi_name: str
    path: str
    """Where the bundle's SQL reads it."""


@dataclass(frozen=True, slots=True)
class Manifest:
    setup: str
    """The key of the job that creates the schemas, tables and views."""
    run_order: tuple[str, ...]
    """The keys of the jobs that no other starts, each after those that load what it reads."""
    tables: tuple[ManifestTable, ...]
    files: tuple[SourceFile, ...]
    digests: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each file as odigraph wrote it, which tells whether someone has edited it since."""

    def as_json(self) -> str:
        return TypeAdapter(Manifest).dump_json(self, indent=2).decode() + "\n"


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        return TypeAdapter(Manifest).validate_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name a folder that `odigraph convert` wrote.") from error
    except (ValidationError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is damaged. Restore it, or convert into a new folder.") from error
