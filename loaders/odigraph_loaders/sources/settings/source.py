"""The settings of odigraph.toml as a source of the graph."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from odigraph.model import DatasetNode, JobNode, only
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.protocol import AssembledGraph, GraphSource
from odigraph_loaders.sources.settings.declarations import DeclarationLoader
from odigraph_loaders.sources.settings.patterns import matches
from odigraph_loaders.sources.settings.tags import assign_tags


class SettingsSource(GraphSource):
    def complete(self, graph: AssembledGraph) -> Iterator[Fragment]:
        config = self.inputs.config
        yield DeclarationLoader(config, graph, self.inputs.catalog.topology).fragment()
        if config.owners:
            _assign_owners(config.owners, graph)
        yield assign_tags(config.tags, graph)


def _assign_owners(owners: Mapping[str, str], graph: AssembledGraph) -> None:
    def owner_of(name: str) -> str | None:
        return next((owner for pattern, owner in owners.items() if matches(pattern, name)), None)

    for id_, dataset in graph.datasets.by_id.items():
        if owner := owner_of(str(dataset.table)):
            dataset.describe(DatasetNode(id_, str(dataset.table), owner=owner))
    for job in only(JobNode, graph.nodes.values()):
        if owner := owner_of(job.name):
            graph.nodes[job.id] = replace(job, owner=owner)
