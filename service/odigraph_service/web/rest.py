"""/api/v1: the command line's questions, with its answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic import StringConstraints

from odigraph.api import Odigraph
from odigraph.assessment.answer import Assessment
from odigraph.assessment.cutting import cut
from odigraph.gap_reasons import Reason
from odigraph.impact import Change, Impact
from odigraph.impact.wording import AffectedRow, affected_rows, gap_rows
from odigraph.model import Attributes, Kind
from odigraph.queries.code_search import CodeMatch
from odigraph.queries.entities import Entity
from odigraph.queries.formats import field_names, to_json
from odigraph.queries.gaps import GapRecord, RankedGap
from odigraph.queries.lineage import Level, Lineage, Way
from odigraph.queries.overview import Overview
from odigraph.queries.records import FlowRecord, LineageRow, lineage_rows
from odigraph.queries.search import DEFAULT_LIMIT, NameMatch
from odigraph.queries.show import Related
from odigraph.register import Holder, Register
from odigraph_graphql.limits import DEFAULT_ITEMS, MAX_ITEMS, MAX_PAGE, MAX_SUBJECTS
from odigraph_service.web.responses import (
    ALSO_CSV,
    NAME_PROBLEMS,
    QUESTION_PROBLEMS,
    csv_response,
    download,
    json_response,
)
from odigraph_service.web.surveys import KeptSurveys, ReportFormat

MAX_NAME_LENGTH = 2_000

REPORT_TYPES = {"xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "html": "text/html"}
_REPORTS: dict[int | str, dict[str, Any]] = {200: {"content": {media: {} for media in REPORT_TYPES.values()}}}
_NAME = "An id, or the end of a name in any letter case. SERVER:NAME, KIND:NAME and SCENARIO@VERSION settle a tie."

Text = Annotated[str, StringConstraints(min_length=1, max_length=MAX_NAME_LENGTH)]
Name = Annotated[Text, Query(description=_NAME, examples=["STG.ORDERS"])]
Names = Annotated[
    list[Text], Query(max_length=MAX_SUBJECTS, description=f"{_NAME} Repeatable.", examples=[["STG.ORDERS"]])
]
To = Annotated[Text | None, Query(description="The new place, name or type.")]
Depth = Annotated[int | None, Query(ge=1, description="Stop this many hops away.")]
Limit = Annotated[int, Query(ge=1, le=MAX_ITEMS, description="Keep this many items. A cut answer says so.")]
Indirect = Annotated[bool, Query(description="Follow filters, joins, grouping and sorting too.")]
Target = Annotated[Text | None, Query(alias="for", description="Only what must move to deliver this table.")]
Format = Annotated[Literal["json", "csv"], Query(alias="format")]


@dataclass(frozen=True, slots=True)
class Part:
    """A column or a step."""

    id: str
    kind: Kind
    name: str
    attributes: Attributes


@dataclass(frozen=True, slots=True)
class Shown(Entity):
    """The core's Details for OpenAPI, which would take its named tuples for arrays."""

    attributes: Attributes
    columns: tuple[Part, ...]
    steps: tuple[Part, ...]
    related: tuple[Related, ...]
    flows: tuple[FlowRecord, ...]
    gaps: tuple[GapRecord, ...]


