"""An explanation's facts as a person reads them, the same in every format."""

from collections.abc import Iterator

from odigraph.explain.answer import (
    Constraint,
    ExplainedLoad,
    Explanation,
    FilledColumn,
    Filling,
    FormulaLine,
    Parameter,
    RowRule,
    TypedColumn,
)
from odigraph.logic.form import LoadMode, RuleKind
from odigraph.model import FileLayout, Kind
from odigraph.queries.entities import Entity
from odigraph.queries.versions import left_out_in_words
from odigraph.wording import counted, listed, spoken

NOT_LOADED = "No traced load that runs fills it."
NOTHING_TO_EXPLAIN = "It loads no table, as far as its code was traced."
NO_GAPS = "None: all the code on this path was traced."

_MODES = {
    LoadMode.APPEND: "append: adds rows",
    LoadMode.REPLACE: "replace: removes the old rows, then adds rows",
    LoadMode.MERGE: "merge: updates the rows that match, and adds the others",
    LoadMode.SLOWLY_CHANGING: "slowly changing dimension: a change ends the current row and adds a new one",
    LoadMode.UPDATE: "update: changes existing rows",
    LoadMode.DELETE: "delete: removes rows",
}
_CHECKS = {
    "flow_control": "flow control (bad rows go to the error table before the load)",
    "static_control": "static control (the table is checked after the load)",
    "recycles_errors": "rows rejected earlier are tried again",
}
_RULES = {RuleKind.GROUP: "group by", RuleKind.MATCH: "match on"}
_CHARACTERS = {"\t": "tab", " ": "space", "\n": "LF", "\r\n": "CR LF", "\r": "CR"}
_MOST_SUBJECTS = 3


def title(explanation: Explanation) -> str:
    names = listed([_titled(subject) for subject in explanation.subjects], _MOST_SUBJECTS)
    if explanation.derivations and not explanation.specifications:
        return f"Derivation of {names}"
    return f"Source-to-target specification of {names}"


def basis(explanation: Explanation) -> str:
    context = f", in context {explanation.context}" if explanation.context else ""
    written = f"Written {_moment(explanation.explained_at)} from the harvest of {_moment(explanation.harvested_at)}"
    return " ".join([f"{written}{context}.", *left_out_in_words(explanation.left_out_versions)])


def _moment(time: str) -> str:
    return f"{time[:10]} {time[11:16]} UTC"


def _titled(thing: Entity) -> str:
    return thing.label if thing.kind in (Kind.DATASET, Kind.COLUMN) else f"{spoken(thing.kind)} {thing.label}"


def loader(load: ExplainedLoad) -> str:
    if load.job is None:
        return "a declaration in odigraph.toml"
    return (
        _titled(load.job)
        + (f", step '{load.step}'" if load.step else "")
        + (f", line {load.line}" if load.line else "")
    )


def load_facts(load: ExplainedLoad) -> Iterator[tuple[str, str]]:
    """The facts of a load, each after its label."""
    mode = _MODES[load.mode] + ", after emptying the table" * (load.emptied_first and load.mode is not LoadMode.REPLACE)
    yield "Load mode", "a view: computed when it is read" if load.job and load.job.kind is Kind.VIEW else mode
    if load.key:
        yield "Update key", ", ".join(load.key)
    if load.checks:
        yield "Checks", "; ".join(_CHECKS[check] for check in load.checks)
    if load.sources:
        yield "Reads", ", ".join(source.table.label for source in load.sources)
    yield from (("File", f"{each.table.label}: {layout_in_words(each.layout)}") for each in load.sources if each.layout)
    yield from ((parameter_label(each), parameter_in_words(each)) for each in load.parameters)
    if load.scenarios:
        yield "Runs as", ", ".join(f"scenario {name}" for name in load.scenarios)
    yield from (("Note", note) for note in load.notes)


def parameter_label(parameter: Parameter) -> str:
    return "Sequence" if parameter.id.startswith(Kind.SEQUENCE) else "Variable"


