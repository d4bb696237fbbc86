"""Moved to script.grammar.statements."""

from odigraph_loaders.sql.script.grammar.statements import *  # noqa: F403
