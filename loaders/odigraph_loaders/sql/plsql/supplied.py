"""Oracle's supplied procedures that run SQL, move data or fill a variable."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.model import Operation
from odigraph_loaders.sql.plsql import texts, tree
from odigraph_loaders.sql.plsql.built_ins import plain_name
from odigraph_loaders.sql.plsql.calls import store
from odigraph_loaders.sql.plsql.contents import UNKNOWN, Content, computed, either
from odigraph_loaders.sql.plsql.dynamic import execute
from odigraph_loaders.sql.plsql.effects import Catchable, run_as_code
from odigraph_loaders.sql.plsql.files import argument, opened_file, write_to_file
from odigraph_loaders.sql.plsql.frames import Frame, Passed
from odigraph_loaders.sql.plsql.grammar.reader import ParseError, Reader
from odigraph_loaders.sql.plsql.scopes import Scope

# A DBMS_SQL cursor is a record of its statement, its rows and its binds.
_STATEMENT, _ROWS = "statement", "rows"
_DDL = ("CREATE", "ALTER", "DROP", "TRUNCATE", "RENAME")


class Use(NamedTuple):
    """One call of a supplied routine."""

    name: tree.Name
    arguments: Sequence[Passed]
    frame: Frame
    scope: Scope

    def argument(self, position: int, *names: str) -> Passed:
        return argument(self.arguments, position, *names)

    def fill(self, target: Passed, content: Content) -> None:
        if target.variable:
            store(target.variable, content, self.frame, self.scope)

    def run(self, code: Content, binds: Sequence[Passed] = ()) -> Content:
        label = f"the text given to {'.'.join(self.name.path)}"
        return execute(code, label, binds, self.frame, self.scope, self.name.line, key=self.name)

    def strings(self, given: Passed, what: str) -> list[str]:
        self.frame.effects.events.extend(run_as_code(given.content.origins))
        if (strings := texts.known(given.content.texts)) is None:
            self.frame.gap(Reason.DYNAMIC_SQL, f"{what} is only known at run time.", self.name.line)
        return strings or []


def _runs(position: int, name: str) -> Callable[[Use], object]:
    return lambda use: use.run(use.argument(position, name).content)


def _submit(use: Use, code: Content) -> None:
    """A job's action is a block, or the name of a procedure."""
    if code.texts is not None:
        code = code._replace(texts=texts.concatenated([texts.literal("BEGIN "), code.texts, texts.literal("\n; END;")]))
    use.run(code)


def _create_job(use: Use) -> None:
    if texts.known(use.argument(1, "JOB_TYPE").content.texts) in (["PLSQL_BLOCK"], ["STORED_PROCEDURE"]):
        _submit(use, use.argument(2, "JOB_ACTION").content)
    else:
        use.frame.gap(Reason.OS_COMMAND, "DBMS_SCHEDULER runs a program that is not known.", use.name.line)


def _parse(use: Use) -> None:
    cursor, code = use.argument(0, "C"), use.argument(1, "STATEMENT").content
    if _is_ddl(code):
        use.run(code)
    use.fill(cursor, UNKNOWN.with_field(_STATEMENT, code))


def _is_ddl(code: Content) -> bool:
    """DDL runs as soon as it is parsed. A statement that is not known may be DDL."""
    starts = (text.pieces[0] for text in code.as_texts("") if text.pieces)
    return all(not isinstance(start, str) or start.lstrip().upper().startswith(_DDL) for start in starts)


def _bind(use: Use) -> None:
    cursor, value = use.argument(0, "C"), use.argument(2, "VALUE", "N_TAB", "C_TAB", "D_TAB")
    for name in use.strings(use.argument(1, "NAME"), "The name of a DBMS_SQL bind"):
        use.fill(cursor, cursor.content.with_field(f":{name.lstrip(':')}", value.content))


def _execute(use: Use) -> None:
    cursor = use.argument(0, "C")
    code = cursor.content.field(_STATEMENT)
    if cursor.content.position(_STATEMENT) is None or not _is_ddl(code):
        binds = [Passed(name, content) for name, content in cursor.content.fields or () if name and name[0] == ":"]
        use.fill(cursor, cursor.content.with_field(_ROWS, use.run(code, binds)))


def _column_value(use: Use) -> None:
    rows = use.argument(0, "C").content.field(_ROWS)
    columns = dict(zip(map(str, range(1, len(rows.fields or ()) + 1)), rows.columns(), strict=True))
    positions = texts.known(use.argument(1, "POSITION").content.texts) or ()
    chosen = [columns[position] for position in positions if position in columns]
    use.fill(use.argument(2, "VALUE"), chosen[0] if len(chosen) == 1 else computed(chosen or [rows]))


