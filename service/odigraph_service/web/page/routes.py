"""/page: the page's own requests. They change with it, so they are not part of the documented API."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from odigraph.api import Odigraph
from odigraph.gap_reasons import Reason
from odigraph.impact import Change
from odigraph.impact.changes_file import ProposedChange, parse_changes
from odigraph.impact.steps import job_steps
from odigraph.queries.gaps import GapCause, gap_causes
from odigraph.queries.lineage import Way
from odigraph.queries.lookup import find
from odigraph.queries.overview import Overview
from odigraph.stores.protocol import Snapshot
from odigraph.text import decode
from odigraph_service.web.page import answers, assessment
from odigraph_service.web.page.catalog import BrowseIndex, BrowseListing, BrowseSection, Facet
from odigraph_service.web.page.diagram import diagram
from odigraph_service.web.page.drawing import WireRow, wire_rows
from odigraph_service.web.page.entries import entries, results
from odigraph_service.web.page.evidence import evidence
from odigraph_service.web.page.explanation import document
from odigraph_service.web.page.samples import samples
from odigraph_service.web.page.selection import MAX_TABLES, View
from odigraph_service.web.responses import csv_response, json_response
from odigraph_service.web.rest import Depth, Format, Name, Target, Text, To
from odigraph_service.web.surveys import KeptSurveys, LastAnswer

Ids = Annotated[tuple[Text, ...], Query(max_length=MAX_TABLES)]
Rows = Annotated[int, Query(ge=1, le=answers.MAX_SHOWN)]


def page_routes(graph: Odigraph, surveys: KeptSurveys) -> APIRouter:
    router = APIRouter(prefix="/page", include_in_schema=False)
    catalog, busiest, causes = LastAnswer[BrowseIndex](), LastAnswer[Overview](), LastAnswer[list[GapCause]]()

    @router.get("/diagram")
    def get_diagram(
        name: Name,
        depth: Depth = None,
        direction: Way = Way.BOTH,
        up: Ids = (),
        down: Ids = (),
        opened: Annotated[Ids, Query(alias="open")] = (),
        whole: Ids = (),
        searches: Annotated[Ids, Query(alias="find")] = (),
        column: Text | None = None,
        indirect: bool = True,
        shaping: bool = False,
        output: Format = "json",
    ) -> Response:
        """Each `find` is the text to look for, an @, and the id of the table to look in."""
        texts = {table: text for text, _, table in (search.partition("@") for search in searches)}
        view = View(name, depth, direction, up, down, opened, whole, texts, column, indirect, shaping)
        drawn = graph.ask(diagram, view)
        if output == "json":
            return json_response(drawn)
        title = f"lineage-{drawn.subject.label}"
        return csv_response(title, wire_rows(drawn), WireRow._fields, truncated=drawn.truncated)

    @router.get("/overview")
    def get_overview() -> Response:
        def overview(snapshot: Snapshot) -> Overview:
            return busiest.get(snapshot.info, lambda: answers.overview_by_design(snapshot, surveys.overview(snapshot)))

        return json_response(graph.ask(overview))

    @router.get("/evidence")
    def get_evidence(source: Text, target: Text) -> Response:
        return json_response(graph.ask(evidence, source, target))

    @router.get("/entry")
    def get_entry(name: Name) -> Response:
        return json_response(graph.ask(lambda snapshot: entries(snapshot, [find(snapshot, name).id])[0]))

    @router.get("/profile")
    def get_profile(name: Name) -> Response:
        return json_response(graph.ask(answers.profile, name))

    @router.get("/search")
    def get_search(text: Text, limit: Rows, kind: Text | None = None) -> Response:
        return json_response(graph.ask(results, text, [kind] if kind else [], limit))

    @router.get("/browse")
    def get_browse(request: Request, limit: Rows, section: BrowseSection = BrowseSection.TABLES) -> Response:
        chosen = {facet: request.query_params[facet] for facet in Facet if facet in request.query_params}

        def listing(snapshot: Snapshot) -> BrowseListing:
            return catalog.get(snapshot.info, lambda: BrowseIndex(snapshot)).listing(snapshot, section, chosen, limit)

        return json_response(graph.ask(listing))

    @router.get("/gaps")
    def get_gaps(reason: Reason | None = None) -> Response:
        every = graph.ask(lambda snapshot: causes.get(snapshot.info, lambda: gap_causes(snapshot)))
        return json_response(answers.counted_causes(every, reason), list[answers.CountedCause])

    @router.get("/impact")
    def get_impact(name: Name, change: Change = Change.DROP, to: To = None) -> Response:
        return json_response(graph.ask(answers.worded_impact, name, change, to))

    @router.get("/steps")
    def get_steps(job: Text, name: Name, change: Change = Change.DROP, to: To = None) -> Response:
        return json_response(graph.ask(job_steps, job, name, change, to=to))

    @router.get("/explanation")
    def get_explanation(name: Name) -> Response:
        return json_response(graph.ask(document, name))

    @router.post("/changes")
    async def read_changes(request: Request) -> Response:
        return json_response(parse_changes(decode(await request.body()), "The file"), list[ProposedChange])

    @router.get("/assessment")
    def get_assessment(target: Target = None) -> Response:
        return json_response(assessment.summary(graph.ask(surveys.assessment, target)))

    @router.get("/assessment/listing")
    def get_listing(
        listing: Text, part: Text | None = None, label: Text | None = None, target: Target = None
    ) -> Response:
        return json_response(assessment.listing(graph.ask(surveys.assessment, target), listing, part, label))

    @router.get("/samples")
    def get_samples() -> Response:
        return json_response(graph.ask(lambda snapshot: samples(snapshot, surveys.overview(snapshot))))

    return router
