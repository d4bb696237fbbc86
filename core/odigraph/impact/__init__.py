"""What breaks if something is dropped, moved, renamed or retyped. docs/impact.md gives the rules."""

from odigraph.impact.analysis import gone_stale, impact
from odigraph.impact.answer import Affected, Change, Effect, Impact

__all__ = ["Affected", "Change", "Effect", "Impact", "gone_stale", "impact"]
