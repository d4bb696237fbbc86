"""Reads the variables and sequences of the repository, and those that a scenario carries."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from odigraph.ids import node_id
from odigraph.model import Kind
from odigraph_loaders.lookups import Watched
from odigraph_loaders.repository.naming import GLOBAL, UNKNOWN
from odigraph_loaders.repository.objects import Bundle, Head, Repository, Row
from odigraph_loaders.tracing.task import Command, DeclaredVariable, OdiSequence, TaskSettings

Declared = TypeVar("Declared", DeclaredVariable, OdiSequence)


class DeclarationIndex(Generic[Declared]):
    """Finds an object by the name that a command gives it."""

    def __init__(self, objects: Mapping[str, Declared]) -> None:
        self._objects: Mapping[str, Declared] = Watched(objects)
        self._by_bare_name: Watched[str, list[Declared]] = Watched()
        for name, declared in objects.items():
            self._by_bare_name.setdefault(name.partition(".")[2], []).append(declared)

    def find(self, name: str, project: str | None, carried: Mapping[str, Declared]) -> Declared | None:
        """`name` is in upper case. Exports of single objects from 10g and 11g do not say which project they are in."""
        qualifier, _, bare = name.rpartition(".")
        for code in [qualifier, UNKNOWN] if qualifier else [(project or UNKNOWN).upper(), GLOBAL, UNKNOWN]:
            if found := carried.get(f"{code}.{bare}") or self._objects.get(f"{code}.{bare}"):
                return found
        if qualifier:
            return None
        namesakes = [declared for key, declared in carried.items() if key.partition(".")[2] == bare]
        if not namesakes and project in (None, UNKNOWN):
            namesakes = self._by_bare_name.get(bare, [])
        return namesakes[0] if len(namesakes) == 1 else None


class VariableDeclarations:
    """Knows the repository's variables and sequences."""

    def __init__(self, repository: Repository) -> None:
        variables = (_variable(repository.load(head)) for head in repository.heads("SNP_VAR"))
        sequences = (_sequence(head.id, _qualified(head), head.row) for head in repository.heads("SNP_SEQUENCE"))
        self.variables = DeclarationIndex({variable.name: variable for variable in variables})
        self.sequences = DeclarationIndex({sequence.name: sequence for sequence in sequences})
        codes = (head.row.get("PROJECT_CODE", "").upper() for head in repository.heads("SNP_PROJECT"))
        self.projects: frozenset[str] = frozenset({GLOBAL, *codes})

    def of_scenario(self, scenario: Bundle) -> TaskSettings:
        refreshes = _refresh_queries(scenario)
        rows = {row["VAR_NAME"].upper(): row for row in scenario.rows("SNP_VAR_SCEN") if "VAR_NAME" in row}
        variables = {}
        for name in {**rows, **refreshes}:
            row = rows.get(name, {})
            design = self.variables.find(name, None, {}) or DeclaredVariable(stand_in(Kind.VARIABLE, name), name)
            default = default_of(scenario, row, "I_TXT_DEF_T") if row else design.default
            variables[name] = DeclaredVariable(design.id, name, default, refreshes.get(name, design.refresh))
        sequences = {}
        for row in scenario.rows("SNP_SEQ_SCEN"):
            name = row.get("SEQ_NAME", "").upper()
            known = self.sequences.find(name, None, {})
            sequences[name] = _sequence(known.id if known else stand_in(Kind.SEQUENCE, name), name, row)
        return TaskSettings(variables=variables, sequences=sequences)


def stand_in(kind: Kind, name: str) -> str:
    """Returns the node id of a variable or sequence that was not harvested."""
    project, _, bare = name.rpartition(".")
    return node_id(kind, project or GLOBAL, bare)


def _qualified(head: Head) -> str:
    return f"{head.project or GLOBAL}.{head.name}".upper()


def _variable(bundle: Bundle) -> DeclaredVariable:
    head = bundle.head
    query = bundle.text(head.row, "I_TXT_VAR_IN")
    refresh = None
    if query and (query.encrypted or query.text.strip()):
        refresh = Command(query.text, None, head.row.get("LSCHEMA_NAME"), encrypted=query.encrypted)
    default = default_of(bundle, head.row)
    return DeclaredVariable(head.id, _qualified(head), default, refresh)


def default_of(bundle: Bundle, row: Row, long_column: str = "I_TXT_VAR_VAL_TXT") -> str | None:
    """ODI has a column for each data type, and leaves the old one filled when a variable's type is changed."""
    long = bundle.text(row, long_column)
    text = (row.get("VAR_LONG_VALUE"), long and long.text)
    short, number, date = row.get("DEF_V"), row.get("DEF_N"), row.get("DEF_DATE")
    by_type = {"A": (short, *text), "T": (*text, short), "N": (number,), "D": (date,)}
    return next(filter(None, by_type.get(row.get("VAR_DATATYPE", ""), (short, *text, number, date))), None)


def _sequence(id_: str, name: str, row: Row) -> OdiSequence:
    return OdiSequence(id_, name, row.get("LSCHEMA_NAME"), row.get("SPC_TAB"), row.get("SPC_COL"))


def _refresh_queries(scenario: Bundle) -> dict[str, Command]:
    steps = scenario.rows("SNP_SCEN_STEP")
    names = {row.get("NNO"): row["VAR_NAME"] for row in steps if row.get("STEP_TYPE") == "V" and "VAR_NAME" in row}
    return {
        names[row.get("NNO")].upper(): Command(
            row.get("DEF_TXT", ""),
            row.get("DEF_TECH_INT_NAME"),
            row.get("DEF_LSCHEMA_NAME"),
            row.get("DEF_CONTEXT_CODE"),
            row.get("DEF_IND_ENC") == "1",
        )
        for row in scenario.rows("SNP_SCEN_TASK")
        if row.get("NNO") in names and (row.get("DEF_TXT") or row.get("DEF_IND_ENC") == "1")
    }
