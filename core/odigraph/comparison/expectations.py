"""ODI's side of a comparison: what flows, and what each of its tables and columns is called in Unity."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from odigraph import ids
from odigraph.comparison.lineage import WHOLE_TABLE, Column, Link, UnityLineage
from odigraph.comparison.naming import UnityNaming
from odigraph.comparison.rules import NameRules
from odigraph.model import ColumnNode, DatasetNode, Flow, FlowType, narrowed
from odigraph.openlineage_names import dataset_name
from odigraph.queries.containers import columns_of
from odigraph.queries.loads import DatasetLoad
from odigraph.stores.protocol import Snapshot


class OdiFlow(NamedTuple):
    load: DatasetLoad
    flow: Flow | None


class End(NamedTuple):
    """A column of ODI's or, without `column`, a dataset."""

    dataset: DatasetNode
    column: str

    @property
    def name(self) -> str:
        return f"{self.dataset.name}.{self.column}" if self.column else self.dataset.name


class OdiLineage:
    """Both sides meet in one set of table names: Unity's where it has the table, and the dataset's id otherwise."""

    def __init__(self, snapshot: Snapshot, loads: list[DatasetLoad], lineage: UnityLineage, rules: NameRules) -> None:
        self.datasets = {dataset.id: dataset for dataset in snapshot.scan_nodes(DatasetNode)}
        self._snapshot = snapshot
        self._columns: dict[str, list[str]] = {}
        self.unity_tables = lineage.tables()
        self.loads = loads
        ends = dict.fromkeys(end for load in loads for flow in load.flows for end in flow[:2])
        self.ends = self._named([*ends, *(load.target.id for load in loads)])
        self.in_use = {end.dataset.id for end in self.ends.values()}
        self.naming = UnityNaming(rules, self.datasets.values(), self.in_use)
        self.counterparts = {
            dataset: found for dataset in sorted(self.in_use) if (found := self._counterparts(dataset, lineage))
        }
        self.aliases = _aliases(self.counterparts.values())
        """For a dataset that Unity has more than once, the one name that stands for the others."""
        self.shared = {self.table(dataset) for dataset in self.counterparts}
        self.places = {id_: self._place(end) for id_, end in self.ends.items()}
        self.naming.refuse_unused_column_rules()

    def table(self, dataset: str) -> str:
        found = self.counterparts.get(dataset)
        return self.aliases.get(found[0], found[0]) if found else dataset

    def unity_name(self, end: str) -> str | None:
        """What the rules call it, whether or not Unity has it."""
        dataset = self.ends[end].dataset.id
        if dataset in self.counterparts:
            return dotted(self.places[end])
        claims = self.naming.claims.get(dataset)
        return dotted((claims[0].table, self.places[end][1])) if claims else None

    def direct_flows(self, *, by_column: bool) -> dict[tuple[str, str], list[OdiFlow]]:
        """ODI's direct flows by their ends' ids. Both ends are datasets if a column is unknown or not asked for."""
        flows = defaultdict(list)
        for load in self.loads:
            for flow in load.flows:
                if flow.subtype.type is FlowType.DIRECT:
                    source, target = flow[:2]
                    if not (by_column and self.ends[source].column and self.ends[target].column):
                        source, target = self._dataset_end(source), self._dataset_end(target)
                    if source != target:
                        flows[source, target].append(OdiFlow(load, flow))
        return flows

    def links(self, pairs: Iterable[tuple[str, ...]]) -> dict[str, set[Link]]:
        links = defaultdict(set)
        for source_id, target_id in pairs:
            source, target = self.places[source_id], self.places[target_id]
            if source != target:
                links[target[0]].add((*source, target[1]))
        return links

    def load_columns(self, datasets: Iterable[str]) -> None:
        """Fetches all the columns of these datasets for `columns_of`, even those that are in no flow."""
        wanted = [dataset for dataset in datasets if dataset not in self._columns]
        self._columns.update({dataset: [] for dataset in wanted})
        columns = columns_of(self._snapshot, wanted)
        others = self._named(column for column in columns if column not in self.ends)
        for end in (self.ends.get(column) or others[column] for column in columns):
            self._columns[end.dataset.id].append(end.column)

    def columns_of(self, dataset: str) -> list[str]:
        if dataset not in self._columns:
            self.load_columns([dataset])
        return self._columns[dataset]

    def column_named(self, dataset: str, unity_column: str) -> str:
        """ODI's name for a column of Unity's, or else Unity's own."""
        names = (name for name in self.columns_of(dataset) if self.naming.column(dataset, name) == unity_column)
        return next(names, unity_column)

    def _named(self, nodes: Iterable[str]) -> dict[str, End]:
        ends = {}
        for node in nodes:
            dataset = ids.dataset_of(node)
            ends[node] = End(self.datasets[dataset], WHOLE_TABLE if node == dataset else ids.parts(node)[-1])
        # Where a database ignores case, an id loses the name's spelling. Oracle, which is most of an estate, does not.
        respelt = [
            node for node, end in ends.items() if end.column and not (end.dataset.database or "").startswith("oracle:")
        ]
        for node, column in self._snapshot.nodes(respelt).items():
            ends[node] = End(ends[node].dataset, narrowed(ColumnNode, column).column or ends[node].column)
        return ends

    def _dataset_end(self, end: str) -> str:
        dataset = self.ends[end].dataset
        if dataset.id not in self.ends:
            self.ends[dataset.id] = End(dataset, WHOLE_TABLE)
            self.places[dataset.id] = (self.table(dataset.id), WHOLE_TABLE)
        return dataset.id

    def _place(self, end: End) -> Column:
        return self.table(end.dataset.id), end.column and self.naming.column(end.dataset.id, end.column)

    def _counterparts(self, dataset: str, lineage: UnityLineage) -> list[str]:
        claimed = [claim.table for claim in self.naming.claims.get(dataset, ())]
        itself = lineage.addresses.get(dataset_name(self.datasets[dataset]).address) if lineage.addresses else None
        return [table for table in dict.fromkeys([*claimed, itself]) if table and table in self.unity_tables]


def dotted(column: Column) -> str:
    return ".".join(column) if column[1] else column[0]


def _aliases(groups: Iterable[list[str]]) -> dict[str, str]:
    """Groups that overlap are one group, named by its first table."""
    leaders: dict[str, str] = {}

    def leader(table: str) -> str:
        while table in leaders:
            table = leaders[table]
        return table

    for first, *others in groups:
        for table in others:
            if leader(table) != leader(first):
                leaders[leader(table)] = leader(first)
    return {table: leader(table) for table in leaders}
