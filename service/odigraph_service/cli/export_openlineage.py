"""`odigraph export openlineage`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Literal

import typer
from openlineage.client.transport.http import HttpTransport

import odigraph
from odigraph.config import load_config
from odigraph.errors import InputError, OdigraphError
from odigraph.openlineage_names import NAMESPACE_RULE, is_valid_namespace
from odigraph.queries.versions import left_out_in_words
from odigraph.stores import DEFAULT_STORE
from odigraph.wording import counted
from odigraph_service.cli.options import ConfigOption, JobsOption, ProjectsOption, ReportFormat, StoreOption
from odigraph_service.cli.output import print_json, print_lines, print_message, print_raw
from odigraph_service.openlineage.events import DEFAULT_NAMESPACE, EventOptions, events
from odigraph_service.openlineage.lines import event_lines, write_events
from odigraph_service.openlineage.marquez import ReadBack, read_back
from odigraph_service.openlineage.naming import ConsumerNaming
from odigraph_service.openlineage.presets import PRESETS, Case, Indirect
from odigraph_service.openlineage.sending import Delivery, connect, send
from odigraph_service.openlineage.settings import database_settings
from odigraph_service.openlineage.tasks import read_estate

_MOST_PROBLEMS = 5
_MOST_LISTED = 20


def command(
    file: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="One event to a line; - is stdout.")
    ] = None,
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="The consumer. Its token is OPENLINEAGE_API_KEY.")
    ] = None,
    consumer: Annotated[
        Literal["standard", "marquez", "datahub", "openmetadata"],
        typer.Option("--preset", case_sensitive=False, help="Suit the events to a consumer."),
    ] = "standard",
    case: Annotated[Case | None, typer.Option(case_sensitive=False, help="Of table and column names.")] = None,
    indirect: Annotated[
        Indirect | None, typer.Option(case_sensitive=False, help="Where filter and join columns go.")
    ] = None,
    static: Annotated[bool, typer.Option("--static", help="Job events, in place of run events.")] = False,
    include_sql: Annotated[bool, typer.Option("--include-sql", help="Add SQL text and expressions.")] = False,
    namespace: Annotated[str, typer.Option(metavar="NAME", help="Of the jobs.")] = DEFAULT_NAMESPACE,
    verify: Annotated[bool, typer.Option("--verify", help="Read the column edges back from Marquez.")] = False,
    projects: ProjectsOption = None,
    jobs: JobsOption = None,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    output: ReportFormat = "text",
) -> None:
    """Write or send OpenLineage events, one job for each target. With neither --output nor --url, they go where the
    OpenLineage client's own configuration says.

    \b
    Examples:
      odigraph export openlineage --output events.jsonl
      odigraph export openlineage --url http://localhost:5000 --preset marquez --project SALES
    """
    preset = PRESETS[consumer]
    if static and not preset.takes_job_events:
        raise InputError(f"--static cannot be used with --preset {consumer}, which takes only run events.")
    if verify and (consumer != "marquez" or not url or static):
        raise InputError("--verify needs --url and --preset marquez, and no --static.")
    if not is_valid_namespace(namespace):
        raise InputError(f"--namespace {NAMESPACE_RULE}.")
    preset = replace(preset, case=case or preset.case, indirect=indirect or preset.indirect)
    options = EventOptions(preset, namespace, static, include_sql, database_settings(load_config(config).openlineage))
    client = connect(url, preset.endpoint) if url or not file else None
    with odigraph.open(store) as graph:
        estate = graph.ask(read_estate, projects or (), jobs or ())
    for caution in ConsumerNaming(preset, options.databases).cautions(estate.datasets.values()):
        print_message(f"Warning: {caution}")

    summary: dict[str, object] = {"jobs": len(estate.tasks)}
    lines, to_stdout = [], file == Path("-")
    if to_stdout:
        print_raw(event_lines(events(estate, options)))
    elif file:
        written = write_events(events(estate, options), file)
        summary |= {"events": written, "file": str(file)}
        lines.append(f"Wrote {counted(written, 'event')} for {counted(len(estate.tasks), 'job')} to {file}.")
    delivery = send(client, events(estate, options)) if client else None
    if delivery:
        summary |= {name: getattr(delivery, name) for name in ("events", "arrived", "lost", "filtered", "problems")}
        filtered = f" The client's filters left out {delivery.filtered:,}." if delivery.filtered else ""
        lines.append(f"{delivery.arrived:,} of {counted(delivery.events, 'event')} arrived.{filtered}")
        summary["unresolved"] = unresolved = list(delivery.replies.unresolved)
        lines += _listed("The catalog could not resolve all of them. Ingest these, or correct their names:", unresolved)
    found = None
    if verify and client and isinstance(client.transport, HttpTransport) and delivery and not delivery.lost:
        found = read_back(client.transport, events(estate, options))
        summary["read_back"] = asdict(found)
        lines += _read_back_lines(found)
    if estate.left_out_versions:
        summary["left_out_versions"] = estate.left_out_versions
        lines += left_out_in_words(estate.left_out_versions)
    if to_stdout:
        for line in lines:
            print_message(line)
    elif output == "json":
        print_json(summary)
    else:
        print_lines(lines)
    if delivery and delivery.lost:
        raise OdigraphError(_loss(delivery))
    if delivery and delivery.replies.unresolved and not delivery.replies.edges:
        raise OdigraphError(
            "The catalog linked no tables at all. See [[openlineage.databases]] in docs/openlineage.md."
        )
    if found and (found.missing or found.unfinished_jobs):
        raise OdigraphError("Marquez does not show all that was sent.")


def _read_back_lines(found: ReadBack) -> list[str]:
    drawn, running = found.column_edges - len(found.missing), counted(len(found.unfinished_jobs), "job")
    return [
        f"Marquez draws {drawn:,} of {counted(found.column_edges, 'column edge')}, has"
        f" {running} left running, and lists {counted(found.namespaces, 'namespace')}.",
        *_listed("Missing:", found.missing),
        *_listed("Left running:", found.unfinished_jobs),
        *_listed(
            "It also draws these, from an earlier export or another producer, and never removes one:", found.others
        ),
    ]


def _listed(heading: str, items: list[str]) -> list[str]:
    rest = [f"  and {len(items) - _MOST_LISTED:,} more, which --format json lists"] if items[_MOST_LISTED:] else []
    return [heading, *(f"  {item}" for item in items[:_MOST_LISTED]), *rest] if items else []


def _loss(delivery: Delivery) -> str:
    causes = "".join(f"\n  {problem}" for problem in list(dict.fromkeys(delivery.problems))[:_MOST_PROBLEMS])
    return f"{counted(delivery.lost, 'event')} did not arrive. Sending them all again is safe.{causes}"
