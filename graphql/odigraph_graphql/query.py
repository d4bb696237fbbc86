"""Where a query starts."""

from typing import Annotated, Any

import strawberry

from odigraph import model
from odigraph.errors import InputError, NameLookupError
from odigraph.gap_reasons import Reason
from odigraph.impact import Change, impact
from odigraph.model import JOB_KINDS, Kind, node_type
from odigraph.queries.code_search import search_code
from odigraph.queries.lineage import Level, Way, lineage
from odigraph.queries.lookup import find
from odigraph.queries.search import DEFAULT_LIMIT, search
from odigraph.register import register
from odigraph.wording import spoken
from odigraph_graphql.answers import CodeMatch, Impact, Lineage, Overview, RankedGap, Register
from odigraph_graphql.assessment import Assessment
from odigraph_graphql.explanations import Explanation, resolve_explanation
from odigraph_graphql.fields import Kinds, resolved
from odigraph_graphql.limits import DEFAULT_ITEMS, DEFAULT_PAGE, MAX_ITEMS, MAX_PAGE, MAX_SUBJECTS, check_range
from odigraph_graphql.nodes import Column, Dataset, Job, Node, Schedule
from odigraph_graphql.paging import After, First, Page, page
from odigraph_graphql.plans import Recovery, Ticket, resolve_recovery, resolve_ticket
from odigraph_graphql.reading import Info
from odigraph_graphql.topology import Agent, Consumer, Context, DataServer, LogicalSchema, Tag

argument = strawberry.argument

Name = Annotated[str, argument(description="An id, or the end of a name in any letter case.")]
Depth = Annotated[int | None, argument(description="Stop this many hops away.")]
Limit = Annotated[int, argument(description=f"Keep this many items, at most {MAX_ITEMS:,}.")]


def _one(description: str, word: str, record_type: type[model.Node]) -> Any:
    def resolve(info: Info, name: Name) -> Any:
        snapshot = info.context.snapshot
        try:
            node = find(snapshot, name)
            if isinstance(node, record_type):
                return node
            failure = NameLookupError(f"'{name}' is not a {word}: its kind is {spoken(node.kind)}.")
        except NameLookupError as error:
            failure = error
        # The field says which kind is meant, which settles a tie with something of another kind.
        try:
            return find(snapshot, f"{word}:{name}")
        except NameLookupError:
            raise failure from None

    return resolved(resolve, description)


def _every(description: str, record_type: type[model.Node]) -> Any:
    def resolve(info: Info, first: First = DEFAULT_PAGE, after: After = None) -> Any:
        return page(info.context, list(info.context.snapshot.scan_nodes(record_type)), first, after)

    return resolved(resolve, description)


def _node(info: Info, name: Name) -> Any:
    return find(info.context.snapshot, name)


def _search(
    info: Info,
    text: Annotated[str, argument(description="A part of a name, in any letter case.")],
    kinds: Kinds = None,
    limit: Annotated[int, argument(description=f"How many, at most {MAX_PAGE:,}.")] = DEFAULT_LIMIT,
) -> Any:
    found = search(info.context.snapshot, text, kinds or (), check_range("limit", limit, MAX_PAGE))
    info.context.spend(len(found))
    return info.context.node.load_many(entity.id for entity in found)


def _subjects(name: str, also: list[str] | None) -> list[str]:
    names = [name, *(also or ())]
    check_range("also", len(names), MAX_SUBJECTS)
    return names


def _impact(
    info: Info,
    name: Name,
    also: Annotated[list[str] | None, argument(description="Other things that change at the same time.")] = None,
    change: Annotated[Change, argument(description="What happens to it.")] = Change.DROP,
    to: Annotated[str | None, argument(description="The new place, name or type.")] = None,
    depth: Depth = None,
    limit: Limit = DEFAULT_ITEMS,
    columns: Annotated[bool, argument(description="Look for stale columns too.")] = True,
) -> Any:
    names = _subjects(name, also)
    check_range("limit", limit, MAX_ITEMS)
    answer = info.context.ask(impact, names, change, to=to, depth=depth, limit=limit, columns=columns)
    info.context.spend(len(answer.affected))
    return answer


