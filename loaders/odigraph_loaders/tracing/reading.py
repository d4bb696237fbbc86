"""Takes one command through substitution, and on to whatever would run it, for one set of choices."""

from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph_loaders.resolving.places import Place
from odigraph_loaders.sql.dialects import dialect_of
from odigraph_loaders.tracing.effects.file_driver import FILE_KEY
from odigraph_loaders.tracing.effects.record import Record
from odigraph_loaders.tracing.effects.statements import Statements
from odigraph_loaders.tracing.listing import Listing
from odigraph_loaders.tracing.locations import FILE, Locations
from odigraph_loaders.tracing.scripts.code import LANGUAGES, Code
from odigraph_loaders.tracing.shell.shell import Shell
from odigraph_loaders.tracing.task import OPERATING_SYSTEM, TOOLS, Command
from odigraph_loaders.tracing.tools.calls import BEGINS_WITH_TOOL
from odigraph_loaders.tracing.tools.toolbox import Toolbox
from odigraph_loaders.tracing.variables.functions import Expansion
from odigraph_loaders.tracing.variables.references import References
from odigraph_loaders.tracing.variables.rows import Rows
from odigraph_loaders.tracing.variables.syntax import JAVA, JYTHON, PLAIN, SQL, Syntax

TEXT = "TEXT"
"""Stands for the technology of what is only rendered, such as a name or a value."""
_UNREAD_LANGUAGES = ("JAVASCRIPT", "NETREXX", "PIG", "SPARK_PYTHON", "SPARK_SCALA")
NOT_SQL = frozenset({TOOLS, OPERATING_SYSTEM, *LANGUAGES, *_UNREAD_LANGUAGES})


class Side(NamedTuple):
    """A command, with where and how it runs."""

    command: Command
    place: Place
    runner: str | None = None
    """The technology that runs it, where that is not SQL."""

    @classmethod
    def of(cls, command: Command, locations: Locations) -> "Side":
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


class Reading(NamedTuple):
    side: Side
    record: Record
    expansion: Expansion
    references: References
    code: Code
    statements: Statements
    toolbox: Toolbox
    shell: Shell

    def substitute(self) -> Listing | None:
        """In ODI's order. None where a tag throws an exception."""
        listing: Listing | None = self.expansion.expand(Listing(self.side.command.text))
        for mark in "%?":
            listing = listing and self.code.render(listing, mark)
        listing = listing and self.references.paste(listing, self.side.syntax)
        for mark in "$@":
            listing = listing and self.code.render(listing, mark)
        return listing

    def run(self) -> tuple[bool, Rows | None]:
        """Whether the run goes on after it, and the result of a query."""
        command, runner = self.side.command, self.side.runner
        if command.encrypted:
            self.record.gap(Reason.ENCRYPTED, "The command is encrypted", None)
            return True, Rows.unknown()
        listing = self.substitute()
        if listing is None or not listing.text.strip():
            return listing is not None, None
        runner = TOOLS if runner is None and BEGINS_WITH_TOOL.match(listing.text) else runner
        if runner is None:
            return True, self.statements.run(listing, self.side.place)
        if runner in LANGUAGES:
            return self.code.run(listing, LANGUAGES[runner]), None
        if runner in _UNREAD_LANGUAGES:
            self.record.gap(Reason.SCRIPT, f"Code in {runner} is not traced", None, listing.text)
        else:
            (self.toolbox if runner == TOOLS else self.shell).run(listing)
        return True, None
