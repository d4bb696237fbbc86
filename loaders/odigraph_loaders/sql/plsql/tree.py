"""Moved to script.tree."""

from odigraph_loaders.sql.script.tree import *  # noqa: F403
