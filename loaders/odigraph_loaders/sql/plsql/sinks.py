"""Where a harvested routine's parameters lead, kept as a graph that is walked only when a real column enters it.

If P1(x) calls P2(x), which calls P3(x), and each stores x, then copying the flows of x into every caller's summary
takes quadratic time. Instead P1 only notes that it hands x to P2.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from odigraph.iterables import grouped
from odigraph.walks import reached
from odigraph_loaders.trace import TracedFlow, ValueOrigin


class ForwardedValue(NamedTuple):
    """A value that a call hands to a routine. `origin` already has the subtype with which it reaches its targets."""

    origin: ValueOrigin
    sinks: "Sinks"
    symbol: ValueOrigin
    """What stands for the value in that routine."""
    line: int | None
    is_callees_own: bool = False
    """It is a package variable passed on untouched. Unless a caller sets it, the callee's job has its flows."""


_Node = tuple["Sinks", ValueOrigin]


class Sinks:
    """The flows and calls that start at one summary's symbols. It stays the same object while a cycle is solved."""

    def __init__(self) -> None:
        self.flows: dict[ValueOrigin, list[TracedFlow]] = {}
        self.handed: dict[ValueOrigin, list[ForwardedValue]] = {}
        self._reached: dict[ValueOrigin, list[TracedFlow]] = {}

    def fill(self, flows: Iterable[TracedFlow], handed: Iterable[ForwardedValue]) -> None:
        self.flows = grouped(flows, lambda flow: flow.origin)
        self.handed = grouped(handed, lambda each: each.origin)

    def reached(self, symbol: ValueOrigin) -> list[TracedFlow]:
        """Returns the symbol's flows here and in every routine that it is handed to, one for each target and
        expression.
        """
        if symbol not in self._reached:
            start = self, symbol
            flows, callers = _walk(start)
            # Whatever leads back to the start is in a cycle with it, and so reaches the same.
            for sinks, origin in reached([start], callers.__getitem__):
                sinks._reached[origin] = flows
        return self._reached[symbol]


def _walk(start: _Node) -> tuple[list[TracedFlow], dict[_Node, list[_Node]]]:
    """Returns the flows that can be reached, and for each node on the way those that lead to it."""
    found: dict[object, TracedFlow] = {}
    callers: dict[_Node, list[_Node]] = {start: []}

    def callees(node: _Node) -> Iterator[_Node]:
        sinks, origin = node
        known = sinks._reached.get(origin)
        for flow in sinks.flows.get(origin, ()) if known is None else known:
            found.setdefault((flow.target, flow.column, flow.expression), flow)
        for handed in sinks.handed.get(origin, ()) if known is None else ():
            callers.setdefault(callee := (handed.sinks, handed.symbol), []).append(node)
            yield callee

    reached([start], callees)
    return list(found.values()), callers
