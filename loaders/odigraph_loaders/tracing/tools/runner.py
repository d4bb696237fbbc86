"""Traces the calls of tools in a task."""

import re
from fnmatch import fnmatchcase

from odigraph.gap_reasons import Reason
from odigraph_loaders.tracing.effects.files import FileRecorder
from odigraph_loaders.tracing.effects.record import CommandRecord
from odigraph_loaders.tracing.effects.starts import record_start
from odigraph_loaders.tracing.effects.statements import SqlRunner
from odigraph_loaders.tracing.listing import Listing
from odigraph_loaders.tracing.shell.shell import Shell
from odigraph_loaders.tracing.templates.object_names import NameRequest, ObjectNames
from odigraph_loaders.tracing.tools.calls import ToolCall, tool_calls
from odigraph_loaders.tracing.tools.file_tools import FILE_TOOLS

_HARMLESS = re.compile(
    r"BEEP|SLEEP|MKDIR|PINGAGENT|KILLAGENT|PURGELOG|UPDATEAGENTSCHEDULE|WAITFORCHILDSESSION|WAITFORLOADPLANS"
    r"|WAITFORLOGDATA|REFRESHJOURNALCOUNT|DELETESCEN|GENERATEALLSCEN|REINITIALIZESEQ|REMOVETEMPORARYOBJECTS"
    r"|LOCKUNLOCKVCSREPOSITORY|(?:EXPORT|IMPORT|REVERSE)\w+|\w+DEPLOYMENTARCHIVE"
)


class ToolRunner:
    """Traces the calls of ODI's tools in one reading of a command."""

    def __init__(self, record: CommandRecord, statements: SqlRunner, names: ObjectNames, shell: Shell) -> None:
        self._record = record
        self._statements = statements
        self._names = names
        self._shell = shell

    def run(self, listing: Listing) -> None:
        for call in tool_calls(listing):
            self._call(call)

    def _call(self, call: ToolCall) -> None:
        record = self._record
        match call.tool:
            case "STARTSCEN" | "STARTLOADPLAN" if call.get("SCEN_NAME", "LOAD_PLAN_NAME"):
                record_start(record, "scenario" if call.tool == "STARTSCEN" else "load_plan", call.arguments, call.line)
            case "SQLUNLOAD":
                self._unload(call)
            case "OSCOMMAND":
                command = call.get("COMMAND")
                self._shell.run(Listing(command, (call.line,)) if command else call.body, call.get("WORKING_DIR"))
            case "WAITFORDATA" | "WAITFORTABLE" if call.get("TABLE_NAME"):
                self._wait(call)
            case tool if tool in FILE_TOOLS and call.arguments:
                FILE_TOOLS[tool](call, FileRecorder(record, call.line))
            case "":
                self._stray_text(call)
            case tool if not _HARMLESS.fullmatch(tool):
                code = " ".join([*call.arguments.values(), call.body.text])
                record.gap(Reason.UNSUPPORTED, f"What the tool {call.written} does here is not traced", call.line, code)

    def _stray_text(self, call: ToolCall) -> None:
        """A variable may hold the whole call."""
        text = self._record.known(call.body.text, "The call of a tool", call.line)
        if text == call.body.text:
            self._record.gap(Reason.UNPARSABLE, "This is not the call of an ODI tool", call.line, text)
        elif text:
            self.run(Listing(text, (call.line,)))

    def _unload(self, call: ToolCall) -> None:
        record, files = self._record, FileRecorder(self._record, call.line)
        query: Listing | None = Listing(call.get("QUERY"), (call.line,)) if call.get("QUERY") else call.body
        if path := call.get("QUERY_FILE"):
            text = self._shell.script_text(path)
            query = None if text is None else Listing(text, (call.line,))
        url, user = (record.resolver.resolve(call.get(key)) for key in ("URL", "USER"))
        place = record.locations.by_url(url, None if record.run.placeholders.within(user) else user, record.own)
        if place is None:
            place = next((own for own in record.own if own.logical_schema), record.own[0])
            if record.locations.catalog.topology.servers and not place.server:
                record.gap(Reason.UNKNOWN_LINK, f"Which database {call.written} reads is not known", call.line)
        target = files.named(call.get("FILE"))
        if query is None:
            record.gap(Reason.MISSING_OBJECT, f"The query file {path} was not harvested", call.line)
            files.write_text(target, "", append=False)
        else:
            files.write_rows(target, self._statements.run(query, place))

    def _wait(self, call: ToolCall) -> None:
        """The name may be a mask, as in LIKE."""
        name = self._record.known(call.get("TABLE_NAME"), "The table to wait for", call.line)
        if name is None:
            return
        request = NameRequest(name, logical_schema=call.get("LSCHEMA"), context=call.get("CONTEXT"))
        place = self._names.place(request)
        names = [name]
        if "%" in name:
            mask = name.upper().replace("%", "*").replace("_", "?")
            datastores = self._record.locations.catalog.datastores.values()
            resources = (item.resource for item in datastores if item.logical_schema == place.logical_schema)
            names = [resource for resource in resources if fnmatchcase(resource.upper(), mask)]
            self._record.gap(Reason.DYNAMIC_SQL, f"Tables that match {name} may be missing from the models", call.line)
        condition = f" where {call.get('SQLFILTER')}" if call.get("SQLFILTER") else ""
        for table in names:
            query = f"select count(*) from {self._names.object_name(request._replace(name=table))}{condition}"
            self._statements.run(Listing(query, (call.line,)), place)
