"""Translates one SQL statement to Databricks SQL with the same meaning, or says why it cannot.

The translation is typed: each expression becomes a `Value`, which is Databricks SQL with its type. A function or a
clause without a rule here is refused, so nothing passes on its spelling alone.
"""

from odigraph_loaders.sql.databricks.environment import (
    BoundVariable,
    Sequence,
    StatementTranslation,
    TranslatedColumn,
    TranslatedTable,
    TranslationEnvironment,
)
from odigraph_loaders.sql.databricks.translator import translate
from odigraph_loaders.sql.databricks.types import delta_type
from odigraph_loaders.sql.databricks.values import quote_name, quote_text

__all__ = [
    "BoundVariable",
    "Sequence",
    "StatementTranslation",
    "TranslatedColumn",
    "TranslatedTable",
    "TranslationEnvironment",
    "delta_type",
    "quote_name",
    "quote_text",
    "translate",
]
