"""Options that `compare unity` and `publish unity` share."""

from pathlib import Path
from typing import Annotated

import typer

MapOption = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="ODI=UNITY", help="Such as DW=main.gold or SERVER:DW=main.gold. Repeatable."),
]
LineageOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--lineage", metavar="FILE", help="Unity's lineage as CSV or JSON, or OpenLineage events. Repeatable."
    ),
]
SinceOption = Annotated[
    str | None, typer.Option("--since", metavar="WHEN", help="Only lineage from 2024-01-31 on, or of the last 30d.")
]
ProfileOption = Annotated[str | None, typer.Option("--profile", metavar="NAME", help="In ~/.databrickscfg.")]
