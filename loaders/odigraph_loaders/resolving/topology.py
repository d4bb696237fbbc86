"""Resolves logical schemas to physical ones, in the chosen context."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from odigraph.errors import InputError
from odigraph_loaders.failures import contained, described
from odigraph_loaders.lookups import Memo
from odigraph_loaders.repository.objects import Head, Repository
from odigraph_loaders.resolving.addresses import Address, jdbc_address
from odigraph_loaders.resolving.places import SchemaBinding, TopologyServer, default_prefixes, file_table
from odigraph_loaders.resolving.technologies import technology_of
from odigraph_loaders.trace import Gap

_PREFIX_COLUMNS = {
    "COL_PRF": "COL_PRF_TAB",
    "INT_PRF": "INT_PRF_TAB",
    "ERR_PRF": "ERR_PRF_TAB",
    "JRN_PRF_TAB": "JRN_PRF_TAB",
    "JRN_PRF_VIE": "JRN_PRF_VIE",
    "JRN_PRF_TRG": "JRN_PRF_TRG",
    "IDX_PRF": "IDX_PRF_TAB",
}
# For a data server exported without its technology.
_TECHNOLOGY_BY_URL = {
    ":oracle:": "ORACLE",
    ":sqlserver:": "MICROSOFT_SQL_SERVER",
    ":postgresql:": "POSTGRESSQL",
    ":mysql:": "MYSQL",
    ":teradata:": "TERADATA",
    ":db2:": "IBM_DB2_UDB",
    ":hive": "HIVE",
    ":snowflake:": "SNOWFLAKE",
    ":hsqldb:": "HYPERSONIC_SQL",
    ":snps:dbfile": "FILE",
    ":snps:xml": "XML",
}
# A variable such as #GLOBAL.HOST, or a tag, may stand in a topology's fields.
_RUN_TIME_TEXT = re.compile(r"#\w+(?:\.\w+)?|<[%?$@].*?[%?$@]>")
# A data server's command on connecting may be ALTER SESSION SET CURRENT_SCHEMA = sales.
_CURRENT_SCHEMA = re.compile(r'^\s*alter\s+session\s+set\s+current_schema\s*=\s*("[^"]+"|[\w$]+)', re.I | re.M)


class Topology:
    """The data servers, schemas and contexts of the repository, and the one context that was chosen."""

    def __init__(self, repository: Repository, context: str | None, schema_aliases: Mapping[str, str]) -> None:
        self.contexts = {head.row.get("CONTEXT_CODE", head.name): head for head in repository.heads("SNP_CONTEXT")}
        self.context = self._choose(context)
        self.failures: dict[str, Gap] = {}
        """The failures go by the id of what could not be read. Its logical schemas are then left without a place."""
        self.servers: dict[str, TopologyServer] = {}
        for head in repository.heads("SNP_CONNECT"):
            with self._contained(head):
                self.servers[head.id] = _server(repository, head)
        self.physical: dict[str, SchemaBinding] = {}
        """The places go by the physical schema's node id."""
        self.mappings: dict[tuple[str, str], tuple[Head, str]] = {}
        """(context, logical schema in upper case) → the logical schema, and the physical schema's node id."""
        self._aliases = schema_aliases
        self._default_places: dict[str, SchemaBinding] = {}
        self._logical_technologies = {
            head.name.strip().upper(): _technology(repository, head) for head in repository.heads("SNP_LSCHEMA")
        }
        self._places: Memo[tuple[str, str, str | None], SchemaBinding] = Memo()
        self._read_physical_schemas(repository)
        self._read_mappings(repository)

    def place(
        self, logical_schema: str | None, technology: str | None = None, context: str | None = None
    ) -> SchemaBinding:
        """`context` is the one that a task or component is pinned to. `technology` counts only without topology."""
        key = ((logical_schema or "").strip(), technology or "", context or self.context)
        return self._places.get(key, lambda: self._resolve(*key))

    def default_place(self, place: SchemaBinding) -> SchemaBinding:
        """Returns the default physical schema of the place's data server."""
        default = self._default_places.get(place.server.id) if place.server else None
        if default is None:
            return place
        return replace(default, logical_schema=place.logical_schema, pinned_context=place.pinned_context)

    def server(self, name: str) -> TopologyServer | None:
        return next((server for server in self.servers.values() if server.name.upper() == name.upper()), None)

    def located(self, location: str, technology: str | None = None) -> SchemaBinding:
        """Returns the place that a user means by SERVER:SCHEMA, SERVER or SCHEMA."""
        server_name, colon, schema = location.partition(":")
        server = self.server(server_name)
        if server is None and colon and self.servers and not self.failures and not technology_of(technology).is_file:
            known = ", ".join(sorted(server.name for server in self.servers.values()))
            raise InputError(f"{location}: there is no data server {server_name}. The data servers are: {known}")
        if server is None:
            schema = location if technology_of(technology).is_file else schema or server_name
        technology = server.technology if server else technology or ""
        schema = _schema_name(technology, schema) or (server and server.login_schema) or ""
        prefixes = default_prefixes(technology_of(technology))
        return SchemaBinding("", technology, schema, schema, server, prefixes=prefixes)

    def contexts_mapping(self, logical_schemas: set[str]) -> list[str]:
        wanted = {name.upper() for name in logical_schemas}
        return sorted({context for context, name in self.mappings if name in wanted})

    def _resolve(self, logical_schema: str, technology: str, context: str | None) -> SchemaBinding:
        name = logical_schema.upper()
        context = next((code for code in self.contexts if code.upper() == (context or "").upper()), context)
        pinned = context if context != self.context else None
        if mapping := self.mappings.get((context or "", name)):
            return replace(self.physical[mapping[1]], logical_schema=logical_schema, pinned_context=pinned)
        technology = self._logical_technologies.get(name) or technology
        if alias := self._aliases.get(name):
            return replace(self.located(alias, technology), logical_schema=logical_schema, pinned_context=pinned)
        rules = technology_of(technology)
        schema = rules.fold(logical_schema)
        unmapped = bool(self.mappings and logical_schema)
        prefixes = default_prefixes(rules)
        return SchemaBinding(
            logical_schema, technology, schema, schema, prefixes=prefixes, pinned_context=pinned, unmapped=unmapped
        )

    def _choose(self, wanted: str | None) -> str | None:
        codes = sorted(self.contexts)
        if wanted:
            for code in codes:
                if wanted.upper() in (code.upper(), self.contexts[code].row.get("CONTEXT_NAME", "").upper()):
                    return code
            known = (
                f"The contexts are: {', '.join(codes)}" if codes else "The inputs hold no context: export the topology"
            )
            raise InputError(f"There is no context {wanted}. {known}.")
        defaults = [code for code in codes if self.contexts[code].row.get("DEF_CONT") == "1"] or codes
        if len(defaults) > 1:
            raise InputError(f"The inputs have no single default context. Give --context: {', '.join(codes)}.")
        return defaults[0] if defaults else None

    def _contained(self, head: Head) -> contained:
        return contained(described(head), partial(self.failures.__setitem__, head.id))

    def _read_physical_schemas(self, repository: Repository) -> None:
        for head in repository.heads("SNP_PSCHEMA"):
            owner = repository.follow(head, "SNP_CONNECT", head.row.get("I_CONNECT"))
            if owner and owner.id in self.servers:
                with self._contained(head):
                    self.physical[head.id] = place = _physical_place(head, self.servers[owner.id])
                    if head.row.get("DEF_CON_PSCHEMA") == "1":
                        self._default_places[owner.id] = place

    def _read_mappings(self, repository: Repository) -> None:
        for head in repository.heads("SNP_PSCHEMA_CONT"):
            context, logical, physical = (
                repository.follow(head, f"SNP_{name}", head.row.get(f"I_{name}"))
                for name in ("CONTEXT", "LSCHEMA", "PSCHEMA")
            )
            if context and logical and physical and physical.id in self.physical:
                code = context.row.get("CONTEXT_CODE", context.name)
                self.mappings[code, logical.name.strip().upper()] = logical, physical.id


