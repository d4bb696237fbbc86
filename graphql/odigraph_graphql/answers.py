"""The answers to impact, lineage and overview, which link back into the graph."""

from typing import Annotated, Any

import strawberry

from odigraph.gap_reasons import Reason
from odigraph.impact import answer
from odigraph.impact.answer import Cause, Change, Effect, MendAction, Relevance
from odigraph.impact.wording import reason, titled
from odigraph.model import Confidence, FlowType, Kind, Naming, Subtype
from odigraph.queries.lineage import Level, Way
from odigraph.register import Arrival
from odigraph_graphql.fields import Kinds, computed, linked, plain, resolved
from odigraph_graphql.nodes import Dataset, Gap, Job, Node, Step

CONTEXT = "The ODI context of the graph."
HARVESTED_AT = "When the graph was harvested, in ISO 8601."


@strawberry.type(description="How an answer refers to a node.")
class Entity:
    id: strawberry.ID = plain("The node's id.")
    kind: Kind = plain("What it is.")
    name: str = plain("SCHEMA.TABLE, SCHEMA.TABLE.COLUMN, or its name in ODI.")
    database: str | None = plain("The address of its database.")
    version: str | None = plain("A scenario's version.")
    node: Node = linked("The node, with all that it links to.", lambda entity: entity.id)


@strawberry.type(description="One piece of evidence: the target is affected because of the source.")
class Link:
    source: Entity = plain("What was affected first.")
    target: Entity = plain("What is affected by it.")
    cause: Cause = plain("Why.")
    job: Entity | None = plain("The job that shows it.")
    step: Step | None = linked("The step that shows it.", lambda link: link.step_id)
    line: int | None = plain("The line in the step's code.")
    on_source: bool = plain("Whether the line counts in the step's command on the source.")
    confidence: Confidence = plain("How it is known.")
    text: str = computed("The link in words.", lambda link: f"{titled(link.target)} {reason(link)}")


@strawberry.type(description="A place where a job names the subject.")
class Reference:
    target: Entity = plain("What it names.")
    operation: str = plain("What it does to it.")
    step: Step | None = linked("The step.", lambda reference: reference.step_id)
    line: int | None = plain("The line in the step's code.")
    on_source: bool = plain("Whether the line counts in the step's command on the source.")
    naming: Naming | None = plain("How it names it.")
    through: str | None = plain("The model or logical schema that it goes through.")
    dormant: bool = plain("Whether this code never runs.")
    mend: str | None = plain("What mends it, for a move or a rename.")


@strawberry.type(description="Something that a change affects.")
class Affected(Entity):
    effect: Effect = plain("The worst that happens to it.")
    distance: int = plain("The hops of the shortest way from the subject.")
    via: list[Link] = plain("The shortest chain of evidence for the effect.")
    via_omitted: int = plain("How many links are left out of the middle of a very long `via`.")
    also_via: list[list[Link]] = plain("For an emptied dataset, a chain for each other job that empties it.")
    confidence: Confidence = plain("That of the chain's weakest link.")
    owner: str | None = plain("From odigraph.toml.")
    notes: list[str] = plain("What else to know about it.")
    references: list[Reference] = plain("Where it names the subject.")
    masked_by: list[str] = plain("Jobs that create the subject again, after which this one may run green.")


@strawberry.type(description="One thing to do about a change.")
class Mend:
    action: MendAction = plain("The kind of work.")
    text: str = plain("What to do.")
    jobs: list[Entity] = plain("The jobs that it mends.")
    also_moves: list[str] = plain("The other datasets that it would move.")


@strawberry.type(description="A gap, as an answer lists it.")
class GapRecord:
    reason: Reason = plain("Why it could not be traced.")
    detail: str = plain("What exactly.")
    remedy: str = plain("How to close it.")
    place: str = plain("Its job, step and line, in words.")
    dormant: bool = plain("Whether its code never runs.")
    job: Job | None = linked("The job that it is in.", lambda gap: gap.job_id)
    step: Step | None = linked("The step that it is in.", lambda gap: gap.step_id)
    line: int | None = plain("The line in the step's code.")
    node: Gap = linked("The gap in the graph.", lambda gap: gap.id)


@strawberry.type(description="A gap that could hide more impact.")
class RelevantGap(GapRecord):
    relevance: Relevance = plain("Why it could.")


@strawberry.type(description="A gap, with how much it hides.")
class RankedGap(GapRecord):
    mentions: list[str] = plain("The datasets that the untraced code names.")
    hides: int = plain("How many datasets' lineage may be incomplete because of it.")


@strawberry.type(description="How many things of one kind suffer one effect.")
class Total:
    effect: Effect = plain("What happens to them.")
    kind: Kind = plain("What they are.")
    count: int = plain("How many.")


@strawberry.type(description="What one change does if it is made alone.")
class Verdict:
    name: str = plain("What changes.")
    change: Change = plain("What happens to it.")
    to: str | None = plain("The new place, name or type.")
    worst: Effect | None = plain("Null if it affects nothing that was traced.")
    worst_items: list[Entity] = plain("The nearest few with that effect.")
    totals: list[Total] = plain("How much it affects, without columns.")
    gaps: int = plain("How many pieces of untraced code name it.")


def _affected(
    root: answer.Impact,
    kinds: Kinds = None,
    effects: Annotated[list[Effect] | None, strawberry.argument(description="Only these effects.")] = None,
) -> Any:
    return [
        each for each in root.affected if (not kinds or each.kind in kinds) and (not effects or each.effect in effects)
    ]


