"""The steps of a job. They form a tree through `parent`."""

from typing import Annotated, Literal

from odigraph.model.fields import About, Text
from odigraph.model.jobs import RunSummary
from odigraph.model.nodes import Node
from odigraph.model.terms import Kind

StepType = Literal["task", "call", "variable", "serial", "parallel", "case", "when", "else", "exception", "other"]
SqlDoubt = Literal["alternatives", "run_time", "assumed"]


class StepNode(Node, frozen=True, kw_only=True, tag="step"):
    """A step or task of a job, named as in ODI."""

    kind = Kind.STEP
    type: Annotated[
        StepType,
        About(
            "`task` (runs code), `call` (runs a job), `variable`, `serial`, `parallel`, `case`, `when`, `else`, "
            "`exception` or `other`.",
            Text.NAME,
        ),
    ]
    order: Annotated[int, About("Its place among its siblings.", compared=False)]
    parent: Annotated[str | None, About("The id of the step that holds it.", Text.NAME, compared=False)] = None
    branching: Annotated[
        bool,
        About(
            "`on_ok` and `on_ko` say what follows, as in a package or scenario, and a missing one ends the job. "
            "Otherwise the next sibling follows success."
        ),
    ] = False
    on_ok: Annotated[str | None, About("The id of the step that follows success.", Text.NAME, compared=False)] = None
    on_ko: Annotated[str | None, About("The id of the step that follows failure.", Text.NAME, compared=False)] = None
    on_error: Annotated[
        str | None,
        About(
            "The id of the step that runs when it fails: a load plan's exception step, or a scenario step's own "
            "cleanup tasks.",
            Text.NAME,
            compared=False,
        ),
    ] = None
    evaluates: Annotated[bool, About("It tests a variable, so `on_ok` and `on_ko` both follow a normal run.")] = False
    ignores_errors: Annotated[bool, About("The job goes on as if the step had succeeded.")] = False
    waits_for_all: Annotated[
        bool,
        About("A parallel step with the restart type `from failed children`: a failure does not stop its other steps."),
    ] = False
    max_errors: Annotated[int | None, About("How many children of a parallel step may fail before it does.")] = None
    raises: Annotated[bool, About("Its code fails on purpose, whatever the data.")] = False
    child_error_limit: Annotated[
        int | Literal["all"] | None,
        About(
            "It waits for jobs that were started asynchronously, and fails if this many of them do, or `all`.",
            Text.NAME,
        ),
    ] = None
    action: Annotated[
        str | None,
        About(
            "Of a variable step: `declare`, `set`, `refresh` or `evaluate`. Of a step on a model: `check`, "
            "`journalize` or `reverse`.",
            Text.NAME,
        ),
    ] = None
    variable: Annotated[
        str | None, About("The variable that it sets, refreshes or tests, as `PROJECT.NAME`.", Text.NAME)
    ] = None
    operator: Annotated[str | None, About("How it sets or compares that variable.", Text.NAME)] = None
    value: Annotated[str | None, About("What it sets the variable to, or compares it with.", Text.VALUE)] = None
    increment: Annotated[str | None, About("What it adds to the variable.")] = None
    values: Annotated[dict[str, str], About("The values that it gives variables.", Text.VALUE)] = {}
    refreshes: Annotated[
        tuple[str, ...], About("The variables that a load plan's step refreshes by their own queries.", Text.NAME)
    ] = ()
    retries: Annotated[int | None, About("How often a package's step is tried again.")] = None
    agent: Annotated[str | None, About("The agent that a load plan's step names.", Text.NAME)] = None
    disabled: Annotated[
        bool,
        About(
            "It is switched off, and so are the steps that it holds. A Procedure's task is disabled if options "
            "switch it off in every use, and by default."
        ),
    ] = False
    unreachable: Annotated[bool, About("No path leads to it, nor to the steps that it holds.")] = False
    pinned_context: Annotated[str | None, About("The context that it runs in, whichever was chosen.", Text.NAME)] = None
    technology: Annotated[str | None, About("What runs its command.", Text.NAME)] = None
    logical_schema: Annotated[str | None, About("Where its command runs.", Text.NAME)] = None
    code: Annotated[
        str | None,
        About(
            "Its command as written, except that `REDACTED` and `WITHHELD_1` stand for secrets. Lines in the "
            "evidence count in this.",
            Text.CODE,
            compared=False,
        ),
    ] = None
    source_technology: Annotated[str | None, About("What runs its command on the source.", Text.NAME)] = None
    source_logical_schema: Annotated[str | None, About("Where its command on the source runs.", Text.NAME)] = None
    source_code: Annotated[str | None, About("Its command on the source.", Text.SOURCE_CODE, compared=False)] = None
    sql: Annotated[str | None, About("The SQL after substitution.", Text.CODE, compared=False)] = None
    dialect: Annotated[str | None, About("The dialect of that SQL.", Text.NAME, compared=False)] = None
    source_sql: Annotated[
        str | None, About("The source's SQL after substitution.", Text.SOURCE_CODE, compared=False)
    ] = None
    source_dialect: Annotated[str | None, About("The dialect of that SQL.", Text.NAME, compared=False)] = None
    sql_doubt: Annotated[
        SqlDoubt | None,
        About(
            "Why that may not be what runs: `alternatives` (it lists several texts), `run_time` (a template makes"
            " a part) or `assumed` (a variable's default is written out).",
            Text.NAME,
            compared=False,
        ),
    ] = None
    sql_by_variant: Annotated[
        tuple[str, ...], About("`sql` for each of the job's `variants`, where they differ.", Text.CODE, compared=False)
    ] = ()
    source_sql_by_variant: Annotated[
        tuple[str, ...], About("`source_sql` for each of them.", Text.SOURCE_CODE, compared=False)
    ] = ()
    sql_doubt_by_variant: Annotated[
        tuple[str, ...], About("`sql_doubt` for each of them.", Text.NAME, compared=False)
    ] = ()
    logic: Annotated[
        str | None, About("Of a step that writes: its loads, packed in one string.", Text.LOGIC, compared=False)
    ] = None
    runs: Annotated[
        RunSummary | None, About("Of a scenario's step, where logs were harvested and it ran.", compared=False)
    ] = None
