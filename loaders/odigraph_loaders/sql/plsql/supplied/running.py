"""The supplied routines that run SQL, or need a table."""

from itertools import product

from odigraph.gap_reasons import Reason
from odigraph.model import Operation
from odigraph_loaders.sql.plsql import texts
from odigraph_loaders.sql.plsql.contents import UNKNOWN, Content, computed
from odigraph_loaders.sql.plsql.effects import RunTimeAction, run_as_code
from odigraph_loaders.sql.plsql.frames import PassedArgument
from odigraph_loaders.sql.plsql.supplied.use import Handler, SuppliedCall
from odigraph_loaders.sql.script.grammar.reader import ParseError, Reader

# A DBMS_SQL cursor is a record of its statement, its rows and its binds.
_STATEMENT, _ROWS = "statement", "rows"
_DDL = ("CREATE", "ALTER", "DROP", "TRUNCATE", "RENAME")


def _runs(position: int, name: str) -> Handler:
    return lambda use: use.run(use.argument(position, name).content)


def _submit(use: SuppliedCall, code: Content) -> None:
    """A job's action is a block, or the name of a procedure."""
    if code.texts is not None:
        code = code._replace(texts=texts.concatenated([texts.literal("BEGIN "), code.texts, texts.literal("\n; END;")]))
    use.run(code)


def _create_job(use: SuppliedCall) -> None:
    if texts.known(use.argument(1, "JOB_TYPE").content.texts) in (["PLSQL_BLOCK"], ["STORED_PROCEDURE"]):
        _submit(use, use.argument(2, "JOB_ACTION").content)
    else:
        use.frame.gap(Reason.OS_COMMAND, "DBMS_SCHEDULER runs a program that is not known.", use.name.line)


def _parse(use: SuppliedCall) -> None:
    cursor, code = use.argument(0, "C"), use.argument(1, "STATEMENT").content
    if _is_ddl(code):
        use.run(code)
    use.fill(cursor, UNKNOWN.with_field(_STATEMENT, code))


def _is_ddl(code: Content) -> bool:
    """DDL runs as soon as it is parsed. A statement that is not known may be DDL."""
    starts = (text.pieces[0] for text in code.as_texts("") if text.pieces)
    return all(not isinstance(start, str) or start.lstrip().upper().startswith(_DDL) for start in starts)


def _bind(use: SuppliedCall) -> None:
    cursor, value = use.argument(0, "C"), use.argument(2, "VALUE", "N_TAB", "C_TAB", "D_TAB")
    for name in use.strings(use.argument(1, "NAME"), "The name of a DBMS_SQL bind"):
        use.fill(cursor, cursor.content.with_field(f":{name.lstrip(':')}", value.content))


def _execute(use: SuppliedCall) -> None:
    cursor = use.argument(0, "C")
    code = cursor.content.field(_STATEMENT)
    if cursor.content.position(_STATEMENT) is None or not _is_ddl(code):
        binds = [
            PassedArgument(name, content) for name, content in cursor.content.fields or () if name and name[0] == ":"
        ]
        use.fill(cursor, cursor.content.with_field(_ROWS, use.run(code, binds)))


def _column_value(use: SuppliedCall) -> None:
    rows = use.argument(0, "C").content.field(_ROWS)
    columns = dict(zip(map(str, range(1, len(rows.fields or ()) + 1)), rows.columns(), strict=True))
    positions = texts.known(use.argument(1, "POSITION").content.texts) or ()
    chosen = [columns[position] for position in positions if position in columns]
    use.fill(use.argument(2, "VALUE"), chosen[0] if len(chosen) == 1 else computed(chosen or [rows]))


def _refresh(use: SuppliedCall) -> None:
    session = use.scope.home.session
    for listed in use.strings(use.argument(0, "LIST", "TAB"), "The materialized view to refresh"):
        reader = Reader(listed, session.dialect)
        try:
            paths = reader.listed(reader.path)
        except ParseError:
            use.frame.gap(Reason.UNPARSABLE, "The list of materialized views cannot be read.", use.name.line)
            continue
        for path in paths:
            use.frame.effects.events.append(RunTimeAction(use.scope.access(path, Operation.MERGE, use.name.line)))


def _statistics(use: SuppliedCall) -> None:
    """Gathering statistics needs the table, as ANALYZE does. No data moves, so a name that is not known is no gap."""
    owner, table = use.argument(0, "OWNNAME"), use.argument(1, "TABNAME")
    use.frame.effects.events.extend(run_as_code(owner.content.origins | table.content.origins))
    is_login = owner.variable is not None and owner.variable.path == ("USER",)
    owners = [""] if is_login else texts.known(owner.content.texts) or []
    for names in product(owners, filter(None, texts.known(table.content.texts) or ())):
        path = tuple(name.strip('"') if name[0] == '"' else name.upper() for name in names if name)
        use.frame.effects.events.append(RunTimeAction(use.scope.access(path, Operation.ALTER, use.name.line)))


def rows_from(name: str, use: SuppliedCall) -> Content | None:
    """Makes the rule for a function that gives a query's rows."""
    if name == "DBMS_SQL.TO_REFCURSOR":
        return use.argument(0, "CURSOR_NUMBER").content.field(_ROWS)
    if (
        name in ("DBMS_XMLGEN.GETXML", "DBMS_XMLGEN.GETXMLTYPE")
        and (query := use.argument(0, "SQLQUERY").content).texts
    ):
        return computed([use.run(query)])
    return None


RUNNING: dict[str, Handler] = {
    "DBMS_UTILITY.EXEC_DDL_STATEMENT": _runs(0, "PARSE_STRING"),
    "DBMS_PARALLEL_EXECUTE.RUN_TASK": _runs(1, "SQL_STMT"),
    "DBMS_PARALLEL_EXECUTE.CREATE_CHUNKS_BY_SQL": _runs(1, "SQL_STMT"),
    "DBMS_JOB.SUBMIT": lambda use: _submit(use, use.argument(1, "WHAT").content),
    "DBMS_SCHEDULER.CREATE_JOB": _create_job,
    "DBMS_SQL.PARSE": _parse,
    "DBMS_SQL.COLUMN_VALUE": _column_value,
    **dict.fromkeys(["DBMS_SQL.BIND_VARIABLE", "DBMS_SQL.BIND_ARRAY"], _bind),
    **dict.fromkeys(["DBMS_SQL.EXECUTE", "DBMS_SQL.EXECUTE_AND_FETCH"], _execute),
    **dict.fromkeys(["DBMS_MVIEW.REFRESH", "DBMS_SNAPSHOT.REFRESH"], _refresh),
    **{f"DBMS_STATS.{verb}_TABLE_STATS": _statistics for verb in ("GATHER", "DELETE", "LOCK", "UNLOCK", "SET", "COPY")},
}
