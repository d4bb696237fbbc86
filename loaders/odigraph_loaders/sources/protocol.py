"""What a source of the graph is. A new one is a subclass of `GraphSource`, and a line in `registry.py`."""

from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from functools import cached_property
from typing import Protocol, TypeVar

from odigraph.config import Config
from odigraph.model import GapNode, Node
from odigraph_loaders.reading.cache.results import CacheSettings
from odigraph_loaders.reading.scripts import Script
from odigraph_loaders.reading.staging import Staged
from odigraph_loaders.repository.objects import Bundle
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.sources.datasets import Dataset
from odigraph_loaders.sources.fragment import Fragment, FragmentLoader
from odigraph_loaders.tracing.tracer import CommandTracer

Amendment = Callable[[Fragment, Bundle], None]
"""Adds to the fragment of one of ODI's objects, whichever loader made it. It is sent to the worker processes."""

SourceT = TypeVar("SourceT", bound="GraphSource")


class AssembledDatasets(Protocol):
    @property
    def by_id(self) -> Mapping[str, Dataset]: ...

    def server_names(self, dataset: Dataset) -> Sequence[str]: ...


class AssembledGraph(Protocol):
    """The graph of all fragments so far. A source may replace the nodes that it finds here."""

    @property
    def nodes(self) -> MutableMapping[str, Node]:
        """All nodes but datasets, columns, steps and gaps."""

    @property
    def datasets(self) -> AssembledDatasets: ...

    def steps_and_gaps(self) -> Iterable[Node]: ...

    def close(self, gaps: Iterable[GapNode]) -> None:
        """Leaves these gaps out of the graph."""


class GraphSource:
    """One kind of input. Its methods are the stages of a harvest, in order, and it overrides those that it needs.

    Each stage runs for every source before the next one begins.
    """

    def __init__(self, inputs: "SourceInputs") -> None:
        self.inputs = inputs

    @staticmethod
    def prepare(dictionaries: Sequence[str]) -> None:
        """Does what must precede any connection to a database."""

    def scripts(self) -> Iterable[Script]:
        """Returns code that other sources should treat as if it came from the user's files."""
        return ()

    def declare(self) -> None:
        """Tells the catalog of the tables, views and routines that the source defines."""

    def revise(self) -> None:
        """Tells the catalog what databases really hold. After this stage the catalog does not change."""

    def loaders(self) -> Iterable[FragmentLoader]:
        """Returns what turns ODI's objects into fragments, one object at a time and on every core."""
        return ()

    def amendments(self) -> Iterable[Amendment]:
        """Returns what the source adds to the fragments of all loaders."""
        return ()

    def fragments(self) -> Iterable[Fragment]:
        """Returns the parts of the graph that belong to none of ODI's objects."""
        return ()

    def complete(self, graph: AssembledGraph) -> Iterable[Fragment]:
        """Returns the parts that refer to the rest of the graph by name. Each is added before the next is asked for."""
        return ()


class SourceInputs:
    """What the sources of one harvest read. Making it runs their stages up to `revise`."""

    def __init__(
        self,
        source_types: Iterable[type[GraphSource]],
        staged: Staged,
        catalog: Catalog,
        config: Config,
        cache: CacheSettings,
        dictionaries: Sequence[str] = (),
    ) -> None:
        self.cache = cache
        self.staged = staged
        self.repository = staged.repository
        self.catalog = catalog
        self.config = config
        self.dictionaries = dictionaries
        """Each is DATASERVER=URL."""
        self.sources = [source_type(self) for source_type in source_types]
        self.scripts = [*staged.scripts, *(script for source in self.sources for script in source.scripts())]
        for source in self.sources:
            source.declare()
        for source in self.sources:
            source.revise()

    def source(self, source_type: type[SourceT]) -> SourceT:
        return next(source for source in self.sources if isinstance(source, source_type))

    @cached_property
    def commands(self) -> CommandTracer:
        """The tracer that the loaders share. It remembers the catalog's answers, so it is for use after `revise`."""
        return self.new_tracer()

    def new_tracer(self) -> CommandTracer:
        return CommandTracer(self.repository, self.catalog, self.config, self.staged.scripts)
