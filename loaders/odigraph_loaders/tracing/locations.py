"""Where a command runs: by logical schema, JDBC URL or connect string. Also the files that are known there."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from odigraph_loaders.lookups import Watched
from odigraph_loaders.resolving.addresses import Address, jdbc_address, oracle_address
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.resolving.places import SchemaBinding, TopologyServer, as_compared, default_prefixes
from odigraph_loaders.resolving.technologies import technology_of
from odigraph_loaders.trace import Table

FILE = "FILE"
ORACLE = "ORACLE"
_TECHNOLOGIES = {
    "oracle": ORACLE,
    "mssql": "MICROSOFT_SQL_SERVER",
    "postgres": "POSTGRESSQL",
    "mysql": "MYSQL",
    "teradata": "TERADATA",
    "db2": "IBM_DB2_UDB",
    "hive": "HIVE",
    "snowflake": "SNOWFLAKE",
}


class Locations:
    """Finds the place that a logical schema, a JDBC URL or a connect string leads to."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._technologies: Watched[str, str] = Watched()
        self._files: Watched[str, dict[Table, None]] = Watched()
        for datastore in catalog.datastores.values():
            self._technologies.setdefault(datastore.logical_schema.upper(), datastore.technology)
            if (table := catalog.table_of(datastore)).is_file:
                self._files.setdefault(as_compared(table, table.schema), {})[table] = None

    def place(self, logical_schema: str | None, technology: str | None, context: str | None = None) -> SchemaBinding:
        """Without topology, a model knows the technology best. 12c calls most of its tasks generic SQL."""
        technology = self._technologies.get((logical_schema or "").upper()) or technology
        return self.catalog.place(
            logical_schema, ORACLE if technology in (None, "GENERIC_SQL") else technology, context
        )

    def files_beside(self, file: Table) -> Iterable[Table]:
        """Returns the known files in the same directory."""
        return self._files.get(as_compared(file, file.schema), ())

    def by_url(self, url: str, user: str | None, own: Sequence[SchemaBinding]) -> SchemaBinding | None:
        """`own` are the task's places. Returns None where the URL names no database."""
        for place in own:
            if url == url_of(place) and (not user or user.upper() == user_of(place).upper()):
                return place
        address = jdbc_address(url)
        return self._login(address, user) if address else None

    def by_connect_string(self, target: str, user: str | None, own: Sequence[SchemaBinding]) -> SchemaBinding | None:
        """`target` follows the @ of an Oracle login. It is empty where the environment chooses the database."""
        servers = [server for server in self._servers_in_context() if server.technology == ORACLE]
        if link := self.catalog.link("", target):
            return self._login(Address(link.database), user, ORACLE)
        address = oracle_address(target)
        if address and "/" in address.server.partition("//")[2]:
            return self._login(address, user)
        name = target.upper().partition(".")[0]
        services = [s for s in servers if s.address.server.rpartition("/")[2].upper().partition(".")[0] == name]
        named = [server for server in servers if server.name.upper() == target.upper()]
        logins = [server for server in servers if user and (server.user or "").upper() == user.upper()]
        task = [place.server for place in own if place.server and place.technology == ORACLE]
        for candidates in (services, named, [] if target else task, logins, [] if target else servers):
            if len({server.address.server for server in candidates}) == 1:
                return self._login(candidates[0].address, user)
        if self.catalog.topology.servers:
            return None
        same = (place for place in own if place.logical_schema and user_of(place).upper() == (user or "").upper())
        return next(same, None) or self.place(user, ORACLE)

    def _servers_in_context(self) -> list[TopologyServer]:
        topology = self.catalog.topology
        used = (physical for (context, _), (_, physical) in topology.mappings.items() if context == topology.context)
        servers = (topology.physical[physical].server for physical in used)
        return [server for server in servers if server] or list(topology.servers.values())

    def _login(self, address: Address, user: str | None, technology: str = "") -> SchemaBinding:
        servers = self.catalog.topology.servers.values()
        known = [server for server in servers if server.address.server == address.server]
        technology = known[0].technology if known else _TECHNOLOGIES.get(address.server.partition(":")[0], technology)
        rules = technology_of(technology)
        server = next((s for s in known if (s.user or "").upper() == (user or "").upper()), None)
        if server is None:
            login = address.schema or (user if rules.login_is_schema else None) or rules.default_schema
            server = TopologyServer("", address.server, technology, address, user, login and rules.fold(login))
        elif address.catalog:
            server = replace(server, address=address)
        schema = server.login_schema or ""
        # Without topology no table has a database, and these must still meet the others.
        return SchemaBinding(
            "", technology, schema, schema, server if servers else None, prefixes=default_prefixes(rules)
        )


def url_of(place: SchemaBinding) -> str:
    """Returns the place's JDBC URL or, where that is not known, a stand-in that leads back to the place."""
    return (place.server and place.server.url) or f"jdbc:odi:{place.logical_schema.replace(' ', '_')}"


def user_of(place: SchemaBinding) -> str:
    return (place.server and place.server.user) or place.schema
