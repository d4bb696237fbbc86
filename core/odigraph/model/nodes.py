"""What every node has, and the nodes that are neither data, jobs nor topology."""

from typing import Annotated, ClassVar

from odigraph.gap_reasons import Reason
from odigraph.model.fields import About, Record, Text
from odigraph.model.terms import Kind

RunSettings = Annotated[
    dict[str, str],
    About(
        "The switches that change how it runs and not its lineage, such as commits and error limits, under "
        "ODI's own column names.",
        Text.NAME,
    ),
]


class Node(Record, frozen=True, tag_field="kind"):
    """Anything in the graph."""

    kind: ClassVar[Kind]
    _identity = ("kind", "id", "name")

    id: str
    name: str


class ProjectObjectNode(Node, frozen=True, kw_only=True):
    """An object that may stand in one of ODI's projects."""

    project: Annotated[str | None, About("Its ODI project.", Text.NAME)] = None
    folder: Annotated[str | None, About("The path of its folder in the project.", Text.NAME)] = None
    changed: Annotated[str | None, About("When it was last changed in ODI.", Text.NAME, compared=False)] = None
    description: Annotated[str | None, About("As written in ODI or in the database.")] = None
    settings: RunSettings = {}
    placeholder: Annotated[
        bool, About("It is referred to but was not harvested, such as a KM that only a mapping names.")
    ] = False


class ProjectNode(Node, frozen=True, kw_only=True, tag="project"):
    """An ODI project."""

    kind = Kind.PROJECT
    code: Annotated[str | None, About("Its code.", Text.NAME)] = None


class FolderNode(Node, frozen=True, kw_only=True, tag="folder"):
    """A folder of a project."""

    kind = Kind.FOLDER
    project: Annotated[str | None, About("Its ODI project.", Text.NAME)] = None
    folder: Annotated[str | None, About("The path above it.", Text.NAME)] = None


class ModelNode(Node, frozen=True, kw_only=True, tag="model"):
    """An ODI model."""

    kind = Kind.MODEL
    code: Annotated[str | None, About("Its code.", Text.NAME)] = None
    technology: Annotated[str | None, About("Such as `ORACLE`.", Text.NAME)] = None
    logical_schema: Annotated[str | None, About("Where its datastores are.", Text.NAME)] = None


class KmNode(ProjectObjectNode, frozen=True, kw_only=True, tag="km"):
    """A knowledge module."""

    kind = Kind.KM
    type: Annotated[str | None, About("`IKM`, `LKM`, `CKM`, `JKM`, `RKM`, `SKM` or `XKM`.", Text.NAME)] = None
    harvested: Annotated[bool, About("Its own export was read.")] = False
    seeded: Annotated[bool, About("It comes with ODI.")] = False
    encrypted: Annotated[bool, About("Its code is encrypted.")] = False
    created: Annotated[str | None, About("When it was made in ODI.", Text.NAME, compared=False)] = None
    tasks_changed: Annotated[
        str | None, About("When one of its tasks was last changed.", Text.NAME, compared=False)
    ] = None
    version: Annotated[str | None, About("The version that it states.", Text.NAME)] = None
    technology: Annotated[str | None, About("Its target technology.", Text.NAME)] = None
    source_technology: Annotated[str | None, About("Its source technology.", Text.NAME)] = None
    tasks: Annotated[int | None, About("How many tasks it has.")] = None
    options: Annotated[dict[str, str], About("Its options, with their defaults.", Text.OPTION)] = {}
    digest: Annotated[str | None, About("Equal for copies with the same code.", Text.NAME)] = None


class FunctionNode(ProjectObjectNode, frozen=True, kw_only=True, tag="function"):
    """A user function."""

    kind = Kind.FUNCTION
    syntax: Annotated[str | None, About("How it is called.", Text.PHRASE)] = None
    implementations: Annotated[dict[str, str], About("Its code, by technology.", Text.EXPRESSION)] = {}


class SequenceNode(ProjectObjectNode, frozen=True, kw_only=True, tag="sequence"):
    """An ODI sequence."""

    kind = Kind.SEQUENCE
    native_name: Annotated[str | None, About("The database's sequence that it stands for.", Text.NAME)] = None
    logical_schema: Annotated[str | None, About("Where that sequence, or its table, is.", Text.NAME)] = None
    increment: Annotated[int | None, About("Absent if it is 1.")] = None


class ScheduleNode(Node, frozen=True, kw_only=True, tag="schedule"):
    """When a job is started, by ODI or from outside."""

    kind = Kind.SCHEDULE
    source: Annotated[
        str | None, About("`odi`, `cron`, `script`, `scheduler` or `dbms_scheduler`.", Text.NAME, compared=False)
    ] = None
    active: Annotated[bool, About("It is switched on.")] = False
    when: Annotated[str | None, About("Its times.", Text.NAME)] = None
    runs_per_day: Annotated[int | float | None, About("How often it starts, on average.", compared=False)] = None
    quartz: Annotated[
        str | None, About("The same times as a Quartz cron expression, where one is exact.", Text.NAME, compared=False)
    ] = None
    context: Annotated[str | None, About("The context that it runs the job in.", Text.NAME)] = None
    agent: Annotated[str | None, About("The logical agent that runs the job.", Text.NAME)] = None
    values: Annotated[dict[str, str], About("The values that it gives variables.", Text.VALUE)] = {}
    file: Annotated[str | None, About("The file that holds it, if it is not ODI's.", Text.NAME, compared=False)] = None
    line: Annotated[int | None, About("Its line in that file.", compared=False)] = None


class ConsumerNode(Node, frozen=True, kw_only=True, tag="consumer"):
    """A report or another reader outside ODI, from odigraph.toml."""

    kind = Kind.CONSUMER
    owner: Annotated[str | None, About("Who to tell.", Text.NAME, compared=False)] = None
    type: Annotated[str | None, About("Such as `report`.", Text.NAME)] = None


class TagNode(Node, frozen=True, kw_only=True, tag="tag"):
    """A name for a set of columns, such as those with personal data, from odigraph.toml. It is in lower case."""

    kind = Kind.TAG
    patterns: Annotated[tuple[str, ...], About("The patterns that chose its columns.", Text.NAME)] = ()
    unmatched: Annotated[tuple[str, ...], About("Those of them that match no column.", Text.NAME)] = ()


class GapNode(Node, frozen=True, kw_only=True, tag="gap"):
    """Something that could not be traced. It is named after its reason."""

    kind = Kind.GAP
    reason: Annotated[Reason, About("Why it could not be traced.", Text.NAME)]
    detail: Annotated[str, About("What exactly.", Text.PHRASE)] = ""
    subject: Annotated[str | None, About("The variable, link or schema that a setting must name.", Text.PHRASE)] = None
    job: Annotated[str | None, About("The id of the job that it is in.", Text.NAME)] = None
    step: Annotated[str | None, About("The id of the step that it is in.", Text.NAME)] = None
    line: Annotated[int | None, About("The line in the step's code, or in the file.")] = None
    on_source: Annotated[bool, About("The line counts in the step's source command.")] = False
    file: Annotated[str | None, About("The input file, where it is in no job.", Text.NAME)] = None
