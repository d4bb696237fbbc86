"""What changed between two graphs, and what that breaks. docs/diff.md gives the rules."""

from odigraph.diff.analysis import diff
from odigraph.diff.answer import Diff, DifferenceStatus, Harm

__all__ = ["Diff", "DifferenceStatus", "Harm", "diff"]
