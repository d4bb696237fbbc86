"""Everything that comes in: readers, name resolution, templates and the SQL tracer."""
