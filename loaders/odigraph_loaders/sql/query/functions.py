"""What the names of built-in functions and pseudo-columns mean for lineage."""

from sqlglot import exp

from odigraph.model import Subtype
from odigraph_loaders.sql.dialects import Dialect

_PICKS_A_ROW = frozenset({"LAG", "LEAD", "FIRST_VALUE", "LAST_VALUE", "NTH_VALUE", "NTILE", "GROUPING", "GROUPING_ID"})
AGGREGATES = (
    frozenset(
        name for function in exp.ALL_FUNCTIONS if issubclass(function, exp.AggFunc) for name in function.sql_names()
    )
    | {"LISTAGG", "STRING_AGG", "WM_CONCAT", "STRAGG", "XMLAGG", "SYS_XMLAGG", "COLLECT", "COLLECT_LIST", "COLLECT_SET"}
    | {"JSON_ARRAYAGG", "JSON_OBJECTAGG", "JSON_AGG", "JSONB_AGG", "JSON_OBJECT_AGG", "JSONB_OBJECT_AGG", "EVERY"}
    | {"STATS_MODE", "RATIO_TO_REPORT", "APPROX_MEDIAN", "APPROX_PERCENTILE", "COUNT_BIG", "CHECKSUM_AGG", "STDEVP"}
    | {"VAR", "VARP", "PERCENTILE", "PERCENTILE_APPROX", "BIT_AND", "BIT_OR", "BIT_AND_AGG", "BIT_OR_AGG", "AVERAGE"}
) - _PICKS_A_ROW
ORDERED_SET_AGGREGATES = frozenset({"PERCENTILE_CONT", "PERCENTILE_DISC", "MODE", "APPROX_PERCENTILE"})
"""Their value is taken from the WITHIN GROUP column."""

_TESTS_FIRST = frozenset({"NVL2", "IIF", "IFF", "IF", "CASEWHEN", "CHOOSE", "ELT"})
_TAKES_A_UNIT = frozenset(
    {"DATEADD", "DATEDIFF", "DATEDIFF_BIG", "DATEPART", "DATENAME", "DATETRUNC", "DATE_TRUNC", "DATE_PART", "DATE_DIFF"}
    | {"DATE_BUCKET", "TIMESTAMPADD", "TIMESTAMPDIFF", "TIMEADD", "TIMEDIFF", "IDENTITY", "GET_FORMAT"}
)
_UNITS = frozenset(
    f"{unit}{plural}"
    for unit in ("YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND")
    for plural in ("", "S")
) | {"EPOCH", "DOW", "DAYOFWEEK", "DAYOFYEAR", "YY", "YYYY", "MM", "DD", "HH", "MI", "SS"}

_PSEUDO_COLUMNS = frozenset(
    {"CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "CURRENT_USER", "CURRENT_SCHEMA", "CURRENT_ROLE", "DEFAULT"}
    | {"LOCALTIME", "LOCALTIMESTAMP", "SESSION_USER", "SYSTEM_USER", "USER", "SYSDATE"}
)
_NOT_IN_ORACLE = frozenset({"CURRENT_ROLE", "CURRENT_TIME", "LOCALTIME", "SYSTEM_USER"})
_ORACLE_PSEUDO_COLUMNS = frozenset(
    {"LEVEL", "ROWNUM", "ROWID", "UID", "SYSTIMESTAMP", "SESSIONTIMEZONE", "DBTIMEZONE", "ORA_ROWSCN", "SYS_GUID"}
    | {"CONNECT_BY_ISLEAF", "CONNECT_BY_ISCYCLE", "ITERATION_NUMBER", "SQLCODE", "SQLERRM", "ORA_INVOKING_USER"}
    | {f"VERSIONS_{what}" for what in ("STARTSCN", "STARTTIME", "ENDSCN", "ENDTIME", "XID", "OPERATION")}
    | {f"BINARY_{size}_{what}" for size in ("FLOAT", "DOUBLE") for what in ("NAN", "INFINITY")}
)
_OWN_PSEUDO_COLUMNS = {
    "oracle": _ORACLE_PSEUDO_COLUMNS,
    "tsql": frozenset({"$ACTION", "$IDENTITY", "$ROWGUID"}),
    "postgres": frozenset(
        {"CTID", "XMIN", "XMAX", "TABLEOID", "SQLSTATE", "SQLERRM", "TG_OP", "TG_NAME", "TG_TABLE_NAME"}
    ),
    "teradata": frozenset({"DATE", "TIME", "SESSION", "ROWID"}),
    "hive": frozenset({"INPUT__FILE__NAME", "GROUPING__ID"}),
    "snowflake": frozenset({"METADATA$FILENAME", "METADATA$ACTION", "METADATA$ISUPDATE", "METADATA$ROW_ID"}),
    "mysql": frozenset({"UTC_DATE", "UTC_TIME", "UTC_TIMESTAMP"}),
    "generic": frozenset({"ROWNUM", "ROWID"}),
}


def is_pseudo_column(name: str, dialect: Dialect) -> bool:
    name = name.upper()
    if name.startswith("$$"):  # An inquiry directive, such as $$PLSQL_UNIT
        return dialect.name == "oracle"
    if dialect.name == "oracle" and name in _NOT_IN_ORACLE:
        return False
    return name in _PSEUDO_COLUMNS or name in _OWN_PSEUDO_COLUMNS.get(dialect.name, ())


def is_session_value(name: str) -> bool:
    """Unlike ROWID, such a name belongs to no table, so after a table's name it is an ordinary column."""
    return name.upper() in _PSEUDO_COLUMNS


def argument_roles(name: str, arguments: list[exp.Expr], dialect: Dialect) -> list[Subtype | None] | None:
    """Returns how each argument reaches the result, where they are not all transformed.

    A None role is for a keyword.
    """
    count = len(arguments)
    value, test = Subtype.TRANSFORMATION, Subtype.CONDITIONAL
    if name in ("MAX_BY", "MIN_BY") and count:
        return [Subtype.AGGREGATION, *[Subtype.WINDOW] * (count - 1)]
    if name in AGGREGATES:
        return [Subtype.AGGREGATION] * count
    if name == "DECODE" and count > 2:
        return [test if index == 0 or (index % 2 and index < count - 1) else value for index in range(count)]
    if name in _TESTS_FIRST:
        return [value if index else test for index in range(count)]
    if name in _TAKES_A_UNIT and count and dialect.name != "oracle" and isinstance(arguments[0], exp.Column):
        is_unit = dialect.name == "tsql" or (dialect.name == "snowflake" and count == 3)
        if is_unit or (arguments[0].name.upper() in _UNITS and not arguments[0].table):
            return [None, *[value] * (count - 1)]
    return None
