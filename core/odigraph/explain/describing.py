"""Turns a stored load into the answer's, with names and types in place of ids."""

import re
from collections.abc import Iterable, Iterator, Sequence

from odigraph import ids
from odigraph.explain.answer import (
    ExplainedLoad,
    FilledColumn,
    Filling,
    FormulaLine,
    Parameter,
    RowRule,
    SourceTable,
    TypedColumn,
)
from odigraph.explain.formulas import Position, ReachedFormula, filling_of, named_by, walk
from odigraph.explain.library import LoadLibrary, PlacedLoad
from odigraph.logic.form import LoadMode
from odigraph.model import (
    ColumnNode,
    Confidence,
    FlowType,
    Kind,
    MentionsEdge,
    Node,
    SequenceNode,
    StepNode,
    UseEdge,
    VariableNode,
)
from odigraph.queries.entities import entity
from odigraph.queries.gaps import GapRecord, gap_records
from odigraph.stores.protocol import Direction
from odigraph.wording import some

_UPDATING = (LoadMode.MERGE, LoadMode.SLOWLY_CHANGING, LoadMode.UPDATE)
_DOUBTS = {
    Confidence.INFERRED: "Some of its sources are inferred, not certain",
    Confidence.OBSERVED: "Some of its sources were only seen in run logs",
    Confidence.DECLARED: "Some of its sources are declared in odigraph.toml",
}


def _is_held(node: Node) -> bool:
    """False for the stand-in of a node that the graph lacks, which has only its id and a name."""
    return node != type(node)(node.id, node.name)


def _parameter(node: Node, query: str | None) -> Parameter:
    default = node.default if isinstance(node, VariableNode) else None
    native_name = node.native_name if isinstance(node, SequenceNode) else None
    return Parameter(node.id, ".".join(ids.parts(node.id)), default, query, native_name)


