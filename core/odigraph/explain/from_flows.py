"""Loads for what has flows but no stored logic, such as SQL*Loader, a trigger, or flows that a user declared."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence, Set

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.logic.form import Formula, Load, LoadMode, Rule, RuleKind, TargetColumn
from odigraph.model import Flow, Operation, Subtype, WriteEdge

_MODES = {
    Operation.UPDATE: LoadMode.UPDATE,
    Operation.MERGE: LoadMode.MERGE,
    Operation.DELETE: LoadMode.DELETE,
    Operation.CREATE: LoadMode.REPLACE,
}
_RULE_KINDS = {Subtype.FILTER: RuleKind.FILTER, Subtype.JOIN: RuleKind.JOIN, Subtype.GROUP_BY: RuleKind.GROUP}


def load_from_flows(dataset: str, flows: Sequence[Flow], writes: Sequence[WriteEdge]) -> Load:
    operations = [edge.operation for edge in writes]
    mode = (
        LoadMode.APPEND
        if Operation.INSERT in operations
        else next(filter(None, map(_MODES.get, operations)), LoadMode.APPEND)
    )
    line = next((edge.line for edge in writes if edge.line is not None), None)
    return _with_flows(Load(dataset, mode, line), flows)


def completed(loads: Sequence[Load], flows: Sequence[Flow], named: Set[str]) -> list[Load]:
    """One step's loads into one table, with the flows whose sources they never name, as a routine's arguments."""
    missing = [flow for flow in flows if flow.source not in named and ids.is_column(flow.source)]
    by_load = by_statement(loads, missing)
    return [_with_flows(load, by_load[at]) if by_load[at] else load for at, load in enumerate(loads)]


def by_statement(loads: Sequence[Load], flows: Iterable[Flow]) -> dict[int, list[Flow]]:
    """Groups flows by the position of the last load that starts at or before each flow's line."""
    starts = sorted((load.line or 0, at) for at, load in enumerate(loads))
    return grouped(flows, lambda flow: starts[max(bisect_right(starts, (flow.line or 0, len(loads))) - 1, 0)][1])


def _with_flows(load: Load, flows: Iterable[Flow]) -> Load:
    formulas, rules = list(load.formulas), list(load.rules)
    columns = {column.name.upper(): column for column in load.columns}
    for (target, text, line, on_source, kind), same in grouped(flows, _evidence).items():
        sources = tuple(dict.fromkeys(flow.source for flow in same))
        text = text or ", ".join(ids.parts(source)[-1] for source in sources)
        if ids.is_column(target):
            name = ids.parts(target)[-1]
            column = columns.get(name.upper(), TargetColumn(name))
            columns[name.upper()] = column._replace(formulas=(*column.formulas, len(formulas)))
            formulas.append(Formula("", text, line, (), sources, on_source=on_source))
        elif kind:
            rules.append(Rule(kind, text, line, (), sources, on_source=on_source))
    return load._replace(columns=tuple(columns.values()), formulas=tuple(formulas), rules=tuple(rules))


def _evidence(flow: Flow) -> tuple[str, str | None, int | None, bool, RuleKind | None]:
    return flow.target, flow.expression, flow.line, flow.on_source, _RULE_KINDS.get(flow.subtype)
