"""Traces ODI's commands."""

from collections.abc import Collection, Iterable

from odigraph.config import Config
from odigraph_loaders.catalog.catalog import Catalog
from odigraph_loaders.catalog.connection import ConnectionNames
from odigraph_loaders.catalog.places import Place
from odigraph_loaders.commands.run import Run
from odigraph_loaders.commands.task import Command, Rendered, Settings, Start, TaskTrace
from odigraph_loaders.repository.objects import Bundle, Repository
from odigraph_loaders.sql.dialects import dialect_of


class CommandTracer:
    def __init__(
        self, repository: Repository, catalog: Catalog, config: Config, scripts: Iterable[tuple[str, str, str]] = ()
    ) -> None:
        self._catalog = catalog

    def trace(self, target: Command, source: Command | None, settings: Settings, run: Run) -> TaskTrace:
        place = self._catalog.place(target.logical_schema, target.technology, target.context)
        dialect = dialect_of(place.technology)
        trace = run.sql.trace(target.text, dialect, ConnectionNames(self._catalog, place), {})
        return TaskTrace(trace, None, (place,), target.text, dialect)

    def starts(self, command: Command, settings: Settings) -> tuple[Start, ...]:
        return ()

    def scenario_settings(self, scenario: Bundle) -> Settings:
        return Settings()

    def expression(self, text: str, place: Place, settings: Settings, as_code: Collection[str] = ()) -> list[Rendered]:
        return [Rendered(text)]

    def resource_names(self, text: str, place: Place, settings: Settings) -> list[Rendered]:
        return [Rendered(text)]
