"""Shortcuts: objects that only point at another object of their kind."""

from odigraph.gap_reasons import Reason
from odigraph.ids import kind_of, step_id
from odigraph.model import Kind, StepNode, UseEdge
from odigraph_loaders.repository.objects import Head, Repository
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.trace import Call, Gap, Trace


def shortcut_number(head: Head) -> str | None:
    """Returns the number of a shortcut's original. A materialised copy, which has an ORIG, is no shortcut."""
    kind = head.table.removeprefix("SNP_")
    return head.row.get(f"I_SC_BASE_{kind}") or head.row.get(f"I_SC_{kind}")


def original(repository: Repository, head: Head | None) -> Head | None:
    """Returns the object at the end of a chain of shortcuts, or the last link that was harvested."""
    seen = set()
    while head and head.id not in seen and (number := shortcut_number(head)):
        seen.add(head.id)
        head = repository.follow(head, head.table, number) or head
    return head


def add_shortcut_job(fragment: Fragment, repository: Repository, head: Head) -> None:
    """Running a shortcut runs its original."""
    step = fragment.add_step(StepNode(step_id(head.id, "1"), "Shortcut", type="call", order=1))
    base = original(repository, head)
    if base is None or shortcut_number(base):
        fragment.add_gap(head.id, step, Gap(Reason.MISSING_OBJECT, "The original of this shortcut was not harvested"))
    elif kind_of(head.id) is Kind.REUSABLE_MAPPING:
        fragment.add(UseEdge(head.id, base.id, step))
    else:
        fragment.add_trace(step, Trace(calls=[Call(base.id)]))
