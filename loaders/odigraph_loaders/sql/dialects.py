"""The SQL dialects, named by plain strings, and how each treats names."""

from typing import Literal, NamedTuple

from odigraph.errors import OdigraphError


class Dialect(NamedTuple):
    name: str
    grammar: str
    """The sqlglot dialect that parses it."""
    folds_to: Literal["upper", "lower"] | None
    """What becomes of an unquoted name. None keeps it as written."""
    ignores_case: bool = False
    """Names match in any letter case, quoted or not."""
    lateral_aliases: bool = False
    """A select list's aliases may be used later in the same query block."""

    def fold(self, name: str) -> str:
        """An unquoted name as the database stores it."""
        if self.folds_to is None:
            return name
        return name.upper() if self.folds_to == "upper" else name.lower()

    def key(self, name: str) -> str:
        """Two stored names mean the same object if their keys are equal."""
        return name.upper() if self.ignores_case else name


DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect("oracle", "oracle", "upper"),
        Dialect("tsql", "tsql", None, ignores_case=True),
        Dialect("postgres", "postgres", "lower"),
        Dialect("mysql", "mysql", None, ignores_case=True),
        Dialect("teradata", "teradata", None, ignores_case=True, lateral_aliases=True),
        Dialect("db2", "", "upper"),
        Dialect("hive", "hive", "lower", ignores_case=True),
        Dialect("spark", "databricks", "lower", ignores_case=True, lateral_aliases=True),
        Dialect("snowflake", "snowflake", "upper", lateral_aliases=True),
        Dialect("generic", "", "upper"),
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


def dialect_of(technology: str | None) -> str:
    """The dialect of an ODI technology code. Code whose technology is unknown is most likely Oracle's."""
    return TECHNOLOGY_DIALECTS.get(technology.upper(), "generic") if technology else "oracle"
