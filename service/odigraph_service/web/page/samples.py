"""The example queries name the demo's things. This finds things of the served graph to take their place."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

from odigraph import ids
from odigraph.errors import NameLookupError
from odigraph.model import JOB_KINDS, DatasetNode, FeedEdge, FlowType, Kind, Node
from odigraph.queries.lookup import find
from odigraph.queries.overview import Overview
from odigraph.stores.protocol import Direction, Snapshot
from odigraph_graphql.examples import examples

_FLOWS_TRIED = 200


@dataclass(frozen=True, slots=True)
class Samples:
    """`names` maps each of the demo's names to its stand-in, and `queries` each example's title to its text."""

    names: dict[str, str]
    queries: dict[str, str]


def samples(snapshot: Snapshot, overview: Overview) -> Samples:
    stand_ins = _stand_ins(snapshot, overview)
    names = {demo: _spelling(snapshot, node) for demo, node in stand_ins.items() if node and not _found(snapshot, demo)}
    if isinstance(table := stand_ins["STG.ORDERS"], DatasetNode) and not snapshot.search("order", (), 1):
        names["order"] = table.table or table.name
    return Samples(names, {example.title: _renamed(example.query, names) for example in examples()})


def _stand_ins(snapshot: Snapshot, overview: Overview) -> dict[str, Node | None]:
    flows = [flow for flow in islice(snapshot.scan_flows(), _FLOWS_TRIED) if flow.subtype.type is FlowType.DIRECT]
    busiest = [dataset.id for dataset in overview.busiest]
    fed = [edge.target for edge in snapshot.edges(busiest, Direction.IN, FeedEdge)]
    choices = {
        "STG.ORDERS": busiest,
        "DW.FACT_SALES": [*fed, *busiest],
        "MART.DAILY_REVENUE": [*fed, *busiest],
        "MART.COMMISSIONS.COMMISSION": [*(flow.target for flow in flows if ids.is_column(flow.target)), *busiest],
        "NIGHTLY": [
            job.id for kinds in ([Kind.LOAD_PLAN], [Kind.PACKAGE], JOB_KINDS) for job in _first(snapshot, *kinds)
        ],
    }
    nodes = snapshot.nodes([found[0] for found in choices.values() if found])
    return {demo: nodes.get(found[0]) if found else None for demo, found in choices.items()}


def _first(snapshot: Snapshot, *kinds: Kind) -> list[Node]:
    return snapshot.search("", kinds, 1)


def _found(snapshot: Snapshot, name: str) -> str | None:
    try:
        return find(snapshot, name).id
    except NameLookupError:
        return None


def _spelling(snapshot: Snapshot, node: Node) -> str:
    return node.name if _found(snapshot, node.name) == node.id else node.id


def _renamed(query: str, names: Mapping[str, str]) -> str:
    for demo, name in names.items():
        query = query.replace(f'"{demo}"', json.dumps(name, ensure_ascii=False))
    return query
