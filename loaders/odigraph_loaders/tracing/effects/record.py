"""Collects what one reading of one command does."""

from odigraph.gap_reasons import Reason
from odigraph.model import Confidence
from odigraph_loaders.resolving.command_names import CommandNames
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.sql.dialects import dialect_named, dialect_of
from odigraph_loaders.sql.objects import SessionObjects
from odigraph_loaders.trace import Gap, Table, Trace
from odigraph_loaders.tracing.effects.traces import guarded, weakened
from odigraph_loaders.tracing.locations import Locations
from odigraph_loaders.tracing.placeholders import PlaceholderResolver
from odigraph_loaders.tracing.run import Run
from odigraph_loaders.tracing.task import StartRequest


class CommandRecord:
    """Gathers what one reading of a command does. `own` is the command's place, and then the other side's."""

    def __init__(
        self, locations: Locations, run: Run, resolver: PlaceholderResolver, own: tuple[SchemaBinding, ...]
    ) -> None:
        self.locations = locations
        self.run = run
        self.resolver = resolver
        self.own = own
        self.trace = Trace()
        self.starts: list[StartRequest] = []
        self.places: list[SchemaBinding] = []
        self.supplied: dict[tuple[str, str], tuple[Table, str]] = {}
        self.directories: dict[str, str] = {}
        """These are the directories that ODI's methods wrote into the text, with their logical schemas."""
        self.paths: dict[str, None] = {}
        """These are the files that they wrote into it."""
        self.inferring = False
        """What happens now was worked out from the strings of a script."""
        self.guarded = False

    @property
    def confidence(self) -> Confidence:
        return Confidence.INFERRED if self.inferring else self.resolver.confidence

    def add(self, trace: Trace) -> Trace:
        trace = weakened(guarded(trace) if self.guarded else trace, self.confidence)
        self.trace.extend(trace)
        return trace

    def gap(self, reason: Reason, detail: str, line: int | None, code: str = "") -> None:
        """The gap keeps the known tables that `code` names."""
        mentions: tuple[Table, ...] = ()
        if code:
            names = CommandNames(self.locations.catalog, self.own[0], self.supplied, {})
            mentions = SessionObjects(names, dialect_named(dialect_of(self.own[0].technology))).mentions(code)
        self.trace.gaps.append(Gap(reason, self.run.placeholders.labelled(detail), line, mentions))

    def known(self, text: str, role: str, line: int | None) -> str | None:
        """Returns the text's value in this reading. Returns None, with a gap, where only a run can tell."""
        text = self.resolver.resolve(text)
        unknown = self.run.placeholders.within(text).values()
        self.trace.gaps += [placeholder.gap(role, line) for placeholder in unknown]
        return None if unknown else text