def rest_routes(graph: Odigraph, surveys: KeptSurveys) -> APIRouter:
    router = APIRouter(prefix="/api/v1", tags=["Questions"], responses=QUESTION_PROBLEMS)

    @router.get("/impact", response_model=Impact, responses=NAME_PROBLEMS | ALSO_CSV, summary="What breaks?")
    def impact(
        name: Names,
        change: Change = Change.DROP,
        to: To = None,
        depth: Depth = None,
        limit: Limit = DEFAULT_ITEMS,
        columns: Annotated[bool, Query(description="Look for stale columns too.")] = True,
        gaps: Annotated[bool, Query(description="In CSV, end with a row for each gap that could hide more.")] = False,
        output: Format = "json",
    ) -> Response:
        """What fails, is blocked or goes stale if something is dropped, moved, renamed or retyped."""
        answer = graph.impact(name, change, to=to, depth=depth, limit=limit, columns=columns)
        if output == "json":
            return json_response(answer, truncated=answer.truncated)
        title = f"impact-{change}-{answer.subjects[0].label}"
        rows = chain(affected_rows(answer), gap_rows(answer) if gaps else ())
        return csv_response(title, rows, AffectedRow._fields, truncated=answer.truncated)

    @router.get(
        "/lineage",
        response_model=Lineage | Register,
        responses=NAME_PROBLEMS | ALSO_CSV,
        summary="Where does data flow?",
    )
    def lineage(
        name: Names,
        direction: Way = Way.BOTH,
        level: Annotated[Level | None, Query(description="The default is column for a column, else table.")] = None,
        depth: Depth = None,
        limit: Limit = DEFAULT_ITEMS,
        indirect: Indirect = True,
        dormant: Annotated[bool, Query(description="Include old scenario versions and disabled steps.")] = False,
        output: Format = "json",
    ) -> Response:
        """Upstream and downstream of a dataset, column, schema or job. `limit` counts nodes in each direction.

        Downstream of a tag, such as `tag:personal`, it is the register of every place that holds that data.
        """
        answer = graph.lineage(
            name, direction, level=level, depth=depth, limit=limit, indirect=indirect, dormant=dormant
        )
        if output == "json":
            return json_response(answer, truncated=answer.truncated)
        if isinstance(answer, Register):
            title = f"register-{answer.subject.label}"
            return csv_response(title, answer.holders, field_names(Holder), truncated=answer.truncated)
        title = f"lineage-{answer.subject.label}"
        return csv_response(title, lineage_rows(answer), LineageRow._fields, truncated=answer.truncated)

    @router.get("/show", response_model=Shown, responses=NAME_PROBLEMS, summary="What is known about one thing?")
    def show(name: Name, limit: Limit = DEFAULT_ITEMS) -> Response:
        """Its attributes, columns or steps, neighbours and gaps. `limit` counts neighbours, flows and gaps apart."""
        whole = graph.show(name)
        kept = replace(whole, related=whole.related[:limit], flows=whole.flows[:limit], gaps=whole.gaps[:limit])
        return json_response(to_json(kept), truncated=kept != whole)

    @router.get("/search", response_model=list[NameMatch], responses=ALSO_CSV, summary="What has a name like this?")
    def search(
        text: Annotated[Text, Query(description="A part of a name, in any letter case.", examples=["order"])],
        kind: Annotated[tuple[Text, ...], Query(description="Such as table, column, job or mapping. Repeatable.")] = (),
        limit: Annotated[int, Query(ge=1, le=MAX_PAGE, description="List at most this many.")] = DEFAULT_LIMIT,
        output: Format = "json",
    ) -> Response:
        """Whole names come first, then the shortest, and columns last."""
        return _listing("search", NameMatch, graph.search(text, kind, limit + 1), limit, output)

    @router.get("/search/code", response_model=list[CodeMatch], responses=ALSO_CSV, summary="Which code says this?")
    def search_code(
        text: Annotated[Text, Query(description="A part of a line, in any letter case.", examples=["truncate"])],
        limit: Annotated[int, Query(ge=1, le=MAX_PAGE, description="List at most this many.")] = DEFAULT_LIMIT,
        output: Format = "json",
    ) -> Response:
        """Lines of Procedures, scenarios, mappings' expressions and stored code. Code that never runs comes last."""
        return _listing("search-code", CodeMatch, graph.search_code(text, limit + 1), limit, output)

    @router.get("/gaps", response_model=list[RankedGap], responses=ALSO_CSV, summary="What could not be traced?")
    def gaps(
        reason: Annotated[tuple[Reason, ...], Query(description="Only for these reasons. Repeatable.")] = (),
        limit: Limit = DEFAULT_ITEMS,
        output: Format = "json",
    ) -> Response:
        """Those that hide the most come first."""
        found = [gap for gap in graph.ask(surveys.gaps) if not reason or gap.reason in reason]
        return _listing("gaps", RankedGap, found, limit, output)

    @router.get("/overview", response_model=Overview, summary="What is in the graph?")
    def overview() -> Response:
        """Its size, coverage, gaps and busiest datasets."""
        return json_response(graph.ask(surveys.overview))

    @router.get("/assessment", response_model=Assessment, responses=NAME_PROBLEMS | _REPORTS, summary="What must move?")
    def assessment(
        target: Target = None,
        limit: Limit = DEFAULT_ITEMS,
        output: Annotated[Literal["json", ReportFormat], Query(alias="format")] = "json",
    ) -> Response:
        """The inventory, scores, findings and waves of a move to Databricks. `limit` counts each list of the JSON."""
        if output == "json":
            whole = graph.ask(surveys.assessment, target)
            kept = cut(whole, limit)
            return json_response(kept, truncated=kept != whole)
        return download(graph.ask(surveys.report, target, output), f"assessment.{output}", REPORT_TYPES[output])

    return router


def _listing(title: str, record: Any, found: Sequence[object], limit: int, output: str) -> Response:
    kept, truncated = list(found[:limit]), len(found) > limit
    if output == "json":
        return json_response(kept, list[record], truncated=truncated)
    return csv_response(title, kept, field_names(record), truncated=truncated)
