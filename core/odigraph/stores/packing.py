"""A job's program as one record, so that a simulation reads one value in place of dozens of steps and edges.

A store derives these records from the graph as it writes it. They hold nothing that the graph does not, so a reader
builds the program itself where one is missing. A change to the record, or to how a program is built, raises
`FORMAT_VERSION`, and a reader takes no record from a store of another format.
"""

from collections.abc import Iterable
from sys import intern

import msgspec
from msgspec.structs import force_setattr, replace

from odigraph.model import AccessEdge, JobNode, ReadEdge, RunEdge, StepNode, WriteEdge, only
from odigraph.programs import Action, Call, Program
from odigraph.stores.info import unreadable

_Actions = dict[str | None, list[Action]]


class _PackedProgram(msgspec.Struct, array_like=True, gc=False):
    steps: list[StepNode]
    dormant: list[str]
    children: dict[str | None, list[int]]
    """Each step is given by its position in `steps`."""
    actions: _Actions
    calls: list[Call]
    gaps: list[str]
    cleared: list[str]
    with_blocks: list[str | None]
    variants: list[_Actions]
    columns: msgspec.Raw
    """The `columns` and `column_lines` of each access in turn. Only a question about columns decodes them."""


_decode_columns = msgspec.msgpack.Decoder(list[tuple[tuple[str, ...], str | None]]).decode
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(_PackedProgram).decode


def pack_program(program: Program) -> bytes | None:
    """Returns None if MessagePack cannot hold the program, as with half a surrogate pair in a name."""
    positions = {step: position for position, step in enumerate(program.steps)}
    ways = [program.actions, *(variant.actions for variant in program.variants)]
    try:
        packed = _PackedProgram(
            list(map(compact_step, program.steps.values())),
            sorted(program.dormant),
            {holder: [positions[step.id] for step in steps] for holder, steps in program.children.items()},
            _compact_actions(program),
            list(map(_compact_call, program.calls)),
            program.gaps,
            program.cleared,
            sorted(program.with_blocks, key=str),
            list(map(_compact_actions, program.variants)),
            msgspec.Raw(_encode([(access.columns, access.column_lines) for access in _accesses(ways)])),
        )
        return _encode(packed)
    except (UnicodeEncodeError, OverflowError):
        return None


def unpack_program(job: JobNode, record: bytes, *, columns: bool) -> Program:
    """Without `columns`, the reads and writes do not say which columns they name."""
    try:
        packed = _decode(record)
        if columns:
            _restore_columns(packed)
    except msgspec.DecodeError as error:
        raise unreadable(f"a program for {job.name}", error) from error
    _share_ids(job.id, packed)
    steps = packed.steps
    children = {holder: [steps[at] for at in positions] for holder, positions in packed.children.items()}
    by_id = {step.id: step for step in steps}
    program = Program(
        job,
        by_id,
        frozenset(packed.dormant),
        children,
        packed.actions,
        packed.calls,
        packed.gaps,
        packed.cleared,
        frozenset(packed.with_blocks),
    )
    if not packed.variants:
        return program
    ways = zip(packed.variants, job.variants, strict=True)
    return replace(program, variants=tuple(replace(program, actions=own, callers=frozenset(by)) for own, by in ways))


def compact_step(step: StepNode) -> StepNode:
    """What a simulation reads of a step. It looks at the code only to find a COMMIT."""
    return StepNode(
        step.id,
        step.name,
        type=step.type,
        order=step.order,
        parent=step.parent,
        branching=step.branching,
        on_ok=step.on_ok,
        on_ko=step.on_ko,
        on_error=step.on_error,
        evaluates=step.evaluates,
        ignores_errors=step.ignores_errors,
        waits_for_all=step.waits_for_all,
        max_errors=step.max_errors,
        raises=step.raises,
        child_error_limit=step.child_error_limit,
        disabled=step.disabled,
        unreachable=step.unreachable,
        code=step.code if step.code and "commit" in step.code.casefold() else None,
    )


def _compact_actions(program: Program) -> _Actions:
    return {
        step: [_compact_access(each) if isinstance(each, AccessEdge) else _compact_call(each) for each in own]
        for step, own in program.actions.items()
    }


def _accesses(ways: Iterable[_Actions]) -> list[AccessEdge]:
    return only(AccessEdge, (action for by_step in ways for actions in by_step.values() for action in actions))


def _share_ids(job: str, packed: _PackedProgram) -> None:
    """An access is packed without its job and step. Sharing the ids among all that name them saves much memory."""
    for by_step in (packed.actions, *packed.variants):
        for step, actions in by_step.items():
            for action in actions:
                force_setattr(action, "source", job)
                force_setattr(action, "step", step)
                force_setattr(action, "target", intern(action.target))


def _restore_columns(packed: _PackedProgram) -> None:
    accesses = _accesses([packed.actions, *packed.variants])
    for access, (columns, lines) in zip(accesses, _decode_columns(packed.columns), strict=True):
        force_setattr(access, "columns", columns)
        force_setattr(access, "column_lines", lines)


def _compact_access(access: ReadEdge | WriteEdge) -> ReadEdge | WriteEdge:
    return replace(access, source="", step=None, columns=(), column_lines=None, naming=None, through=None)


def _compact_call(call: Call) -> Call:
    return replace(call, options={}, skips=()) if isinstance(call, RunEdge) else replace(call, options={})
