"""Does every column still come from where it did in ODI? See docs/unity-catalog.md."""

from odigraph.comparison.analysis import compare
from odigraph.comparison.answer import Comparison, Status
from odigraph.comparison.lineage import UnityLineage
from odigraph.comparison.rows import lineage_from_rows
from odigraph.comparison.rules import NameRules, name_rules

__all__ = ["Comparison", "NameRules", "Status", "UnityLineage", "compare", "lineage_from_rows", "name_rules"]
