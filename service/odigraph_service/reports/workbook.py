"""The assessment as an Excel workbook. No cell is ever a formula."""

import io
from collections.abc import Iterator, Sequence
from datetime import datetime

from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from odigraph.assessment.answer import Assessment
from odigraph.assessment.counts import INVENTORY_PARTS
from odigraph.assessment.listings import Count
from odigraph.iterables import grouped
from odigraph_service.reports.sheets import Cell, Sheet
from odigraph_service.reports.summary import basis, headlines, title
from odigraph_service.reports.workbook_sheets import SHEET_LISTS, workbook_sheets

MAX_ROWS = 1_048_575
"""Excel's limit, less the header. A longer list goes on in another sheet."""
MAX_CELL_CHARACTERS = 32_767

_CUT = " … (cut short: the JSON form has it all)"
_INK, _ACCENT, _RULE = "#1d2733", "#1f5f8b", "#d9dfe6"
_WIDEST, _MEASURED_ROWS = 60, 300
_LINE_HEIGHT, _MOST_LINES = 15, 6
_CHARTS = {"Readiness": "Units by readiness", "Complexity": "Units by complexity", "Risks": "Units with each risk"}
_CHART_ROWS = 15


def workbook(assessment: Assessment) -> bytes:
    file = io.BytesIO()
    counts = sorted(assessment.inventory.counts, key=lambda count: count.part in INVENTORY_PARTS)
    with Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        created = datetime.fromisoformat(assessment.inventory.harvested_at)
        book.set_properties({"title": title(assessment.inventory), "author": "odigraph", "created": created})
        _add_summary(book, assessment, counts)
        for sheet in workbook_sheets(assessment):
            for name, rows in _pages(sheet):
                _add_list(book, name, sheet.columns, rows)
    return file.getvalue()


def _page_name(title: str, row: int) -> str:
    return f"{title} {row // MAX_ROWS + 1}" if row >= MAX_ROWS else title


def _pages(sheet: Sheet) -> Iterator[tuple[str, Sequence[Sequence[Cell]]]]:
    for start in range(0, len(sheet.rows) or 1, MAX_ROWS):
        yield _page_name(sheet.title, start), sheet.rows[start : start + MAX_ROWS]


def _add_summary(book: Workbook, assessment: Assessment, counts: Sequence[Count]) -> None:
    page = book.add_worksheet("Summary")
    page.hide_gridlines(2)
    page.fit_to_pages(1, 0)
    for column, width in enumerate((46, 10, 16, 16, 3)):
        page.set_column(column, column, width)
    look = {"bold": True, "font_color": _ACCENT, "bottom": 1, "bottom_color": _RULE}
    heading, over_numbers = book.add_format(look), book.add_format(look | {"align": "right"})
    figure = book.add_format({"align": "right"})
    sheet_link = book.add_format({"font_color": _ACCENT, "align": "right"})
    page.write_string(0, 0, title(assessment.inventory), book.add_format({"bold": True, "font_size": 18}))
    page.write_string(1, 0, basis(assessment.inventory), book.add_format({"font_color": "#5b6776"}))
    row = 2
    for sentence in headlines(assessment):
        row += 1
        page.write_string(row, 0, sentence)
    top = row + 2
    homes = {key: sheet for sheet, keys in SHEET_LISTS.items() for key in keys}
    spans: dict[str, list[int]] = {}
    for header, lines in _summary_tables(assessment, counts):
        row += 2
        page.write_string(row, 0, header[0], heading)
        page.write_row(row, 1, header[1:], over_numbers)
        for label, *cells, listing in lines:
            row += 1
            spans.setdefault(header[0], []).append(row)
            page.write_string(row, 0, label)
            page.write_row(row, 1, cells, figure)
            if home := homes.get(str(listing)):
                page.write_url(row, len(cells) + 1, f"internal:'{home}'!A1", sheet_link, home)
    for number, part in enumerate(_CHARTS):
        _add_chart(book, page, part, spans[part], top + number * _CHART_ROWS)


def _summary_tables(
    assessment: Assessment, counts: Sequence[Count]
) -> Iterator[tuple[Sequence[str], Sequence[Sequence[Cell]]]]:
    """Each table's header and rows. A row ends with the list that it leads to, if any."""
    waves = [(f"Wave {w.number}", len(w.units), w.effort_days, len(w.bridges), None) for w in assessment.waves]
    total = "All waves", sum(row[1] for row in waves), round(sum(row[2] for row in waves), 2), None, None
    yield ("Waves", "Units", "Days", "Bridges"), [*waves, total]
    rates = assessment.inventory.rates
    yield (
        ("Rates: edit them in [assess.rates]", "Days", "Basis", "Setting"),
        [(rate.meaning, rate.days, "assumption" if rate.assumed else "your rate", rate.name, None) for rate in rates],
    )
    for part, own in grouped(counts, lambda count: count.part).items():
        lines = [(each.label, each.shown if each.unknown else each.count, None, each.listing) for each in own]
        is_wider = assessment.inventory.target and part in INVENTORY_PARTS
        yield (part, "", "Whole estate" if is_wider else "", "On sheet"), lines


def _add_chart(book: Workbook, page: Worksheet, part: str, rows: Sequence[int], at: int) -> None:
    chart = book.add_chart({"type": "bar"})
    labels, values = ([page.name, rows[0], column, rows[-1], column] for column in (0, 1))
    look = {"fill": {"color": _ACCENT}, "gap": 50, "data_labels": {"value": True}}
    chart.add_series({"categories": labels, "values": values, **look})
    chart.set_title({"name": _CHARTS[part], "name_font": {"size": 12}})
    chart.set_legend({"none": True})
    chart.set_y_axis({"reverse": True})
    chart.set_x_axis({"visible": False, "major_gridlines": {"visible": False}})
    page.insert_chart(at, 5, chart)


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
    """The column's width, with room for the filter's button."""
    longest = max((len(line) for cell in cells for line in str(cell or "").split("\n")), default=0)
    return min(max(len(heading) + 5, longest + longest // 6 + 2), _WIDEST)


def _lines(cell: Cell, width: int) -> int:
    return sum(len(line) // (width - 1) + 1 for line in cell.split("\n", _MOST_LINES)) if isinstance(cell, str) else 1


def _fitted(text: str) -> str:
    """XlsxWriter would take a text in <r> tags for its own markup."""
    if text.startswith("<r>") and text.endswith("</r>"):
        text += " "
    return text if len(text) <= MAX_CELL_CHARACTERS else text[: MAX_CELL_CHARACTERS - len(_CUT)] + _CUT
