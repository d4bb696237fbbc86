"""What stands between SQL and Databricks, and a draft where nothing does."""

from odigraph_loaders.sql.portability.statements import translate

__all__ = ["translate"]
