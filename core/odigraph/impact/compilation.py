"""Finds the stored code that no longer compiles. Oracle runs none of it, not even its sound statements."""

from functools import cache

from odigraph import ids
from odigraph.impact.answer import Cause
from odigraph.impact.breakage import Breakage
from odigraph.impact.findings import Trail
from odigraph.impact.programs import Programs
from odigraph.impact.references import References
from odigraph.iterables import grouped
from odigraph.model import Edge, Kind, RoutineNode, RunEdge
from odigraph.programs import is_static
from odigraph.stores.protocol import Direction

_UNIT_PARTS = 3
"""A routine's id is its database, schema and name, and then its own name if it is in a package."""


def invalidate_routines(programs: Programs, breakage: Breakage, references: References) -> None:
    """Fills `breakage.invalid`. One broken statement spoils every routine of its package body."""
    snapshot, nodes = programs.snapshot, programs.nodes

    @cache
    def units() -> dict[tuple[str, ...], list[str]]:
        return grouped((node.id for node in snapshot.scan_nodes(RoutineNode)), _unit)

    errors = [hit.blame(edge) for edge, hit in references if _is_stored(edge) and breakage.is_compile_error(hit)]
    while errors:
        nodes.load_places(error.step for error in errors)
        new: dict[str, Trail] = {}
        for error in sorted(errors, key=lambda error: error.distance):
            if error.node not in breakage.invalid and not nodes.is_dormant(error.step):
                new.setdefault(error.node, error)
        for error in list(new.values()):
            for member in units()[_unit(error.node)]:
                if member not in breakage.invalid:
                    new.setdefault(member, error.to(member, Cause.COMPILED_WITH))
        breakage.invalid |= new
        calls = snapshot.edges(list(filter(stands_alone, new)), Direction.IN, RunEdge)
        errors = [
            new[call.target].then(call.source, Cause.RUNS, call.source, call) for call in calls if _is_stored(call)
        ]


def stands_alone(routine: str) -> bool:
    """Code that calls such a routine is invalid with it. Code that calls a package needs only its specification."""
    return len(ids.parts(routine)) == _UNIT_PARTS


def _unit(routine: str) -> tuple[str, ...]:
    return tuple(ids.parts(routine)[:_UNIT_PARTS])


def _is_stored(action: Edge) -> bool:
    """Whether it is static code of a stored routine. A script is a routine too, but its id is only its file."""
    job = action.source
    return is_static(action) and ids.kind_of(job) is Kind.ROUTINE and len(ids.parts(job)) >= _UNIT_PARTS
