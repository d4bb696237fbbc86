"""Takes a folder's name for the schema of scripts that name none, where the code has a schema of that name."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph_loaders.reading.scripts import Script
from odigraph_loaders.trace import Gap


class SchemaFolder(NamedTuple):
    path: PurePosixPath

    @property
    def pattern(self) -> str:
        """Returns the pattern that names the folder's files under [scripts]."""
        return f"{self.path}/*"

    def gap(self, schema: str) -> Gap:
        detail = f"The scripts in {self.path} name no schema, so they are taken to run in {schema}, as inferred."
        return Gap(Reason.UNMAPPED_SCHEMA, detail)


def schema_folders(files: Iterable[str], scripts: Sequence[Script]) -> dict[str, SchemaFolder]:
    """`files` are those that create objects without a schema. Each other file in their folders goes with them.

    With dw/orders.sql holding `CREATE TABLE orders` and any script reading `FROM dw.orders`, both mean one table.
    """
    folders = {folder for file in files for folder in PurePosixPath(file).parents if folder.name.isidentifier()}
    if not folders:
        return {}
    names = "|".join(sorted({folder.name.lower() for folder in folders}))
    as_schema = re.compile(
        rf'\b(?:(?:from|join|into|table|update)\s++"?({names})"?\.|create\s++(?:user|schema)\s++"?({names})\b)'
    )
    schemas = {"".join(found) for script in scripts for found in as_schema.findall(script.text.lower())}
    folders = {folder for folder in folders if folder.name.lower() in schemas}
    found = {}
    for script in scripts:
        if nearest := next((folder for folder in PurePosixPath(script.label).parents if folder in folders), None):
            found[script.label] = SchemaFolder(nearest)
    return found
