"""Notes the formulas of procedural code: assignments, results, and the conditions that they run under."""

from collections.abc import Sequence
from dataclasses import replace

from odigraph.logic.form import RuleKind
from odigraph_loaders.sql.host import Path
from odigraph_loaders.sql.notes import MAX_ASSIGNMENTS, Note, notes
from odigraph_loaders.sql.plsql.contents import Content, RecordField
from odigraph_loaders.sql.plsql.frames import Frame
from odigraph_loaders.sql.script import tree
from odigraph_loaders.trace import MARKER, Input


def noted(content: Content, name: str, source: tree.ExpressionText | None, frame: Frame) -> Content:
    """Returns the value of an expression that was just evaluated, with its text as its formula."""
    if source is None or content.fields is not None:
        frame.named.clear()
        return content
    note = _note(source, frame)
    note.name = name
    # In a loop, `n := n + 1` names what its own earlier pass gave, which is the same formula.
    inputs = (own for each in note.inputs for own in (each.inputs if _is_same(each, note) else [each]))
    note.inputs = list(dict.fromkeys([*inputs, *frame.tests]))
    note.deepen(max((each.depth for each in note.inputs), default=0))
    return content._replace(notes=notes([note]))


def received_as(content: Content, variable: Path) -> Content:
    """The formula of a query's column takes the name of the variable that INTO puts it in."""
    named = (replace(note, name=".".join(variable)) if note.text else note for note in content.notes.all)
    return content._replace(notes=notes(named))


def noted_test(source: tree.ExpressionText, frame: Frame) -> Note:
    """Returns the condition of an IF or a WHEN that was just evaluated."""
    note = _note(source, frame)
    note.name, note.kind = "IF", RuleKind.FILTER
    note.deepen(max((each.depth for each in note.inputs), default=0))
    return note


def with_notes(row: Content, outputs: Sequence[Note], rules: Sequence[Note], depth: int) -> Content:
    """Returns a query's row, in which each column has its formula.

    `depth` is that of the deepest variable in the query.
    """
    for note in outputs:
        note.rules = rules if depth < MAX_ASSIGNMENTS else ()
        note.deepen(depth)
    if row.fields is None or len(row.fields) != len(outputs):
        return row._replace(notes=notes([Note("", None, [], [], rules=rules)]))
    pairs = zip(row.fields, outputs, strict=True)
    fields = tuple(RecordField(name, content._replace(notes=notes([note]))) for (name, content), note in pairs)
    return row._replace(fields=fields, notes=notes([Note("", None, [], [], rules=rules)]))


def _is_same(one: Note, other: Note) -> bool:
    return (one.line, one.name, one.text) == (other.line, other.name, other.text)


def _note(source: tree.ExpressionText, frame: Frame) -> Note:
    inputs, text = frame.home.session.inputs, source.text
    if inputs:
        text = MARKER.sub(lambda word: inputs.get(word[0].upper(), Input(word[0])).label, text)
    note = Note(text, frame.fixed_line or source.line, [], [], "", frame.routine)
    for content in frame.named:
        for part in content.parts():
            if part.notes.all:
                note.inputs += part.notes.all
            else:
                note.sources += sorted((table, column or "", None) for table, column, _, _ in part.origins)
    frame.named.clear()
    return note
