"""The two stores, chosen by location."""

import os

from odigraph.stores.protocol import Store

DEFAULT_STORE = "odigraph.db"


def open_store(location: str | os.PathLike[str]) -> Store:
    """A URL is a Neo4j server and anything else an SQLite file. Only the chosen store's driver is imported."""
    location = os.fspath(location)
    if "://" in location:
        from odigraph.stores.neo4j import Neo4jStore

        return Neo4jStore(location)
    from odigraph.stores.sqlite import SqliteStore

    return SqliteStore(location)
