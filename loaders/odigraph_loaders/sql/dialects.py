"""The SQL dialects, named by plain strings, and how each treats names."""

from collections.abc import Callable
from dataclasses import dataclass

from odigraph.errors import OdigraphError


@dataclass(frozen=True, slots=True, eq=False)
class Dialect:
    name: str
    grammar: str
    """The sqlglot dialect that parses it."""
    fold: Callable[[str], str]
    """An unquoted name as the database stores it."""
    key: Callable[[str], str] = str
    """Two stored names mean the same object if their keys are equal."""
    lateral_aliases: bool = False
    """A select list's aliases may be used later in the same query block."""

    @property
    def ignores_case(self) -> bool:
        return self.key is not str


DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect("oracle", "oracle", str.upper),
        Dialect("tsql", "tsql", str, key=str.upper),
        Dialect("postgres", "postgres", str.lower),
        Dialect("mysql", "mysql", str, key=str.upper),
        Dialect("teradata", "teradata", str, key=str.upper, lateral_aliases=True),
        Dialect("db2", "", str.upper),
        Dialect("hive", "hive", str.lower, key=str.upper),
        Dialect("spark", "databricks", str.lower, key=str.upper, lateral_aliases=True),
        Dialect("snowflake", "snowflake", str.upper, lateral_aliases=True),
        Dialect("generic", "", str.upper),
    )
}

TECHNOLOGY_DIALECTS = {
    "ORACLE": "oracle",
    "TIMESTEN": "oracle",
    "MICROSOFT_SQL_SERVER": "tsql",
    "SYBASE": "tsql",
    "SYBASE_AS_ENTERPRISE": "tsql",
    "SYBASE_AS_ANYWHERE": "tsql",
    "SYBASE_AS_IQ": "tsql",
    "POSTGRESSQL": "postgres",  # ODI's own spelling
    "POSTGRESQL": "postgres",
    "GREENPLUM": "postgres",
    "MYSQL": "mysql",
    "TERADATA": "teradata",
    "IBM_DB2_UDB": "db2",
    "IBM_DB2_400": "db2",
    "DB2_400": "db2",
    "HIVE": "hive",
    "SPARK": "spark",
    "SPARK_PYTHON": "spark",
    "DATABRICKS": "spark",
    "SNOWFLAKE": "snowflake",
}


def dialect_named(name: str) -> Dialect:
    if name.lower() not in DIALECTS:
        raise OdigraphError(f"Unknown SQL dialect {name!r}. Choose one of: {', '.join(DIALECTS)}.")
    return DIALECTS[name.lower()]


def technology_for(dialect: str) -> str:
    """Returns an ODI technology code whose SQL is that dialect."""
    name = dialect_named(dialect).name
    return next((code for code, own in TECHNOLOGY_DIALECTS.items() if own == name), "GENERIC_SQL")


def dialect_of(technology: str | None) -> str:
    """Returns the dialect of an ODI technology code. Code whose technology is unknown is most likely Oracle's."""
    return TECHNOLOGY_DIALECTS.get(technology.upper(), "generic") if technology else "oracle"
