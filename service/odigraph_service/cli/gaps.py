from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

import odigraph
from odigraph.gap_reasons import Reason
from odigraph.iterables import grouped
from odigraph.queries.formats import field_names
from odigraph.queries.gaps import RankedGap
from odigraph.queries.selection import chosen_jobs
from odigraph.stores import DEFAULT_STORE
from odigraph.wording import counted, listed
from odigraph_service.cli.layout import left_out, wrapped
from odigraph_service.cli.options import AllOption, JobsOption, ListingFormat, StoreOption
from odigraph_service.cli.output import Line, Styled, print_csv, print_json, print_lines

_MOST_GAPS = 20
_MOST_MENTIONS = 6


def command(
    reasons: Annotated[
        list[Reason] | None,
        typer.Option("--reason", case_sensitive=False, metavar="REASON", help="Such as dynamic_sql. Repeatable."),
    ] = None,
    jobs: JobsOption = None,
    everything: AllOption = False,
    store: StoreOption = DEFAULT_STORE,
    output: ListingFormat = "text",
) -> None:
    """List what could not be traced, and how to close each gap. Those that hide the most come first.

    \b
    Examples:
      odigraph gaps
      odigraph gaps --job "Export revenue"
      odigraph gaps --reason dynamic_sql --format csv
    """
    with odigraph.open(store) as graph:
        chosen = graph.ask(chosen_jobs, (), jobs) if jobs else None
        gaps = [
            gap
            for gap in graph.gaps()
            if (not reasons or gap.reason in reasons) and (chosen is None or gap.job_id in chosen)
        ]
    if output == "json":
        print_json(gaps)
    elif output == "csv":
        print_csv(gaps, field_names(RankedGap))
    elif gaps:
        print_lines(_lines(gaps, None if everything else _MOST_GAPS))
    else:
        print_lines(["No gap matches." if reasons or jobs else "No gaps: everything that was harvested was traced."])


def _lines(gaps: Sequence[RankedGap], most: int | None) -> Iterator[Line]:
    by_reason = grouped(gaps, lambda gap: gap.reason)
    yield [Styled(counted(len(gaps), "gap"), "bold")]
    width = max(map(len, by_reason))
    for reason, same in by_reason.items():
        yield from wrapped(reason.remedy, Styled(f"{len(same):>6,} {reason:<{width}}  ", "yellow"))
    for gap in gaps[:most]:
        reach = "never runs" if gap.dormant else f"puts {counted(gap.hides, 'dataset')} in doubt" if gap.hides else ""
        yield ""
        yield [Styled(gap.reason, "yellow"), f" in {gap.place}", Styled(f"  {reach}", "dim")]
        yield from wrapped(gap.detail, "  ")
        yield from wrapped(f"It names {listed(gap.mentions, _MOST_MENTIONS)}.", "  ") if gap.mentions else ()
    yield from left_out(gaps, most)
