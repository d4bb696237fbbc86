"""The core's enums, published under their members' names."""

import strawberry

from odigraph.assessment import answer as assessment
from odigraph.assessment.listings import Activity
from odigraph.explain.answer import Filling
from odigraph.gap_reasons import Reason
from odigraph.impact.answer import Cause, Change, Effect, MendAction, Relevance
from odigraph.impact.rollout import Stage
from odigraph.logic.form import LoadMode, RuleKind
from odigraph.model import Confidence, FlowType, History, Kind, Naming, Relation, Subtype
from odigraph.queries.lineage import Level, Way
from odigraph.register import Arrival

ENUMS = [
    strawberry.enum(Kind, description="What a node is."),
    strawberry.enum(Relation, description="What an edge stands for."),
    strawberry.enum(FlowType, description="DIRECT moves a value. INDIRECT shapes rows or chooses between values."),
    strawberry.enum(Subtype, description="OpenLineage's transformation subtypes."),
    strawberry.enum(Confidence, description="EXACT, INFERRED by a guess, OBSERVED in run logs, or DECLARED by a user."),
    strawberry.enum(Naming, description="How a job names a dataset, which decides what mends it."),
    strawberry.enum(Reason, description="Why something could not be traced."),
    strawberry.enum(Change, description="What happens to the subject."),
    strawberry.enum(Effect, description="What happens to an affected item, worst first."),
    strawberry.enum(Cause, description="Why a link's target is affected, given that its source is."),
    strawberry.enum(MendAction, description="The kind of work that a mend is."),
    strawberry.enum(Relevance, description="Why a gap could hide more impact, likeliest first."),
    strawberry.enum(Arrival, description="How much of a tagged value a place holds, most first."),
    strawberry.enum(Stage, description="The stages of carrying a ticket out, in order."),
    strawberry.enum(LoadMode, description="What a load does with the rows that its target has."),
    strawberry.enum(RuleKind, description="How something decides which rows are loaded."),
    strawberry.enum(History, description="A column's part in a slowly changing dimension."),
    strawberry.enum(Filling, description="Where a loaded column's value comes from."),
    strawberry.enum(Way, description="Which way lineage is followed."),
    strawberry.enum(Level, description="Whether lineage joins datasets or columns."),
    strawberry.enum(assessment.Level, name="Rating", description="A band of severity, complexity or criticality."),
    strawberry.enum(assessment.Readiness, description="How a unit can be moved to Databricks."),
    strawberry.enum(assessment.Risk, description="What could go wrong in moving a unit."),
    strawberry.enum(assessment.Topic, description="What a finding is about."),
    strawberry.enum(assessment.BridgeDirection, description="Which way a table is copied during the migration."),
    strawberry.enum(Activity, description="Whether the run logs show that a unit is in use."),
]
