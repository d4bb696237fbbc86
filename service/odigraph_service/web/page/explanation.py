"""An explanation in the words of its documents, with the ids that let the page link each column and line."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from odigraph.explain import explain, wording
from odigraph.explain.answer import Derivation, ExplainedLoad, FormulaLine, RowRule, Specification, TypedColumn
from odigraph.queries.entities import Entity
from odigraph.queries.gaps import GapRecord
from odigraph.stores.protocol import Snapshot

MAX_PARTS = 50
"""A load plan can fill thousands of tables. The downloads have them all."""


@dataclass(frozen=True, slots=True)
class Line:
    """A formula or a rule. `step_id` is None where its text is not in the load's own step."""

    text: str
    depth: int
    where: str
    step_id: str | None
    line: int | None
    on_source: bool
    sources: tuple[TypedColumn, ...]


@dataclass(frozen=True, slots=True)
class PageColumn(TypedColumn):
    """A loaded column, with the lines of its formula."""

    filled: str
    lines: list[Line]


@dataclass(frozen=True, slots=True)
class PageRule:
    """Something that decides which rows are loaded, as the page shows it."""

    label: str
    note: str
    lines: list[Line]


@dataclass(frozen=True, slots=True)
class PageLoad:
    """A load, as the page shows it."""

    target: Entity
    job: Entity | None
    step: str | None
    step_id: str | None
    facts: list[tuple[str, str]]
    columns: list[PageColumn]
    rules: list[PageRule]


@dataclass(frozen=True, slots=True)
class PagePart:
    """One derived column, whose `sources` are its first sources, or one specified table."""

    subject: Entity
    facts: list[tuple[str, str]]
    loads: list[PageLoad]
    sources: Sequence[TypedColumn]
    gaps: Sequence[GapRecord]


@dataclass(frozen=True, slots=True)
class Document:
    subject: Entity
    basis: str
    derivations: list[PagePart]
    specifications: list[PagePart]
    gaps: Sequence[GapRecord]
    truncated: bool


def document(snapshot: Snapshot, name: str) -> Document:
    answer = explain(snapshot, [name])
    return Document(
        answer.subjects[0],
        wording.basis(answer),
        list(map(_derivation, answer.derivations[:MAX_PARTS])),
        list(map(_specification, answer.specifications[:MAX_PARTS])),
        answer.gaps,
        max(len(answer.derivations), len(answer.specifications)) > MAX_PARTS,
    )


def _derivation(found: Derivation) -> PagePart:
    return PagePart(found.column, [], list(map(_load, found.loads)), found.first_sources, found.gaps)


def _specification(found: Specification) -> PagePart:
    facts = [("Description", found.description)] if found.description else []
    facts += [("Layout", wording.layout_in_words(found.layout))] if found.layout else []
    facts += [("Constraint", wording.constraint_in_words(each)) for each in found.constraints]
    return PagePart(found.target, facts, list(map(_load, found.loads)), (), found.gaps)


def _load(load: ExplainedLoad) -> PageLoad:
    def line(part: FormulaLine | RowRule, text: str, depth: int, is_elsewhere: object) -> Line:
        step = None if is_elsewhere else load.step_id
        return Line(text, depth, wording.place(part), step, part.line, part.on_source, part.sources)

    def lines(formulas: Iterable[FormulaLine], depth: int = 0) -> list[Line]:
        return [line(one, wording.equation(one), one.depth + depth, one.step or one.routine) for one in formulas]

    columns = [
        PageColumn(
            column.id,
            column.name,
            column.type,
            ", ".join([wording.filling_in_words(column, load), *wording.column_remarks(column, load)]),
            lines(column.formulas),
        )
        for column in load.columns
    ]
    rules = [
        PageRule(
            f"{wording.rule_label(rule)} {rule.name}".strip(),
            rule.note,
            [line(rule, rule.text, 0, rule.step), *lines(rule.formulas, 1)],
        )
        for rule in load.rules
    ]
    return PageLoad(load.target, load.job, load.step, load.step_id, list(wording.load_facts(load)), columns, rules)
