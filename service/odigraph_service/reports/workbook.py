"""The assessment as an Excel workbook. No cell is ever a formula."""

import io
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import accumulate

from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from odigraph.assessment.answer import Assessment
from odigraph.assessment.counts import INVENTORY_PARTS
from odigraph.assessment.listings import Count
from odigraph_service.reports.sheets import Cell, Sheet, sheets
from odigraph_service.reports.summary import basis, headlines, title

MAX_ROWS = 1_048_575
"""Excel's limit, less the header. A longer list goes on in another sheet."""
MAX_CELL_CHARACTERS = 32_767

_CUT = " … (cut short: the JSON form has it all)"
_COUNTED = "Counted"
_INK, _ACCENT, _RULE = "#1d2733", "#1f5f8b", "#d9dfe6"
_WIDEST, _MEASURED_ROWS = 60, 300
_LINE_HEIGHT, _MOST_LINES = 15, 6
_CHARTS = {"Readiness": "Units by readiness", "Complexity": "Units by complexity", "Risks": "Units with each risk"}
_CHART_ROWS = 15


def workbook(assessment: Assessment) -> bytes:
    file = io.BytesIO()
    lists = sheets(assessment)
    counts = sorted(assessment.inventory.counts, key=lambda count: count.part in INVENTORY_PARTS)
    with Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        created = datetime.fromisoformat(assessment.inventory.harvested_at)
        book.set_properties({"title": title(assessment.inventory), "author": "odigraph", "created": created})
        _add_summary(book, assessment, counts, lists)
        for sheet in (*lists, _counted(counts, lists)):
            for name, rows in _pages(sheet):
                _add_list(book, name, sheet.columns, rows)
    return file.getvalue()


def _page_name(title: str, row: int) -> str:
    return f"{title} {row // MAX_ROWS + 1}" if row >= MAX_ROWS else title


def _pages(sheet: Sheet) -> Iterator[tuple[str, Sequence[Sequence[Cell]]]]:
    for start in range(0, len(sheet.rows) or 1, MAX_ROWS):
        yield _page_name(sheet.title, start), sheet.rows[start : start + MAX_ROWS]


def _counted(counts: Sequence[Count], lists: Sequence[Sheet]) -> Sheet:
    """What each count counts, in the counts' order, with where its row is."""
    by_key = {sheet.key: (sheet, {id_: at for at, id_ in enumerate(sheet.ids)}) for sheet in lists}
    rows: list[tuple[Cell, ...]] = []
    for count in counts:
        sheet, positions = by_key[count.listing]
        for at in (positions[id_] for id_ in count.ids):
            rows.append((count.part, count.label, sheet.rows[at][0], _page_name(sheet.title, at), at % MAX_ROWS + 2))
    return Sheet("counted", _COUNTED, ("Part", "Count", "Name", "Sheet", "Row"), rows)


def _add_summary(book: Workbook, assessment: Assessment, counts: Sequence[Count], lists: Sequence[Sheet]) -> None:
    page = book.add_worksheet("Summary")
    page.hide_gridlines(2)
    page.fit_to_pages(1, 0)
    for column, width in enumerate((44, 10, 26, 3)):
        page.set_column(column, column, width)
    heading = book.add_format({"bold": True, "font_color": _ACCENT, "bottom": 1, "bottom_color": _RULE})
    link = book.add_format({"font_color": _ACCENT, "underline": 1, "num_format": "#,##0"})
    sheet_link = book.add_format({"font_color": _ACCENT, "indent": 1})
    page.write_string(0, 0, title(assessment.inventory), book.add_format({"bold": True, "font_size": 18}))
    page.write_string(1, 0, basis(assessment.inventory), book.add_format({"font_color": "#5b6776"}))
    row = 2
    for sentence in headlines(assessment):
        row += 1
        page.write_string(row, 0, sentence)
    top, titles = row + 2, {sheet.key: sheet.title for sheet in lists}
    starts = accumulate((count.count for count in counts), initial=0)
    spans: dict[str, list[int]] = {}
    for count, start in zip(counts, starts, strict=False):
        if count.part not in spans:
            row += 2
            page.write_row(row, 0, (count.part, "", ""), heading)
        row += 1
        spans.setdefault(count.part, []).append(row)
        page.write_string(row, 0, count.label)
        if count.count:
            first = start % MAX_ROWS + 2
            place = f"'{_page_name(_COUNTED, start)}'!A{first}:E{min(first + count.count - 1, MAX_ROWS + 1)}"
            page.write_url(row, 1, f"internal:{place}", link)
        page.write_number(row, 1, count.count, link if count.count else None)
        page.write_url(row, 2, f"internal:'{titles[count.listing]}'!A1", sheet_link, titles[count.listing])
    for number, part in enumerate(_CHARTS):
        _add_chart(book, page, part, spans[part], top + number * _CHART_ROWS)


def _add_chart(book: Workbook, page: Worksheet, part: str, rows: Sequence[int], at: int) -> None:
    chart = book.add_chart({"type": "bar"})
    labels, values = ([page.name, rows[0], column, rows[-1], column] for column in (0, 1))
    look = {"fill": {"color": _ACCENT}, "gap": 50, "data_labels": {"value": True}}
    chart.add_series({"categories": labels, "values": values, **look})
    chart.set_title({"name": _CHARTS[part], "name_font": {"size": 12}})
    chart.set_legend({"none": True})
    chart.set_y_axis({"reverse": True})
    chart.set_x_axis({"visible": False, "major_gridlines": {"visible": False}})
    page.insert_chart(at, 4, chart)


def _add_list(book: Workbook, name: str, columns: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
    page = book.add_worksheet(name)
    header = book.add_format({"bold": True, "font_color": "white", "bg_color": _INK})
    look = {"valign": "top", "align": "left", "bottom": 1, "bottom_color": _RULE}
    text, number = book.add_format(look | {"num_format": "@", "text_wrap": True}), book.add_format(look)
    widths = [_width(heading, [row[at] for row in rows[:_MEASURED_ROWS]]) for at, heading in enumerate(columns)]
    for at, width in enumerate(widths):
        page.set_column(at, at, width)
    page.write_row(0, 0, columns, header)
    page.freeze_panes(1, 1)
    page.autofilter(0, 0, len(rows), len(columns) - 1)
    page.set_landscape()
    page.fit_to_pages(1, 0)
    page.repeat_rows(0)
    for row, cells in enumerate(rows, 1):
        lines = max(_lines(cell, width) for cell, width in zip(cells, widths, strict=True))
        page.set_row(row, _LINE_HEIGHT * min(lines, _MOST_LINES) + 1)
        for column, cell in enumerate(cells):
            if isinstance(cell, str):
                page.write_string(row, column, _fitted(cell), text)
            else:
                page.write(row, column, cell, number)


def _width(heading: str, cells: Sequence[Cell]) -> int:
    """With room for the filter's button."""
    longest = max((len(line) for cell in cells for line in str(cell or "").split("\n")), default=0)
    return min(max(len(heading) + 5, longest + longest // 6 + 2), _WIDEST)


def _lines(cell: Cell, width: int) -> int:
    return sum(len(line) // (width - 1) + 1 for line in cell.split("\n", _MOST_LINES)) if isinstance(cell, str) else 1


def _fitted(text: str) -> str:
    """XlsxWriter would take a text in <r> tags for its own markup."""
    if text.startswith("<r>") and text.endswith("</r>"):
        text += " "
    return text if len(text) <= MAX_CELL_CHARACTERS else text[: MAX_CELL_CHARACTERS - len(_CUT)] + _CUT
