"""A job's program as one record, so that a simulation reads one value in place of dozens of steps and edges.

A store derives these records from the graph as it writes it. They hold nothing that the graph does not, so a reader
builds the program itself where one is missing. A change to the record, or to how a program is built, raises
`FORMAT_VERSION`, and a reader takes no record from a store of another format.
"""

import zlib
from collections.abc import Callable
from functools import cached_property
from itertools import chain
from sys import intern
from typing import TypeVar

import msgspec
from msgspec.msgpack import Decoder
from msgspec.structs import force_setattr, replace

from odigraph.model import AccessEdge, JobNode, RunEdge, StepNode, only
from odigraph.programs import Action, ActionsByStep, Call, Creation, DependentLoads, Program
from odigraph.stores.info import unreadable

_Part = TypeVar("_Part")
_ActionT = TypeVar("_ActionT", bound=Action)


class _Record(msgspec.Struct, array_like=True, gc=False):
    """Each of the `bytes` is MessagePack in turn, and is decoded only if a question needs that part.

    The steps, actions, columns and effects are also compressed. They repeat long ids, so they shrink sixfold, and a
    question about a hub holds those of thousands of jobs.
    """

    gaps: list[str]
    steps: bytes
    dormant: bytes
    children: bytes
    """Each step is given by its position in `steps`."""
    actions: bytes
    columns: bytes
    """The `columns` and `column_lines` of each access in turn. Only a question about columns decodes them."""
    calls: bytes
    written: bytes
    cleared: bytes
    with_blocks: list[str | None]
    effects: bytes
    has_creations: bool
    variable_loads: bytes
    variants: bytes
    """The `actions` and `columns` of each."""
    variants_by_target: bytes


_encode = msgspec.msgpack.Encoder().encode
_RECORD, _STEPS, _IDS = Decoder(_Record), Decoder(list[StepNode]), Decoder(list[str])
_ACTIONS, _CALLS, _EFFECTS = Decoder(ActionsByStep), Decoder(list[Call]), Decoder(list[Action])
_COLUMNS, _LOADS = Decoder(list[tuple[tuple[str, ...], str | None]]), Decoder(list[DependentLoads])
_POSITIONS, _VARIANTS = Decoder(dict[str | None, list[int]]), Decoder(list[tuple[bytes, bytes]])


def pack_program(program: Program) -> bytes | None:
    """Returns None if MessagePack cannot hold the program, as with half a surrogate pair in a name."""
    positions = {step: position for position, step in enumerate(program.steps)}
    variable_loads = [
        (_compact(use), [(_compact(load), certain) for load, certain in loads]) for use, loads in program.variable_loads
    ]
    try:
        record = _Record(
            program.gaps,
            _compress(list(map(compact_step, program.steps.values()))),
            _encode(sorted(program.dormant)),
            _encode({holder: [positions[step.id] for step in steps] for holder, steps in program.children.items()}),
            *_packed_actions(program.actions),
            _encode(list(map(_compact, program.calls))),
            _encode(program.written),
            _encode(program.cleared),
            sorted(program.with_blocks, key=str),
            _compress(list(map(_compact, program.effects))),
            bool(program.creations),
            _encode(variable_loads),
            _encode([_packed_actions(program.actions_of_variant(at)) for at in range(len(program.job.variants))]),
            _encode(program.variants_by_target),
        )
        return _encode(record)
    except (UnicodeEncodeError, OverflowError):
        return None


