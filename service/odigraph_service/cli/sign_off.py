"""The part of `odigraph compare unity` that goes beyond wiring."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from odigraph.api import Odigraph
from odigraph.assessment.settings import read_settings
from odigraph.comparison import NameRules, UnityLineage
from odigraph.comparison.logic import LogicFinding
from odigraph.config import Config
from odigraph_service.bundle.conversion import ConversionRequest
from odigraph_service.bundle.selection import UnitChoice
from odigraph_service.cli.output import print_csv, print_json, print_lines, print_message
from odigraph_service.cli.sign_off_text import sign_off_lines
from odigraph_service.output_files import output_file
from odigraph_service.proof.checks import prove
from odigraph_service.proof.code_files import read_code
from odigraph_service.proof.sign_off import SignOff
from odigraph_service.reconciliation.verdicts import reconcile
from odigraph_service.reports.page import render

_TABLE_FIELDS = ("table", "outcome", "wiring", "logic", "values")


def request(
    settings: Config,
    rules: NameRules,
    wave: int | None,
    jobs: Sequence[str],
    catalog: str | None,
    *,
    from_scenarios: bool,
) -> ConversionRequest:
    return ConversionRequest(
        "odi", UnitChoice(wave, None, jobs), rules, catalog, from_scenarios, read_settings(settings.assess)
    )


def report(
    graph: Odigraph, asked: ConversionRequest, lineage: UnityLineage | None, sql: Sequence[Path], values: Path | None
) -> SignOff:
    return graph.ask(prove, asked, read_code(sql) if sql else None, lineage, reconcile(values) if values else None)


def show(result: SignOff, asked: ConversionRequest, html: Path | None, output: str, *, everything: bool) -> None:
    for warning in result.wiring.warnings if result.wiring else ():
        print_message(f"Warning: {warning}")
    if html:
        wave, _, jobs = asked.choice
        subject = f"wave {wave}" if wave is not None else ", ".join(jobs) or "the migration"
        with output_file(html) as file:
            file.write(render("sign_off.html", result=result, subject=subject).encode())
        print_message(f"Wrote {html}.")
    if output == "json":
        print_json(result)
    elif output == "csv":
        print_csv(_rows(result), [*_TABLE_FIELDS, "not_checked", *LogicFinding._fields])
    else:
        print_lines(sign_off_lines(result, everything=everything))


def _rows(result: SignOff) -> Iterator[dict[str, object]]:
    """One for each finding on logic, and one for a table that has none."""
    findings = {each.id: each.findings for each in result.logic.tables} if result.logic else {}
    for table in result.tables:
        own = {name: getattr(table, name) for name in _TABLE_FIELDS} | {"not_checked": " ".join(table.not_checked)}
        rows = [each._asdict() for each in findings.get(table.id, ())] or [dict.fromkeys(LogicFinding._fields)]
        yield from (own | row for row in rows)
