"""A comparison as one self-contained page."""

from pathlib import Path

from odigraph.comparison import Comparison, Status
from odigraph.comparison.answer import WIRING_ONLY
from odigraph.queries.versions import left_out_in_words
from odigraph_service.output_files import output_file
from odigraph_service.reports.page import render

MAX_ROWS = 5_000
"""Each list of the page holds this many rows at most. The CSV and the JSON hold every flow."""


def html_report(result: Comparison) -> str:
    rerouted = [flow for flow in result.flows if flow.status is Status.REROUTED]
    remarks = [*result.warnings, *left_out_in_words(result.left_out_versions)]
    return render(
        "comparison.html", result=result, rerouted=rerouted, caveat=WIRING_ONLY, remarks=remarks, most=MAX_ROWS
    )


def write_html_report(result: Comparison, path: Path) -> None:
    with output_file(path) as file:
        file.write(html_report(result).encode())