def parameter_in_words(parameter: Parameter) -> str:
    facts = [
        f"default {parameter.default}" if parameter.default is not None else "",
        f"refreshed by {parameter.query}" if parameter.query else "",
        f"the database's {parameter.native_name}" if parameter.native_name else "",
    ]
    return ": ".join(filter(None, [parameter.name, "; ".join(filter(None, facts))]))


def layout_in_words(layout: FileLayout) -> str:
    facts = ["fixed width" if layout.is_fixed_width else f"separated by {_character(layout.separator or '')}"]
    facts += [f"text in {_character(layout.quote)}"] if layout.quote else []
    facts.append(counted(layout.header_rows, "header row") if layout.header_rows else "no header")
    facts += [f"rows end in {_character(layout.row_separator)}"] if layout.row_separator else []
    facts += [f"decimal sign {_character(layout.decimal_separator)}"] if layout.decimal_separator else []
    if layout.is_fixed_width:
        fields = (f"{each.name} at {each.start}, width {each.width}" for each in layout.fields)
        return f"{', '.join(facts)}. Fields: {'; '.join(fields)}"
    formats = [f"{each.name} as {each.format}" for each in layout.fields if each.format]
    return ", ".join([*facts, *formats])


def _character(text: str) -> str:
    return _CHARACTERS.get(text) or (f"'{text}'" if text.isprintable() else ascii(text))


def place(part: FormulaLine | RowRule) -> str:
    """Where the text stands, such as `source command, line 3`."""
    routine = part.routine if isinstance(part, FormulaLine) else None
    facts = [
        f"in {routine}" if routine else "",
        f"step '{part.step}'" if part.step else "",
        "source command" if part.on_source else "",
        f"line {part.line}" if part.line else "",
    ]
    return ", ".join(filter(None, facts))


def equation(line: FormulaLine) -> str:
    if line.name in ("IF", "ELSE"):
        return f"only if {line.text}"
    return f"{line.name} = {line.text}" if line.name else line.text


def indented(text: str, indent: str) -> list[str]:
    """Its lines. Those after the first go further in, so that they are not taken for other formulas."""
    return [f"{indent}{'    ' if number else ''}{row}" for number, row in enumerate(text.splitlines() or [""])]


def rule_label(rule: RowRule) -> str:
    """A rule's kind in words, such as `left join` or `group by`."""
    if rule.kind is RuleKind.SET:
        return rule.type
    return f"{rule.type} {_RULES.get(rule.kind, rule.kind.value)}".strip()


def typed(column: TypedColumn) -> str:
    return f"{column.name} {column.type}" if column.type else column.name


def column_remarks(column: FilledColumn, load: ExplainedLoad) -> list[str]:
    remarks = ["update key"] if column.name.upper() in map(str.upper, load.key) else []
    remarks += [spoken(column.history)] if column.history else []
    if load.mode in (LoadMode.MERGE, LoadMode.SLOWLY_CHANGING) and column.inserted != column.updated:
        remarks.append("only inserted" if column.inserted else "only updated")
    return remarks + ["checked not null"] * column.checked_not_null


def filling_in_words(column: FilledColumn, load: ExplainedLoad) -> str:
    if column.filling is Filling.UNFILLED:
        return "left as it is" if load.mode is LoadMode.UPDATE else "not filled"
    return "not known" if column.filling is Filling.UNKNOWN else column.filling.value


def constraint_in_words(constraint: Constraint) -> str:
    checks = [
        word
        for word, is_on in (("flow", constraint.checked_in_flow), ("static", constraint.checked_statically))
        if is_on
    ]
    kind = f"{constraint.type} key" if constraint.type in ("primary", "alternate") else spoken(constraint.type)
    return f"{constraint.name}, {kind}: {constraint.text}" + (
        f" (for {' and '.join(checks)} control)" if checks else ""
    )
