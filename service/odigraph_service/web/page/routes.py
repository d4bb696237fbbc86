"""/page: the page's own requests. They change with it, so they are not part of the documented API."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Response

from odigraph.api import Odigraph
from odigraph.impact import Change, Impact
from odigraph.impact.wording import reason
from odigraph_graphql.examples import examples
from odigraph_service.web.page import assessment
from odigraph_service.web.page.diagram import diagram
from odigraph_service.web.page.evidence import evidence
from odigraph_service.web.page.selection import MAX_TABLES, View
from odigraph_service.web.responses import json_response
from odigraph_service.web.rest import Depth, Name, Target, Text, To
from odigraph_service.web.surveys import KeptSurveys

MAX_SHOWN_AFFECTED = 5_000

Ids = Annotated[tuple[Text, ...], Query(max_length=MAX_TABLES)]


@dataclass(frozen=True, slots=True)
class WordedImpact:
    """`reasons` holds, for each affected item, the words for each link of its `via`."""

    impact: Impact
    reasons: dict[str, list[str]]


def page_routes(graph: Odigraph, surveys: KeptSurveys) -> APIRouter:
    router = APIRouter(prefix="/page", include_in_schema=False)

    @router.get("/diagram")
    def get_diagram(
        name: Name,
        depth: Depth = None,
        up: Ids = (),
        down: Ids = (),
        opened: Annotated[Ids, Query(alias="open")] = (),
        column: Text | None = None,
        indirect: bool = True,
    ) -> Response:
        return json_response(graph.ask(diagram, View(name, depth, up, down, opened, column, indirect)))

    @router.get("/evidence")
    def get_evidence(source: Text, target: Text) -> Response:
        return json_response(graph.ask(evidence, source, target))

    @router.get("/impact")
    def get_impact(name: Name, change: Change = Change.DROP, to: To = None) -> Response:
        answer = graph.impact(name, change, to=to, limit=MAX_SHOWN_AFFECTED)
        return json_response(WordedImpact(answer, {item.id: list(map(reason, item.via)) for item in answer.affected}))

    @router.get("/assessment")
    def get_assessment(target: Target = None) -> Response:
        return json_response(assessment.summary(graph.ask(surveys.assessment, target)))

    @router.get("/assessment/listing")
    def get_listing(
        listing: Text, part: Text | None = None, label: Text | None = None, target: Target = None
    ) -> Response:
        return json_response(assessment.listing(graph.ask(surveys.assessment, target), listing, part, label))

    @router.get("/examples")
    def get_examples() -> Response:
        return json_response([example._asdict() for example in examples()])

    return router
