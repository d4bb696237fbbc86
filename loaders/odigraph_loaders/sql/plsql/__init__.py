"""Procedural code: values are followed through variables and calls, and SQL goes to the statement tracer."""
