"""Writes the names of tables and schemas as ODI would, and notes what each stands for."""

import re
from functools import lru_cache
from typing import NamedTuple

from odigraph.sql_spelling import ANY_QUOTED_NAME
from odigraph_loaders.names import ObjectName
from odigraph_loaders.resolving.command_names import supplied_key
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.sql.dialects import dialect_of
from odigraph_loaders.trace import MARKER, Table
from odigraph_loaders.tracing.effects.record import CommandRecord
from odigraph_loaders.tracing.listing import Listing
from odigraph_loaders.tracing.locations import FILE, ORACLE
from odigraph_loaders.tracing.variables.references import VariableSubstitution
from odigraph_loaders.tracing.variables.syntax import PLAIN

# In a name such as %COL_PRF0ORDERS, the token stands for the physical schema's prefix, here C$_.
_PREFIX = re.compile(r"%(COL_PRF|INT_PRF|ERR_PRF|JRN_PRF_(?:TAB|VIE|TRG)|IDX_PRF|UNIQUE_STEP_TAG)")
_PLAIN = re.compile(r"[^\W\d][\w$#]*|#\w+")
_QUOTED = re.compile(ANY_QUOTED_NAME)
# A name is a file's if it has a folder, as in in/orders, or a suffix, as in orders.csv.
_FILE_NAME = re.compile(r".*(?:[/\\]|\.(?:csv|txt|dat|tsv|xml|json|ctl|log|sql|zip|gz|out|bad)$)", re.IGNORECASE)


class NameRequest(NamedTuple):
    """The arguments that the overloads of getObjectName and getSchemaName have between them."""

    name: str = ""
    mode: str = "L"
    logical_schema: str = ""
    context: str = ""
    location: str = "D"
    partition_type: str = ""
    partition: str = ""


class ObjectNames:
    """Answers getObjectName and its relatives for one command. `in_sql` says whether the command is SQL."""

    def __init__(
        self, record: CommandRecord, context: str | None, variables: VariableSubstitution, *, in_sql: bool
    ) -> None:
        self._record = record
        self._own = record.own[0]
        self._context = context
        self._variables = variables
        self._in_sql = in_sql

    def place(self, request: NameRequest, *, default: bool = False) -> SchemaBinding:
        """`default` asks for the default physical schema of the data server."""
        record, place = self._record, self._own
        logical_schema, context = self._pasted(request.logical_schema), self._pasted(request.context)
        context = "" if MARKER.search(context) else context
        if MARKER.search(logical_schema):
            return SchemaBinding(
                "", place.technology, logical_schema, logical_schema, place.server, prefixes=place.prefixes
            )
        if context or logical_schema not in ("", place.logical_schema):
            # Without topology or a model, only the use that is made of a logical schema tells what it is.
            is_file = _FILE_NAME.match(request.name) or not (self._in_sql or request.name)
            technology = FILE if is_file else None if place.rules.is_file else place.technology
            place = record.locations.place(logical_schema or place.logical_schema, technology, context or self._context)
        record.places.append(place)
        return record.locations.catalog.topology.default_place(place) if default else place

    def repository(self, name: str) -> SchemaBinding:
        """Returns the place of ODI's own repository, which no logical schema leads to."""
        return self._record.locations.catalog.topology.located(name, ORACLE)

    def short_name(self, request: NameRequest, place: SchemaBinding) -> str:
        name = self._pasted(request.name).strip()
        return _PREFIX.sub(lambda token: self._pasted(place.prefixes.get(token[1], "")), name) if "%" in name else name

    def object_name(self, request: NameRequest, *, default: bool = False) -> str:
        record, place = self._record, self.place(request, default=default)
        name = self.short_name(request, place)
        work = request.location == "W" or (request.location == "A" and request.name.startswith("%"))
        if place.rules.is_file:
            absolute = name.startswith(("/", "\\")) or name[1:2] == ":"
            path = name if absolute else f"{self.schema_name(place, work=work)}/{name}"
            record.paths[path] = None
            return path
        if request.mode == "R":
            place = self._remote_place(place, name, work)
        supplied = _supplied_name(place, name, work, request.mode == "R", self._own.technology)
        if supplied is None:
            return f"{self.schema_name(place, work=work)}.{name}".lstrip(".")
        text, key, table = supplied
        record.supplied[key] = table, place.logical_schema
        if request.partition and self._own.technology == ORACLE:
            return f"{text} {'SUB' if request.partition_type == 'S' else ''}PARTITION ({request.partition})"
        return text

    def schema_name(self, place: SchemaBinding, *, work: bool) -> str:
        schema = place.work_schema if work else place.schema
        if place.rules.is_file:
            self._record.directories[schema] = place.logical_schema
            return schema
        self._record.supplied[schema.upper(), ""] = place.table("", work=work), place.logical_schema
        return (
            _quoted(schema, self._own.technology)
            if self._in_sql and schema and not _PLAIN.fullmatch(schema)
            else schema
        )

    def catalog_name(self, place: SchemaBinding, *, work: bool) -> str:
        catalog = place.work_catalog if work else place.catalog
        # MySQL's catalog is what the others call a schema.
        return catalog or (self.schema_name(place, work=work) if place.technology == "MYSQL" else "")

    def _pasted(self, text: str) -> str:
        """Gives the variables in an argument their values."""
        if "#" in text:
            text = self._variables.substitute(Listing(text), PLAIN).text
        return text and self._record.resolver.resolve(text)

    def _remote_place(self, place: SchemaBinding, name: str, work: bool) -> SchemaBinding:
        """ODI goes through the server's default physical schema. A model that says otherwise is believed."""
        catalog = self._record.locations.catalog
        default = catalog.topology.default_place(place)
        only_own = catalog.described(place.table(name, work=work)) and not catalog.described(default.table(name))
        return place if only_own else default


