"""Options that several commands share, such as `store: StoreOption = DEFAULT_STORE`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

DEFAULT_STORE = "odigraph.db"

StoreOption = Annotated[
    str,
    typer.Option("--store", envvar="ODIGRAPH_STORE", metavar="PATH|URL", help="A SQLite file, or a neo4j:// address."),
]
ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="Your settings. The default is odigraph.toml, if it is there."),
]

FORMAT = typer.Option("--format", case_sensitive=False, help="What to print.")
ReportFormat = Annotated[Literal["text", "json"], FORMAT]
ListingFormat = Annotated[Literal["text", "json", "csv"], FORMAT]
