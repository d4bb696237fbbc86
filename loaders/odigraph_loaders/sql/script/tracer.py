"""Moved to tracer."""

from odigraph_loaders.sql.tracer import *  # noqa: F403
