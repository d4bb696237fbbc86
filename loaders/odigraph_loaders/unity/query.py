"""The query for Unity's lineage, for a warehouse or for `spark.sql(LINEAGE_QUERY, args={"since": day})`."""

DEFAULT_DAYS = 90
"""Long enough for quarterly jobs. The tables are a log, so a longer window brings back more obsolete flows."""

LINEAGE_QUERY = """\
SELECT source_table_full_name, source_path, source_column_name,
       target_table_full_name, target_path, target_column_name, direct_access
FROM system.access.column_lineage
WHERE event_date >= :since AND coalesce(target_table_full_name, target_path) IS NOT NULL
UNION
SELECT source_table_full_name, source_path, NULL, target_table_full_name, target_path, NULL, direct_access
FROM system.access.table_lineage
WHERE event_date >= :since AND coalesce(target_table_full_name, target_path) IS NOT NULL"""

OLDER_LINEAGE_QUERY = LINEAGE_QUERY.replace(", direct_access", "")
"""For system tables that have no such column."""
