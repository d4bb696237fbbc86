"""`diff` reports a change to each attribute that its declaration marks as compared, and needs no list of its own."""

from enum import Enum
from types import UnionType
from typing import Literal, Union, get_args, get_origin

import pytest
from msgspec.structs import fields, replace

from odigraph import ids
from odigraph.model import (
    ActionEdge,
    ColumnNode,
    ConsumerNode,
    ContainsEdge,
    DatasetNode,
    FunctionNode,
    JobNode,
    KmNode,
    ProcedureNode,
    ReadEdge,
    Record,
    ScheduleEdge,
    ScheduleNode,
    SequenceNode,
    StepNode,
    concrete_types,
    declared_attributes,
)
from tests.graphs import Sketch

OBJECTS = [*concrete_types(JobNode), FunctionNode, SequenceNode, KmNode, ConsumerNode]
# A read's only compared attribute is its operation, which is always `select`.
EDGES = [each for each in concrete_types(ActionEdge) if each is not ReadEdge]


def samples(hint):
    """A value of this type, and each of its changed forms by the path of what has changed."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return samples(arguments[0])
    if origin is Literal:
        return arguments[0], {"": arguments[1]}
    if origin in (tuple, dict):
        first, changed = samples(arguments[origin is dict])
        wrap = (lambda value: (value,)) if origin is tuple else (lambda value: {"KEY": value})
        return wrap(first), {path: wrap(value) for path, value in changed.items()}
    if issubclass(hint, Record):
        return records(hint)
    first, second = (
        list(hint)[1:3] if issubclass(hint, Enum) else {str: ("a", "b"), bool: (False, True)}.get(hint, (1, 2))
    )
    return first, {"": second}


def records(record_type, *identity):
    required = {field.name for field in fields(record_type) if field.required}
    declared = declared_attributes(record_type)
    values = {each.name: samples(each.type) for each in declared if each.about.compared or each.name in required}
    base = record_type(*identity, **{name: first for name, (first, _) in values.items()})
    return base, {
        f"{each.name} {path}".strip(): replace(base, **{each.name: value})
        for each in declared
        if each.about.compared
        for path, value in values[each.name][1].items()
    }


def placed(record, key):
    """The nodes and edges that put a record in a graph, where `key` names the thing that must be reported."""
    job, table = ProcedureNode(f"procedure:{key}", key), DatasetNode(f"dataset:db|S|{key}", key, described=True)
    if isinstance(record, DatasetNode):
        return [replace(record, id=table.id, name=key)], []
    if isinstance(record, ColumnNode):
        column = replace(record, id=ids.column_id(table.id, "C"), name=key, position=1)
        return [table, column], [ContainsEdge(table.id, column.id)]
    if isinstance(record, StepNode):
        step = replace(record, id=ids.step_id(job.id, "1"))
        return [job, step], [ContainsEdge(job.id, step.id)]
    if isinstance(record, ScheduleNode):
        return [job, replace(record, id=f"schedule:{key}")], [ScheduleEdge(f"schedule:{key}", job.id)]
    if isinstance(record, ActionEdge):
        return [job, table], [replace(record, source=job.id, target=table.id)]
    return [replace(record, id=ids.node_id(record.kind, key), name=key)], []


def opened(folder, by_key):
    sketch = Sketch()
    for key, record in by_key.items():
        nodes, edges = placed(record, key)
        sketch.nodes |= {node.id: node for node in nodes}
        sketch.edges += edges
    folder.mkdir()
    return sketch.open(folder)


@pytest.mark.parametrize("record_type", [*OBJECTS, DatasetNode, ColumnNode, StepNode, ScheduleNode, *EDGES])
def test_each_compared_attribute_makes_a_difference(tmp_path, record_type):
    base, changed = records(record_type, "", "")
    if record_type is ScheduleNode:  # Only active schedules are compared.
        base = replace(base, active=True)
        changed = {path: replace(each, active=not each.active) for path, each in changed.items()}
    old = opened(tmp_path / "old", dict.fromkeys([*changed, "unchanged"], base))
    answer = old.diff(opened(tmp_path / "new", changed | {"unchanged": base}))
    reported = (*answer.datasets, *answer.columns, *answer.jobs, *answer.definitions)
    assert {each.name for each in reported} == changed.keys()


def test_the_attributes_of_nested_records_are_changed_too():
    _, changed = records(DatasetNode, "", "")
    assert {"layout fields null_on_error", "keys columns", "constraints condition"} <= changed.keys()
