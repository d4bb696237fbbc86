"""The edges of the graph, one class for each relation."""

from typing import Annotated, ClassVar

from odigraph.model.fields import About, Record, Text
from odigraph.model.terms import Confidence, Naming, Operation, Relation


class Edge(Record, frozen=True, tag_field="relation"):
    """A link between two nodes. `step` is the id of the step that it stems from, where there is one."""

    relation: ClassVar[Relation]
    _identity = ("relation", "source", "target", "step")

    source: str
    target: str
    step: str | None = None

    @property
    def link(self) -> tuple[Relation, str, str, str | None]:
        """Returns what identifies the edge, without its attributes."""
        return self.relation, self.source, self.target, self.step


class ActionEdge(Edge, frozen=True, kw_only=True):
    """Something that a job does or uses."""

    variants: Annotated[
        tuple[int, ...], About("If only some of its job's `variants` have it, their positions.", compared=False)
    ] = ()


class StatementEdge(ActionEdge, frozen=True, kw_only=True):
    """What one statement of a step does."""

    order: Annotated[int | None, About("Its place within the step.", compared=False)] = None
    line: Annotated[int | None, About("The line in the step's code.", compared=False)] = None
    guarded: Annotated[bool, About("Its failure is swallowed.", compared=False)] = False
    block: Annotated[int | None, About("The number of the Oracle PL/SQL block that holds it.", compared=False)] = None
    dynamic: Annotated[bool, About("That block compiles without its target.", compared=False)] = False
    handler: Annotated[
        int | None, About("The number of the exception handler that swallows its run-time errors.", compared=False)
    ] = None


class AccessEdge(StatementEdge, frozen=True, kw_only=True):
    """A read or a write."""

    operation: Annotated[
        Operation,
        About(
            "`select`, `insert`, `update`, `merge`, `delete`, `truncate`, `create`, `drop`, `alter`, `rename` or "
            "`exchange`.",
            Text.NAME,
        ),
    ]
    on_source: Annotated[bool, About("The line counts in the step's source command.", compared=False)] = False
    columns: Annotated[tuple[str, ...], About("The columns that it names.", Text.NAME, compared=False)] = ()
    column_lines: Annotated[
        str | None,
        About(
            "The lines that name each of them, as in `4 3,7 -`, with a dash where only a star does.",
            Text.NAME,
            compared=False,
        ),
    ] = None
    any_column: Annotated[bool, About("It may use columns that are not listed.", compared=False)] = False
    clears: Annotated[bool, About("No old row is left.", compared=False)] = False
    naming: Annotated[
        Naming | None,
        About(
            "How the job names the dataset: `model`, `logical_schema`, `synonym` or `hard_coded`.",
            Text.NAME,
            compared=False,
        ),
    ] = None
    through: Annotated[str | None, About("That model, logical schema or synonym.", Text.NAME, compared=False)] = None
    confidence: Annotated[Confidence, About("How it is known.", Text.NAME, compared=False)]


class ReadEdge(AccessEdge, frozen=True, tag="reads"):
    """From a job or a table-based sequence to a dataset, or from a consumer to a dataset or a column."""

    relation = Relation.READS


class WriteEdge(AccessEdge, frozen=True, tag="writes"):
    """From a job or a table-based sequence to a dataset."""

    relation = Relation.WRITES


class RunEdge(StatementEdge, frozen=True, kw_only=True, tag="runs"):
    """From a job to a job that it runs, a variable that it refreshes, or the trigger of a table that it writes."""

    relation = Relation.RUNS
    asynchronous: Annotated[bool, About("The caller goes on without waiting.", compared=False)] = False
    enabled: Annotated[bool, About("Its step can run.", compared=False)] = False
    path: Annotated[
        str | None, About("`ok`, or `ko` where only a failure leads to the step.", Text.NAME, compared=False)
    ] = None
    options: Annotated[dict[str, str], About("The options that the step gives a Procedure.", Text.OPTION)] = {}
    skips: Annotated[
        tuple[str, ...], About("The Procedure's tasks that those options switch off.", Text.NAME, compared=False)
    ] = ()


class UseEdge(ActionEdge, frozen=True, kw_only=True, tag="uses"):
    """From a job to a variable, function, sequence, KM, reusable mapping or interface; from a model to a KM."""

    relation = Relation.USES
    options: Annotated[dict[str, str], About("The options that a KM is given.", Text.OPTION, compared=False)] = {}
    design: Annotated[str | None, About("The physical design that uses the KM.", Text.NAME, compared=False)] = None


class FeedEdge(Edge, frozen=True, kw_only=True, tag="feeds"):
    """From a dataset to a dataset, once for each step that has flows between them."""

    relation = Relation.FEEDS
    confidence: Annotated[Confidence, About("That of the surest of those flows.", Text.NAME)]
    direct: Annotated[bool, About("A value moves, and not only a filter or a join.")]


class GeneratedFromEdge(Edge, frozen=True, tag="generated_from"):
    """From a scenario to its design."""

    relation = Relation.GENERATED_FROM


class ScheduleEdge(Edge, frozen=True, tag="schedules"):
    """From a schedule to its job, or from an agent to a schedule."""

    relation = Relation.SCHEDULES


class ContainsEdge(Edge, frozen=True, tag="contains"):
    """Project → folder → job → step or gap; model → dataset → column; data server → physical schema; tag → column."""

    relation = Relation.CONTAINS


class MapsToEdge(Edge, frozen=True, kw_only=True, tag="maps_to"):
    """From a logical schema to a physical schema."""

    relation = Relation.MAPS_TO
    context: Annotated[str | None, About("The context in which it does.", Text.NAME)] = None


class MentionsEdge(Edge, frozen=True, tag="mentions"):
    """From a gap to a dataset that the untraced code names."""

    relation = Relation.MENTIONS
