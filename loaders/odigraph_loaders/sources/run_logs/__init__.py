"""Puts what the run logs say into the graph."""