@lru_cache(maxsize=4_096)
def _supplied_name(
    place: SchemaBinding, name: str, work: bool, remote: bool, technology: str
) -> tuple[str, tuple[str, str], Table] | None:
    """Returns a table's name as a command in `technology` spells it, its key in `Supplied`, and the table.

    Returns None where the name is not simply a table's, as with `ORDERS@LINK` or a value that only a run can tell.
    """
    if MARKER.search(name + place.schema) or ("." in name and not _QUOTED.fullmatch(name)) or "@" in name:
        return None
    written = _qualified(place, name, work, remote, technology)
    return _spelt(written, name, place, technology), supplied_key(written), place.table(name, work=work)


def _qualified(place: SchemaBinding, name: str, work: bool, remote: bool, technology: str) -> ObjectName:
    mask = (place.remote_mask if remote else place.local_mask) or ""
    schema = place.work_schema if work else place.schema
    if mask and "%SCHEMA" not in mask and "%CATALOG" not in mask:
        schema = ""
    catalog = (place.work_catalog if work else place.catalog) if schema else None
    linked = place.server and ("%DSERVER" in mask or (remote and not mask))
    has_syntax = technology == ORACLE or (catalog and dialect_of(technology) == "tsql")
    link = re.sub(r"[^\w$#.]", "_", place.server.link or place.server.name) if place.server and linked else None
    if link and technology == ORACLE:
        catalog = None
    return ObjectName(place.rules.fold(name), schema or None, catalog, link if has_syntax else None)


def _spelt(written: ObjectName, name: str, place: SchemaBinding, technology: str) -> str:
    before = [written.link] if written.catalog else []
    qualifiers = [part for part in (*before, written.catalog, written.schema) if part]
    parts = [part if _PLAIN.fullmatch(part) else _quoted(part, technology) for part in qualifiers]
    text = ".".join([*parts, name if _PLAIN.fullmatch(name) else _quoted(place.rules.fold(name), technology)])
    return f"{text}@{written.link}" if written.link and not written.catalog else text


def _quoted(name: str, technology: str) -> str:
    return f"`{name}`" if dialect_of(technology) in ("mysql", "hive", "spark") else f'"{name}"'
