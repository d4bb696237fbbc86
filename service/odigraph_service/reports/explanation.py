"""An explanation as a document of sections and tables, which Markdown, the page and the workbook each write out."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from odigraph.explain import wording
from odigraph.explain.answer import Derivation, ExplainedLoad, Explanation, FormulaLine, Specification
from odigraph.queries.gaps import GapRecord
from odigraph.wording import UNPRINTABLE, spoken

_DEEPEST = 10
_MARKUP = re.compile(r"[\\`*_\[\]<>|&#@~$!]|(?<=\w):(?=//)|(?<=www)\.")
_SIGNATURE = '<!-- <meta name="generator" content="odigraph"> -->'
"""Lets a later run replace the file."""


class CodeText(str):
    """Text from the estate that is shown as it was written."""


class Grid(NamedTuple):
    """A table under a heading. Without a header, each row is a label and a fact."""

    heading: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class ReportSection(NamedTuple):
    """One target, or one derived column."""

    name: str
    summary: str
    grids: Sequence[Grid]


def sections(answer: Explanation) -> list[ReportSection]:
    found = [*map(_derivation, answer.derivations), *map(_specification, answer.specifications)]
    if answer.gaps:
        found.append(ReportSection("Other gaps", "This code was not traced, and may load more.", [_gaps(answer.gaps)]))
    return found or [ReportSection("No loads", wording.NOTHING_TO_EXPLAIN, [])]


def _derivation(derivation: Derivation) -> ReportSection:
    grids = []
    for number, load in enumerate(derivation.loads, 1):
        names = ", ".join(f"{each.name} {each.type}" if each.type else each.name for each in load.columns)
        lines = [line for column in load.columns for line in column.formulas]
        rows = [(_formulas([line]), wording.place(line), "\n".join(map(wording.typed, line.sources))) for line in lines]
        grids += [
            _facts(f"{number}. {load.target.label}: {names}", load),
            Grid("", ("Formula", "Where", "Source columns"), rows),
            _rules(load),
        ]
    sources = [(source.name, source.type or "") for source in derivation.first_sources]
    grids += [Grid("First sources", ("Column", "Type"), sources), _gaps(derivation.gaps)]
    gaps = (
        "Some code on this path was not traced: see Gaps." if derivation.gaps else "All code on this path was traced."
    )
    summary = f"{'' if derivation.loads else wording.NOT_LOADED} {gaps}".strip()
    return ReportSection(derivation.column.label, summary, [grid for grid in grids if grid.rows])


def _specification(specification: Specification) -> ReportSection:
    facts = [("Layout", wording.layout_in_words(specification.layout))] if specification.layout else []
    facts += [("Constraint", wording.constraint_in_words(each)) for each in specification.constraints]
    grids = [Grid("", (), facts)]
    if not specification.loads:
        grids.append(Grid("", ("Column", "Type"), [(each.name, each.type or "") for each in specification.columns]))
    for number, load in enumerate(specification.loads, 1):
        heading = f"Load {number} of {len(specification.loads)}" if len(specification.loads) > 1 else ""
        grids += [_facts(heading, load), _columns(load), _rules(load)]
    grids.append(_gaps(specification.gaps))
    summary = " ".join(filter(None, [specification.description, "" if specification.loads else wording.NOT_LOADED]))
    return ReportSection(specification.target.label, summary, [grid for grid in grids if grid.rows])


def _facts(heading: str, load: ExplainedLoad) -> Grid:
    return Grid(heading, (), [("Loaded by", wording.loader(load)), *wording.load_facts(load)])


def _columns(load: ExplainedLoad) -> Grid:
    rows = [
        (
            column.name,
            "\n".join(filter(None, [column.type, "not null" * (column.nullable is False)])),
            ", ".join([wording.filling_in_words(column, load), *wording.column_remarks(column, load)]),
            _formulas(line if line.depth else replace(line, name="") for line in column.formulas),
            "\n".join(source.name for source in column.sources),
            "\n".join(source.type or "not known" for source in column.sources),
            "\n".join(dict.fromkeys(filter(None, map(wording.place, column.formulas)))),
        )
        for column in load.columns
    ]
    return Grid("", ("Column", "Type", "Filled as", "Formula", "Source columns", "Source types", "Where"), rows)


def _rules(load: ExplainedLoad) -> Grid:
    rows = [
        (
            wording.rule_label(rule),
            rule.name,
            rule.note,
            CodeText("\n".join(filter(None, [rule.text, _formulas(rule.formulas, 1)]))),
            wording.place(rule),
        )
        for rule in load.rules
    ]
    return Grid("", ("Which rows", "Name", "Note", "Condition", "Where"), rows)


def _formulas(lines: Iterable[FormulaLine], depth: int = 0) -> CodeText:
    texts = (wording.indented(wording.equation(line), "  " * min(line.depth + depth, _DEEPEST)) for line in lines)
    return CodeText("\n".join(row for rows in texts for row in rows))


def _gaps(gaps: Iterable[GapRecord]) -> Grid:
    return Grid("Gaps", ("Reason", "Place", "Detail"), [(spoken(gap.reason), gap.place, gap.detail) for gap in gaps])


def explanation_page(answer: Explanation) -> str:
    """One printable HTML file, with no script."""
    from odigraph_service.reports.page import render

    facts = {"title": wording.title(answer), "basis": wording.basis(answer)}
    return render(
        "explanation.html", sections=sections(answer), is_code=lambda cell: isinstance(cell, CodeText), **facts
    )


def explanation_markdown(answer: Explanation) -> str:
    return "\n".join(_markdown(answer)) + "\n"


def _markdown(answer: Explanation) -> Iterator[str]:
    yield from (_SIGNATURE, "", f"# {_cell(wording.title(answer))}", "", _cell(wording.basis(answer)))
    for section in sections(answer):
        yield from ("", f"## {_cell(section.name)}")
        yield from ("", _cell(section.summary)) if section.summary else ()
        for grid in section.grids:
            yield from ("", f"### {_cell(grid.heading)}", "") if grid.heading else ("",)
            if grid.header:
                yield from (_row(grid.header), "|" + "---|" * len(grid.header), *map(_row, grid.rows))
            else:
                yield from (f"- **{label}:** {_cell(fact)}" for label, fact in grid.rows)


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(_cell, cells))} |"


def _cell(text: str) -> str:
    """No text can become a link, a tag, a mention, emphasis or another cell."""
    lines = [UNPRINTABLE.sub(" ", line) for line in text.splitlines()]
    if isinstance(text, CodeText):
        return "<br>".join(_code_span(line) for line in lines if line.strip())
    return "<br>".join(_MARKUP.sub(_escaped, line) for line in lines)


def _escaped(sign: re.Match[str]) -> str:
    before, after = sign.string[sign.start() - 1 : sign.start()], sign.string[sign.end() : sign.end() + 1]
    return "_" if sign[0] == "_" and before.isalnum() and after.isalnum() else f"\\{sign[0]}"


def _code_span(line: str) -> str:
    """In a table, even a code span ends at a bar that is not escaped."""
    code = line.strip().replace("|", "\\|")
    fence = "`" * (max(map(len, re.findall("`+", code)), default=0) + 1)
    indent = "&nbsp;" * (len(line) - len(line.lstrip()))
    return f"{indent}{fence} {code} {fence}" if "`" in code else f"{indent}{fence}{code}{fence}"
