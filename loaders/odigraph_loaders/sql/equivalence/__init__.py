"""Compares what two sets of Databricks SQL scripts do to a table.

Each statement becomes a `Write` in a normal form, which has no aliases, layers or order of conditions. Equal forms are
equal. Unequal forms are a difference only where a row of values, or a column that one side alone reads, shows one.
"""

from odigraph_loaders.sql.equivalence.blocks import TableCatalog, TableSchema, table_schema
from odigraph_loaders.sql.equivalence.codebase import Codebase
from odigraph_loaders.sql.equivalence.loads import TableComparison, compare_table
from odigraph_loaders.sql.equivalence.scripts import SqlScript

__all__ = ["Codebase", "SqlScript", "TableCatalog", "TableComparison", "TableSchema", "compare_table", "table_schema"]
