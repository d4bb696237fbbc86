"""The Neo4j store. docs/neo4j.md describes the graph as Cypher sees it."""

from odigraph.stores.neo4j.store import Neo4jStore

__all__ = ["Neo4jStore"]
