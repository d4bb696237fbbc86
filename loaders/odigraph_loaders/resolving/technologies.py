"""How each of ODI's technologies names things."""

from functools import cache
from typing import Literal, NamedTuple

FILE_DATABASE = "file"


class Technology(NamedTuple):
    case: Literal["upper", "lower", "ignored"] = "ignored"
    """What becomes of a name without quotes."""
    has_catalogs: bool = False
    """One server holds several databases, each with schemas of its own."""
    default_schema: str | None = None
    """This is where an unqualified name goes, unless the URL says otherwise."""
    login_is_schema: bool = False
    is_file: bool = False
    prefix_sign: str = "$"
    """The sign stands in the default names of work tables, such as C$_."""

    def fold(self, name: str) -> str:
        """Returns the stored form of a name from ODI's own fields, which ODI pastes into SQL as it is."""
        name = name.strip()
        if self.is_file:
            return name
        if name[:1] + name[-1:] in ('""', "[]", "``"):
            return name[1:-1]
        return name.upper() if self.case == "upper" else name.lower() if self.case == "lower" else name


_OWNER_SCHEMAS = Technology("upper", login_is_schema=True)
_TRANSACT_SQL = Technology(has_catalogs=True, default_schema="dbo")
_POSTGRES = Technology("lower", has_catalogs=True, default_schema="public")
_HIVE = Technology(default_schema="default", prefix_sign="")
_FILES = Technology(is_file=True)

_TECHNOLOGIES = {
    "ORACLE": _OWNER_SCHEMAS,
    "TIMESTEN": _OWNER_SCHEMAS,
    "IBM_DB2_UDB": _OWNER_SCHEMAS,
    "IBM_DB2_400": _OWNER_SCHEMAS,
    "HYPERSONIC_SQL": Technology("upper"),
    "MICROSOFT_SQL_SERVER": _TRANSACT_SQL,
    "SYBASE": _TRANSACT_SQL,
    "POSTGRESSQL": _POSTGRES,
    "POSTGRESQL": _POSTGRES,
    "SNOWFLAKE": Technology("upper", has_catalogs=True, default_schema="PUBLIC"),
    "TERADATA": Technology(login_is_schema=True, prefix_sign=""),
    "NETEZZA": Technology("upper", prefix_sign=""),
    "HIVE": _HIVE,
    "SPARK_SQL": _HIVE,
    "FILE": _FILES,
    "HDFS": _FILES,
    "HDFS_FILE": _FILES,
}


@cache
def technology_of(code: str | None) -> Technology:
    """An unknown technology matches names in any case, which joins too much rather than too little."""
    return _TECHNOLOGIES.get((code or "").upper(), Technology())
