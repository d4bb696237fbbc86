"""An explanation as an Excel workbook, with a sheet for each target. No cell is ever a formula."""

import io
import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from odigraph.explain import Explanation, wording
from odigraph_service.reports.explanation import CodeText, Grid, ReportSection, sections
from odigraph_service.reports.workbook import MAX_CELL_CHARACTERS

_WIDTHS = (30, 22, 20, 70, 40, 18, 20)
_SPANS = {
    ("Formula", "Where", "Source columns"): ((0, 3), (6, 6), (4, 5)),
    ("Which rows", "Name", "Note", "Condition", "Where"): ((0, 0), (1, 1), (2, 2), (3, 5), (6, 6)),
    ("Reason", "Place", "Detail"): ((0, 0), (1, 2), (3, 6)),
    ("Column", "Type"): ((0, 2), (3, 3)),
    (): ((0, 0), (1, 6)),
}
"""The first and last column of each cell, by a table's header. All of a sheet's tables share its widths."""
_INK, _ACCENT, _RULE = "#1d2733", "#1f5f8b", "#d9dfe6"
_LINE_HEIGHT, _MOST_LINES, _LONGEST_NAME = 15, 27, 31
_NOT_IN_NAMES = re.compile(r"[\[\]:*?/\\'\x00-\x1f]")


def explanation_workbook(answer: Explanation) -> bytes:
    file, parts = io.BytesIO(), sections(answer)
    with Workbook(file, {"in_memory": True, "use_zip64": True}) as book:
        created = datetime.fromisoformat(answer.explained_at)
        book.set_properties({"title": wording.title(answer)[:255], "author": "odigraph", "created": created})
        writer, names = _SheetWriter(book), list(_sheet_names(parts))
        if len(parts) > 1:
            writer.add_contents(wording.title(answer), wording.basis(answer), parts, names)
        for name, section in zip(names, parts, strict=True):
            writer.add_section(name, section, wording.basis(answer))
    return file.getvalue()


def _sheet_names(parts: Sequence[ReportSection]) -> Iterator[str]:
    """Excel wants them short, distinct in any letter case, and without some signs. A name's end tells most."""
    taken = {"contents", "history"}
    for part in parts:
        name = stem = _NOT_IN_NAMES.sub("_", part.name)[-_LONGEST_NAME:]
        number = 1
        while name.lower() in taken:
            number += 1
            name = f"{stem} {number}"[-_LONGEST_NAME:]
        taken.add(name.lower())
        yield name


class _SheetWriter:
    def __init__(self, book: Workbook) -> None:
        self._book = book
        cell = {"valign": "top", "text_wrap": True, "num_format": "@"}
        ruled = cell | {"bottom": 1, "bottom_color": _RULE}
        self._title = book.add_format({"bold": True, "font_size": 16})
        self._muted = book.add_format({"font_color": "#5b6776"})
        self._link = book.add_format({"font_color": _ACCENT, "underline": 1})
        self._heading = book.add_format({"bold": True, "font_size": 12, "font_color": _ACCENT})
        self._header = book.add_format(cell | {"bold": True, "font_color": "white", "bg_color": _INK})
        self._label, self._fact = book.add_format(cell | {"bold": True}), book.add_format(cell)
        self._text = book.add_format(ruled)
        self._code = book.add_format(ruled | {"font_name": "Consolas", "font_size": 9})

    def add_contents(self, title: str, basis: str, parts: Sequence[ReportSection], names: Sequence[str]) -> None:
        page = self._add_sheet("Contents", title, basis)
        page.set_column(0, 0, 60)
        for row, (part, name) in enumerate(zip(parts, names, strict=True), 3):
            page.write_url(row, 0, f"internal:'{name}'!A1", self._link, _as_text(part.name))
            page.write_string(row, 1, _as_text(part.summary), self._muted)

    def add_section(self, name: str, section: ReportSection, basis: str) -> None:
        page = self._add_sheet(name, section.name, f"{basis} {section.summary}".strip())
        row = 2
        for grid in section.grids:
            row += 1
            if grid.heading:
                page.write_string(row, 0, _as_text(grid.heading), self._heading)
                row += 1
            for cells in (grid.header, *grid.rows) if grid.header else grid.rows:
                row = self._add_row(page, row, grid, cells)

    def _add_sheet(self, name: str, title: str, basis: str) -> Worksheet:
        page = self._book.add_worksheet(name)
        page.hide_gridlines(2)
        page.set_landscape()
        page.fit_to_pages(1, 0)
        for column, width in enumerate(_WIDTHS):
            page.set_column(column, column, width)
        page.write_string(0, 0, _as_text(title), self._title)
        page.write_string(1, 0, _as_text(basis), self._muted)
        return page

    def _add_row(self, page: Worksheet, row: int, grid: Grid, cells: Sequence[str]) -> int:
        """A text that is too long for one cell goes on in the rows below. Returns the next free row."""
        spans = _SPANS.get(tuple(grid.header)) or [(at, at) for at in range(len(cells))]
        size = MAX_CELL_CHARACTERS - 1
        for start in range(0, max(map(len, cells)) or 1, size):
            lines = 1
            for cell, (first, last) in zip(cells, spans, strict=True):
                if cells is grid.header:
                    look = self._header
                elif grid.header:
                    look = self._code if isinstance(cell, CodeText) else self._text
                else:
                    look = self._fact if first else self._label
                if last > first:
                    page.merge_range(row, first, row, last, "", look)
                text, width = cell[start : start + size], sum(_WIDTHS[first : last + 1]) * 9 // 10
                page.write_string(row, first, _as_text(text), look)
                lines = max(lines, sum(len(line) // width + 1 for line in text.split("\n")))
            page.set_row(row, _LINE_HEIGHT * min(lines, _MOST_LINES) + 1)
            row += 1
        return row


def _as_text(text: str) -> str:
    """XlsxWriter would take a text in <r> tags for its own markup."""
    text = text.replace("\r\n", "\n")
    return f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text
