"""Options that several commands share, such as `store: StoreOption = DEFAULT_STORE`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

STORE_HELP = "An SQLite file, or a neo4j:// address."


def named_store(location: str) -> str:
    """An unset shell variable must not stand for the default store, which may hold another graph."""
    if not location.strip():
        raise typer.BadParameter("it is empty.")
    return location


StoreOption = Annotated[
    str, typer.Option("--store", envvar="ODIGRAPH_STORE", metavar="PATH|URL", callback=named_store, help=STORE_HELP)
]
ReplaceOption = Annotated[
    bool, typer.Option("--replace", help="Replace a graph of other inputs, another context or many more jobs.")
]
ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="Your settings. The default is odigraph.toml, if it is there."),
]
DepthOption = Annotated[int | None, typer.Option("--depth", min=1, metavar="N", help="Stop N hops away.")]
AllOption = Annotated[bool, typer.Option("--all", help="Do not shorten long lists in the text.")]
ProjectsOption = Annotated[
    list[str] | None, typer.Option("--project", metavar="CODE", help="Only this project's jobs. Repeatable.")
]
JobsOption = Annotated[
    list[str] | None, typer.Option("--job", metavar="NAME", help="Only this job and what it runs. Repeatable.")
]

FORMAT = typer.Option("--format", case_sensitive=False, help="What to print.")
ReportFormat = Annotated[Literal["text", "json"], FORMAT]
ListingFormat = Annotated[Literal["text", "json", "csv"], FORMAT]
