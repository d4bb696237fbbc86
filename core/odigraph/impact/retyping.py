"""New types. A wider one harms the loads that copy it into too short a column, and a narrower one its own loads."""

from odigraph import ids
from odigraph.column_types import holds, overflows, same_family
from odigraph.impact.answer import Change
from odigraph.impact.breakage import Breakage, Overflow
from odigraph.impact.findings import Trail
from odigraph.model import ColumnNode, FlowType, Subtype
from odigraph.queries.entities import entity
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction, Snapshot

_ANY_TYPE = "A new type breaks a job only if a value no longer fits or converts. These may fail: test each of them."


def add_new_types(snapshot: Snapshot, nodes: Nodes, breakage: Breakage) -> None:
    retyped = {id_: subject.to for id_, subject in breakage.subjects.items() if subject.change is Change.RETYPE}
    nodes.load(retyped)
    widened = []
    for id_, new in retyped.items():
        old, name = nodes.column(id_).type if ids.is_column(id_) else None, entity(nodes[id_]).label
        breakage.retyped.add(id_)
        if not (old and new and same_family(old, new)):
            note = _ANY_TYPE
        elif holds(old, new) and holds(new, old):
            breakage.notes[f"{name} is {old} already."] = None
            continue
        elif holds(new, old):
            widened.append((Trail(id_), new))
            note = (
                f"{new} is wider than {old}, so a load may fail only where it copies a longer value into a column "
                "that is too short. The sizes of PL/SQL variables are not checked."
            )
            breakage.notes[note] = None
            continue
        else:
            breakage.narrowed.add(id_)
            note = (
                f"{new} is narrower than {old}, so a job that writes {name} may fail on a value that no longer fits. "
                "Jobs that only read it still work."
            )
        breakage.notes[note] = None
        if ids.is_column(id_):
            breakage.add_column(Trail(id_))
    for trail, new in widened:
        _follow_wider_values(snapshot, nodes, breakage, trail, new)
        _follow_wider_values(snapshot, nodes, breakage, trail, new, past_misfits=True)


def _follow_wider_values(
    snapshot: Snapshot, nodes: Nodes, breakage: Breakage, start: Trail, new: str, *, past_misfits: bool = False
) -> None:
    """They pass through views and through columns that have room, up to each column that has none."""
    level, seen = {start.node: start}, {start.node}
    while level:
        flows = [flow for flow in snapshot.flows(level, Direction.OUT) if flow.subtype.type is FlowType.DIRECT]
        nodes.load(end for flow in flows for end in (flow.target, ids.dataset_of(flow.target)))
        nodes.load_places(flow.step for flow in flows)
        following = {}
        for flow in flows:
            if not ids.is_column(flow.target) or nodes.is_dormant(flow.step):
                continue
            dataset, taken = (
                nodes.dataset(ids.dataset_of(flow.target)),
                _type_after(nodes.column(flow.target), breakage),
            )
            is_copy = flow.subtype is Subtype.IDENTITY
            # A formula into another kind of type, such as LENGTH(name), does not grow with its argument.
            if taken and not is_copy and not same_family(taken, new):
                continue
            misfit = Overflow(level[flow.source], nodes.column(flow.target), new)
            is_short = dataset.type != "view" and not (taken and _has_room(taken, new))
            if is_short and past_misfits and taken:
                breakage.next_misfits.setdefault(flow.target, misfit)
            if is_short and not past_misfits:
                breakage.misfits.setdefault((flow.step, dataset.id), []).append(misfit)
                breakage.retyped.add(flow.source)
            elif flow.target not in seen:
                seen.add(flow.target)
                following[flow.target] = level[flow.source].along(flow, flow.target)
        level = following


def _has_room(taken: str, new: str) -> bool:
    return same_family(taken, new) and not overflows(new, taken)


def _type_after(column: ColumnNode, breakage: Breakage) -> str | None:
    """The same ticket may widen the target too."""
    subject = breakage.subjects.get(column.id)
    return subject.to if subject and subject.change is Change.RETYPE else column.type
