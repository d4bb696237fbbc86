"""Moved to script.grammar."""
