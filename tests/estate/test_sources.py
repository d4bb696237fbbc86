"""A new source is a subclass of Source and one entry in the list of sources."""

from odigraph.model import Confidence, ConsumerNode, Operation, ReadEdge, only
from odigraph_loaders.harvest import pipeline
from odigraph_loaders.reading.scripts import Script
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.protocol import GraphSource
from odigraph_loaders.sources.registry import SOURCES
from tests.harvesting import Harvested


class DashboardSource(GraphSource):
    """It supplies a view of its own, and a dashboard that reads whatever is named SUMMARY."""

    def scripts(self):
        yield Script("dashboards.sql", "sql", "CREATE VIEW dw.summary AS SELECT amount FROM dw.sales;")

    def complete(self, graph):
        fragment = Fragment()
        fragment.add(ConsumerNode("consumer:Board", "Board", type="dashboard"))
        for dataset in graph.datasets.by_id.values():
            if dataset.table.name == "SUMMARY":
                read = fragment.add_dataset(dataset.table)
                edge = ReadEdge("consumer:Board", read, operation=Operation.SELECT, confidence=Confidence.DECLARED)
                fragment.add(edge)
        yield fragment


def test_a_new_source_needs_only_its_entry_in_the_list(tmp_path, monkeypatch):
    script = tmp_path / "sales.sql"
    script.write_text("CREATE TABLE dw.sales (amount NUMBER);")
    monkeypatch.setattr(pipeline, "SOURCES", [*SOURCES, DashboardSource])
    graph = Harvested(tmp_path, script)
    assert graph.direct() == {("DW.SALES.AMOUNT", "DW.SUMMARY.AMOUNT")}
    assert ("Board", "DW.SUMMARY") in graph.related("reads")
    assert [consumer.type for consumer in only(ConsumerNode, graph.nodes.values())] == ["dashboard"]
