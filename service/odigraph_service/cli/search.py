from typing import Annotated

import typer

import odigraph
from odigraph.queries.entities import Entity
from odigraph.queries.formats import field_names
from odigraph.queries.search import DEFAULT_LIMIT
from odigraph.stores import DEFAULT_STORE
from odigraph.wording import spoken
from odigraph_service.cli.layout import table
from odigraph_service.cli.options import ListingFormat, StoreOption
from odigraph_service.cli.output import print_csv, print_json, print_lines, print_message


def command(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A part of a name, in any letter case.")],
    kinds: Annotated[
        list[str] | None,
        typer.Option("--kind", metavar="KIND", help="Such as table, column, job or mapping. Repeatable."),
    ] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="List at most N.")] = DEFAULT_LIMIT,
    store: StoreOption = DEFAULT_STORE,
    output: ListingFormat = "text",
) -> None:
    """Find things by a part of their name.

    \b
    Examples:
      odigraph search order
      odigraph search amount --kind column --format csv
    """
    with odigraph.open(store) as graph:
        found = graph.search(text, kinds or (), limit + 1)
    shown = found[:limit]
    if output == "json":
        print_json(shown)
    elif output == "csv":
        print_csv(shown, field_names(Entity))
    elif shown:
        print_lines(table(("Kind", "Name", "Database"), [(spoken(one.kind), one.label, one.database) for one in shown]))
    else:
        advice = " Leave the wildcards out: any part of a name is enough." if set(text) & set("*%?") else ""
        print_lines([f"No name holds '{text}'.{advice}"])
    if len(found) > limit:
        print_message(f"These are the first {limit}. Raise --limit, or narrow the search with --kind.")
