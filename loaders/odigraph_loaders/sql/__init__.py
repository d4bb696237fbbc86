"""SQL and procedural code, traced to column level. No other package uses sqlglot."""

from sqlglot import __version__ as PARSER_VERSION

from odigraph_loaders.sql.script.tracer import Tracer

__all__ = ["PARSER_VERSION", "Tracer"]
