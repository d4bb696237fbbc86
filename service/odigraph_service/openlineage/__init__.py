"""OpenLineage events: building, writing and sending are separate steps."""
