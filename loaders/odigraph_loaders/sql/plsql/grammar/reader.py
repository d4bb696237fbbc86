"""Moved to script.grammar.reader."""

from odigraph_loaders.sql.script.grammar.reader import *  # noqa: F403
