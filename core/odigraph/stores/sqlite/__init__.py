"""The embedded store: one SQLite file."""

from odigraph.stores.sqlite.store import SqliteStore

__all__ = ["SqliteStore"]
