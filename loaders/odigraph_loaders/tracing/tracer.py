"""Traces ODI's commands, and renders the expressions and resource names of mappings."""

import re
from collections.abc import Collection, Iterable

from odigraph.config import Config
from odigraph_loaders.reading.scripts import Script
from odigraph_loaders.repository.objects import Bundle, Repository
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.tracing.definitions import Definitions
from odigraph_loaders.tracing.listing import Listing
from odigraph_loaders.tracing.locations import Locations
from odigraph_loaders.tracing.reading import TEXT, CommandReading, TaskSide
from odigraph_loaders.tracing.run import Run
from odigraph_loaders.tracing.shell.library import SCRIPT_SUFFIX, ScriptLibrary
from odigraph_loaders.tracing.task import OPERATING_SYSTEM, Command, RenderedText, StartRequest, TaskSettings, TaskTrace
from odigraph_loaders.tracing.task_tracer import TaskTracer
from odigraph_loaders.tracing.variables.declarations import VariableDeclarations
from odigraph_loaders.tracing.variables.functions import UserFunctions

_SUBSTITUTES = re.compile(r"[#:]\w|<[%?$@]")
# A command can start a job by OdiStartScen or startscen.sh, or through an OS command or a script.
_MAY_START = re.compile(rf"start(?:scen|loadplan)|oscommand|{SCRIPT_SUFFIX}", re.IGNORECASE)


class CommandTracer:
    """The one way in for ODI's commands and expressions. `scripts` are the harvested files that they may name."""

    def __init__(
        self, repository: Repository, catalog: Catalog, config: Config, scripts: Iterable[Script] = ()
    ) -> None:
        declarations = VariableDeclarations(repository)
        functions, library = UserFunctions(repository), ScriptLibrary(scripts)
        self._definitions = Definitions(Locations(catalog), declarations, config.variables, functions, library)

    def trace(self, target: Command, source: Command | None, settings: TaskSettings, run: Run) -> TaskTrace:
        source = source if source and (source.encrypted or source.text.strip() or source.logical_schema) else None
        return TaskTracer(self._definitions, settings, run).trace(target, source)

    def starts(
        self, command: Command, settings: TaskSettings, source: Command | None = None
    ) -> tuple[StartRequest, ...]:
        """Returns the scenarios and load plans that a command starts. Its own SQL is not traced."""
        if command.technology != OPERATING_SYSTEM and not _MAY_START.search(command.text):
            return ()
        return TaskTracer(self._definitions, settings, Run()).trace(command, source, only_starts=True).starts

    def scenario_settings(self, scenario: Bundle) -> TaskSettings:
        """Returns settings with the variables and sequences that the scenario carries."""
        return self._definitions.declarations.of_scenario(scenario)

    def expression(
        self, text: str, place: SchemaBinding, settings: TaskSettings, as_code: Collection[str] = ()
    ) -> list[RenderedText]:
        """`as_code` are the markers of an earlier answer that turned out to be more than values."""
        if not (_SUBSTITUTES.search(text) or self._definitions.functions.may_be_in(text)):
            return [RenderedText(text)]

        def finish(reading: CommandReading, listing: Listing) -> str:
            reading.statements.report_unknown_code(listing)
            return reading.statements.resolved(reading.statements.with_code(listing), set(as_code)).text

        return TaskTracer(self._definitions, settings, Run()).render(TaskSide(Command(text), place), finish)

    def resource_names(self, text: str, place: SchemaBinding, settings: TaskSettings) -> list[RenderedText]:
        """A name that only a run can tell stays as written, with a gap."""
        if not _SUBSTITUTES.search(text):
            return [RenderedText(text)]

        def finish(reading: CommandReading, listing: Listing) -> str:
            return reading.record.known(listing.text, f"The name {text}", None) or text

        return TaskTracer(self._definitions, settings, Run()).render(TaskSide(Command(text), place, TEXT), finish)
