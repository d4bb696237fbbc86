"""`odigraph demo`."""

import os
import shlex
import subprocess
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

import odigraph
from odigraph.config import load_config
from odigraph.stores import DEFAULT_STORE
from odigraph_loaders.harvest.pipeline import HarvestOptions
from odigraph_service.cli.harvest import harvest_into, summary_lines
from odigraph_service.cli.impact_text import impact_lines
from odigraph_service.cli.options import ReportFormat
from odigraph_service.cli.output import Line, Styled, print_json, print_lines, print_message
from odigraph_service.demo.folder import prepare_folder
from odigraph_service.demo.inputs import CONFIG_FILE, INPUT_FOLDERS, UNITY_LINEAGE_FILE

_SUBJECT = "STG.ORDERS"
_NEXT_COMMANDS = (
    f"impact {_SUBJECT} --change move",
    f"impact {_SUBJECT}.DISCOUNT",
    "lineage MART.COMMISSIONS.COMMISSION --upstream",
    "gaps",
    "assess",
)


def command(
    folder: Annotated[Path, typer.Option(metavar="PATH", help="Where the demo's files go.")] = Path("odigraph-demo"),
    # Not the shared option: ODIGRAPH_STORE names the user's own graph.
    store: Annotated[
        str | None, typer.Option(metavar="PATH|URL", help="The default is odigraph.db in the demo's folder.")
    ] = None,
    serve: Annotated[bool, typer.Option("--serve", help="Then serve the web page on this machine.")] = False,
    output: ReportFormat = "text",
) -> None:
    """Write the exports of an invented estate, harvest them, and show an impact that ODI itself would miss.

    \b
    Examples:
      odigraph demo --serve
      odigraph demo --folder fernhill --format json
    """
    for path in prepare_folder(folder, date.today()):
        print_message(f"Keeping your changes to {path}.")
    location = store or str(folder / DEFAULT_STORE)
    options = HarvestOptions(config=load_config(folder / CONFIG_FILE), workers=1)
    result = harvest_into(location, [str(folder / name) for name in INPUT_FOLDERS], options)
    with odigraph.open(location) as graph:
        answer = graph.impact([_SUBJECT])
        shown = graph.store.location
    lineage, config = (_quoted(str(folder / name)) for name in (UNITY_LINEAGE_FILE, CONFIG_FILE))
    comparison = f"compare unity --lineage {lineage} --config {config}"
    commands = [f"odigraph {words} --store {_quoted(shown)}" for words in (*_NEXT_COMMANDS, comparison, "serve")]

    if output == "json":
        summary = {"folder": str(folder), "store": shown, "harvest": result.info}
        print_json(summary | {"impact": answer, "next": commands})
    else:
        print_lines([f"Wrote the ODI exports of Fernhill, an invented garden shop, to {folder}.", ""])
        print_lines([*summary_lines(result), *_introduction(), *impact_lines(answer)])
        print_lines(["", [Styled("Try next:", "bold")], *(f"  {text}" for text in commands), ""])
    if serve:
        # Imported here, because the web framework takes a second to load.
        from odigraph_service.cli.serve import serve_locally

        serve_locally(location, options.config, output)


def _introduction() -> Iterator[Line]:
    yield ""
    yield f"No mapping reads {_SUBJECT}, so ODI's own lineage shows nothing downstream of it. Three Procedures do."
    yield ""
    yield [Styled(f"$ odigraph impact {_SUBJECT}", "cyan")]


def _quoted(argument: str) -> str:
    return subprocess.list2cmdline([argument]) if os.name == "nt" else shlex.quote(argument)