@strawberry.type(description="What breaks.")
class Impact:
    subject: str = plain("The names of the subjects.")
    subjects: list[Entity] = plain("What changes.")
    change: Change = plain("What happens to it.")
    to: str | None = plain("The new place, name or type.")
    context: str | None = plain(CONTEXT)
    harvested_at: str = plain(HARVESTED_AT)
    affected: list[Affected] = resolved(_affected, "Worst first. The filters choose among the first `limit` items.")
    verdicts: list[Verdict] = plain("One for each name.")
    totals: list[Total] = plain("How much is affected, whatever the depth and the limit, without columns.")
    mends: list[Mend] = plain("What to do about it.")
    notes: list[str] = plain("What qualifies the answer.")
    gaps: list[RelevantGap] = plain("The gaps that could hide more impact.")
    other_gaps: int = plain("How many of the graph's gaps are not listed.")
    truncated: bool = plain("Whether `depth` or `limit` cut the answer short.")


@strawberry.type(description="A dataset or column that lineage reached.")
class LineageNode(Entity):
    distance: int = plain("Hops from the subject, negative upstream.")


@strawberry.type(description="A flow, or between datasets all of one step's flows.")
class LineageEdge:
    source: Node = linked("Where the data comes from.", lambda edge: edge.source)
    target: Node = linked("Where it goes.", lambda edge: edge.target)
    type: FlowType = plain("Whether a value moves.")
    subtype: Subtype | None = plain("How the source is used. Null between datasets.")
    job: Entity | None = plain("The job that causes it.")
    step: Step | None = linked("The step that causes it.", lambda edge: edge.step_id)
    line: int | None = plain("The line in the step's code.")
    expression: str | None = plain("The expression that uses the source.")
    confidence: Confidence = plain("How it is known.")


@strawberry.type(description="A scenario version that an answer leaves out.")
class ScenarioVersion:
    id: str = plain("The node's id.")
    name: str = plain("The scenario's name.")
    version: str | None = plain("Such as 001.")
    status: str | None = plain("called, run, latest or superseded.")


@strawberry.type(description="Where data comes from, and where it goes.")
class Lineage:
    subject: Entity = plain("Where the walk starts.")
    subjects: list[Entity] = plain("The subject, and the others that it starts from.")
    direction: Way = plain("Which way it went.")
    level: Level = plain("Whether it joins datasets or columns.")
    context: str | None = plain(CONTEXT)
    harvested_at: str = plain(HARVESTED_AT)
    nodes: list[LineageNode] = plain("Farthest upstream first.")
    edges: list[LineageEdge] = plain("The edges between them.")
    left_out_versions: list[ScenarioVersion] = plain("The superseded versions whose flows were not followed.")
    truncated: bool = plain("Whether `depth` or `limit` cut the answer short.")


@strawberry.type(description="A column or consumer that holds tagged data.")
class Holder:
    name: str = plain("The column's or consumer's name.")
    node: Node = linked("The node.", lambda holder: holder.id)
    type: str = plain("table, view, file, error table, or a consumer's own type.")
    arrives: Arrival = plain("By the way there that changes the value least.")
    owner: str | None = plain("From odigraph.toml.")
    origin: str = plain("The tagged column that the value comes from.")
    source: str | None = plain("The column just before this one.")
    job: str | None = plain("The job that brings it here.")
    step: str | None = plain("Its step.")
    line: int | None = plain("The line in the step's code.")
    confidence: Confidence = plain("That of the way's weakest link.")


@strawberry.type(description="Where a tag's data ends up.")
class Register:
    context: str | None = plain(CONTEXT)
    harvested_at: str = plain(HARVESTED_AT)
    holders: list[Holder] = plain("The tagged columns, and then the other places by name.")
    gaps: list[RelevantGap] = plain("The gaps that could carry the data further.")
    other_gaps: int = plain("How many of the graph's gaps are not listed.")
    unmatched: list[str] = plain("The tag's patterns that mark no column.")
    truncated: bool = plain("Whether `limit` cut the answer short.")


@strawberry.type(description="A line of code that holds the text searched for.")
class CodeMatch:
    job: Job = linked("The job.", lambda match: match.job_id)
    step: Step = linked("The step.", lambda match: match.step_id)
    part: str = plain("code, source_code, or sql where only the SQL after substitution has it.")
    line: int = plain("The line in that part.")
    text: str = plain("The line, shortened around the match.")
    dormant: bool = plain("Whether the code never runs.")


@strawberry.type(description="How many there are of something.")
class Count:
    name: str = computed("What is counted.", lambda pair: pair[0])
    count: int = computed("How many.", lambda pair: pair[1])


@strawberry.type(description="A dataset that many jobs use.")
class BusyDataset:
    dataset: Dataset = linked("The dataset.", lambda busy: busy.id)
    readers: int = plain("How many jobs read it.")
    writers: int = plain("How many jobs write it.")


@strawberry.type(description="The graph at a glance.")
class Overview:
    context: str | None = plain(CONTEXT)
    harvested_at: str = plain(HARVESTED_AT)
    counts: list[Count] = computed("Nodes by kind, and flows.", lambda found: found.counts.items())
    coverage: list[Count] = computed("Commands traced, irrelevant or with a gap.", lambda found: found.coverage.items())
    gaps: list[Count] = computed("Gaps by reason, commonest first.", lambda found: found.gaps.items())
    busiest: list[BusyDataset] = plain("The datasets that most jobs use. Dormant code does not count.")
    scenario_versions: list[Count] = computed(
        "Scenario versions by status.", lambda found: found.scenario_versions.items()
    )
