"""Reads, writes, copies and deletions of files."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from odigraph.model import Confidence, Naming, Operation, Subtype
from odigraph_loaders.resolving.places import as_compared, file_table
from odigraph_loaders.trace import MARKER, Access, Table, Trace, TracedFlow, ValueOrigin, dataset_id
from odigraph_loaders.tracing.effects.loads import into_file
from odigraph_loaders.tracing.effects.record import CommandRecord
from odigraph_loaders.tracing.effects.traces import shaped_by
from odigraph_loaders.tracing.placeholders import PlaceholderKind
from odigraph_loaders.tracing.variables.rows import QueryResult

SESSION_WORD = "SESS_NO"
"""Stands in a name for what tells the session from others."""
_NUMBERED = re.compile(r"^C\d+_")
"""How 11g's loading KMs begin the name of a field."""


class FileRecorder:
    """Records what one line of a command does to files."""

    def __init__(self, record: CommandRecord, line: int | None) -> None:
        self._record = record
        self._line = line

    def named(self, path: str, directory: str = "", *, as_written: bool = False) -> Table:
        """A part of the name that only a run can tell leaves a gap. It becomes `*`, or stays `as_written`."""
        record = self._record

        def stand_in(word: re.Match[str]) -> str:
            placeholder = record.run.placeholders.get(word[0])
            if placeholder is None or placeholder.kind is PlaceholderKind.SESSION:
                return SESSION_WORD
            record.trace.gaps.append(placeholder.gap("A file's name", self._line))
            return placeholder.label if as_written else "*"

        path, directory = (MARKER.sub(stand_in, record.resolver.resolve(part).strip()) for part in (path, directory))
        table = file_table(path, directory)
        return self._as_known(table)

    def _as_known(self, file: Table) -> Table:
        """Returns the file as its model spells it, or else as the run first did."""
        known = self._record.locations.catalog.described(file)
        return known or self._record.run.file_spellings.setdefault(dataset_id(file), file)

    def matching(self, mask: Table) -> list[Table]:
        """Returns the known files that a name with wildcards stands for.

        Where there are none, the mask stands for them.
        """
        if not is_mask(mask):
            return [mask]
        run = self._record.run
        known = dict.fromkeys([*self._record.locations.files_beside(mask), *run.file_columns, *run.file_texts])
        pattern = as_compared(mask, mask.name).replace("[", "[[]").replace("*.*", "*")
        beside = (file for file in known if as_compared(file, file.schema) == as_compared(mask, mask.schema))
        return [file for file in beside if fnmatchcase(as_compared(file, file.name), pattern)] or [mask]

    def columns(self, file: Table) -> tuple[str, ...]:
        return self._record.locations.catalog.columns(file) or self._record.run.file_columns.get(file, ())

    def columns_for(self, file: Table, fields: list[str]) -> list[str]:
        """Returns the file's columns that a loader's fields stand for.

        Fields are in file order, under names of their own.
        """
        known = {column.upper(): column for column in self.columns(file)}
        if len(known) == len(fields):
            return list(known.values())
        return [known.get(field) or known.get(_NUMBERED.sub("", field), field) for field in fields]

    def with_model_columns(self, trace: Trace) -> Trace:
        """The SQL tracer names the fields of an external table's file after the table's columns."""
        external = {item.table: item.columns for item in trace.definitions if item.type == "external" and item.columns}
        names: dict[tuple[Table, str | None], str] = {}
        for file, table in {(flow.origin.table, flow.target) for flow in trace.flows if flow.target in external}:
            fields = [column.name for column in external[table]]
            if file.is_file:
                names |= {(file, old): new for old, new in zip(fields, self.columns_for(file, fields), strict=True)}
        if not names:
            return trace
        flows = [
            flow._replace(origin=flow.origin._replace(column=names.get(flow.origin[:2], flow.origin.column)))
            for flow in trace.flows
        ]
        accesses = [
            access._replace(columns=frozenset(names.get((access.table, name), name) for name in access.columns))
            for access in trace.accesses
        ]
        return replace(trace, flows=flows, accesses=accesses)

    def read(self, file: Table, *, guarded: bool = False) -> None:
        self._record.add(Trace(accesses=[self.access(file, Operation.SELECT)._replace(guarded=guarded)]))

    def delete(self, file: Table, *, guarded: bool = False) -> None:
        self._record.add(Trace(accesses=[self.access(file, Operation.DROP)._replace(clears=True, guarded=guarded)]))

    def write_text(self, file: Table, text: str, *, append: bool) -> None:
        texts = self._record.run.file_texts
        if not (append and texts.get(file, "").endswith(text)):  # Another reading may have written it already.
            texts[file] = texts.get(file, "") + text if append else text
        flows = self._whole(self._record.run.placeholders.origins(text), file)
        self._record.add(Trace(flows, [self._writing(file, append)]))

    def write_rows(self, file: Table, rows: QueryResult, *, append: bool = False) -> None:
        """A file that a model describes is read by position, so its columns go by the model's names."""
        names = tuple(output.name or f"C{position}" for position, output in enumerate(rows.outputs, 1))
        described = self._record.locations.catalog.columns(file) or ()
        names = described if len(described) == len(names) else names
        if is_mask(file):
            flows, names = self._whole(rows.origins, file), ()
        else:
            self._record.run.file_columns[file] = names
            flows = [
                TracedFlow(origin, file, name, self._line)
                for name, output in zip(names, rows.outputs, strict=True)
                for origin in sorted(output.origins, key=str)
            ]
        access = self._writing(file, append)._replace(columns=frozenset(names))
        flows += shaped_by(rows.shaping, [access._replace(operation=Operation.INSERT)])
        loads = into_file(rows.logic, file, names, append=append) if rows.logic else []
        self._record.add(Trace(flows, [access], loads=loads))

    def copy(self, source: Table, target: Table, *, append: bool = False, packed: bool = False) -> None:
        """`packed` is for the way into or out of an archive, which has no columns."""
        read = () if packed or is_mask(target) else self.columns(source)
        written = self._record.locations.catalog.columns(target) or read
        flows = [TracedFlow(ValueOrigin(source, None), target, None, self._line)]
        if read and len(read) == len(written):
            self._record.run.file_columns[target] = written
            pairs = zip(read, written, strict=True)
            flows = [TracedFlow(ValueOrigin(source, old), target, new, self._line) for old, new in pairs]
        if (text := self._record.run.file_texts.get(source)) is not None and not append:
            self._record.run.file_texts[target] = text
        self._record.add(Trace(flows, [self.access(source, Operation.SELECT), self._writing(target, append)]))

    def transfer(self, mask: Table, destination: Table, *, move: bool = False) -> None:
        """A destination whose name is `*` is a directory, in which each file keeps its name."""
        for source in self.matching(mask):
            target = destination._replace(name=source.name) if destination.name == "*" else destination
            self.copy(source, self._as_known(target))
            if move:
                self.delete(source)

    def transfer_to(self, sources: Sequence[str], target: str, directory: str = "", *, move: bool = False) -> None:
        """As cp takes its paths: the last is a directory unless it looks like the name of a file."""
        last = re.split(r"[/\\]", target)[-1]
        is_directory = len(sources) > 1 or last in ("", ".") or ("." not in last and "." in sources[0][-5:])
        destination = self.named(f"{target}/*" if is_directory else target, directory)
        for source in sources:
            self.transfer(self.named(source, directory), destination, move=move)

    def write_listing(self, file: Table, *, append: bool) -> None:
        """The names of files are no data of theirs, so nothing flows."""
        self._record.add(Trace(accesses=[self._writing(file, append)]))

    def access(self, file: Table, operation: Operation) -> Access:
        through = self._record.directories.get(file.schema)
        naming = Naming.LOGICAL_SCHEMA if through else Naming.HARD_CODED
        confidence = Confidence.INFERRED if is_mask(file) else Confidence.EXACT
        return Access(file, operation, self._line, naming=naming, through=through, confidence=confidence)

    def _writing(self, file: Table, append: bool) -> Access:
        return self.access(file, Operation.INSERT if append else Operation.CREATE)

    def _whole(self, origins: frozenset[ValueOrigin], file: Table) -> list[TracedFlow]:
        tables = sorted({(origin.table, origin.confidence) for origin in origins})
        return [
            TracedFlow(ValueOrigin(table, None, Subtype.TRANSFORMATION, sure), file, None, self._line)
            for table, sure in tables
        ]


def is_mask(file: Table) -> bool:
    return "*" in file.name or "?" in file.name or "*" in file.schema