def _lineage(
    info: Info,
    name: Name,
    also: Annotated[list[str] | None, argument(description="Other things to start from.")] = None,
    direction: Annotated[Way, argument(description="Which way to go.")] = Way.BOTH,
    level: Annotated[Level | None, argument(description="The default is COLUMN for a column, else TABLE.")] = None,
    depth: Depth = None,
    limit: Limit = DEFAULT_ITEMS,
    indirect: Annotated[bool, argument(description="Follow filters, joins, grouping and sorting too.")] = True,
    dormant: Annotated[bool, argument(description="Include old scenario versions and disabled steps.")] = False,
) -> Any:
    check_range("limit", limit, MAX_ITEMS)
    answer = info.context.ask(
        lineage,
        _subjects(name, also),
        direction,
        level=level,
        depth=depth,
        limit=limit,
        indirect=indirect,
        dormant=dormant,
    )
    info.context.spend(max(len(answer.nodes), len(answer.edges)))
    return answer


def _register(
    info: Info, tag: Annotated[str, argument(description="Such as personal.")], limit: Limit = DEFAULT_ITEMS
) -> Any:
    name = f"{Kind.TAG}:{tag.removeprefix(f'{Kind.TAG}:')}"
    answer = info.context.ask(register, name, limit=check_range("limit", limit, MAX_ITEMS))
    info.context.spend(len(answer.holders))
    return answer


def _search_code(
    info: Info,
    text: Annotated[str, argument(description="A part of a line of code, in any letter case.")],
    limit: Annotated[int, argument(description=f"How many, at most {MAX_PAGE:,}.")] = DEFAULT_LIMIT,
) -> Any:
    found = info.context.ask(search_code, text, check_range("limit", limit, MAX_PAGE))
    info.context.spend(len(found))
    return found


def _jobs(info: Info, kinds: Kinds = None, first: First = DEFAULT_PAGE, after: After = None) -> Any:
    if others := set(kinds or ()) - JOB_KINDS:
        raise InputError(f"{min(others).name} is not a kind of job.")
    return page(info.context, list(info.context.snapshot.scan_nodes(*map(node_type, kinds or JOB_KINDS))), first, after)


def _gaps(
    info: Info,
    reasons: Annotated[list[Reason] | None, argument(description="Only for these reasons.")] = None,
    first: First = DEFAULT_PAGE,
    after: After = None,
) -> Any:
    every = info.context.surveys.gaps(info.context.snapshot)
    return page(info.context, [gap for gap in every if not reasons or gap.reason in reasons], first, after)


def _overview(info: Info) -> Any:
    return info.context.surveys.overview(info.context.snapshot)


def _assessment(
    info: Info,
    target: Annotated[
        str | None, argument(name="for", description="Only what must move to deliver this table.")
    ] = None,
) -> Any:
    return info.context.surveys.assessment(info.context.snapshot, target)


@strawberry.type(description="Every question. One request is answered from one whole graph.")
class Query:
    impact: Impact = resolved(_impact, "What breaks if something is dropped, moved or changed.")
    ticket: Ticket = resolved(resolve_ticket, "A verdict for each of several changes, and the work in order.")
    recover: Recovery = resolved(resolve_recovery, "What to hold and to run again after a job has failed.")
    explain: Explanation = resolved(resolve_explanation, "How a figure is derived, or how a table is filled.")
    lineage: Lineage = resolved(_lineage, "Where data comes from, and where it goes.")
    search: list[Node] = resolved(_search, "The best matches for a part of a name.")
    search_code: list[CodeMatch] = resolved(_search_code, "The lines of code that hold a text.")
    register: Register = resolved(_register, "Every place where a tag's data ends up.")
    overview: Overview = resolved(_overview, "Size, coverage, gaps and the busiest datasets.")
    gaps: Page[RankedGap] = resolved(_gaps, "What could not be traced, most harmful first.")
    assessment: Assessment = resolved(_assessment, "What a move to Databricks takes.")
    node: Node = resolved(_node, "Anything, by its name or id.")
    dataset: Dataset = _one("A table, view or file.", "dataset", model.DatasetNode)
    column: Column = _one("A column.", "column", model.ColumnNode)
    job: Job = _one("A job. SCENARIO@VERSION picks a version.", "job", model.JobNode)
    datasets: Page[Dataset] = _every("All datasets.", model.DatasetNode)
    jobs: Page[Job] = resolved(_jobs, "All jobs.")
    schedules: Page[Schedule] = _every("All schedules.", model.ScheduleNode)
    consumers: Page[Consumer] = _every("All declared consumers.", model.ConsumerNode)
    tags: Page[Tag] = _every("All tags.", model.TagNode)
    data_servers: Page[DataServer] = _every("All data servers.", model.DataServerNode)
    logical_schemas: Page[LogicalSchema] = _every("All logical schemas.", model.LogicalSchemaNode)
    contexts: Page[Context] = _every("All contexts.", model.ContextNode)
    agents: Page[Agent] = _every("All agents.", model.AgentNode)
