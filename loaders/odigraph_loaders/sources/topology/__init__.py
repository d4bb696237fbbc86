"""Contexts, data servers, schemas and agents."""
