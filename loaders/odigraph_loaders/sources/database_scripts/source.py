"""Scripts of DDL and stored code as a source of the graph."""

from collections.abc import Iterator
from dataclasses import replace

from odigraph_loaders.lookups import Watched
from odigraph_loaders.sources.database_scripts.loader import DatabaseCode
from odigraph_loaders.sources.database_scripts.triggers import TriggerRuns
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.protocol import Amendment, GraphSource


class DatabaseScriptSource(GraphSource):
    def declare(self) -> None:
        inputs = self.inputs
        settings = tuple(line for line in inputs.config.script_settings if line not in inputs.staged.export_settings)
        config = replace(inputs.config, script_settings=settings)
        self._code = DatabaseCode(inputs.scripts, inputs.repository, inputs.catalog, config)

    def amendments(self) -> Iterator[Amendment]:
        yield TriggerRuns(Watched(self._code.triggers))

    def fragments(self) -> Iterator[Fragment]:
        return self._code.fragments()
