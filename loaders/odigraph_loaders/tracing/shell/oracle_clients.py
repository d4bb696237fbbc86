"""SQL*Plus and SQL*Loader."""

import re
from collections.abc import Callable, Sequence

from odigraph.gap_reasons import Reason
from odigraph.model import Subtype
from odigraph.sql_spelling import STRING
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.trace import MARKER, Gap, Table, Trace, ValueOrigin
from odigraph_loaders.tracing.effects.files import FileRecorder
from odigraph_loaders.tracing.effects.record import CommandRecord
from odigraph_loaders.tracing.effects.statements import SqlRunner
from odigraph_loaders.tracing.effects.traces import shaped_by
from odigraph_loaders.tracing.listing import MAX_TEXT, LimitError, Listing
from odigraph_loaders.tracing.locations import ORACLE
from odigraph_loaders.tracing.placeholders import Placeholder
from odigraph_loaders.tracing.shell.control_file import LoaderTable, read_control_file
from odigraph_loaders.tracing.variables.syntax import SQL

MAX_INCLUDES = 500
"""The scripts that one run of SQL*Plus takes in."""

# SQL*Plus runs another script by @load.sql, @@load.sql or START load.sql, each perhaps with arguments.
_INCLUDE = re.compile(r"^[ \t]*(?:@@?[ \t]*|start[ \t]+(?!with\b))([^\s;]+)([^\n;]*);?", re.IGNORECASE | re.MULTILINE)
# CONNECT user@db changes the login, but a query's CONNECT BY does not.
_CONNECT = re.compile(r"^[ \t]*conn(?:ect)?[ \t]+(?!by\b)([^\s;]+)[^\n]*", re.IGNORECASE | re.MULTILINE)
_PARAMETER = re.compile(r"&&?(\d)\b\.?")
# A control file's expression names other fields, as in "UPPER(:name)". Its strings are passed over.
_BOUND_FIELD = re.compile(rf"""{STRING}|:(?:"([^"]+)"|([\w$#]+))""")


class OracleClients:
    """Traces calls of sqlplus and sqlldr. `script_text` finds a file that was harvested, or that the run wrote."""

    def __init__(self, record: CommandRecord, statements: SqlRunner, script_text: Callable[[str], str | None]) -> None:
        self._record = record
        self._statements = statements
        self._script_text = script_text
        self._included = 0

    def sqlplus(self, arguments: Sequence[str], typed: str | None, line: int) -> None:
        """`typed` is its standard input."""
        words = [word for word in arguments if not word.startswith("-")]
        start = next((position for position, word in enumerate(words) if word.startswith("@")), len(words))
        call = " ".join(f'"{word}"' if " " in word or not word else word for word in words[start:])
        if not (call or typed):
            self._record.gap(Reason.OS_COMMAND, "What SQL*Plus is given to run is not known", line)
        self._included = 0
        script = self._with_includes(f"{call}\n{typed or ''}", line, ())
        login = words[0] if start else ""
        first, *later = _CONNECT.split(script)
        for connection, part in [(login, first), *zip(later[::2], later[1::2], strict=True)]:
            if part.strip():
                self._statements.run(Listing(part, (line,)), self._place(connection, line))

    def sqlldr(self, arguments: Sequence[str], directory: str, line: int) -> None:
        words = [word for argument in arguments for word in argument.split(",") if word]
        named = {key.lower(): value.strip("'\"") for key, sign, value in (w.partition("=") for w in words) if sign}
        named = dict(zip(("userid", "control"), (word for word in words if "=" not in word), strict=False)) | named
        path = named.get("control", "")
        text = self._script_text(path) or self._script_text(f"{path}.ctl")
        control = read_control_file(text or "")
        if not control.loads or not all(load.fields for load in control.loads):
            problem = "cannot be read" if text else "was not harvested"
            self._record.gap(Reason.OS_COMMAND, f"SQL*Loader's control file {path} {problem}", line, text or "")
            return
        files, place = FileRecorder(self._record, line), self._place(named.get("userid", ""), line)
        paths = [named["data"], *control.paths[1:]] if "data" in named else control.paths
        for number, data in enumerate(paths or [f"{path.removesuffix('.ctl')}.dat"]):
            for file in files.matching(files.named(path if data == "*" else data, directory)):
                files.read(file)
                for load in control.loads:
                    self._load(load._replace(clears=load.clears and not number), file, place, line)

    def _load(self, load: LoaderTable, file: Table, place: SchemaBinding, line: int) -> None:
        record = self._record
        names = [field.name.strip('"').upper() for field in load.fields if field.in_file]
        columns = dict(zip(names, FileRecorder(record, line).columns_for(file, names), strict=True))
        markers = {
            name: record.run.placeholders.add(Placeholder(f":{name}", origins=frozenset({ValueOrigin(file, column)})))
            for name, column in columns.items()
        }

        def bound(match: re.Match[str]) -> str:
            return markers.get((match[1] or match[2] or "").upper(), match[0])

        loaded = [field for field in load.fields if field.loaded]
        values = [
            _BOUND_FIELD.sub(bound, field.expression)
            if field.expression
            else markers.get(field.name.strip('"').upper(), "null")
            for field in loaded
        ]
        insert = f"insert into {load.table} ({', '.join(field.name for field in loaded)}) values ({', '.join(values)})"
        before = len(record.trace.accesses)
        for statement in [f"truncate table {load.table}"] * load.clears + [insert]:
            self._statements.run(Listing(statement, (line,)), place)
        filters = [ValueOrigin(file, columns[word], Subtype.FILTER) for word in load.filters if word in columns]
        record.add(Trace(shaped_by(filters, record.trace.accesses[before:])))

    def _with_includes(self, script: str, line: int, within: tuple[str, ...]) -> str:
        def included(match: re.Match[str]) -> str:
            path = match[1].strip("'\"")
            text = self._script_text(path)
            text = self._script_text(f"{path}.sql") if text is None else text
            if text is None:
                self._record.gap(Reason.OS_COMMAND, f"SQL*Plus runs {path}, which was not harvested", line)
            if text is None or path in within:
                return ""
            self._included += 1
            if self._included > MAX_INCLUDES or self._included * len(text) > MAX_TEXT * 10:
                raise LimitError(f"SQL*Plus takes in more than {MAX_INCLUDES} scripts, or too much text")
            values = ["".join(word) for word in re.findall(r""""([^"]*)"|'([^']*)'|(\S+)""", match[2])]
            given = {str(number): value for number, value in enumerate(values, 1)}
            text = _PARAMETER.sub(lambda parameter: given.get(parameter[1], parameter[0]), text)
            return self._with_includes(text, line, (*within, path)) + "\n"

        return _INCLUDE.sub(included, SQL.without_comments(script) if "/*" in script else script)

    def _place(self, login: str, line: int) -> SchemaBinding:
        record = self._record
        login = record.resolver.resolve(login).strip("'\"")
        credentials, at, target = login.rpartition("@")
        user = (credentials if at else login).partition("/")[0]
        user, target = ("" if MARKER.search(part) else part for part in (user, target if at else ""))
        place = record.locations.by_connect_string(target, user or None, record.own)
        if place is None:
            detail = f"Which database {target or 'the script'} stands for is not known"
            record.trace.gaps.append(Gap(Reason.UNKNOWN_LINK, detail, line, subject=target or None))
        return place or record.locations.catalog.topology.located(user, ORACLE)