def _technology(repository: Repository, head: Head) -> str:
    technology = repository.follow(head, "SNP_TECHNO", head.row.get("I_TECHNO"))
    return technology.row.get("TECH_INT_NAME", "") if technology else ""


def _server(repository: Repository, head: Head) -> TopologyServer:
    row = head.row
    text = repository.load(head).text(row, "I_TXT_JAVA_URL")
    url = text.text.strip() if text and not text.encrypted else row.get("JAVA_URL", "")
    guessed = (code for part, code in _TECHNOLOGY_BY_URL.items() if part in url.lower())
    technology = _technology(repository, head) or next(guessed, "")
    address = jdbc_address(url) or Address(f"server:{head.name}")
    rules = technology_of(technology)
    user = row.get("USER_NAME")
    # A proxy login, APP[OWNER], works in OWNER's schema.
    owner = user.rstrip("]").rpartition("[")[2] if user and rules.login_is_schema and user[0] != "#" else None
    altered = _CURRENT_SCHEMA.search(row.get("ON_CON_CMD", ""))
    login = altered[1] if altered else address.schema or owner or rules.default_schema
    link = row.get("DSERV_NAME", "").strip() or None
    login = rules.fold(login) if login else None
    return TopologyServer(
        head.id, head.name, technology, address, user, login, link, url or None, row.get("JAVA_DRIVER")
    )


def _physical_place(head: Head, server: TopologyServer) -> SchemaBinding:
    row, rules = head.row, technology_of(server.technology)
    catalog, schema = row.get("CATALOG_NAME"), row.get("SCHEMA_NAME")
    work_catalog, work_schema = row.get("WCATALOG_NAME"), row.get("WSCHEMA_NAME")
    if not rules.has_catalogs:  # MySQL's catalog is what the others call a schema.
        schema, work_schema, catalog, work_catalog = schema or catalog, work_schema or work_catalog, None, None
    schema = schema or server.login_schema or ""
    return SchemaBinding(
        logical_schema="",
        technology=server.technology,
        schema=_schema_name(server.technology, schema),
        work_schema=_schema_name(server.technology, work_schema or schema),
        server=server,
        catalog=catalog,
        work_catalog=work_catalog or catalog,
        prefixes=default_prefixes(rules)
        | {token: _prefix(token, row[name]) for token, name in _PREFIX_COLUMNS.items() if row.get(name)},
        local_mask=row.get("LOC_OBJ_PATTERN"),
        remote_mask=row.get("REM_OBJ_PATTERN"),
    )


def _prefix(token: str, prefix: str) -> str:
    """Sites keep parallel runs apart with a prefix such as C$_#GLOBAL.LANE. Its value is the same throughout a run."""
    return _RUN_TIME_TEXT.sub("$RUN", prefix) if token in ("COL_PRF", "INT_PRF", "IDX_PRF") else prefix


def _schema_name(technology: str, name: str) -> str:
    rules = technology_of(technology)
    return file_table("any", name.strip()).schema if rules.is_file else rules.fold(name)
