"""What all the commands of a harvest share: what the inputs define, and what has been traced already."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from odigraph_loaders.lookups import Memo
from odigraph_loaders.trace import ValueOrigin
from odigraph_loaders.tracing.locations import Locations
from odigraph_loaders.tracing.shell.library import ScriptLibrary
from odigraph_loaders.tracing.sql_history import KnownSql, known_sql
from odigraph_loaders.tracing.task import Command
from odigraph_loaders.tracing.variables.declarations import VariableDeclarations
from odigraph_loaders.tracing.variables.functions import UserFunctions


@dataclass(frozen=True, slots=True)
class Definitions:
    """All that the inputs define for commands to name."""

    locations: Locations
    declarations: VariableDeclarations
    declared_values: Mapping[str, tuple[str, ...]]
    functions: UserFunctions
    scripts: ScriptLibrary
    refreshed: Memo[tuple[str | None, Command], frozenset[ValueOrigin]] = field(default_factory=Memo)
    """The origins of those refresh queries that name no variable or option, and so are the same in every job."""
    known_sql: KnownSql = field(default_factory=known_sql)
