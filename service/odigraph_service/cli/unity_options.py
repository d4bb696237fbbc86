"""Options that `compare unity` and `publish unity` share."""

from datetime import date, timedelta
from pathlib import Path
from typing import Annotated

import typer

from odigraph.errors import InputError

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
    str | None, typer.Option("--since", metavar="DAY|DAYS", help="Only lineage from 2024-01-31 on, or of the last 30d.")
]
ProfileOption = Annotated[str | None, typer.Option("--profile", metavar="NAME", help="In ~/.databrickscfg.")]


def first_day(since: str) -> date:
    text = since.strip().lower()
    try:
        if "-" in text[1:] or (len(text) == len("20240131") and text.isdigit()):
            return date.fromisoformat(text)
        return date.today() - timedelta(days=abs(int(text.removesuffix("d"))))
    except (ValueError, OverflowError):
        raise InputError(f"--since {since} is neither a day like 2024-01-31 nor a number of days like 30d.") from None
