"""The supplied routines that move data into a variable, a LOB, a file or the session."""

from odigraph.gap_reasons import Reason
from odigraph_loaders.sql.plsql import session_state, texts
from odigraph_loaders.sql.plsql.contents import Content, computed, either
from odigraph_loaders.sql.plsql.files import write_to_file
from odigraph_loaders.sql.plsql.frames import PassedArgument
from odigraph_loaders.sql.plsql.routes import Subscript, subscript
from odigraph_loaders.sql.plsql.supplied.use import Handler, SuppliedCall, not_followed
from odigraph_loaders.sql.plsql.variables import write_row

_OBFUSCATED = (
    "CHECKSUM",
    "CHECKSUM_STRING",
    "ENCRYPTED_DATA",
    "ENCRYPTED_STRING",
    "DECRYPTED_DATA",
    "DECRYPTED_STRING",
)


def _append(position: int) -> Handler:
    def append(use: SuppliedCall) -> None:
        target, added = use.argument(0, "DEST_LOB", "LOB_LOC"), use.argument(position, "SRC_LOB", "BUFFER").content
        parts = [target.content.as_texts("a LOB"), added.as_texts("a LOB")]
        _write(use, target, added, computed([target.content, added], texts.concatenated(parts)))

    return append


def _fills(position: int, *names: str) -> Handler:
    """Makes the rule for a procedure that makes one of its arguments from the others."""

    def fill(use: SuppliedCall) -> None:
        if use.is_function:
            return
        target = use.argument(position, *names)
        made = computed([item.content for item in use.arguments if item is not target])
        _write(use, target, made, either(target.content, made))

    return fill


def _copy(source: int, target: int, names: tuple[str, ...]) -> Handler:
    """`names` are those of the target, and then of the source."""

    def copy(use: SuppliedCall) -> None:
        lob, copied = use.argument(target, names[0]), computed([use.argument(source, *names[1:]).content])
        _write(use, lob, copied, either(lob.content, copied))

    return copy


def _write(use: SuppliedCall, lob: PassedArgument, added: Content, whole: Content) -> None:
    """A LOB's locator leads to the row that it was taken from."""
    located = use.frame.locked & lob.content.origins
    use.fill(lob, whole.depending_on(located))
    for table, column, *_ in located:
        write_row(table, Content().with_field(column or "", computed([added])), use.frame, use.name.line, None)


def _set_context(use: SuppliedCall) -> None:
    names = (
        subscript(use.argument(position, name).content) for position, name in enumerate(("NAMESPACE", "ATTRIBUTE"))
    )
    session_state.set_context(next(names), next(names), use.argument(2, "VALUE").content, use.frame)


def _sets_environment(*attributes: str) -> Handler:
    def set_all(use: SuppliedCall) -> None:
        for position, attribute in enumerate(attributes):
            value = use.argument(position, attribute, f"{attribute}_NAME", "CLIENT_ID").content
            session_state.set_context(session_state.USERENV, Subscript((attribute,)), value, use.frame)

    return set_all


def _parse_json(use: SuppliedCall) -> None:
    """With P_VALUES, the document goes into that variable and not into the package."""
    if (values := use.argument(0, "P_VALUES")).variable and len(use.arguments) > 1:
        use.fill(values, computed([item.content for item in use.arguments]))
    session_state.parse_json(computed([item.content for item in use.arguments]), use.frame)


def _get_line(use: SuppliedCall) -> None:
    use.fill(use.argument(1, "BUFFER"), computed([use.argument(0, "FILE").content]))


def _put(use: SuppliedCall) -> None:
    handle = use.argument(0, "FILE")
    written = computed([item.content for item in use.arguments if item is not handle])
    write_to_file(handle.content, written, use.frame, use.name.line)


def _moves_file(use: SuppliedCall) -> None:
    use.frame.gap(Reason.UNSUPPORTED, f"{'.'.join(use.name.path)} moves data between files.", use.name.line)


MOVING: dict[str, Handler] = {
    "DBMS_LOB.APPEND": _append(1),
    "DBMS_LOB.WRITEAPPEND": _append(2),
    "DBMS_LOB.READ": _copy(0, 3, ("BUFFER", "LOB_LOC")),
    "DBMS_LOB.WRITE": _copy(3, 0, ("LOB_LOC", "BUFFER")),
    "DBMS_LOB.COPY": _copy(1, 0, ("DEST_LOB", "SRC_LOB")),
    "DBMS_LOB.CONVERTTOCLOB": _copy(1, 0, ("DEST_LOB", "SRC_BLOB")),
    "DBMS_LOB.CONVERTTOBLOB": _copy(1, 0, ("DEST_LOB", "SRC_CLOB")),
    "DBMS_SQL.VARIABLE_VALUE": not_followed,
    "DBMS_SESSION.SET_CONTEXT": _set_context,
    "DBMS_SESSION.SET_IDENTIFIER": _sets_environment("CLIENT_IDENTIFIER"),
    "DBMS_APPLICATION_INFO.SET_CLIENT_INFO": _sets_environment("CLIENT_INFO"),
    "DBMS_APPLICATION_INFO.SET_MODULE": _sets_environment("MODULE", "ACTION"),
    "DBMS_APPLICATION_INFO.SET_ACTION": _sets_environment("ACTION"),
    "APEX_JSON.PARSE": _parse_json,
    "APEX_JSON.INITIALIZE_CLOB_OUTPUT": lambda use: session_state.write_json(None, use.frame),
    "APEX_JSON.WRITE": lambda use: session_state.write_json(computed([a.content for a in use.arguments]), use.frame),
    "APEX_STRING.PUSH": _fills(0, "P_TABLE"),
    "DBMS_UTILITY.COMMA_TO_TABLE": _fills(2, "TAB"),
    "DBMS_UTILITY.TABLE_TO_COMMA": _fills(2, "LIST"),
    "DBMS_UTILITY.CANONICALIZE": _fills(1, "CANON_NAME"),
    "DBMS_XSLPROCESSOR.VALUEOF": _fills(2, "VAL"),
    **dict.fromkeys(["DBMS_XMLDOM.WRITETOCLOB", "DBMS_XMLDOM.WRITETOBUFFER"], _fills(1, "CL", "BUFFER")),
    **dict.fromkeys(["DBMS_XMLPARSER.PARSECLOB", "DBMS_XMLPARSER.PARSEBUFFER"], _fills(0, "P")),
    **dict.fromkeys(["DBMS_CRYPTO.ENCRYPT", "DBMS_CRYPTO.DECRYPT"], _fills(0, "DST")),
    **dict.fromkeys(["UTL_COMPRESS.LZ_COMPRESS", "UTL_COMPRESS.LZ_UNCOMPRESS"], _fills(1, "DST")),
    **{
        f"DBMS_OBFUSCATION_TOOLKIT.{name}": _fills(position, *_OBFUSCATED)
        for name, position in {"MD5": 1, "DESENCRYPT": 2, "DESDECRYPT": 2, "DES3ENCRYPT": 2, "DES3DECRYPT": 2}.items()
    },
    **dict.fromkeys(["UTL_FILE.GET_LINE", "UTL_FILE.GET_LINE_NCHAR", "UTL_FILE.GET_RAW"], _get_line),
    **dict.fromkeys(["UTL_FILE.FCOPY", "UTL_FILE.FRENAME", "DBMS_LOB.LOADCLOBFROMFILE"], _moves_file),
    **{f"UTL_FILE.PUT{kind}": _put for kind in ("", "F", "_LINE", "_RAW", "_NCHAR", "_LINE_NCHAR")},
}
