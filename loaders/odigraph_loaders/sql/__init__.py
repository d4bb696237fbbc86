"""SQL and procedural code, traced to column level. No other package uses sqlglot."""

from odigraph_loaders.sql.tracer import Tracer

__all__ = ["Tracer"]
