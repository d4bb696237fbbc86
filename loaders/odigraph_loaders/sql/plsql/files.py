"""UTL_FILE. A file's handle holds the file as its origin, so it travels like any other value."""

from collections.abc import Sequence

from odigraph.gap_reasons import Reason
from odigraph.model import Operation, Subtype
from odigraph_loaders.resolving.places import file_table
from odigraph_loaders.sql.plsql import texts
from odigraph_loaders.sql.plsql.contents import UNKNOWN, Content, through
from odigraph_loaders.sql.plsql.effects import RunTimeAction, run_as_code
from odigraph_loaders.sql.plsql.frames import Frame, PassedArgument
from odigraph_loaders.trace import Access, Table, TracedFlow, ValueOrigin


def argument(arguments: Sequence[PassedArgument], position: int, *names: str) -> PassedArgument:
    """Returns an argument of a supplied routine, given by name or by position."""
    for item in arguments:
        if item.name and item.name.upper() in names:
            return item
    return (
        arguments[position]
        if position < len(arguments) and not arguments[position].name
        else PassedArgument(None, UNKNOWN)
    )


def opened_file(arguments: Sequence[PassedArgument], frame: Frame, line: int) -> Content:
    directory, name = argument(arguments, 0, "LOCATION").content, argument(arguments, 1, "FILENAME").content
    mode = (texts.known(argument(arguments, 2, "OPEN_MODE").content.texts) or ["a"])[0].lower()
    frame.effects.events.extend(run_as_code(directory.origins | name.origins))
    directories, names = texts.known(directory.texts), texts.known(name.texts)
    if directories is None or names is None:
        frame.gap(Reason.DYNAMIC_SQL, "The name of the file that UTL_FILE opens is only known at run time.", line)
        return UNKNOWN
    files = [file_table(file, folder) for folder in directories for file in names if file]
    operation = Operation.SELECT if mode.startswith("r") else Operation.INSERT
    frame.effects.events.extend(
        RunTimeAction(Access(file, operation, line, clears=mode.startswith("w"))) for file in files
    )
    return Content(frozenset(ValueOrigin(file, None, Subtype.TRANSFORMATION) for file in files))


def write_to_file(handle: Content, written: Content, frame: Frame, line: int) -> None:
    files = {origin.table for origin in handle.origins if origin.table.is_file}
    if not files and written.all_origins:
        frame.gap(Reason.DYNAMIC_SQL, "The file that UTL_FILE writes to is not known.", line)
    for file in files:
        flow_to_file(file, written, frame, line)


def flow_to_file(file: Table, written: Content, frame: Frame, line: int) -> None:
    origins = through(written.all_origins) | written.all_shaping | frame.filters
    frame.effects.flows.extend(TracedFlow(origin, file, None, line) for origin in origins)
