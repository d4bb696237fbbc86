"""`odigraph publish unity`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

import odigraph
from odigraph.comparison import name_rules
from odigraph.config import load_config
from odigraph.errors import InputError, OdigraphError
from odigraph.queries.formats import to_json
from odigraph.queries.versions import left_out_in_words
from odigraph.stores import DEFAULT_STORE
from odigraph.wording import counted, listed
from odigraph_loaders.unity.files import read_lineage
from odigraph_service.cli.layout import heading, table, wrapped
from odigraph_service.cli.options import ConfigOption, JobsOption, ProjectsOption, ReportFormat, StoreOption
from odigraph_service.cli.output import Line, print_json, print_lines
from odigraph_service.cli.since import parse_since
from odigraph_service.cli.unity_options import LineageOption, MapOption, ProfileOption, SinceOption
from odigraph_service.unity.plan import DEFAULT_PREFIX, PlanOptions, PublishingPlan, plan

if TYPE_CHECKING:
    from odigraph_service.unity.publishing import PublishingResult

_MOST_PROBLEMS = 10


def command(
    maps: MapOption = None,
    files: LineageOption = None,
    since: SinceOption = None,
    projects: ProjectsOption = None,
    jobs: JobsOption = None,
    prefix: Annotated[str, typer.Option(metavar="NAME", help="Starts each object's name.")] = DEFAULT_PREFIX,
    apply: Annotated[bool, typer.Option("--apply", help="Make the changes.")] = False,
    prune: Annotated[bool, typer.Option("--prune", help="Delete what was published and is not in the plan.")] = False,
    profile: ProfileOption = None,
    config: ConfigOption = None,
    store: StoreOption = DEFAULT_STORE,
    output: ReportFormat = "text",
) -> None:
    """Register what still runs in ODI as external metadata and lineage, which the whole account can see. Without
    --apply it only prints the plan. With --lineage, tables that Databricks loads by now are left out.

    \b
    Examples:
      odigraph publish unity --map STG=main.bronze
      odigraph publish unity --lineage column_lineage.csv --apply --prune
    """
    if prune and (projects or jobs):
        raise InputError("--prune would delete what --project or --job leaves out. Use it without them.")
    rules = name_rules(maps or (), load_config(config).unity)
    lineage = read_lineage(*files, since=parse_since(since).date() if since else None) if files else None
    with odigraph.open(store) as graph:
        planned = graph.ask(plan, PlanOptions(rules, lineage, prefix, projects or (), jobs or ()))
    if output == "text":
        print_lines(_plan_lines(planned))
    outcome = _applied(planned, profile, prune=prune) if apply else None
    if output == "json":
        print_json(to_json(planned) | {"applied": outcome})
    else:
        print_lines(["", *_outcome_lines(outcome)])
    if outcome and outcome.problems:
        causes = "".join(f"\n  {problem}" for problem in outcome.problems[:_MOST_PROBLEMS])
        raise OdigraphError(
            f"Unity refused {counted(len(outcome.problems), 'change')}. A mapped table must exist there:"
            f" with --lineage, only those that the lineage has are used.{causes}"
        )


def _applied(planned: PublishingPlan, profile: str | None, *, prune: bool) -> "PublishingResult":
    # The SDK takes a second to import.
    from odigraph_loaders.unity.workspace import workspace
    from odigraph_service.unity.publishing import publish

    with workspace(profile) as client:
        return publish(client, planned, prune=prune)


def _plan_lines(planned: PublishingPlan) -> Iterator[Line]:
    objects, relationships = planned.objects, planned.relationships
    yield f"The plan has {counted(len(objects), 'external object')} and {counted(len(relationships), 'relationship')}."
    if planned.migrated:
        yield from wrapped(f"Left out, since Databricks loads them: {listed(planned.migrated, 10)}.")
    yield from left_out_in_words(planned.left_out_versions)
    if all(one.source.external and one.target.external for one in relationships):
        yield "None of them touches a table in Unity. Say which those are with --map."
    yield from heading("Objects")
    rows = [[one.name, one.system_type, one.entity_type, len(one.columns)] for one in objects]
    yield from table(["Name", "System", "Type", "Columns"], rows, "  ")
    yield from heading("Relationships")
    rows = [
        [one.source.name, one.target.name, len(one.columns), one.properties.get("jobs", "")] for one in relationships
    ]
    yield from table(["From", "To", "Columns", "Jobs"], rows, "  ")


def _outcome_lines(outcome: "PublishingResult | None") -> Iterator[Line]:
    if outcome is None:
        yield "Nothing was changed. --apply publishes this, and everyone in the Databricks account can then see it."
        return
    for label, counts in (("Objects", outcome.objects), ("Relationships", outcome.relationships)):
        yield f"{label}: {', '.join(f'{number:,} {change}' for change, number in sorted(counts.items())) or 'none'}."
    if outcome.objects["stale"] or outcome.relationships["stale"]:
        yield "Stale ones were published before and are not in this plan. --prune deletes them."
