"""Jobs, and the steps that they contain."""

from typing import Annotated

from odigraph.model.fields import About, Record, Text
from odigraph.model.nodes import ProjectObjectNode
from odigraph.model.terms import Kind, ScenarioStatus


class RunSummary(Record, frozen=True, kw_only=True):
    """How a job or a step ran, in the period of the harvested logs."""

    count: Annotated[int, About("How many times.")]
    failures: Annotated[int | None, About("How many of them failed.")] = None
    last: Annotated[str | None, About("When it last started.", Text.NAME)] = None
    last_success: Annotated[str | None, About("When it last ended well.", Text.NAME)] = None
    seconds: Annotated[float | None, About("How long a run takes, on average.")] = None
    rows: Annotated[int | None, About("How many rows a run moves, on average.")] = None
    without_caller: Annotated[int | None, About("Runs that no session or load plan started.")] = None


class SessionFailure(Record, frozen=True, kw_only=True):
    """A session that failed."""

    number: Annotated[str | None, About("Its number in ODI.", Text.NAME)] = None
    began: Annotated[str | None, About("When it began.", Text.NAME)] = None
    step: Annotated[str | None, About("The id of the step that failed.", Text.NAME)] = None


class JobNode(ProjectObjectNode, frozen=True, kw_only=True):
    """A job, named as in ODI or as in the database."""

    owner: Annotated[str | None, About("From odigraph.toml.", Text.NAME, compared=False)] = None
    runs: Annotated[RunSummary | None, About("Present where logs were harvested and it ran.", compared=False)] = None
    failed_sessions: Annotated[
        tuple[SessionFailure, ...], About("Its last 20 failures in the chosen context, newest first.", compared=False)
    ] = ()
    variants: Annotated[
        tuple[tuple[str, ...], ...],
        About(
            "Where callers' options or variables decide what it does: for each way, the ids of the steps that "
            "call it so.",
            Text.NAME,
            compared=False,
        ),
    ] = ()


class DesignKm(Record, frozen=True, kw_only=True):
    """A KM as a physical design uses it."""

    name: Annotated[str | None, About("The KM's name.", Text.NAME)] = None
    type: Annotated[str | None, About("Such as `IKM`.", Text.NAME)] = None
    options: Annotated[dict[str, str], About("The options that the design sets.", Text.OPTION)] = {}


class PhysicalDesign(Record, frozen=True, kw_only=True):
    """One way to run a mapping or an interface."""

    name: Annotated[str | None, About("Its name in ODI.", Text.NAME)] = None
    staging: Annotated[str | None, About("Its staging location.", Text.NAME)] = None
    kms: Annotated[tuple[DesignKm, ...], About("The KMs that it uses.")] = ()


class DiagramNode(JobNode, frozen=True, kw_only=True):
    """A job that is drawn as a data flow."""

    components: Annotated[dict[str, int], About("How many it has of each type.", Text.NAME)] = {}
    designs: Annotated[tuple[PhysicalDesign, ...], About("Its physical designs.")] = ()
    journal_sources: Annotated[
        tuple[str, ...],
        About(
            "The tables that it reads with `journalized data only`. In 12c the property's name is inferred.", Text.NAME
        ),
    ] = ()
    flow_control: Annotated[bool, About("Rows are checked before they are loaded.")] = False
    static_control: Annotated[bool, About("The target is checked after the load.")] = False
    recycles_errors: Annotated[bool, About("Rejected rows are tried again.")] = False


class MappingNode(DiagramNode, frozen=True, tag="mapping"):
    """A 12c or 14c mapping."""

    kind = Kind.MAPPING


class ReusableMappingNode(DiagramNode, frozen=True, tag="reusable_mapping"):
    """A mapping that other mappings include."""

    kind = Kind.REUSABLE_MAPPING


class InterfaceNode(DiagramNode, frozen=True, tag="interface"):
    """A 10g or 11g interface."""

    kind = Kind.INTERFACE


class ProcedureNode(JobNode, frozen=True, tag="procedure"):
    """An ODI Procedure."""

    kind = Kind.PROCEDURE


class PackageNode(JobNode, frozen=True, tag="package"):
    """An ODI package."""

    kind = Kind.PACKAGE


class LoadPlanNode(JobNode, frozen=True, tag="load_plan"):
    """A load plan."""

    kind = Kind.LOAD_PLAN


class ScenarioNode(JobNode, frozen=True, kw_only=True, tag="scenario"):
    """One version of a scenario."""

    kind = Kind.SCENARIO
    version: Annotated[str | None, About("Such as `001`.", Text.NAME)] = None
    latest: Annotated[bool, About("No version of it is later.", compared=False)] = False
    status: Annotated[
        ScenarioStatus | None,
        About(
            "`called` (a live job or an active schedule names it), `run` (it has recent runs), `latest` (the "
            "latest version, with no known caller) or `superseded`.",
            Text.NAME,
            compared=False,
        ),
    ] = None
    copy_of: Annotated[
        str | None, About("Another repository has other code as this version, under this id.", Text.NAME)
    ] = None
    origin_kind: Annotated[str | None, About("The kind of design that it was generated from.", Text.NAME)] = None
    defaults: Annotated[dict[str, str], About("The defaults of its own copies of variables.", Text.VALUE)] = {}
    datatypes: Annotated[dict[str, str], About("The datatypes of those variables.", Text.NAME)] = {}
    kept_variables: Annotated[
        tuple[str, ...], About("Those of them whose value ODI keeps for later sessions.", Text.NAME)
    ] = ()


class VariableNode(JobNode, frozen=True, kw_only=True, tag="variable"):
    """An ODI variable. Its refresh query is its one step."""

    kind = Kind.VARIABLE
    datatype: Annotated[str | None, About("Such as `alphanumeric`.", Text.NAME)] = None
    kept: Annotated[bool, About("ODI keeps its value for later sessions.")] = False
    default: Annotated[str | None, About("Its default value.", Text.VALUE)] = None


class DatabaseCodeNode(JobNode, frozen=True, kw_only=True):
    """A job that lives in a database, not in ODI."""

    database: Annotated[str | None, About("The database's address.", Text.NAME, compared=False)] = None
    file: Annotated[str | None, About("The script that defines it.", Text.NAME, compared=False)] = None
    type: Annotated[str | None, About("`trigger`, or `script` for a file that moves data itself.", Text.NAME)] = None


class ViewNode(DatabaseCodeNode, frozen=True, kw_only=True, tag="view"):
    """The query of a view: a job that reads its base tables and writes the dataset of the same name."""

    kind = Kind.VIEW
    materialized: Annotated[bool, About("It stores its rows.")] = False


class RoutineNode(DatabaseCodeNode, frozen=True, tag="routine"):
    """A stored procedure, function or trigger, or a script."""

    kind = Kind.ROUTINE