class LoadDescriber:
    def __init__(self, library: LoadLibrary) -> None:
        self._library = library
        self._nodes = library.nodes
        self._uses: dict[str, list[UseEdge]] = {}

    def typed(self, id_: str) -> TypedColumn:
        """The node must have been loaded. A work table that nothing fills is not in the graph."""
        node = self._nodes[id_]
        name = entity(node).label if _is_held(node) else ".".join(filter(None, ids.parts(id_)[1:]))
        return TypedColumn(id_, name, node.type if isinstance(node, ColumnNode) else None)

    def load(self, placed: PlacedLoad, columns: Sequence[ColumnNode], *, repeats: bool) -> ExplainedLoad:
        """With `repeats`, each column has all its formulas. Otherwise one that several share is given once."""
        load, nodes = placed.load, self._nodes
        stages = self._library.stages_of(placed)
        named = {source for each in stages for source in each.sources}
        named |= {flow.source for flow in placed.doubtful_flows}
        nodes.load([*named, *map(ids.dataset_of, named)])
        seen: set[Position] = set()
        filled = tuple(self._column(placed, column, set() if repeats else seen) for column in columns)
        rules = tuple(rule for stage in stages for rule in self._rules(stage, placed, seen))
        lines = [line for part in filled for line in part.formulas] + [line for rule in rules for line in rule.formulas]
        used = [source.id for line in lines for source in line.sources]
        used += [source.id for rule in rules for source in rule.sources]
        used += [flow.source for flow in placed.doubtful_flows if not ids.is_column(flow.source)]
        tables = filter(_is_held, map(nodes.dataset, dict.fromkeys(map(ids.dataset_of, used))))
        is_replaced = placed.emptied_first and load.mode is LoadMode.APPEND
        return ExplainedLoad(
            entity(nodes[load.target]),
            entity(nodes[placed.job]) if placed.job else None,
            nodes.name(placed.step),
            placed.step,
            load.line,
            LoadMode.REPLACE if is_replaced else load.mode,
            placed.emptied_first or load.mode is LoadMode.REPLACE,
            load.key,
            load.checks,
            filled,
            rules,
            tuple(SourceTable(entity(table), table.layout) for table in tables),
            self._parameters(stages, [*(line.text for line in lines), *(rule.text for rule in rules)]),
            tuple(placed.scenarios),
            tuple(self._notes(placed, columns)),
        )

    def gaps(self, loads: Iterable[PlacedLoad], datasets: Iterable[str]) -> tuple[GapRecord, ...]:
        """The gaps of the loads' steps and jobs, and of any code that runs and names one of the datasets."""
        library = self._library
        stages = [stage for each in loads for stage in library.stages_of(each)]
        steps = {None, *(each.step for each in stages)}
        jobs = dict.fromkeys(each.job or "" for each in stages)
        own = [gap.id for job in jobs for gap in library.gaps.get(job, ()) if gap.step in steps]
        mentions = library.snapshot.edges(list(datasets), Direction.IN, MentionsEdge)
        records = self.gap_records([*own, *(edge.source for edge in mentions)])
        return tuple(gap for gap in records if not gap.dormant or gap.step_id in steps)

    def gap_records(self, gaps: Iterable[str]) -> list[GapRecord]:
        return gap_records(self._nodes, dict.fromkeys(gaps))

    def _column(self, placed: PlacedLoad, node: ColumnNode, seen: set[Position]) -> FilledColumn:
        name = node.column or ids.parts(node.id)[-1]
        is_modelled = node.position is not None and self._nodes.dataset(placed.load.target).models
        known = node.id, name, node.type, node.nullable if is_modelled else None
        column = placed.columns.get(name.upper())
        if column is None:
            is_unknown = placed.has_unknown_columns or (
                placed.is_from_flows and placed.load.mode is not LoadMode.UPDATE
            )
            return FilledColumn(*known, Filling.UNKNOWN if is_unknown else Filling.UNFILLED)
        steps = list(walk(self._library, [((placed, at), name) for at in column.formulas], seen))
        lines = tuple(self._line(step, placed) for step in steps)
        return FilledColumn(
            *known,
            filling_of(steps) if steps or not column.formulas else Filling.COMPUTED,
            lines,
            tuple(dict.fromkeys(source for line in lines for source in line.sources)),
            column.inserted and placed.load.mode is not LoadMode.UPDATE,
            column.updated and placed.load.mode in _UPDATING,
            column.checked_not_null,
            column.history,
        )

    def _line(self, step: ReachedFormula, owner: PlacedLoad) -> FormulaLine:
        formula, sources = step.formula, tuple(map(self.typed, step.sources))
        place = self._other_step(step.placed, owner), formula.line, formula.on_source, formula.routine
        return FormulaLine(step.depth, step.name, formula.text, *place, sources)

    def _other_step(self, stage: PlacedLoad, owner: PlacedLoad) -> str | None:
        return None if stage.step == owner.step else self._nodes.name(stage.step)

    def _rules(self, stage: PlacedLoad, owner: PlacedLoad, seen: set[Position]) -> Iterator[RowRule]:
        if stage is not owner and stage.load.mode is LoadMode.UPDATE:
            aside = f"It only chooses the rows of {ids.parts(stage.load.target)[-1]} that are updated"
        elif stage is not owner and stage.load.mode is LoadMode.DELETE:
            aside = f"The rows that meet it are deleted from {ids.parts(stage.load.target)[-1]}"
        else:
            aside = ""
        for rule in stage.load.rules:
            inputs, sources = named_by(self._library, stage, rule)
            lines = tuple(self._line(step, owner) for step in walk(self._library, inputs, seen))
            place = self._other_step(stage, owner), rule.line, rule.on_source
            typed = tuple(map(self.typed, sources))
            yield RowRule(rule.kind, rule.type, rule.name, rule.text, rule.note or aside, *place, typed, lines)

    def _parameters(self, stages: Sequence[PlacedLoad], texts: Sequence[str]) -> tuple[Parameter, ...]:
        job, steps = stages[-1].job, {stage.step for stage in stages}
        if job is None:
            return ()
        if job not in self._uses:
            self._uses[job] = self._library.snapshot.edges([job], Direction.OUT, UseEdge)
        used = dict.fromkeys(edge.target for edge in self._uses[job] if edge.step in steps)
        code = "\n".join(texts)
        wanted = [
            each
            for each in used
            if ids.kind_of(each) in (Kind.VARIABLE, Kind.SEQUENCE)
            if re.search(rf"[#:.]{re.escape(ids.parts(each)[-1])}(?:_NEXTVAL|_CURRVAL)?\b", code, re.IGNORECASE)
        ]
        self._nodes.load(wanted)
        steps_of = self._nodes.load_contents(wanted)
        queries = {id_: step.code for id_, step in steps_of if isinstance(step, StepNode) and step.code}
        return tuple(_parameter(self._nodes[each], queries.get(each)) for each in wanted)

    def _notes(self, placed: PlacedLoad, columns: Sequence[ColumnNode]) -> Iterator[str]:
        yield from placed.notes
        if placed.is_from_flows and placed.job:
            yield "It is given by its flows alone, which leave out constants and the formulas between."
        if self._nodes.is_dormant(placed.step or placed.job):
            yield "This code no longer runs."
        whole = [
            flow
            for flow in placed.doubtful_flows
            if not ids.is_column(flow.source) and flow.subtype.type is FlowType.DIRECT
        ]
        if whole:
            tables = some(self.typed(flow.source).name for flow in whole)
            yield f"It also takes values from {tables}, but which columns they fill is not known."
        shown = {placed.load.target, *(column.id for column in columns)}
        for confidence, words in _DOUBTS.items():
            doubted = [
                flow.source for flow in placed.doubtful_flows if flow.confidence is confidence and flow.target in shown
            ]
            if doubted:
                yield f"{words}: {some(self.typed(each).name for each in doubted)}."
