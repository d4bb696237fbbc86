"""Tries a data dictionary as a harvest would, reading only counts."""

import sqlalchemy as sa

from odigraph_loaders.reading.connections.schema import account_of
from odigraph_loaders.reading.connections.urls import Target
from odigraph_loaders.reading.live.check import DatabaseCheck, SchemaCheck, check_database, count_rows
from odigraph_loaders.sources.data_dictionary.queries import VIEWS, readable_owners


def check_dictionary(server: str, target: Target) -> DatabaseCheck:
    return check_database(target, lambda connection: [_check_views(connection, server, target)], server)


def _check_views(connection: sa.Connection, server: str, target: Target) -> SchemaCheck:
    owners, complete = readable_owners(connection, target)
    result = SchemaCheck(server, sorted(owners))
    # An IN list holds at most 1,000 names, unless they are pairs.
    chosen = sa.tuple_(sa.literal_column("1"), sa.column("owner")).in_([(1, owner) for owner in sorted(owners)])
    for view in VIEWS:
        name = f"{'dba' if complete else 'all'}_{view}"
        count = count_rows(connection, sa.select(sa.column("owner")).select_from(sa.table(name)).where(chosen))
        if count is not None:
            result.rows[name.upper()] = count
        if count is None or not complete:
            result.missing.append(f"DBA_{view.upper()}")
    if result.missing:
        result.grants = [f"GRANT SELECT_CATALOG_ROLE TO {account_of(connection)};"]
    return result
