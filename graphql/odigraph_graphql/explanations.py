"""A column's derivation, and a table's source-to-target specification."""

from typing import Annotated, Any

import strawberry

from odigraph.explain import answer, explain
from odigraph.model import FileLayout
from odigraph.queries import entities, gaps, versions
from odigraph_graphql.answers import CONTEXT, HARVESTED_AT, Entity, GapRecord, ScenarioVersion
from odigraph_graphql.declared import graphql_type
from odigraph_graphql.derived import DerivedTypes
from odigraph_graphql.limits import MAX_SUBJECTS, check_range
from odigraph_graphql.reading import Info

_ID = "The node's id."
_TYPE = "Such as NUMBER(12,2). Null where nothing describes it."
_PLACE = {
    "step": "The step, where it is not the load's own.",
    "line": "The line in the step's code.",
    "on_source": "Whether the line counts in the step's command on the source.",
    "sources": "The columns that it names.",
}

_types = DerivedTypes(
    {
        entities.Entity: Entity,
        gaps.GapRecord: GapRecord,
        versions.ScenarioVersion: ScenarioVersion,
        FileLayout: graphql_type(FileLayout),
    }
)
_types.add(answer.TypedColumn, "A column, or its dataset where it is not known.", id=_ID, name="In full.", type=_TYPE)
_types.add(
    answer.FormulaLine,
    "A formula. Each is followed by those that it names.",
    depth="How far in it is from the column's own formula.",
    name="What it computes, such as a variable or a component's attribute.",
    text="As written, uncut.",
    routine="The user function or stored code that holds it.",
    **_PLACE,
)
_types.add(
    answer.RowRule,
    "Something that decides which rows are loaded.",
    kind="What it is.",
    type="A join's or lookup's type, or a set's operator.",
    name="The component or part of the query that holds it.",
    text="As written, uncut.",
    note="What else decides its result.",
    formulas="Those that it names, unless they were given earlier.",
    **_PLACE,
)
_types.add(
    answer.FilledColumn,
    "How one load fills one column.",
    id=_ID,
    name="Its name.",
    type=_TYPE,
    nullable="Whether it takes nulls.",
    filling="Where its value comes from.",
    formulas="Outermost first.",
    sources="The columns that they name.",
    inserted="Whether a new row gets it.",
    updated="Whether an existing row gets it.",
    checked_not_null="Whether the load rejects a null.",
    history="Its part in a slowly changing dimension.",
)
_types.add(
    answer.Parameter,
    "An ODI variable or sequence that a formula or rule names.",
    id=_ID,
    name="Its name.",
    default="A variable's default.",
    query="What refreshes a variable.",
    native_name="A sequence's name in the database.",
)
_types.add(answer.SourceTable, "What a load reads.", table="The table or file.", layout="A file's.")
_types.add(
    answer.ExplainedLoad,
    "One statement, or one target of a mapping.",
    target="What it loads.",
    job="Null for flows that odigraph.toml declares.",
    step="The step's name.",
    step_id="The step's id.",
    line="The line in the step's code.",
    mode="What it does with the rows that are there.",
    emptied_first="Whether the job empties the target before it.",
    key="The update key.",
    checks="The controls that it runs.",
    columns="The target's columns.",
    rules="Its joins, filters and grouping.",
    sources="The tables and files that it reads.",
    parameters="Its variables and sequences.",
    scenarios="Those generated from the job that read and write the same columns.",
    notes="What qualifies it.",
)
_types.add(
    answer.Derivation,
    "A column's way back to its first sources.",
    column="The column.",
    type=_TYPE,
    loads="Nearest first, with only the columns that lead to this one.",
    first_sources="The columns that no traced load fills from anywhere else.",
    gaps="What could not be traced on the way.",
)
_types.add(
    answer.Constraint,
    "A key or condition of a table.",
    name="Its name.",
    type="Such as primary.",
    text="Its columns or its condition.",
    checked_in_flow="Whether flow control checks it.",
    checked_statically="Whether static control checks it.",
)
_types.add(
    answer.Specification,
    "All that fills one table or file.",
    target="The table or file.",
    description="As written in ODI or in the database.",
    layout="A file's.",
    constraints="Its keys and conditions.",
    columns="All its columns.",
    loads="Each lists every column, but for a delete.",
    gaps="Untraced code that may load it too.",
)
Explanation = _types.add(
    answer.Explanation,
    "Derivations of columns, and specifications of tables.",
    subjects="What was asked about.",
    context=CONTEXT,
    harvested_at=HARVESTED_AT,
    explained_at="When this answer was given.",
    derivations="One for each column.",
    specifications="One for each table, and for each target of a job.",
    gaps="Those of the named jobs that belong to none of the targets.",
    left_out_versions="The superseded scenario versions that load these too.",
)


def resolve_explanation(
    info: Info, names: Annotated[list[str], strawberry.argument(description="Columns, tags, tables, jobs or schemas.")]
) -> Any:
    check_range("names", len(names), MAX_SUBJECTS)
    found = info.context.ask(explain, names)
    parts: list[answer.Derivation | answer.Specification] = [*found.derivations, *found.specifications]
    info.context.spend(sum(len(load.columns) for part in parts for load in part.loads))
    return found
