"""A target's formulas and rules, as its components have them."""

from collections.abc import Iterator, Mapping, Sequence

from odigraph.ids import kind_of, parts
from odigraph.logic.form import Formula, Rule, RuleKind
from odigraph.model import Confidence, Kind, Subtype
from odigraph_loaders.sources.mappings.components import RoleExpression, is_on, pivoted_row, set_operator, value_terms
from odigraph_loaders.sources.mappings.diagram import (
    ComponentAttribute,
    ComponentRole,
    DiagramComponent,
    DiagramExpression,
)
from odigraph_loaders.sources.mappings.lineage import PointStage
from odigraph_loaders.sources.mappings.logic.joins import join_type, lookup_note, setting
from odigraph_loaders.sources.mappings.logic.spelling import Path, with_names_replaced
from odigraph_loaders.sources.mappings.meanings import Meanings
from odigraph_loaders.trace import column_id_of, dataset_id

_Named = tuple[tuple[int, ...], tuple[str, ...]]
"""The formulas and the source columns that something names."""


class Formulas:
    """Attributes must be added sources first."""

    def __init__(self, meanings: Meanings, lines: Mapping[DiagramExpression, int]) -> None:
        self._meanings = meanings
        self._lines = lines
        self._values: dict[ComponentAttribute, _Named] = {}
        self.all: list[Formula] = []

    def add(self, attribute: ComponentAttribute) -> tuple[int, ...]:
        """A link that no user wrote gets no formula: it stands for what it links to."""
        inputs: list[int] = []
        sources: list[str] = []
        label = f"{attribute.point.component.label}.{attribute.name}"
        for expression, _, _ in value_terms(attribute):
            named = self._named(expression)
            if expression.text:
                text = expression.text.strip()
                if expression.name == attribute.name and (row := pivoted_row(attribute)):
                    text += f" /* in the row {row} */"
                self.all.append(Formula(label, text, self._lines.get(expression), *named))
                inputs.append(len(self.all) - 1)
            else:
                inputs += named[0]
                sources += named[1]
        if not attribute.point.component.store:
            self._values[attribute] = tuple(inputs), tuple(sources)
        return tuple(inputs)

    def rules(self, stage: PointStage) -> Iterator[Rule]:
        point, component = stage.point, stage.point.component
        if point not in component.outputs:
            return
        label, role = component.label, component.role
        grouped = [term.expression for term in stage.shaping if term.subtype is Subtype.GROUP_BY]
        written = [
            term for term in stage.shaping if term.expression.text and term.subtype in (Subtype.JOIN, Subtype.FILTER)
        ]
        for term in written if role is not ComponentRole.SET else ():
            kind, type_, note = self._kind(term, component, is_on(setting(point, "REMAINDER")))
            yield self._rule(kind, [term.expression], label, type_, note)
        if role is ComponentRole.JOIN and not written:
            type_ = "natural" if join_type(component) == "natural" else "cross"
            yield self._rule(RuleKind.JOIN, [term.expression for term in stage.shaping], label, type_)
        if grouped:
            yield self._rule(RuleKind.GROUP, grouped, label)
        if role is ComponentRole.SET:
            for input_ in component.inputs[1:]:
                own = [each for attribute in point.attributes for each in attribute.expressions if each.input is input_]
                yield self._rule(RuleKind.SET, own, label, set_operator(input_).replace("_", " ").lower())
        elif stage.distinct:
            yield self._rule(RuleKind.DISTINCT, [term.expression for term in stage.distinct], label)

    def _kind(self, term: RoleExpression, component: DiagramComponent, is_remainder: bool) -> tuple[RuleKind, str, str]:
        expression = term.expression
        if component.role is ComponentRole.LOOKUP:
            return RuleKind.LOOKUP, join_type(component), lookup_note(component)
        if term.subtype is Subtype.JOIN:
            return RuleKind.JOIN, outer.type if (outer := expression.outer_join) else join_type(component), ""
        if component.role is ComponentRole.AGGREGATE or self._meanings[expression].aggregates:
            return RuleKind.HAVING, "", ""
        if term.confidence is Confidence.INFERRED:
            return RuleKind.FILTER, "", "The model has this filter, and the design may not use it"
        if component.role is ComponentRole.SUBQUERY_FILTER:
            return RuleKind.FILTER, "", f"In a subquery, with {setting(component, 'INPUT_ROLE') or 'EXISTS'}"
        return RuleKind.FILTER, "", "The rows that meet it are left out" if is_remainder else ""

    def _rule(
        self, kind: RuleKind, expressions: Sequence[DiagramExpression], name: str, type_: str = "", note: str = ""
    ) -> Rule:
        named = [self._named(each) for each in expressions]
        inputs = tuple(dict.fromkeys(position for each in named for position in each[0]))
        sources = tuple(dict.fromkeys(source for each in named for source in each[1]))
        text = ", ".join(each.text.strip() or each.name for each in expressions)
        line = next((self._lines[each] for each in expressions if each in self._lines), None)
        return Rule(kind, text, line, inputs, sources, name, type_, note)

    def _named(self, expression: DiagramExpression) -> _Named:
        meaning = self._meanings[expression]
        inputs: list[int] = []
        sources: list[str] = []
        for attribute, _, _ in meaning.uses:
            if store := attribute.point.component.store:
                sources += [column_id_of(table, attribute.name) for table, _ in store.tables]
            elif attribute in self._values:
                inputs += self._values[attribute][0]
                sources += self._values[attribute][1]
        if meaning.trace is None and len(meaning.uses) == 1:
            return tuple(inputs), tuple(sources)
        sources += sorted(column_id_of(t, column) if column else dataset_id(t) for t, column, _, _ in meaning.origins)
        named = tuple(dict.fromkeys(inputs)), tuple(dict.fromkeys(sources))
        used = sorted(meaning.trace.uses) if meaning.trace else ()
        functions = ", ".join(parts(each)[-1] for each in used if kind_of(each) is Kind.FUNCTION)
        if not functions:
            return named

        def label(path: Path) -> str | None:
            found = meaning.names.get(path)
            return f"{found.point.component.name}.{found.name}" if found else None

        self.all.append(Formula(functions, with_names_replaced(meaning.sql, label), None, *named, functions))
        return (len(self.all) - 1,), ()
