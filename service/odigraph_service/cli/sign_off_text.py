"""A sign-off as text for a terminal."""

from collections.abc import Iterator

from odigraph.comparison.logic import LogicComparison, LogicFinding, LogicStatus
from odigraph.wording import some, spoken
from odigraph_service.cli.compare_text import difference_lines
from odigraph_service.cli.layout import heading, left_out, provenance, table, wrapped
from odigraph_service.cli.output import Line, Styled
from odigraph_service.proof.sign_off import SignOff
from odigraph_service.reconciliation.answer import TableVerdict

_MOST = 25
_LONGEST_TEXT = 400


def sign_off_lines(result: SignOff, *, everything: bool) -> Iterator[Line]:
    most = None if everything else _MOST
    yield from wrapped(result.verdict)
    if result.logic:
        yield from _logic(result.logic, most)
    if result.wiring:
        yield from difference_lines(result.wiring.differences, most, "Wiring")
    differing = (
        [each for each in result.values.tables if each.verdict is TableVerdict.DIFFERENT] if result.values else []
    )
    yield from heading("Values") if differing else ()
    for each in differing[:most]:
        yield from wrapped(f"{each.name}: {each.reason}", "  ")
    yield from left_out(differing, most, "  ")

    yield from heading("Tables")
    checks = [name for name in ("wiring", "logic", "values") if getattr(result, name)]
    rows = [
        [each.table, each.outcome, *(spoken(getattr(each, name)) for name in checks)] for each in result.tables[:most]
    ]
    yield from table(["Table", "Outcome", *map(str.capitalize, checks)], rows, "  ")
    yield from left_out(result.tables, most, "  ")

    yield from heading("Not checked")
    notes = [*result.not_checked, *(f"{each.table}: {note}" for each in result.tables for note in each.not_checked)]
    if result.logic and result.logic.other_tables:
        notes.append(f"The code also writes {some(result.logic.other_tables)}, which ODI does not load.")
    for note in notes[:most]:
        yield from wrapped(note, "  - ")
    yield from left_out(notes, most, "  ")
    yield ""
    yield provenance(result.context, result.harvested_at)


def _logic(logic: LogicComparison, most: int | None) -> Iterator[Line]:
    for status, title in ((LogicStatus.DIFFERENT, "Differences in logic"), (LogicStatus.REVIEW, "To review")):
        found = [(own.table, each) for own in logic.tables for each in own.findings if each.status is status]
        yield from heading(title) if found else ()
        for name, finding in found[:most]:
            yield from _finding(name, finding, _LONGEST_TEXT if most else None)
        yield from left_out(found, most, "  ")
    yield from heading("Code that was not read") if logic.unread else ()
    for each in logic.unread[:most]:
        yield from wrapped(f"{each.place}: {each.reason}", "  ")
    yield from left_out(logic.unread, most, "  ")


def _finding(name: str, finding: LogicFinding, longest: int | None) -> Iterator[Line]:
    subject = f"{name}.{finding.column.upper()}" if finding.column else name
    yield ["  ", Styled(subject, "bold"), Styled(f"  {finding.place}".rstrip(), "dim")]
    yield from wrapped(finding.reason, "    ")
    for label, whole in (("ODI:", finding.odi), ("Databricks:", finding.databricks)):
        text = " ".join(whole.split()) or "(none)"
        if finding.odi or finding.databricks:
            cut = f"{text[:longest]}… (--all shows the rest)" if longest and len(text) > longest else text
            yield from wrapped(cut, Styled(f"    {label:<12}", "dim"))
    yield from wrapped(finding.example, Styled(f"    {'Differs if:':<12}", "dim"))
