from collections.abc import Sequence
from typing import Annotated

import typer

import odigraph
from odigraph.errors import InputError
from odigraph.queries.code_search import CodeMatch
from odigraph.queries.formats import field_names
from odigraph.queries.search import DEFAULT_LIMIT, NameMatch
from odigraph.stores import DEFAULT_STORE
from odigraph.wording import spoken
from odigraph_service.cli.layout import table
from odigraph_service.cli.options import ListingFormat, StoreOption
from odigraph_service.cli.output import print_csv, print_json, print_lines, print_message

_PARTS = {"code": "", "source_code": " on the source", "sql": " after substitution"}


def command(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A part of a name, in any letter case.")],
    kinds: Annotated[
        list[str] | None,
        typer.Option("--kind", metavar="KIND", help="Such as table, column, job or mapping. Repeatable."),
    ] = None,
    in_code: Annotated[bool, typer.Option("--code", help="Search the lines of code, not the names.")] = False,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="List at most N.")] = DEFAULT_LIMIT,
    store: StoreOption = DEFAULT_STORE,
    output: ListingFormat = "text",
) -> None:
    """Find things by a part of their name, or lines of code by a part of their text.

    \b
    Examples:
      odigraph search order
      odigraph search amount --kind column --format csv
      odigraph search "truncate table" --code
    """
    if in_code and kinds:
        raise InputError("--code searches the code of every kind of job. Leave --kind out.")
    with odigraph.open(store) as graph:
        lines = graph.search_code(text, limit + 1) if in_code else []
        names = [] if in_code else graph.search(text, kinds or (), limit + 1)
    found: Sequence[object] = lines or names
    if output == "json":
        print_json(found[:limit])
    elif output == "csv":
        print_csv(found[:limit], field_names(CodeMatch if in_code else NameMatch))
    elif lines:
        print_lines(table(("Job", "Step", "Line", "Code"), map(_code_row, lines[:limit])))
    elif names:
        rows = [
            (spoken(one.kind), one.label + (f" ({one.status})" if one.status else ""), one.database)
            for one in names[:limit]
        ]
        print_lines(table(("Kind", "Name", "Database"), rows))
    elif in_code:
        print_lines([f"No line of code holds '{text}'."])
    else:
        advice = " Leave the wildcards out: any part of a name is enough." if set(text) & set("*%?") else ""
        print_lines([f"No name holds '{text}'.{advice} --code searches the code."])
    if len(found) > limit:
        print_message(f"These are the first {limit}. Raise --limit, or narrow the search.")


def _code_row(match: CodeMatch) -> tuple[str, ...]:
    job = f"{spoken(match.job_kind)} {match.job}" + (f"@{match.version}" if match.version else "")
    remarks = ", ".join(filter(None, [match.status, "never runs" * match.dormant]))
    return job + (f" ({remarks})" if remarks else ""), match.step, f"{match.line}{_PARTS[match.part]}", match.text
