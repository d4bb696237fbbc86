"""Choosing among overloads, and passing arguments."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.iterables import grouped
from odigraph_loaders.sql.host import Path
from odigraph_loaders.sql.plsql import built_ins
from odigraph_loaders.sql.plsql.contents import UNKNOWN, Content, RecordField, any_of, collection, computed, conformed
from odigraph_loaders.sql.plsql.frames import Frame, PassedArgument, State
from odigraph_loaders.sql.plsql.routes import Subscript, updated
from odigraph_loaders.sql.plsql.scopes import (
    DeclaredRoutine,
    DeclaredType,
    Entity,
    PlsqlScope,
    TypeLayout,
    VariableSlot,
)
from odigraph_loaders.sql.plsql.texts import SubscriptFork, forked
from odigraph_loaders.sql.plsql.variables import assign, reports_marker_as_code, subscripts_of
from odigraph_loaders.sql.script import tree


def call(
    entity: Entity | None, path: Path, arguments: Sequence[PassedArgument], frame: Frame, scope: PlsqlScope, line: int
) -> Content | None:
    """Calls a routine or a constructor. None where there is no body to follow, which may leave a gap."""
    if isinstance(entity, DeclaredType):
        return _constructed(frame.runtime.layout(entity, frame, scope), arguments)
    if isinstance(entity, tree.Wrapped):
        frame.gap(Reason.ENCRYPTED, f"{'.'.join(entity.name)} is wrapped, so its code cannot be read.", line)
        return None
    routines = [routine for routine in entity if routine.node.body] if isinstance(entity, list) else []
    if (
        routines
        and all(map(_takes_self, routines))
        and (found := scope.find(("SELF",)))
        and isinstance(found[0], VariableSlot)
    ):
        arguments = [
            PassedArgument(None, frame.read(found[0]), variable=tree.DottedName((tree.NamePart("SELF"),), line)),
            *arguments,
        ]
    result = _call_any(routines, path, arguments, frame, scope, line)
    if result is not None and isinstance(entity, list) and _lacks_an_argument(entity, arguments, scope):
        report_absent(path, frame, line, misfits=True)
    return result


def _lacks_an_argument(
    declared: Sequence[DeclaredRoutine], arguments: Sequence[PassedArgument], scope: PlsqlScope
) -> bool:
    """Oracle refuses such a call. It is still followed, since a missing specification may give a default."""
    for routine in declared:
        parameters = (routine.specification or routine.node).parameters
        passed = _by_position([parameter.name for parameter in parameters], arguments)
        given = zip(parameters, passed or (), strict=False)
        if passed is not None and all(each or own.default or own.name == "SELF" for own, each in given):
            return False
    return scope.home.session.dialect.name == "oracle"


def _takes_self(routine: DeclaredRoutine) -> bool:
    return any(parameter.name == "SELF" for parameter in routine.node.parameters[:1])


class Method(NamedTuple):
    overloads: list[DeclaredRoutine]
    is_final: bool


def method_of(slot: VariableSlot, rest: Path, frame: Frame) -> Method | None:
    """Returns the method that follows a variable's name, if its type's body is known."""
    declared = slot.layout.object_type
    if declared is None or declared.body is None or len(rest) != 1:
        return None
    found = frame.runtime.members(declared.body).entities.get(rest[0].upper())
    return Method(found, declared.node.is_final) if isinstance(found, list) else None


def call_method(
    method: Method, path: Path, arguments: Sequence[PassedArgument], frame: Frame, scope: PlsqlScope, line: int
) -> Content:
    """The first argument is the object."""
    if not method.is_final:
        frame.gap(Reason.UNSUPPORTED, f"A subtype may override the method {'.'.join(path)}.", line)
    routines = [routine for routine in method.overloads if routine.node.body and _takes_self(routine)]
    result = _call_any(routines, path, arguments, frame, scope, line)
    return computed([argument.content for argument in arguments]) if result is None else result


def _call_any(
    routines: Sequence[DeclaredRoutine],
    path: Path,
    arguments: Sequence[PassedArgument],
    frame: Frame,
    scope: PlsqlScope,
    line: int,
) -> Content | None:
    matches = _overloads(routines, arguments, frame)
    if not matches:
        report_absent(path, frame, line, misfits=bool(routines))
        return None
    before, results = frame.state(), []
    after: State = None
    for routine, passed in matches:
        frame.resume(before)
        outcome = frame.runtime.call(routine, [item and item.content for item in passed], frame, line)
        results.append(outcome.result)
        for item, content in zip(passed, outcome.parameters, strict=True):
            if item and item.variable and content is not None:
                store(item.variable, content, frame, scope)
        after = frame.merged(after, frame.state())
    frame.resume(after)
    return any_of(results)


def store(target: tree.DottedName, content: Content, frame: Frame, scope: PlsqlScope) -> None:
    assign(target.path, content, frame, scope, target.line, subscripts=subscripts_of(target, frame, scope))


def report_absent(path: Path, frame: Frame, line: int, *, misfits: bool = False) -> None:
    name = ".".join(path)
    if misfits:
        frame.gap(Reason.UNKNOWN_ROUTINE, f"No known version of {name} takes these arguments.", line)
    elif not reports_marker_as_code(name, frame, line):
        frame.gap(Reason.UNKNOWN_ROUTINE, f"The body of {name} is not known.", line)


def is_users_function(path: Path, scope: PlsqlScope) -> bool:
    """Returns whether an unknown function may read tables.

    Only Oracle's built-ins are listed; elsewhere a schema tells.
    """
    if built_ins.is_harmless(path) or (len(path) > 1 and path[-1].upper() in built_ins.BUILT_IN_METHODS):
        return False
    return len(path) > 1 or scope.home.session.dialect.name == "oracle"


def _constructed(layout: TypeLayout, arguments: Sequence[PassedArgument]) -> Content:
    fields = layout.empty.fields
    if layout.is_collection:
        elements = [conformed(argument.content, layout.empty) for argument in arguments] or [layout.empty]
        place = SubscriptFork(tuple(elements))
        placed = (each.retexted(partial(forked, fork=place, way=str(at))) for at, each in enumerate(elements, 1))
        if any(argument.name or argument.key for argument in arguments):
            return _keyed(arguments, elements, layout.empty)
        return collection(list(placed)) if arguments else layout.empty
    if not fields:
        return computed([argument.content for argument in arguments])
    passed = _by_position([field.name or "" for field in fields], arguments)
    if passed is None:  # A constructor of the user's own.
        mixed = computed([argument.content for argument in arguments])
        return layout.empty._replace(origins=mixed.origins, shaping=mixed.shaping)
    filled = (
        RecordField(f.name, conformed(p.content, f.content)) if p else f for f, p in zip(fields, passed, strict=True)
    )
    return layout.empty._replace(fields=tuple(filled))


def _keyed(arguments: Sequence[PassedArgument], elements: Sequence[Content], empty: Content) -> Content:
    """Evaluates a qualified expression, such as `list('a' => x)`."""
    for argument, element in zip(arguments, elements, strict=True):
        empty = updated(empty, (argument.key or Subscript(),), element)
    return empty


def _by_position(names: Sequence[str], arguments: Sequence[PassedArgument]) -> list[PassedArgument | None] | None:
    positions = {name.upper(): position for position, name in enumerate(names)}
    passed: list[PassedArgument | None] = [None] * len(names)
    for position, argument in enumerate(arguments):
        index = positions.get(argument.name.upper(), len(names)) if argument.name else position
        if index >= len(names):
            return None
        passed[index] = argument
    return passed


def _overloads(
    routines: Sequence[DeclaredRoutine], arguments: Sequence[PassedArgument], frame: Frame
) -> list[tuple[DeclaredRoutine, list[PassedArgument | None]]]:
    """Returns the overloads that fit best. Where the types that would decide are unknown, that is more than one."""
    fitting = []
    for routine in routines:
        parameters = routine.node.parameters
        if (passed := _by_position([parameter.name for parameter in parameters], arguments)) is not None:
            fitting.append((routine, passed))
    if len(fitting) < 2:
        return fitting
    best = []
    for own in grouped(fitting, lambda match: match[0].scope.home).values():  # Rival definitions do not compete.
        faults = [_faults(routine, passed, frame) for routine, passed in own]
        best += [match for match, count in zip(own, faults, strict=True) if count == min(faults)]
    return best


def _faults(routine: DeclaredRoutine, passed: Sequence[PassedArgument | None], frame: Frame) -> tuple[int, int]:
    """Arguments that are missing, and arguments of another type."""
    missing = mistyped = 0
    mark = frame.effects.mark
    for parameter, argument in zip(routine.node.parameters, passed, strict=True):
        if argument is None:
            missing += parameter.default is None
            continue
        layout = frame.runtime.layout(parameter.type, frame, routine.scope)
        if argument.family and layout.family:
            mistyped += argument.family != layout.family
        elif argument.content != UNKNOWN:
            mistyped += len(argument.content.fields or ()) != len(layout.empty.fields or ()) or layout.is_collection
    frame.effects.cut(mark)
    return missing, mistyped
