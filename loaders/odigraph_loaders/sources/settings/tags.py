"""Marks the columns that [tags] in odigraph.toml names."""

from collections.abc import Mapping, Sequence

from odigraph.ids import node_id
from odigraph.model import ColumnNode, ContainsEdge, Kind, TagNode
from odigraph.names import fits
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.protocol import AssembledGraph
from odigraph_loaders.sources.settings.patterns import matches


def assign_tags(tags: Mapping[str, Sequence[str]], graph: AssembledGraph) -> Fragment:
    fragment = Fragment()
    for tag, patterns in sorted(tags.items()):
        id_ = node_id(Kind.TAG, tag)
        matched: set[str] = set()
        for _, dataset in sorted(graph.datasets.by_id.items()):
            table = str(dataset.table)
            for column, name in sorted(dataset.columns.items()):
                if marking := [pattern for pattern in patterns if _marks(pattern, table, name)]:
                    matched.update(marking)
                    earlier = facts.tags if (facts := dataset.column_facts.get(column)) else ()
                    dataset.describe(ColumnNode(column, name, tags=(*earlier, tag)))
                    fragment.add(ContainsEdge(id_, column))
        unmatched = tuple(pattern for pattern in patterns if pattern not in matched)
        fragment.add(TagNode(id_, tag, patterns=tuple(patterns), unmatched=unmatched))
    return fragment


def _marks(pattern: str, table: str, column: str) -> bool:
    """A pattern's last part names the column, so `*.EMAIL*` does not mark STG.EMAILS.ID.

    A table's own name, such as `HR.EMPLOYEES`, marks all its columns.
    """
    if fits(column, pattern.rpartition(".")[2]) and matches(pattern, f"{table}.{column}"):
        return True
    return pattern.casefold() == table.casefold()
