"""A simple mapping or interface as one SELECT, from which its scenario's SQL is written."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from odigraph_service.demo.estate.interfaces import Interface
from odigraph_service.demo.estate.mapping_graph import REFERENCE
from odigraph_service.demo.estate.mappings import OdiMapping
from odigraph_service.demo.estate.models import DatastoreRow
from odigraph_service.demo.estate.procedures import Options

_SIMPLE = {"DATASTORE", "FILE", "FILTER", "JOIN", "LOOKUP", "EXPRESSION", "AGGREGATE", "DISTINCT", "DATASET"}
_AGGREGATION = re.compile(r"\b(SUM|COUNT|MIN|MAX|AVG)\s*\(", re.IGNORECASE)


class LoadQuery(NamedTuple):
    """What a design loads, from which its scenario's SQL is generated."""

    target: DatastoreRow
    sources: Mapping[str, DatastoreRow]
    columns: Mapping[str, str]
    conditions: Sequence[str]
    group_by: Sequence[str]
    having: Sequence[str]
    ikm: str
    """NAME.PROJECT, as a scenario spells it."""
    options: Options


def interface_query(interface: Interface) -> LoadQuery:
    sources = {alias: table for alias, table in interface.sources.items() if isinstance(table, DatastoreRow)}
    if not isinstance(interface.target, DatastoreRow) or sources != interface.sources or interface.datasets > 1:
        raise ValueError(f"{interface.name} has a temporary table or several datasets: write its scenario's tasks")
    columns = interface.expressions
    return LoadQuery(interface.target, sources, columns, interface.conditions, (), (), interface.ikm, interface.options)


def mapping_query(mapping: OdiMapping) -> LoadQuery:
    components = mapping.components.values()
    targets = [component for component in mapping.datastores if component.inputs[0].upstream]
    if len(targets) != 1 or any(component.type_name not in _SIMPLE for component in components):
        raise ValueError(f"{mapping.name} is not a single SELECT into one target: write its scenario's tasks")
    target = targets[0]

    def inline(text: str) -> str:
        return REFERENCE.sub(expand, text)

    def expand(match: re.Match[str]) -> str:
        attribute = mapping.find(match)
        if not attribute or not attribute.expression:
            return match[0]
        text = inline(attribute.expression)
        return text if REFERENCE.fullmatch(text) else f"({text})"

    grouped = [a.expression for c in components if c.type_name == "AGGREGATE" for a in c.attributes.values()]
    conditions = [(name, inline(text)) for component in components for name, text in component.conditions.items()]
    design = mapping.first_design()
    return LoadQuery(
        mapping.datastores[target],
        {component.name: table for component, table in mapping.datastores.items() if component is not target},
        {a.name: inline(a.expression) for a in target.attributes.values() if a.expression and a.active},
        [text for name, text in conditions if name.endswith("_CONDITION")],
        [inline(text) for text in grouped if text and not _AGGREGATION.search(text)],
        [text for name, text in conditions if name == "HAVING"],
        design.ikm,
        design.options,
    )
