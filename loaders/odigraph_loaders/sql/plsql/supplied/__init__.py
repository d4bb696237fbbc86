"""Oracle's supplied procedures that run SQL, move data or fill a variable."""

from odigraph_loaders.sql.plsql.built_ins import plain_name
from odigraph_loaders.sql.plsql.contents import UNKNOWN, Content, computed
from odigraph_loaders.sql.plsql.files import opened_file
from odigraph_loaders.sql.plsql.supplied.moving import MOVING
from odigraph_loaders.sql.plsql.supplied.running import RUNNING, rows_from
from odigraph_loaders.sql.plsql.supplied.use import SuppliedCall, not_followed

__all__ = ["SuppliedCall", "call_supplied"]

_BUILDS_DOCUMENT = ("DBMS_XMLDOM.APPEND", "DBMS_XMLDOM.INSERT", "DBMS_XMLDOM.REPLACE", "DBMS_XMLDOM.SET")
"""They change a node that other handles lead to as well."""
_HANDLERS = RUNNING | MOVING


def call_supplied(use: SuppliedCall) -> Content | None:
    """Returns None if it is no such routine. Through a link, it works in a database that is not known."""
    name, given = plain_name(use.name.path), [argument.content for argument in use.arguments]
    if name in ("UTL_FILE.FOPEN", "UTL_FILE.FOPEN_NCHAR"):
        return opened_file(use.arguments, use.frame, use.name.line)
    if name.startswith(_BUILDS_DOCUMENT) and any(content.all_origins for content in given):
        not_followed(use)
    elif name in _HANDLERS:
        (not_followed if use.name.link else _HANDLERS[name])(use)
    else:
        return rows_from(name, use)
    return UNKNOWN if name.startswith("DBMS_SQL.") else computed(given)