def _refresh(use: Use) -> None:
    session = use.scope.home.session
    for listed in use.strings(use.argument(0, "LIST", "TAB"), "The materialized view to refresh"):
        reader = Reader(listed, session.dialect)
        try:
            paths = reader.listed(reader.path)
        except ParseError:
            use.frame.gap(Reason.UNPARSABLE, "The list of materialized views cannot be read.", use.name.line)
            continue
        for path in paths:
            use.frame.effects.events.append(Catchable(use.scope.access(path, Operation.MERGE, use.name.line)))


def _statistics(use: Use) -> None:
    """They need their table, as ANALYZE does. No data moves, so a name that is not known is no gap."""
    owner, table = use.argument(0, "OWNNAME"), use.argument(1, "TABNAME")
    use.frame.effects.events.extend(run_as_code(owner.content.origins | table.content.origins))
    is_login = owner.variable is not None and owner.variable.path == ("USER",)
    owners = [""] if is_login else texts.known(owner.content.texts) or []
    for names in product(owners, filter(None, texts.known(table.content.texts) or ())):
        path = tuple(name.strip('"') if name[0] == '"' else name.upper() for name in names if name)
        use.frame.effects.events.append(Catchable(use.scope.access(path, Operation.ALTER, use.name.line)))


def _append(position: int) -> Callable[[Use], None]:
    def append(use: Use) -> None:
        target, added = use.argument(0, "DEST_LOB", "LOB_LOC"), use.argument(position, "SRC_LOB", "BUFFER").content
        parts = [target.content.as_texts("a LOB"), added.as_texts("a LOB")]
        use.fill(target, computed([target.content, added], texts.concatenated(parts)))

    return append


def _copy(source: int, target: int) -> Callable[[Use], None]:
    def copy(use: Use) -> None:
        use.fill(use.argument(target), either(use.argument(target).content, computed([use.argument(source).content])))

    return copy


def _get_line(use: Use) -> None:
    use.fill(use.argument(1, "BUFFER"), computed([use.argument(0, "FILE").content]))


def _put(use: Use) -> None:
    handle = use.argument(0, "FILE")
    written = computed([item.content for item in use.arguments if item is not handle])
    write_to_file(handle.content, written, use.frame, use.name.line)


def _moves_file(use: Use) -> None:
    use.frame.gap(Reason.UNSUPPORTED, f"{'.'.join(use.name.path)} moves data between files.", use.name.line)


def call_supplied(use: Use) -> Content | None:
    """None if it is no such routine."""
    name = plain_name(use.name.path)
    if name in ("UTL_FILE.FOPEN", "UTL_FILE.FOPEN_NCHAR"):
        return opened_file(use.arguments, use.frame, use.name.line)
    if name not in _SUPPLIED:
        return None
    _SUPPLIED[name](use)
    return UNKNOWN


_SUPPLIED: dict[str, Callable[[Use], object]] = {
    "DBMS_UTILITY.EXEC_DDL_STATEMENT": _runs(0, "PARSE_STRING"),
    "DBMS_PARALLEL_EXECUTE.RUN_TASK": _runs(1, "SQL_STMT"),
    "DBMS_PARALLEL_EXECUTE.CREATE_CHUNKS_BY_SQL": _runs(1, "SQL_STMT"),
    "DBMS_JOB.SUBMIT": lambda use: _submit(use, use.argument(1, "WHAT").content),
    "DBMS_SCHEDULER.CREATE_JOB": _create_job,
    "DBMS_SQL.PARSE": _parse,
    "DBMS_SQL.COLUMN_VALUE": _column_value,
    "DBMS_LOB.APPEND": _append(1),
    "DBMS_LOB.WRITEAPPEND": _append(2),
    "DBMS_LOB.READ": _copy(0, 3),
    "DBMS_LOB.WRITE": _copy(3, 0),
    **dict.fromkeys(["DBMS_LOB.COPY", "DBMS_LOB.CONVERTTOCLOB", "DBMS_LOB.CONVERTTOBLOB"], _copy(1, 0)),
    **dict.fromkeys(["DBMS_SQL.BIND_VARIABLE", "DBMS_SQL.BIND_ARRAY"], _bind),
    **dict.fromkeys(["DBMS_SQL.EXECUTE", "DBMS_SQL.EXECUTE_AND_FETCH"], _execute),
    **dict.fromkeys(["DBMS_MVIEW.REFRESH", "DBMS_SNAPSHOT.REFRESH"], _refresh),
    **dict.fromkeys(["UTL_FILE.GET_LINE", "UTL_FILE.GET_LINE_NCHAR", "UTL_FILE.GET_RAW"], _get_line),
    **dict.fromkeys(["UTL_FILE.FCOPY", "UTL_FILE.FRENAME", "DBMS_LOB.LOADCLOBFROMFILE"], _moves_file),
    **{f"DBMS_STATS.{verb}_TABLE_STATS": _statistics for verb in ("GATHER", "DELETE", "LOCK", "UNLOCK", "SET", "COPY")},
    **{f"UTL_FILE.PUT{kind}": _put for kind in ("", "F", "_LINE", "_RAW", "_NCHAR", "_LINE_NCHAR")},
}