class PackedProgram(Program):
    def __init__(self, job: JobNode, record: bytes, *, columns: bool) -> None:
        """Without `columns`, the reads and writes do not say which columns they name."""
        self.job, self._has_columns = job, columns
        self._record = self._decoded(_RECORD, record)
        self.gaps = self._record.gaps
        if not columns:
            self._record.columns = b""

    @cached_property
    def steps(self) -> dict[str, StepNode]:  # type: ignore[override]
        steps, self._record.steps = self._decompressed(_STEPS, self._record.steps), b""
        return {step.id: step for step in steps}

    @cached_property
    def dormant(self) -> frozenset[str]:  # type: ignore[override]
        return frozenset(self._decoded(_IDS, self._record.dormant))

    @cached_property
    def children(self) -> dict[str | None, list[StepNode]]:
        step_at = list(self.steps.values()).__getitem__
        by_holder = self._decoded(_POSITIONS, self._record.children)
        return {holder: list(map(step_at, positions)) for holder, positions in by_holder.items()}

    @cached_property
    def actions(self) -> ActionsByStep:
        actions, self._record.actions = self._unpacked_actions(self._record.actions, self._record.columns), b""
        return actions

    @cached_property
    def calls(self) -> list[Call]:
        return self._as_own(self._decoded(_CALLS, self._record.calls))

    @cached_property
    def written(self) -> list[str]:
        return self._decoded(_IDS, self._record.written)

    @cached_property
    def cleared(self) -> list[str]:
        return self._decoded(_IDS, self._record.cleared)

    @cached_property
    def with_blocks(self) -> frozenset[str | None]:
        return frozenset(self._record.with_blocks)

    @cached_property
    def effects(self) -> list[Action]:
        return self._as_own(self._decompressed(_EFFECTS, self._record.effects))

    @cached_property
    def creations(self) -> list[Creation]:
        return super().creations if self._record.has_creations else []

    @cached_property
    def variable_loads(self) -> list[DependentLoads]:
        found = self._decoded(_LOADS, self._record.variable_loads)
        for use, loads in found:
            force_setattr(use, "source", self.job.id)
            self._as_own([load for load, _ in loads])
        return found

    @cached_property
    def variants_by_target(self) -> dict[str | None, list[int]]:
        return self._decoded(_POSITIONS, self._record.variants_by_target)

    @cached_property
    def _variant_records(self) -> list[tuple[bytes, bytes]]:
        return self._decoded(_VARIANTS, self._record.variants)

    def actions_of_variant(self, number: int) -> ActionsByStep:
        return self._unpacked_actions(*self._variant_records[number])

    def _unpacked_actions(self, packed: bytes, columns: bytes) -> ActionsByStep:
        """Sharing the ids among all that name them saves much memory."""
        by_step, job = self._decompressed(_ACTIONS, packed), self.job.id
        for step, actions in by_step.items():
            for action in actions:
                force_setattr(action, "source", job)
                force_setattr(action, "step", step)
                force_setattr(action, "target", intern(action.target))
        if self._has_columns:
            for access, (names, lines) in zip(_accesses(by_step), self._decompressed(_COLUMNS, columns), strict=True):
                force_setattr(access, "columns", names)
                force_setattr(access, "column_lines", lines)
        return by_step

    def _as_own(self, actions: list[_ActionT]) -> list[_ActionT]:
        for action in actions:
            force_setattr(action, "source", self.job.id)
        return actions

    def _decompressed(self, decoder: Decoder[_Part], data: bytes) -> _Part:
        return self._decoded(decoder, data, zlib.decompress)

    def _decoded(self, decoder: Decoder[_Part], data: bytes, unwrap: Callable[[bytes], bytes] = bytes) -> _Part:
        try:
            return decoder.decode(unwrap(data))
        except (msgspec.DecodeError, zlib.error) as error:
            raise unreadable(f"a program for {self.job.name}", error) from error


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


def _compress(part: object) -> bytes:
    return zlib.compress(_encode(part), zlib.Z_BEST_SPEED)


def _packed_actions(by_step: ActionsByStep) -> tuple[bytes, bytes]:
    """Returns the actions, without the step that their key gives, and their columns."""
    compact = {step: [_compact(action, with_step=False) for action in actions] for step, actions in by_step.items()}
    return _compress(compact), _compress([(access.columns, access.column_lines) for access in _accesses(by_step)])


def _accesses(by_step: ActionsByStep) -> list[AccessEdge]:
    return only(AccessEdge, chain.from_iterable(by_step.values()))


def _compact(action: Action, *, with_step: bool = True) -> Action:
    """Leaves out its job, and what a simulation does not read."""
    step = action.step if with_step else None
    if isinstance(action, AccessEdge):
        return replace(action, source="", step=step, columns=(), column_lines=None, naming=None, through=None)
    if isinstance(action, RunEdge):
        return replace(action, source="", step=step, options={}, skips=())
    return replace(action, source="", step=step, options={})
