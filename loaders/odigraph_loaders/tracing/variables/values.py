"""What a variable or a sequence can stand for in one task."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from odigraph.gap_reasons import Reason
from odigraph.model import Confidence, Kind, Naming, Operation
from odigraph_loaders.repository.naming import GLOBAL, UNKNOWN
from odigraph_loaders.trace import Access, Gap, ValueOrigin
from odigraph_loaders.tracing.locations import Locations
from odigraph_loaders.tracing.placeholders import Placeholder, Placeholders
from odigraph_loaders.tracing.task import (
    OWN_VALUES,
    Command,
    DeclaredVariable,
    OdiSequence,
    PossibleValue,
    TaskSettings,
)
from odigraph_loaders.tracing.variables.constants import constant_rows
from odigraph_loaders.tracing.variables.declarations import VariableDeclarations, stand_in

_SEQUENCE_SUFFIXES = ("_NEXTVAL", "_CURRVAL")


class VariableUse(NamedTuple):
    """The marker for a variable or a sequence, and what using it adds to the trace."""

    marker: str
    node: str | None = None
    gap: Gap | None = None
    accesses: tuple[Access, ...] = ()


class ValueTracer(Protocol):
    """Traces the values and refresh queries of variables, which are commands in their turn."""

    def texts(self, value: str, values: "VariableValues") -> list[str]:
        """Returns each way in which a value reads after substitution."""

    def origins(self, variable: DeclaredVariable, refresh: Command) -> frozenset[ValueOrigin]: ...


class VariableValues:
    """Finds the values that each variable can have in one task. `declared` are those in odigraph.toml."""

    def __init__(
        self,
        declarations: VariableDeclarations,
        declared: Mapping[str, tuple[str, ...]],
        locations: Locations,
        settings: TaskSettings,
        placeholders: Placeholders,
        follower: ValueTracer,
    ) -> None:
        self._declarations = declarations
        self._declared = declared
        self._locations = locations
        self._settings = settings
        self._placeholders = placeholders
        self._follower = follower
        self._uses: dict[str, VariableUse] = {}

    def is_project(self, code: str) -> bool:
        return code in self._declarations.projects or code == (self._settings.project or "").upper()

    def find(self, name: str) -> VariableUse | None:
        """`name` is in upper case, with or without its project."""
        settings = self._settings
        if variable := self._declarations.variables.find(name, settings.project, settings.variables):
            return self._variable(variable, name if "." in name else variable.name)
        if name.endswith(_SEQUENCE_SUFFIXES):
            stem = name.rpartition("_")[0]
            sequence = self._declarations.sequences.find(stem, settings.project, settings.sequences)
            return self._sequence(sequence or OdiSequence(stand_in(Kind.SEQUENCE, self._qualified(stem)), stem), name)
        qualified = self._qualified(name)
        if qualified in settings.values or qualified in self._declared or name in self._declared:
            return self._variable(DeclaredVariable(stand_in(Kind.VARIABLE, qualified), qualified), qualified)
        return None

    def missing(self, name: str) -> VariableUse:
        """A variable that was not harvested may have a refresh query, and so flows."""
        gap = Gap(Reason.MISSING_OBJECT, f"The variable #{name} was not harvested")
        return VariableUse(
            self._placeholders.add(Placeholder(f"#{name}")), stand_in(Kind.VARIABLE, self._qualified(name)), gap
        )

    def _qualified(self, name: str) -> str:
        return name if "." in name else f"{(self._settings.project or GLOBAL).upper()}.{name}"

    def _variable(self, variable: DeclaredVariable, name: str) -> VariableUse:
        if name not in self._uses:
            label = f"#{name.removeprefix(f'{UNKNOWN}.')}"
            # A value that is made from the variable's earlier value finds this one.
            self._uses[name] = VariableUse(
                self._placeholders.add(Placeholder(label, origins=self._refreshed(variable))), variable.id
            )
            values = [value for possible in self._possible(variable, name) for value in self._rendered(possible)]
            origins = frozenset(origin for value in values for origin in value.origins)
            known = tuple(dict.fromkeys(PossibleValue(value.text, value.confidence) for value in values))
            known = known if any(value.text is not None for value in known) else ()
            self._uses[name] = VariableUse(
                self._placeholders.add(Placeholder(label, origins=origins, values=known)), variable.id
            )
        return self._uses[name]

    def _possible(self, variable: DeclaredVariable, name: str) -> list[PossibleValue]:
        given = self._settings.values.get(name) or self._settings.values.get(variable.name) or (OWN_VALUES,)
        values = [value for item in given for value in (self._own(variable) if item == OWN_VALUES else [item])]
        declared = self._declared.get(name) or self._declared.get(name.rpartition(".")[2])
        if not declared:
            return values
        origins = frozenset(origin for value in values for origin in value.origins)
        exact = [value for value in values if value.text is not None and value.confidence is Confidence.EXACT]
        said = [PossibleValue(text, Confidence.DECLARED, origins) for text in declared]
        return exact + [value for value in said if value.text not in {known.text for known in exact}]

    def _own(self, variable: DeclaredVariable) -> list[PossibleValue]:
        constants = [row[0] for row in constant_rows(variable.refresh.text)[:1]] if variable.refresh else []
        texts = [text for text in (variable.default, *constants) if text is not None]
        values = [PossibleValue(text, Confidence.INFERRED) for text in texts]
        if not values or (variable.refresh and not constants):
            values.append(PossibleValue(None, origins=self._refreshed(variable)))
        return values

    def _refreshed(self, variable: DeclaredVariable) -> frozenset[ValueOrigin]:
        return self._follower.origins(variable, variable.refresh) if variable.refresh else frozenset()

    def _rendered(self, value: PossibleValue) -> list[PossibleValue]:
        if value.text is None or not ("#" in value.text or "<" in value.text):
            return [value]
        texts = self._follower.texts(value.text, self)
        return [
            PossibleValue(text, value.confidence, value.origins | self._placeholders.origins(text)) for text in texts
        ]

    def _sequence(self, sequence: OdiSequence, name: str) -> VariableUse:
        if not (sequence.table and sequence.column):
            return VariableUse(self._placeholders.add(Placeholder(f"#{name}")), sequence.id)
        place = self._locations.place(sequence.logical_schema, None)
        table, column = place.table(sequence.table), place.rules.fold(sequence.column)
        read = Access(table, Operation.SELECT, columns=frozenset({column}), through=place.logical_schema)
        read = read._replace(naming=Naming.LOGICAL_SCHEMA)
        word = self._placeholders.add(Placeholder(f"#{name}", origins=frozenset({ValueOrigin(table, column)})))
        return VariableUse(word, sequence.id, accesses=(read, read._replace(operation=Operation.UPDATE)))
