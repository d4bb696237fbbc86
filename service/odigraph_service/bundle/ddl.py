"""The statements that create schemas, volumes and tables."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from odigraph.iterables import grouped
from odigraph_loaders.sql.databricks import TranslatedColumn, delta_type, quote_name, quote_text
from odigraph_service.bundle.code.script import comment, joined
from odigraph_service.bundle.names import slug
from odigraph_service.bundle.tables import DeltaTable

_NEEDS_MAPPING = re.compile(r"[ ,;{}()\n\t=]")
"""Delta allows these in a column's name only with column mapping."""


def table_files(tables: Sequence[DeltaTable], unchecked: Collection[str]) -> dict[str, str]:
    """The DDL of each schema. The `unchecked` tables are created by a KM, which gives them no NOT NULL."""
    by_schema = grouped(sorted(tables, key=lambda table: table.name), lambda table: schema_of(table.name))
    return {
        schema: joined(part for table in own for part in _table(table, table.dataset.id in unchecked)) + "\n"
        for schema, own in by_schema.items()
    }


def schemas_file(schemas: Collection[str], paths: Collection[str]) -> str:
    """A path in Unity Catalog is /Volumes/catalog/schema/volume/file."""
    volumes = {
        tuple(map(quote_name, parts[2:5]))
        for path in paths
        if len(parts := path.split("/")) > 5 and parts[1] == "Volumes"
    }
    every = sorted({*schemas, *(".".join(volume[:2]) for volume in volumes)})
    statements = [f"CREATE SCHEMA IF NOT EXISTS {schema};" for schema in every]
    statements += [f"CREATE VOLUME IF NOT EXISTS {'.'.join(volume)};" for volume in sorted(volumes)]
    return (
        "\n".join(["-- The catalogs must exist already.", *(statements or ["SELECT 'Nothing to do' AS result;"])])
        + "\n"
    )


def state_file(tables: Mapping[str, Sequence[tuple[str, str]]]) -> str:
    """`tables` has the names and types of each table's columns."""
    definitions = (
        f"CREATE TABLE IF NOT EXISTS {name} ({', '.join(map(' '.join, columns))}) USING DELTA;"
        for name, columns in tables.items()
    )
    return (
        joined(
            ["-- What ODI kept in its repository and in sequences. An empty sequence table starts at 1.", *definitions]
        )
        + "\n"
    )


def failing_view(table: DeltaTable, message: str) -> str:
    """The view can be created, and fails whoever reads it."""
    error = f"raise_error({quote_text(message)})"
    types = {
        quote_name(each.delta_name): re.sub(r"\ACHAR.*", "STRING", _type(table, each)) for each in columns_of(table)
    }
    columns = ",\n".join(f"  CAST({error} AS {type_}) AS {name}" for name, type_ in types.items())
    return f"CREATE OR REPLACE VIEW {table.name} AS\nSELECT\n{columns}\nWHERE {error} IS NULL;"


def columns_of(table: DeltaTable) -> Sequence[TranslatedColumn]:
    """Code that only counts or deletes a table's rows names no column, and Delta needs one."""
    return table.table.columns or (TranslatedColumn("UNKNOWN_COLUMNS", ""),)


def schema_of(table: str) -> str:
    return re.sub(r"\.(?:`(?:[^`]|``)*`|\w+)\Z", "", table)


def _type(table: DeltaTable, column: TranslatedColumn) -> str:
    return delta_type(column.type, table.table.dialect)


def _table(table: DeltaTable, is_unchecked: bool) -> Iterator[str]:
    dataset = table.dataset
    primary = next((key.columns for key in dataset.keys if key.type == "primary" and key.columns), ())
    key = [column for name in primary if (column := table.column(name))]
    mandatory = () if is_unchecked else set(table.mandatory)
    lines = []
    for column in columns_of(table):
        description = table.columns[column.name].description if column.name in table.columns else None
        is_mandatory = column in key or column.name in mandatory
        described = f" COMMENT {quote_text(description)}" if description else ""
        lines.append(f"  {quote_name(column.delta_name)} {_type(table, column)}{' NOT NULL' * is_mandatory}{described}")
    options = [f"COMMENT {quote_text(dataset.description)}"] if dataset.description else []
    if any(_NEEDS_MAPPING.search(column.delta_name) for column in table.table.columns):
        options.append("TBLPROPERTIES ('delta.columnMapping.mode' = 'name')")
    guessed = "" if dataset.described else ". Nothing describes it, so these are only the columns that the code names"
    yield comment(f"{table.dataset.name}{guessed}")
    yield "\n".join([f"CREATE TABLE IF NOT EXISTS {table.name} (", ",\n".join(lines), ") USING DELTA", *options]) + ";"
    if key:
        name, listed = slug(table.name.rpartition(".")[2]), ", ".join(quote_name(each.delta_name) for each in key)
        altering = f"ALTER TABLE {table.name}"
        yield f"{altering} DROP PRIMARY KEY IF EXISTS;\n{altering} ADD CONSTRAINT {name}_pk PRIMARY KEY ({listed});"
