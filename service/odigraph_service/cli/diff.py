"""`odigraph diff`."""

from collections.abc import Collection, Iterator
from typing import Annotated, Literal

import typer

import odigraph
from odigraph.diff import Diff, DifferenceStatus, wording
from odigraph.diff.answer import Break, FlowDifference, LogicChange
from odigraph.diff.markdown import MAX_COMMENT_BYTES, markdown
from odigraph.impact.wording import titled
from odigraph.wording import listed
from odigraph_service.cli.layout import heading, left_out, table, wrapped
from odigraph_service.cli.options import FORMAT, STORE_HELP, named_store
from odigraph_service.cli.output import (
    Line,
    Style,
    Styled,
    print_csv,
    print_json,
    print_lines,
    print_message,
    print_raw,
)

_MOST_ITEMS = 25
_MOST_NAMES = 8
_STYLES: dict[DifferenceStatus, Style] = {
    DifferenceStatus.REMOVED: "red",
    DifferenceStatus.CHANGED: "yellow",
    DifferenceStatus.ADDED: "green",
}


def command(
    old: Annotated[str, typer.Argument(metavar="OLD", callback=named_store, help=STORE_HELP)],
    new: Annotated[
        str, typer.Argument(metavar="NEW", callback=named_store, help="The same. What breaks is judged in this graph.")
    ],
    fail_on: Annotated[
        Literal["breaking", "logic", "any"] | None,
        typer.Option(
            case_sensitive=False, help="Exit with 1 on a breaking change, on changed logic too, or on any difference."
        ),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Do not shorten long lists in text and Markdown.")] = False,
    output: Annotated[Literal["text", "json", "csv", "markdown"], FORMAT] = "text",
) -> None:
    """Show the datasets, columns, jobs and flows that differ between two graphs, and what that breaks.

    \b
    Examples:
      odigraph diff monday.db friday.db
      odigraph diff prod.db dev.db --format markdown --fail-on breaking > comment.md
    """
    with odigraph.open(old) as before, odigraph.open(new) as after:
        answer = before.diff(after)
    if output == "json":
        print_json(answer)
    elif output == "csv":
        print_csv(wording.diff_rows(answer), wording.DiffRow._fields)
    elif output == "markdown":
        print_raw([markdown(answer, None if everything else MAX_COMMENT_BYTES)])
    else:
        print_lines(_lines(answer, everything))
    if fail_on and {"breaking": answer.breaking, "logic": answer.changes_data, "any": answer.changed}[fail_on]:
        print_message(f"Failed: {wording.verdict(answer)}")
        raise typer.Exit(1)


def _lines(answer: Diff, everything: bool) -> Iterator[Line]:
    items, names = (None, None) if everything else (_MOST_ITEMS, _MOST_NAMES)
    twins = wording.twins(answer)
    yield [Styled(wording.verdict(answer), "red" if answer.breaking else "bold")]
    for note in answer.notes:
        yield from wrapped(note, "Note: ")
    if answer.breaks:
        yield from heading("Breaking changes")
        for broken in answer.breaks[:items]:
            yield from _break_lines(broken, names, twins)
        yield from left_out(answer.breaks, items, "  ")
    if answer.tagged:
        yield from heading("Tagged data in new places")
        for spread in answer.tagged[:items]:
            yield from wrapped(f"{spread.holder.name} {wording.spread_in_words(spread)}", "  + ")
        yield from left_out(answer.tagged, items, "  ")
    if answer.logic:
        yield from heading("Changed logic")
        for change in answer.logic[:items]:
            yield from _logic_lines(change, names)
        yield from left_out(answer.logic, items, "  ")
    if answer.matches:
        yield from heading("Schemas taken to be the same")
        rows = (
            (wording.place(each.old), "→", wording.place(each.new), f"{each.datasets:,} by {wording.basis(each)}")
            for each in answer.matches[:items]
        )
        yield from table((), rows, "  ")
        yield from left_out(answer.matches, items, "  ")
    for section in wording.sections(answer):
        yield from heading(f"{section.title}: {section.tally}")
        yield from _section_lines(section, items, names, twins)
    if answer.gaps:
        yield from heading("Gaps that could hide more")
        for gap in answer.gaps[:items]:
            yield from wrapped(f"{gap.place}: {gap.detail}", "  - ")
        yield from left_out(answer.gaps, items, "  ")
    yield ""
    yield [Styled(wording.compared(answer), "dim")]


def _break_lines(broken: Break, most: int | None, twins: Collection[str]) -> Iterator[Line]:
    yield ["  ", Styled(wording.subject(broken.subject, twins), "bold"), f" {broken.reason}"]
    for each in broken.dependents[:most]:
        yield from wrapped(f"{titled(each)} {wording.usage(each)}", Styled(f"    {each.effect:<8}", "red"))
    yield from left_out(broken.dependents, most, "    ")
    for effect, names in wording.consequences(broken).items():
        yield from wrapped(listed(names, most), Styled(f"    then {effect}: ", "dim"))


def _logic_lines(change: LogicChange, most: int | None) -> Iterator[Line]:
    yield ["  ", Styled(wording.changed_load(change), "bold")]
    remarks = wording.remarks(change, whole=most is None)
    for remark in remarks[:most]:
        yield from wrapped(" ".join(remark.split()), " " * 4)
    yield from left_out(remarks, most, " " * 4)
    for what, names in wording.reached(change).items():
        yield from wrapped(listed(names, most), Styled(f"    reaches {what}: ", "dim"))


def _section_lines(
    section: wording.DiffSection, items: int | None, names: int | None, twins: Collection[str]
) -> Iterator[Line]:
    for item in section.items[:items]:
        job = f"  {titled(item.job)}" if isinstance(item, FlowDifference) and item.job else ""
        sign = Styled(f"  {wording.SIGNS[item.status]} ", _STYLES[item.status])
        yield [sign, wording.subject(item, twins), Styled(job, "dim")]
        remarks = wording.remarks(item, whole=items is None)
        for remark in remarks[:names]:
            yield from wrapped(" ".join(remark.split()), " " * 6)
        yield from left_out(remarks, names, " " * 6)
    yield from left_out(section.items, items, "  ")
