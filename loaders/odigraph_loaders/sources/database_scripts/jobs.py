"""Traces the scripts' objects. Each view and routine is a job, and so is a script that does work."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.ids import node_id
from odigraph.model import Kind, Operation
from odigraph.names import dotted
from odigraph_loaders.failures import contained
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.sources.database_scripts.locations import Location
from odigraph_loaders.sources.database_scripts.rivals import LocatedObject, conflict
from odigraph_loaders.sources.database_scripts.units import CodeDefinition
from odigraph_loaders.sql import Tracer
from odigraph_loaders.sql.dialects import dialect_of
from odigraph_loaders.sql.plsql.effects import inferred_trace
from odigraph_loaders.sql.plsql.jobs import RoutineTrace, routine_traces
from odigraph_loaders.sql.plsql.library import routine_id
from odigraph_loaders.sql.script.directives import Client
from odigraph_loaders.trace import Gap, Trace

DDL = (Operation.CREATE, Operation.DROP, Operation.ALTER)
_ALL_ARE_TRACED = "Each definition is traced, as inferred."


class DatabaseStep(NamedTuple):
    """A view's query, a routine or a script, as one file has it. The trace's lines count in `code`."""

    job: str
    kind: Kind
    job_name: str
    name: str
    code: str
    trace: Trace
    place: SchemaBinding
    place_of: Callable[[int], tuple[str, int]]
    """Gives the file and line that a line of the code is from."""
    type: str | None = None
    """Of a routine: "trigger" or "script"."""
    disabled: bool = False

    @property
    def file(self) -> str:
        return self.place_of(self.code.count("\n") + 1)[0]


def view_steps(definitions: Sequence[LocatedObject]) -> Iterator[DatabaseStep]:
    for item in definitions:
        client, trace = Client(inputs=item.inputs), Trace()
        with contained(item.entry.name.name, trace.gaps.append):
            # Through the whole tracer, which follows the stored functions that the query calls.
            trace = Tracer().trace(item.entry.text, item.dialect.name, item.location.names, item.inputs)
        trace.gaps = [_naming(item.file, gap) for gap in trace.gaps]
        key = trace.definitions[0].table[:3] if trace.definitions else item.key
        # The view's rows come from its query. Nothing runs its CREATE again, or empties it first.
        trace.accesses = [
            access._replace(operation=Operation.INSERT, clears=False, guarded=False)
            if access.operation in DDL
            else access
            for access in trace.accesses
            if access.operation is not Operation.DROP
        ]
        if len(definitions) > 1:
            trace = inferred_trace(trace)
        if len(definitions) > 1 and item is definitions[0]:
            trace.gaps.append(conflict(dotted(*key[1:]), (each.file for each in definitions), _ALL_ARE_TRACED))
        code, place_of = client.labelled(item.entry.text), partial(_from_line, item.file, item.entry.line)
        yield DatabaseStep(
            node_id(Kind.VIEW, *key), Kind.VIEW, dotted(*key[1:]), key[2], code, trace, item.location.place, place_of
        )


def routine_steps(definitions: Sequence[CodeDefinition]) -> Iterator[DatabaseStep]:
    doubted = set()
    for unit in definitions:
        code, file, gaps = unit.code, unit.parts[-1].file, list[Gap]()
        traces = [RoutineTrace(routine_id(code), None, code.text, Trace(gaps=gaps), 1)]
        with contained(code.name, gaps.append):
            traces = routine_traces(code)
        for job, member, text, trace, line in traces:
            trace.gaps = [_naming(file, gap) for gap in trace.gaps]
            if unit.rival_files and job not in doubted:
                doubted.add(job)
                trace.gaps.append(conflict(dotted(code.schema, code.name), unit.rival_files, _ALL_ARE_TRACED))
            name, place = dotted(code.schema, code.job_name or code.name, member), unit.parts[-1].location.place
            place_of, kind = partial(_from_unit, unit, line), "trigger" if unit.trigger else None
            yield DatabaseStep(
                job, Kind.ROUTINE, name, member or code.name, text, trace, place, place_of, kind, unit.disabled
            )


def script_step(file: str, text: str, location: Location) -> DatabaseStep:
    trace = Trace()
    with contained("the script", trace.gaps.append):
        trace = Tracer().trace(text, dialect_of(location.place.technology), location.names)
    trace.gaps = [_naming(file, gap) for gap in trace.gaps]
    job, name, place_of = node_id(Kind.ROUTINE, file), PurePosixPath(file).name, partial(_from_line, file, 1)
    return DatabaseStep(job, Kind.ROUTINE, file, name, text, trace, location.place, place_of, "script")


def _naming(file: str, gap: Gap) -> Gap:
    return gap._replace(detail=f"{gap.detail} It is in {file}.") if gap.reason is Reason.INTERNAL_ERROR else gap


def _from_line(file: str, first: int, line: int) -> tuple[str, int]:
    return file, first + line - 1


def _from_unit(unit: CodeDefinition, first: int, line: int) -> tuple[str, int]:
    return unit.place_of(first + line - 1)
