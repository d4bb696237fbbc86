"""Which database a JDBC URL names, so that two data servers on one database are recognised as one."""

import re
from typing import NamedTuple

_SCHEMES = {"sqlserver": "mssql", "postgresql": "postgres", "hive2": "hive", "mariadb": "mysql"}
_PORTS = {"oracle": 1521, "mssql": 1433, "postgres": 5432, "mysql": 3306, "hive": 10000, "teradata": 1025, "db2": 50000}
_HOST = r"(?P<host>\[[0-9a-f:]+\]|[\w.-]+)"
# Most drivers follow jdbc:postgresql://host:5432/sales or jdbc:sqlserver://host\instance;databaseName=sales.
_GENERIC = re.compile(
    rf"jdbc:(?P<driver>[\w:]+?):(?://|(?<=:tds:))(?:[^/@;]*@)?{_HOST}(?P<instance>\\\w+)?(?::(?P<port>\d+))?"
    r"(?:,[\w.:,-]+)?(?:/(?P<path>[\w.$/-]*)(?=$|[;?:]))?(?P<properties>$|[;?:/].*)",
    re.IGNORECASE | re.DOTALL,
)
# Oracle accepts //host:1521/service, tcps://host/service and host:1521:SID.
_EASY_CONNECT = re.compile(
    rf"(?:tcps?:)?(?://)?{_HOST}(?:,[\w.-]+)*(?::(?P<port>\d+))?(?:,[\w.:,-]+)?[:/](?P<service>[\w.$#-]+)(?:[:/?].*)?",
    re.IGNORECASE,
)
_PROPERTY = re.compile(r"\b(\w+)\s*=\s*([^;&,()]+)")


class Address(NamedTuple):
    """The database that a URL names, spelt alike for all the URLs that lead to it."""

    server: str
    """Such as `oracle://host:1521/service` or `mssql://host:1433`, in lower case."""
    catalog: str | None = None
    """The database that a connection starts in, on a server that holds several."""
    schema: str | None = None


def jdbc_address(url: str) -> Address | None:
    """Returns None where the URL names no host, as with in-memory drivers and unfilled templates."""
    url = url.strip()
    if url.lower().startswith("jdbc:oracle:") and "@" in url:
        return oracle_address(url.rpartition("@")[2])
    if not (match := _GENERIC.fullmatch(url)):
        return None
    drivers = [_SCHEMES.get(driver, driver) for driver in match["driver"].lower().split(":")]
    scheme = drivers[1] if drivers[0] in ("weblogic", "datadirect", "jtds") and drivers[1:] else drivers[0]
    properties = {key.lower(): value.strip() for key, value in _PROPERTY.findall(match["properties"])}
    instance = match["instance"] or (f"\\{properties['instancename']}" if "instancename" in properties else "")
    port = match["port"] or properties.get("dbs_port") or (None if instance else _PORTS.get(scheme))
    server = f"{scheme}://{match['host']}{f':{port}' if port else instance}".lower()
    keys = ("databasename", "database", "db", "servicename", "sid")
    database = next((properties[key] for key in keys if key in properties), match["path"] or None)
    schema = properties.get("currentschema") or properties.get("schema")
    if scheme in ("mssql", "postgres", "snowflake", "sybase"):
        return Address(server, database, schema)
    if scheme in ("mysql", "hive", "teradata", "spark"):
        return Address(server, schema=database)
    return Address(f"{server}/{database.lower()}" if database else server, schema=schema)


def oracle_address(target: str) -> Address | None:
    """`target` is a connect descriptor, an Easy Connect string, host:port:SID or a TNS alias."""
    target = target.strip().lower()
    if target.startswith("("):
        pairs = [(key, value.strip()) for key, value in _PROPERTY.findall(target)]
        properties = dict(reversed(pairs))
        hosts = sorted(value for key, value in pairs if key == "host")
        service = properties.get("service_name") or properties.get("sid")
        return Address(f"oracle://{hosts[0]}:{properties.get('port', 1521)}/{service}") if hosts and service else None
    if ldap := re.match(r"ldaps?://[^/]+/([\w.-]+)", target):
        return Address(f"oracle://{ldap[1]}")
    if match := _EASY_CONNECT.fullmatch(target):
        return Address(f"oracle://{match['host']}:{match['port'] or 1521}/{match['service']}")
    alias = target.partition("?")[0]
    return Address(f"oracle://{alias}") if re.fullmatch(r"[\w.-]+", alias) else None
