"""Takes one command through substitution, and on to whatever would run it, for one set of choices."""

from functools import cached_property
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.sql.dialects import dialect_of
from odigraph_loaders.tracing.definitions import Definitions
from odigraph_loaders.tracing.effects.file_driver import FILE_KEY
from odigraph_loaders.tracing.effects.record import CommandRecord
from odigraph_loaders.tracing.effects.statements import SqlRunner, TaskStatements
from odigraph_loaders.tracing.language.memory import ScriptMemory
from odigraph_loaders.tracing.listing import LimitError, Listing
from odigraph_loaders.tracing.locations import FILE, Locations
from odigraph_loaders.tracing.placeholders import PlaceholderResolver
from odigraph_loaders.tracing.run import Run
from odigraph_loaders.tracing.scripts.code import LANGUAGES, ScriptRunner, print_names
from odigraph_loaders.tracing.shell.shell import Shell
from odigraph_loaders.tracing.task import OPERATING_SYSTEM, TOOLS, Command, TaskSettings
from odigraph_loaders.tracing.templates.object_names import ObjectNames
from odigraph_loaders.tracing.templates.odi_ref import OdiRef
from odigraph_loaders.tracing.tools.calls import BEGINS_WITH_TOOL
from odigraph_loaders.tracing.tools.runner import ToolRunner
from odigraph_loaders.tracing.variables.functions import FunctionExpander
from odigraph_loaders.tracing.variables.references import VariableSubstitution
from odigraph_loaders.tracing.variables.rows import QueryResult
from odigraph_loaders.tracing.variables.syntax import JAVA, JYTHON, PLAIN, SQL, Syntax
from odigraph_loaders.tracing.variables.values import VariableValues

TEXT = "TEXT"
"""Stands for the technology of what is only rendered, such as a name or a value."""
_UNREAD_LANGUAGES = ("JAVASCRIPT", "NETREXX", "PIG", "SPARK_PYTHON", "SPARK_SCALA")
NOT_SQL = frozenset({TOOLS, OPERATING_SYSTEM, *LANGUAGES, *_UNREAD_LANGUAGES})


class TaskSide(NamedTuple):
    """A command, with where and how it runs."""

    command: Command
    place: SchemaBinding
    runner: str | None = None
    """The technology that runs it, where that is not SQL."""

    @classmethod
    def of(cls, command: Command, locations: Locations) -> "TaskSide":
        technology = command.technology.upper() if command.technology else None
        runner = technology if technology in NOT_SQL else None
        if technology == "ODI_TOOLS" or (runner in (None, OPERATING_SYSTEM) and BEGINS_WITH_TOOL.match(command.text)):
            runner = TOOLS
        technology = None if runner else FILE if FILE_KEY in command.text else technology
        return cls(command, locations.place(command.logical_schema, technology, command.context), runner)

    @property
    def dialect(self) -> str | None:
        return None if self.runner else dialect_of(self.place.technology)

    @property
    def syntax(self) -> Syntax:
        if self.runner in LANGUAGES:
            return JYTHON if self.runner == "JYTHON" else JAVA
        return PLAIN if self.runner else SQL


class TaskContext(NamedTuple):
    """What the readings of one task share."""

    definitions: Definitions
    settings: TaskSettings
    run: Run
    values: VariableValues


class CommandReading:
    """One command, read with one set of choices.

    Most commands are plain SQL, so the interpreters of scripts, tools and the shell are only made when needed.
    """

    def __init__(
        self,
        task: TaskContext,
        side: TaskSide,
        sides: tuple[TaskSide, TaskSide | None],
        resolver: PlaceholderResolver,
        memory: ScriptMemory,
        rows: QueryResult | None = None,
        traced: TaskStatements | None = None,
    ) -> None:
        """`sides` are the task's target and source, and `rows` is the result of its source command."""
        self.side = side
        self._task, self._memory = task, memory
        target, source = sides[0].place, (sides[1] or sides[0]).place
        own = side.place, source if side is sides[0] else target
        self.record = CommandRecord(task.definitions.locations, task.run, resolver, own)
        self.statements = SqlRunner(self.record, traced, task.definitions.known_sql)
        self._variables = VariableSubstitution(
            task.values, task.run.placeholders, rows, side.dialect, self.record.trace
        )
        self._names = ObjectNames(self.record, side.command.context, self._variables, in_sql=side.runner is None)
        context = side.command.context or task.definitions.locations.catalog.topology.context
        self._odi_ref = OdiRef(self._names, task.run.placeholders, task.settings.options, target, source, context)

    def substitute(self) -> Listing | None:
        """Expands user functions, tags and variables in ODI's order. Returns None where a tag throws an exception."""
        listing = Listing(self.side.command.text)
        functions, side = self._task.definitions.functions, self.side
        if functions.may_be_in(listing.text):
            technology, project = side.runner or side.place.technology, self._task.settings.project
            listing = FunctionExpander(functions, project, technology, side.syntax, self.record.trace).expand(listing)
        early = self._rendered(listing, "%?")
        return early and self._rendered(self._variables.substitute(early, side.syntax), "$@")

    def run(self) -> tuple[bool, QueryResult | None]:
        """Returns whether the run goes on after the command, and the result of a query."""
        command, runner = self.side.command, self.side.runner
        if command.encrypted:
            self.record.gap(Reason.ENCRYPTED, "The command is encrypted", None)
            return True, QueryResult.unknown()
        try:
            listing = self.substitute()
            if listing is None or not listing.text.strip():
                return listing is not None, None
            runner = TOOLS if runner is None and BEGINS_WITH_TOOL.match(listing.text) else runner
            if runner is None:
                return True, self.statements.run(listing, self.side.place)
            if runner in LANGUAGES:
                return self._code.run(listing, LANGUAGES[runner]), None
            if runner in _UNREAD_LANGUAGES:
                self.record.gap(Reason.SCRIPT, f"Code in {runner} is not traced", None, listing.text)
            else:
                (self._runners[0] if runner == TOOLS else self._runners[1]).run(listing)
        except (LimitError, RecursionError) as error:
            self.record.gap(Reason.TOO_LARGE, limit_passed(error), None, command.text)
            return True, QueryResult.unknown()
        return True, None

    def _rendered(self, listing: Listing, marks: str) -> Listing | None:
        for mark in marks:
            if f"<{mark}" in listing.text:
                listing = print_names(listing, mark, self._odi_ref, self.record.resolver.choices)
            if f"<{mark}" in listing.text:
                if (rendered := self._code.render(listing, mark)) is None:
                    return None
                listing = rendered
        return listing

    @cached_property
    def _runners(self) -> tuple[ToolRunner, Shell]:
        shell = Shell(self.record, self.statements, self._task.definitions.scripts)
        return ToolRunner(self.record, self.statements, self._names, shell), shell

    @cached_property
    def _code(self) -> ScriptRunner:
        return ScriptRunner(self.record, self.statements, self._odi_ref, self._runners, self._memory)


def limit_passed(error: LimitError | RecursionError) -> str:
    return str(error) if isinstance(error, LimitError) else "The code nests too deeply"
