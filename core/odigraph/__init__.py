"""Column-level lineage and impact analysis for Oracle Data Integrator."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from odigraph.api import Odigraph


def open(store: str | os.PathLike[str] | None = None) -> "Odigraph":
    """`store` is an SQLite file or a neo4j:// address. The default is ODIGRAPH_STORE, or else odigraph.db."""
    # Imported here, because every harvest worker imports this package and needs none of the analyses.
    from odigraph.api import Odigraph
    from odigraph.stores import DEFAULT_STORE, open_store

    return Odigraph(open_store(store or os.environ.get("ODIGRAPH_STORE") or DEFAULT_STORE))
