"""Refuses a graph that would mislead, or that would replace a better one by accident."""

from collections.abc import Mapping

from odigraph.errors import InputError
from odigraph.model import GraphInfo, Kind
from odigraph.wording import some
from odigraph_loaders.resolving.topology import Topology

MAX_SHARE_OF_JOBS_LOST = 0.1
_OVERRIDE = "Give --replace to replace it, or name another store."


def check_same_origin(old: GraphInfo, inputs: tuple[str, ...], context: str | None) -> None:
    if set(old.inputs) != set(inputs):
        raise InputError(f"The store holds a graph of other inputs: {some(old.inputs)}. {_OVERRIDE}")
    if old.context != context:
        raise InputError(f"The store holds context {old.context or '(none)'}, not {context or '(none)'}. {_OVERRIDE}")


def check_replacement(old: GraphInfo, new: GraphInfo) -> None:
    check_same_origin(old, new.inputs, new.context)
    if old.jobs - new.jobs > old.jobs * MAX_SHARE_OF_JOBS_LOST:
        raise InputError(f"The store holds {old.jobs} jobs and the inputs only {new.jobs}: is one missing? {_OVERRIDE}")


def check_not_empty(info: GraphInfo, skipped: int) -> None:
    if not info.jobs and not info.counts.get(Kind.DATASET):
        note = f" Files skipped as not being exports or scripts: {skipped}." if skipped else ""
        raise InputError(f"The inputs hold no job and no table, so nothing was stored.{note}")


def check_context_is_mapped(topology: Topology, used: Mapping[str, bool]) -> None:
    """`used` says, for each logical schema in use, whether the chosen context maps it."""
    if used and not any(used.values()) and (others := topology.contexts_mapping(set(used))):
        raise InputError(
            f"Context {topology.context} maps none of the logical schemas in use. Give --context {' or '.join(others)}."
        )
