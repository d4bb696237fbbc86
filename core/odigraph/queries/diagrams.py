"""Lineage as Mermaid and as Graphviz DOT. Indirect edges are dashed, and a dataset's columns share a box."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.model import FlowType, Kind
from odigraph.queries.lineage import Level, Lineage, LineageNode
from odigraph.wording import UNPRINTABLE

_NOT_PLAIN = re.compile(r"[^\w .,/@+-]|(?<!\w)_|_(?!\w)")


class _Box(NamedTuple):
    key: str
    label: str
    is_start: bool


class _Drawing(NamedTuple):
    groups: list[tuple[str | None, list[_Box]]]
    """At table level there is one group, without a title."""
    arrows: list[tuple[str, str, str, bool]]
    """Each arrow has its start, its end, its label, and whether it is direct."""


def _drawing(lineage: Lineage) -> _Drawing:
    keys = {node.id: f"n{number}" for number, node in enumerate(lineage.nodes)}
    jobs: dict[tuple[str, str, bool], dict[str, None]] = {}
    for edge in lineage.edges:
        labels = jobs.setdefault((keys[edge.source], keys[edge.target], edge.type is FlowType.DIRECT), {})
        labels[edge.job.label if edge.job else edge.confidence] = None
    arrows = [(source, target, ", ".join(labels), direct) for (source, target, direct), labels in jobs.items()]
    if lineage.level is Level.TABLE:
        return _Drawing([(None, [_Box(keys[node.id], node.name, not node.distance) for node in lineage.nodes])], arrows)
    groups: list[tuple[str | None, list[_Box]]] = [
        (_split(held[0])[0], [_Box(keys[node.id], _split(node)[1], not node.distance) for node in held])
        for held in grouped(lineage.nodes, lambda node: ids.dataset_of(node.id)).values()
    ]
    return _Drawing(groups, arrows)


def _split(node: LineageNode) -> tuple[str, str]:
    """The dataset's name and the column's. Either may hold dots."""
    if node.kind is Kind.CONSUMER:
        return node.name, "(consumer)"
    if node.kind is not Kind.COLUMN:
        return node.name, "(all rows)"
    dataset, *column = node.name.rsplit(".", ids.parts(node.id)[-1].count(".") + 1)
    return dataset, ".".join(column)


def mermaid(lineage: Lineage) -> Iterator[str]:
    def quoted(text: str) -> str:
        return '"' + _NOT_PLAIN.sub(lambda found: f"#{ord(found[0])};", UNPRINTABLE.sub(" ", text)) + '"'

    groups, arrows = _drawing(lineage)
    yield "flowchart LR\n"
    yield "  classDef start stroke-width:3px\n"
    for number, (title, boxes) in enumerate(groups):
        yield from [f"  subgraph g{number}[{quoted(title)}]\n"] if title else []
        for box in boxes:
            yield f"  {'  ' if title else ''}{box.key}[{quoted(box.label)}]{':::start' if box.is_start else ''}\n"
        yield from ["  end\n"] if title else []
    for source, target, label, direct in arrows:
        yield f"  {source} {'-->' if direct else '-.->'}|{quoted(label)}| {target}\n"


def dot(lineage: Lineage) -> Iterator[str]:
    def quoted(text: str) -> str:
        return '"' + UNPRINTABLE.sub(" ", text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'

    groups, arrows = _drawing(lineage)
    yield "digraph lineage {\n  rankdir=LR;\n  node [shape=box];\n"
    for number, (title, boxes) in enumerate(groups):
        yield from [f"  subgraph cluster_{number} {{\n    label={quoted(title)};\n"] if title else []
        for box in boxes:
            yield f"  {'  ' if title else ''}{box.key} [label={quoted(box.label)}{', style=bold' * box.is_start}];\n"
        yield from ["  }\n"] if title else []
    for source, target, label, direct in arrows:
        yield f"  {source} -> {target} [label={quoted(label)}{'' if direct else ', style=dashed'}];\n"
    yield "}\n"
