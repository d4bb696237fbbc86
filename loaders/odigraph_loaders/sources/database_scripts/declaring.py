"""Makes the scripts' links, synonyms and table names known to the catalog."""

import re
from collections.abc import Callable, Container, Iterable, Sequence
from functools import partial

from odigraph.sql_spelling import ANY_QUOTED_NAME, code_only
from odigraph_loaders.failures import contained
from odigraph_loaders.resolving.addresses import oracle_address
from odigraph_loaders.resolving.catalog import PUBLIC, Catalog, DatabaseLink, Synonym
from odigraph_loaders.sources.database_scripts.rivals import LocatedObject, precedence
from odigraph_loaders.sources.database_scripts.triggers import Triggers
from odigraph_loaders.trace import Gap, Table

_LINK_USER = re.compile(rf"\bconnect\s+to\s+({ANY_QUOTED_NAME}|[\w$#]+)", re.IGNORECASE)
"""Finds `crm` in `CREATE DATABASE LINK l CONNECT TO crm IDENTIFIED BY ...`."""


def of_kind(objects: Iterable[LocatedObject], *kinds: str) -> list[LocatedObject]:
    return [item for item in objects if item.entry.kind in kinds]


def declare_names(
    objects: Sequence[LocatedObject],
    catalog: Catalog,
    aliased: Container[str],
    report: Callable[[LocatedObject, Gap], None],
) -> None:
    """A link that odigraph.toml names, and so is `aliased`, keeps that meaning."""
    for item in of_kind(objects, "link") + sorted(
        of_kind(objects, "synonym"), key=lambda item: precedence(item.script)
    ):
        with contained(f"line {item.entry.line} of {item.file}", partial(report, item)):
            if item.entry.kind == "link":
                _declare_link(item, catalog, aliased)
            else:
                _declare_synonym(item, catalog)
    for item in of_kind(objects, "table", "view"):
        # Without topology, CREATE TABLE t makes a table of its own, and does not define another schema's T again.
        if not (item.location.place.server or item.location.place.schema or "&" in item.entry.name.name):
            catalog.declare_table(Table(*item.key, ignores_case=item.location.place.rules.case == "ignored"), None)


def _declare_link(item: LocatedObject, catalog: Catalog, aliased: Container[str]) -> None:
    databases = {server.database() for server in catalog.topology.servers.values()}
    for name, target in item.traced()[0].objects.links.items():
        address, user = oracle_address(target), _LINK_USER.search(code_only(item.entry.text))
        # A TNS alias names no host, so it means something only if a data server uses it too.
        is_known = address is not None and (address.server in databases or "/" in address.server[len("oracle://") :])
        if address and is_known and name not in aliased:
            login = item.location.place.rules.fold(user[1]) if user else item.location.place.schema
            catalog.declare_link(item.key[0], name, DatabaseLink(address.server, login or None))


def _declare_synonym(item: LocatedObject, catalog: Catalog) -> None:
    database, schema, _ = item.key
    for name, target in item.traced()[0].objects.synonyms.items():
        # One whose schema is not known serves any login, as a public one does.
        catalog.synonyms[database, name.schema or schema or PUBLIC, name.name] = Synonym(target, schema)


def intercept_views(triggers: Triggers, catalog: Catalog) -> None:
    """A trigger on a view runs instead of the DML."""
    for view, own in triggers.items():
        if bases := catalog.views.get(view):
            catalog.views[view] = bases._replace(intercepted=frozenset().union(*(trigger.events for trigger in own)))
