"""How odigraph.toml names a step, shared by the remedy that prints the name and the harvest that reads it."""

from odigraph import ids
from odigraph.model import Node

WHOLE_JOB = "*"
"""Every step of a job, and the gaps that belong to no step."""


def numbered_name(step: Node) -> str:
    """Tells apart a repeated name, as `Insert rows #2.10`. If steps are renumbered, it matches no other name."""
    return f"{step.name} #{ids.parts(step.id)[-1]}"


def is_named(step: Node, name: str) -> bool:
    return name.casefold() in (step.name.strip().casefold(), numbered_name(step).strip().casefold())
