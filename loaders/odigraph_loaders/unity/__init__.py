"""Reads the lineage of the new jobs: exported files, OpenLineage events, or the system tables themselves."""
