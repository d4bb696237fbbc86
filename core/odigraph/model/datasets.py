"""Tables, views and files, and their columns."""

from typing import Annotated

from odigraph.model.fields import About, Record, Text
from odigraph.model.nodes import Node, RunSettings
from odigraph.model.terms import History, Kind


class Constraint(Record, frozen=True, kw_only=True):
    """A key, a foreign key or a condition of a datastore."""

    name: Annotated[str, About("Its name in ODI.", Text.NAME)]
    type: Annotated[
        str,
        About(
            "`primary`, `alternate`, `index`, `key`, `foreign_key`, `condition`, `database_condition` or `filter`.",
            Text.NAME,
        ),
    ]
    columns: Annotated[tuple[str, ...], About("The columns of a key.", Text.NAME)] = ()
    referenced_columns: Annotated[tuple[str, ...], About("The columns that a foreign key refers to.", Text.NAME)] = ()
    references: Annotated[str | None, About("The table that a foreign key refers to.", Text.NAME)] = None
    condition: Annotated[str | None, About("The SQL of a condition.", Text.EXPRESSION)] = None
    checked_in_flow: Annotated[bool, About("Flow control checks it.")] = False
    checked_statically: Annotated[bool, About("Static control checks it.")] = False


class FileField(Record, frozen=True, kw_only=True):
    """One field of a flat file."""

    name: Annotated[str, About("Its column's name.", Text.NAME)]
    start: Annotated[int | None, About("In a fixed-width file, its first position, from 1.")] = None
    width: Annotated[int | None, About("In a fixed-width file, how many positions it takes.")] = None
    format: Annotated[str | None, About("Of a date, as a Java pattern.", Text.NAME)] = None
    decimal_separator: Annotated[str | None, About("Its own, where it is not the file's.", Text.NAME)] = None
    null_on_error: Annotated[
        bool, About("A value that cannot be read becomes null. Otherwise ODI rejects its row.")
    ] = False
    record_codes: Annotated[
        str | None,
        About("In a file with several kinds of record, the values of this field that mark this kind.", Text.NAME),
    ] = None


class FileLayout(Record, frozen=True, kw_only=True):
    """How a flat file is read."""

    is_fixed_width: Annotated[bool, About("Its fields have positions, and no separator.")]
    separator: Annotated[str | None, About("Between fields.", Text.NAME)] = None
    quote: Annotated[str | None, About("Around text.", Text.NAME)] = None
    row_separator: Annotated[str | None, About("Between rows.", Text.NAME)] = None
    header_rows: Annotated[int, About("How many rows are skipped.")]
    decimal_separator: Annotated[str | None, About("In numbers.", Text.NAME)] = None
    fields: Annotated[tuple[FileField, ...], About("Its fields, in order.")]


class DatasetNode(Node, frozen=True, kw_only=True, tag="dataset"):
    """A table, view or file, named `SCHEMA.TABLE`. A file's schema is its directory."""

    kind = Kind.DATASET
    database: Annotated[
        str | None,
        About(
            "The database's address, such as `oracle://host:1521/service`, or `file`. Absent without topology.",
            Text.NAME,
            compared=False,
        ),
    ] = None
    schema: Annotated[str | None, About("Its schema, or a file's directory.", Text.NAME, compared=False)] = None
    table: Annotated[str, About("Its name within the schema.", Text.NAME, compared=False)] = ""
    type: Annotated[str | None, About("`table`, `view` or `file`.", Text.NAME)] = None
    technology: Annotated[str | None, About("Such as `ORACLE`.", Text.NAME, compared=False)] = None
    servers: Annotated[
        tuple[str, ...], About("The names of the data servers that reach it.", Text.NAME, compared=False)
    ] = ()
    logical_schemas: Annotated[
        tuple[str, ...], About("The logical schemas that lead to it in the chosen context.", Text.NAME, compared=False)
    ] = ()
    models: Annotated[tuple[str, ...], About("The codes of the models that hold it.", Text.NAME)] = ()
    described: Annotated[bool, About("A model, DDL or the data dictionary lists its columns.", compared=False)] = False
    description: Annotated[str | None, About("As written in ODI or in the database.")] = None
    keys: Annotated[tuple[Constraint, ...], About("Its keys and indexes.")] = ()
    constraints: Annotated[tuple[Constraint, ...], About("Its foreign keys and conditions.")] = ()
    partitions: Annotated[tuple[str, ...], About("The names of its partitions.", Text.NAME)] = ()
    journalized: Annotated[bool, About("ODI captures its changes.")] = False
    layout: Annotated[FileLayout | None, About("Of a file that a model describes.")] = None
    error_table: Annotated[bool, About("It receives the rows that a check rejects.", compared=False)] = False
    owner: Annotated[str | None, About("From odigraph.toml.", Text.NAME, compared=False)] = None
    last_load: Annotated[str | None, About("When the run logs last saw it loaded.", Text.NAME, compared=False)] = None
    dictionary_differences: Annotated[
        tuple[str, ...], About("Where its model disagrees with the database.", Text.NAME, compared=False)
    ] = ()
    settings: RunSettings = {}


class ColumnNode(Node, frozen=True, kw_only=True, tag="column"):
    """A column of a dataset, named `SCHEMA.TABLE.COLUMN`."""

    kind = Kind.COLUMN
    database: Annotated[str | None, About("As its dataset's.", Text.NAME, compared=False)] = None
    column: Annotated[str, About("Its name within the dataset.", Text.NAME, compared=False)] = ""
    position: Annotated[int | None, About("Its place in the dataset, from 1.", compared=False)] = None
    type: Annotated[str | None, About("Such as `NUMBER(12,2)`.", Text.NAME)] = None
    nullable: Annotated[bool, About("It is known to take nulls.")] = False
    history: Annotated[History | None, About("Its part in a slowly changing dimension.", Text.NAME)] = None
    description: Annotated[str | None, About("As written in ODI or in the database.")] = None
    tags: Annotated[tuple[str, ...], About("From odigraph.toml.", Text.NAME, compared=False)] = ()
    unused: Annotated[
        bool,
        About(
            "Its described table does not list it, and only a CREATE or code that never runs names it. The table "
            "does not contain it.",
            compared=False,
        ),
    ] = False
