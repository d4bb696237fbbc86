"""What takes the place of each ODI concept in Databricks, and the data types that do not carry over as they are."""

import re
from functools import cache
from typing import NamedTuple

from odigraph.model import Kind

_PIPELINE = "A declarative pipeline table, or a SQL or PySpark task"
_JOB = "A job with task dependencies, conditions and a trigger"
BY_KIND = {
    Kind.MAPPING: _PIPELINE,
    Kind.INTERFACE: _PIPELINE,
    Kind.REUSABLE_MAPPING: "A view, or a shared Python function",
    Kind.PROCEDURE: "A SQL script or a notebook task",
    Kind.SCENARIO: "A SQL script or a notebook task, written from the generated code",
    Kind.PACKAGE: _JOB,
    Kind.LOAD_PLAN: _JOB,
    Kind.VIEW: "A view or a materialized view",
    Kind.ROUTINE: "A SQL procedure or function, or a notebook task",
    Kind.VARIABLE: "A job parameter or a task value",
    Kind.SEQUENCE: "An identity column",
    Kind.FUNCTION: "A SQL function",
}
ERROR_TABLE = "A quarantine table"
JOURNAL = "Change data feed"
_BY_KM_TYPE = {
    "LKM": "Auto Loader, Lakeflow Connect, federation or JDBC",
    "CKM": "Expectations, and a quarantine table",
    "JKM": JOURNAL,
    "RKM": "None: Unity Catalog holds the metadata",
    "SKM": "The SQL Statement Execution API",
    "XKM": "The SQL or DataFrame operator",
}
_BY_IKM_NAME = {
    "slowly|scd": "AUTO CDC",
    "incremental|merge": "MERGE",
    "update": "UPDATE or MERGE",
    "append|insert": "INSERT",
}


def km_equivalent(type_: str | None, name: str) -> str:
    by_name = (equivalent for words, equivalent in _BY_IKM_NAME.items() if re.search(words, name, re.IGNORECASE))
    return _BY_KM_TYPE.get(type_ or "") or next(by_name, "INSERT, MERGE or AUTO CDC")


class TypeRisk(NamedTuple):
    type: str
    equivalent: str
    risk: str


_ORACLE_DATE = TypeRisk("DATE", "TIMESTAMP", "It has a time of day, which a Databricks DATE would lose")
_TYPE_RISKS = {
    "DATE": _ORACLE_DATE,
    r"TIMESTAMP.*(?:TIME.?ZONE|TZ)|DATETIMEOFFSET.*": TypeRisk(
        "time zones", "TIMESTAMP", "The zone itself is not kept"
    ),
    "NUMBER": TypeRisk("NUMBER without precision", "DECIMAL(p, s) or BIGINT", "The data must decide the scale"),
    r"N?CLOB\b.*|LONG": TypeRisk("CLOB", "STRING", "Large values slow the copy down"),
    r"BLOB\b.*|BFILE|LONG.RAW": TypeRisk("BLOB", "BINARY, or a file in a volume", "Large values slow the copy down"),
    r"(?:SYS\.)?XMLTYPE\b.*": TypeRisk("XMLType", "STRING or VARIANT", "Its methods have no equivalent"),
    r"U?ROWID\b.*": TypeRisk("ROWID", "STRING", "It points at nothing outside Oracle"),
}


@cache
def type_risk(type_: str, technology: str | None) -> TypeRisk | None:
    """Only Oracle's DATE has a time. A technology that is not known is most likely Oracle."""
    risk = next((risk for pattern, risk in _TYPE_RISKS.items() if re.fullmatch(pattern, type_.upper())), None)
    return None if risk is _ORACLE_DATE and technology not in (None, "ORACLE") else risk
