"""[[openlineage.databases]] in odigraph.toml: how the user's catalog names each database."""

from dataclasses import dataclass

from odigraph.config import Section
from odigraph.model import DatasetNode
from odigraph.names import fits
from odigraph.openlineage_names import NAMESPACE_RULE, is_valid_namespace
from odigraph_service.openlineage.presets import Case


@dataclass(frozen=True, slots=True)
class DatabaseSettings:
    match: str = "*"
    """A pattern of a data server's name, or of a database's address."""
    namespace: str | None = None
    platform_instance: str | None = None
    database: str | None = None
    """The part of a name before its schema. An empty one leaves that part out."""
    service: str | None = None
    """OpenMetadata's name for the database service."""
    case: Case | None = None
    schemas: bool | None = None

    def covers(self, dataset: DatasetNode) -> bool:
        names = (dataset.database or "", *dataset.servers)
        return any(fits(name, self.match) for name in names)


def database_settings(section: Section) -> tuple[DatabaseSettings, ...]:
    return tuple(map(_database, section.allow("databases").sections("databases")))


def _database(section: Section) -> DatabaseSettings:
    section.allow("match", "namespace", "platform_instance", "database", "service", "case", "schemas")
    namespace, case, schemas = section.text("namespace"), section.text("case"), section.values.get("schemas")
    if namespace is not None and not is_valid_namespace(namespace):
        raise section.error("namespace", NAMESPACE_RULE)
    if case is not None and case.upper() not in Case.__members__:
        raise section.error("case", f"must be one of {', '.join(Case)}")
    if not isinstance(schemas, bool | None):
        raise section.error("schemas", "must be true or false, without quotes")
    return DatabaseSettings(
        section.required("match"),
        namespace,
        section.text("platform_instance"),
        section.text("database"),
        section.text("service"),
        Case[case.upper()] if case else None,
        schemas,
    )
