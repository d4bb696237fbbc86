"""A comparison as text for a terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from odigraph.comparison import Comparison, Status
from odigraph.comparison.answer import WIRING_ONLY, ComparedFlow, Counts
from odigraph.iterables import grouped
from odigraph.queries.versions import left_out_in_words
from odigraph.wording import counted, listed, spoken
from odigraph_service.cli.layout import heading, left_out, provenance, table, wrapped
from odigraph_service.cli.output import Line, Styled

_MOST = 25
_MOST_UNCHECKED = 10
_COUNTS = ["Done", *(spoken(status).capitalize().replace("unity", "Unity") for status in Status)]
_WIDEST_EXPRESSION = 70


def comparison_lines(result: Comparison, *, everything: bool) -> Iterator[Line]:
    most, summary = None if everything else _MOST, result.summary
    yield from wrapped(result.verdict)
    counts = ", ".join(f"{getattr(summary, status):,} {status}" for status in Status)
    yield [Styled(counts + (f"; {summary.ignored:,} ignored" if summary.ignored else ""), "dim")]
    yield from difference_lines(result.differences, most, "Differences")

    yield from heading("Tables")
    tables, jobs = result.tables, result.jobs
    rows = [[one.table, one.unity_table, *_cells(one), "uncertain" if one.gaps else ""] for one in tables[:most]]
    yield from table(["Table", "In Unity", *_COUNTS, ""], rows, "  ")
    yield from left_out(tables, most, "  ")
    yield from heading("Jobs")
    yield from table(["Job", *_COUNTS], [[one.job, *_cells(one)] for one in jobs[:most]], "  ")
    yield from left_out(jobs, most, "  ")

    if result.gaps:
        yield from heading("Gaps on ODI's side that make the verdict uncertain")
        for gap, names in result.gaps[:most]:
            yield from wrapped(f"{gap.place} ({listed(names, 4)}): {gap.detail}", "  - ")
        yield from left_out(result.gaps, most, "  ")
    if result.suggestions:
        yield from heading("Possible mappings, not applied")
        yield from table([], [[f"--map {one.rule}", one.reason] for one in result.suggestions[:most]], "  ")
        yield from left_out(result.suggestions, most, "  ")
    yield from _unchecked(result, None if everything else _MOST_UNCHECKED)
    yield ""
    yield from left_out_in_words(result.left_out_versions)
    yield provenance(result.context, result.harvested_at)


def difference_lines(flows: Sequence[ComparedFlow], most: int | None, title: str) -> Iterator[Line]:
    if flows:
        yield from heading(title)
    targets = list(grouped(flows, lambda flow: (flow.target, flow.target_database)).values())
    for same in targets[:most]:
        first = same[0]
        doubt = "  uncertain" if first.uncertain else ""
        yield ["  ", Styled(first.target, "bold"), Styled(f"  {first.job or ''}", "dim"), Styled(doubt, "yellow")]
        for flow in same:
            way = f" through {', '.join(flow.via)}" if flow.via else ""
            colour = Styled(f"{flow.status:<13}", "red" if flow.status is Status.NOT_OBSERVED else "magenta")
            yield ["    ", colour, f" from {flow.source}{way}", Styled(f"  {flow.note or ''}", "dim")]
        for expression in dict.fromkeys(flow.expression for flow in same if flow.expression):
            yield from wrapped(" ".join(expression.split()), Styled("    in ODI:       ", "dim"))
    yield from left_out(targets, most, "  ")


def _unchecked(result: Comparison, most: int | None) -> Iterator[Line]:
    yield from heading("Not checked")
    kinds = Counter(item.kind for item in result.not_checked)
    tally = ", ".join(f"{spoken(kind)} {number:,}" for kind, number in sorted(kinds.items()))
    yield from wrapped(WIRING_ONLY + (f" In the migrated tables: {tally}." if tally else ""), "  ")
    if result.other_gaps:
        yield from wrapped(f"ODI's other code has {counted(result.other_gaps, 'gap')}: see `odigraph gaps`.", "  ")
    rows = [[spoken(item.kind), item.target, _short(item.expression or "")] for item in result.not_checked[:most]]
    yield from table([], rows, "  ")
    yield from left_out(result.not_checked, most, "  ")


def _short(expression: str) -> str:
    text = " ".join(expression.split())
    return text if len(text) <= _WIDEST_EXPRESSION else f"{text[: _WIDEST_EXPRESSION - 1]}…"


def _cells(counts: Counts) -> list[str]:
    return [
        f"{counts.percent}%",
        *(f"{getattr(counts, status):,}" if getattr(counts, status) else "" for status in Status),
    ]
