"""Where data lives, and what runs jobs."""

from typing import Annotated

from odigraph.model.fields import About, Text
from odigraph.model.nodes import Node
from odigraph.model.terms import Kind


class ContextNode(Node, frozen=True, kw_only=True, tag="context"):
    """An environment, such as production. It is named by its code."""

    kind = Kind.CONTEXT
    code: Annotated[str | None, About("Its code.", Text.NAME)] = None
    default: Annotated[bool, About("It is the repository's default.")] = False


class DataServerNode(Node, frozen=True, kw_only=True, tag="data_server"):
    """A connection to a database or a file system."""

    kind = Kind.DATA_SERVER
    technology: Annotated[str | None, About("Such as `ORACLE`.", Text.NAME)] = None
    database: Annotated[
        str | None,
        About(
            "The database's address, such as `oracle://host:1521/service`, or `file`. Absent without topology.",
            Text.NAME,
        ),
    ] = None
    driver: Annotated[str | None, About("Its JDBC driver.", Text.NAME)] = None
    url: Annotated[str | None, About("Its JDBC URL, without passwords.", Text.PHRASE)] = None
    user: Annotated[str | None, About("The login.", Text.NAME)] = None
    link: Annotated[str | None, About("The database link by which other servers reach it.", Text.NAME)] = None


class SchemaNode(Node, frozen=True, kw_only=True):
    """A schema, by its physical or its logical name."""

    technology: Annotated[str | None, About("Such as `ORACLE`.", Text.NAME)] = None
    database: Annotated[
        str | None, About("The database's address. For a logical schema, that in the chosen context.", Text.NAME)
    ] = None
    schema: Annotated[
        str | None,
        About("The schema that holds the data. For a logical schema, that in the chosen context.", Text.NAME),
    ] = None


class PhysicalSchemaNode(SchemaNode, frozen=True, kw_only=True, tag="physical_schema"):
    """A schema or directory on a data server, named `SERVER.SCHEMA` or `SERVER.CATALOG.SCHEMA`."""

    kind = Kind.PHYSICAL_SCHEMA
    work_schema: Annotated[str | None, About("The schema that holds work tables.", Text.NAME)] = None


class LogicalSchemaNode(SchemaNode, frozen=True, tag="logical_schema"):
    """The name by which jobs know a schema."""

    kind = Kind.LOGICAL_SCHEMA


class AgentNode(Node, frozen=True, kw_only=True, tag="agent"):
    """A process that runs jobs."""

    kind = Kind.AGENT
    host: Annotated[str | None, About("Where it runs.", Text.NAME)] = None
    port: Annotated[int | None, About("Where it listens.")] = None
    physical_agent: Annotated[
        str | None, About("For a logical agent, the one that the chosen context gives it.", Text.NAME)
    ] = None
    max_sessions: Annotated[int | None, About("How many sessions it runs at once.")] = None
    placeholder: Annotated[bool, About("Only a schedule names it.")] = False
