"""ODI's variables as parameters, and its sequences as tables."""

import re
from collections import Counter
from typing import NamedTuple

from odigraph import ids
from odigraph.assessment.jobs import Jobs
from odigraph.model import ScenarioNode, SequenceNode, StepNode, VariableNode
from odigraph.stores.protocol import Snapshot
from odigraph.withheld import is_partly_withheld
from odigraph_loaders.repository.naming import UNKNOWN
from odigraph_loaders.sql.databricks import Sequence
from odigraph_service.bundle.names import slug, unused

_TYPES = {"numeric": "NUMBER", "date": "DATE"}
_TEMPLATE = re.compile(r"<[%$@]|<\?(?!xml)|\b(?:odi|snp)Ref\.\w+\(")
_INTERPOLATED = re.compile(r"\{\{|\$\{")


class OdiVariable(NamedTuple):
    name: str
    """PROJECT.NAME, in upper case."""
    parameter: str
    type: str = "VARCHAR2"
    default: str = ""
    is_assigned: bool = False
    """Some step sets or refreshes it, or passes it to a job."""
    is_stored: bool = False
    """Some job gives it a value that ODI keeps for later sessions."""


SESSION = OdiVariable("ODI.SESSION", "odi_session", "NUMBER")
"""Stands for ODI's session number."""


def obstacle_in(text: str) -> str | None:
    """Why harvested text cannot be used as it is, as the end of a sentence."""
    if is_partly_withheld(text) or "REDACTED" in text:
        return "holds what may be a secret, which was not harvested"
    if _TEMPLATE.search(text):
        return "is partly made by ODI's substitution methods as it runs"
    return "has {{ or ${, which Databricks would take for a reference" if _INTERPOLATED.search(text) else None


class Variables:
    def __init__(self, snapshot: Snapshot, jobs: Jobs) -> None:
        types: dict[str, str] = {}
        defaults: dict[str, str] = {}
        kept: set[str] = set()
        for scenario in snapshot.scan_nodes(ScenarioNode):
            if jobs.versions.counts(scenario.id):
                types |= scenario.datatypes
                defaults |= scenario.defaults
                kept.update(scenario.kept_variables)
        for node in snapshot.scan_nodes(VariableNode):
            name = name_of(node.id)
            types[name] = node.datatype or types.get(name, "")
            defaults[name] = node.default or defaults.get(name, "")
            kept.update([name] if node.kept else [])
        steps = [step for program in jobs for own in program.children.values() for step in own]
        assigned = {_bare(step.variable or "") for step in steps if step.action in ("set", "refresh")}
        given = (name for step in steps for name in _given_values(step))
        changing = assigned | set(map(_bare, given))
        namesakes = Counter(map(_bare, types))
        self._known = {SESSION.name: SESSION}
        parameters = {SESSION.parameter}
        for name in sorted(types):
            parameter = slug(name if namesakes[_bare(name)] > 1 else _bare(name))
            parameters.add(parameter := unused(f"v_{parameter}" if parameter[0].isdigit() else parameter, parameters))
            is_stored = name in kept and _bare(name) in assigned
            type_ = _TYPES.get(types[name], "VARCHAR2")
            self._known[name] = OdiVariable(
                name, parameter, type_, defaults.get(name, ""), _bare(name) in changing, is_stored
            )

    def find(self, name: str) -> OdiVariable | None:
        """Exports of single objects from 10g and 11g do not say which project a variable is in."""
        name = name.upper()
        return self._known.get(name) or self._known.get(f"{UNKNOWN}.{_bare(name)}")

    def qualified(self, text: str) -> str:
        """`#YEAR` becomes `#SALES.YEAR`, where only one variable has that name."""

        def in_full(match: re.Match[str]) -> str:
            namesakes = [name for name in self._known if _bare(name) == match[1].upper()]
            return f"#{namesakes[0].replace(UNKNOWN, 'ANY')}" if len(namesakes) == 1 else match[0]

        return re.sub(r"#(\w++)(?!\.\w)", in_full, text)

    def get(self, name: str) -> OdiVariable:
        """A variable that no code uses may be in no design or scenario."""
        return self.find(name) or OdiVariable(name.upper(), slug(name), is_assigned=True)


class Sequences:
    """Each is a table that holds its last value. An ODI sequence and its database sequence share one."""

    def __init__(self, snapshot: Snapshot, schema: str) -> None:
        self._schema = schema
        self._nodes = {name_of(node.id): node for node in snapshot.scan_nodes(SequenceNode)}

    def with_binds(self, sql: str) -> str:
        """`#P.S_NEXTVAL` is one number for all rows only if ODI keeps the sequence, and else is `:P.S_NEXTVAL`."""

        def bound(match: re.Match[str]) -> str:
            node = self._nodes.get(match[1].upper())
            is_odis_own = node and not (node.native_name or node.placeholder)
            return match[0] if is_odis_own else f":{match[0][1:]}"

        return re.sub(r"(?<!')#([\w.]+)_NEXTVAL\b", bound, sql, flags=re.IGNORECASE)

    def find(self, name: str) -> Sequence:
        node = self._nodes.get(name.upper()) or SequenceNode("", name)
        own = slug(_bare(node.native_name or name))
        return Sequence(f"{self._schema}.{own}_sequence", increment=node.increment or 1)


def _given_values(step: StepNode) -> list[str]:
    """The variables that a load plan's step sets or refreshes, or that a tool passes, as `-SALES.DAY=1` does."""
    passed = re.findall(r"-#?\w+\.(\w+)\s*=", (step.code or "").upper()) if not step.sql else []
    refreshed = [step.variable] if step.type == "task" and step.variable else []
    return [*step.values, *step.refreshes, *refreshed, *passed]


def name_of(node: str) -> str:
    return ".".join(ids.parts(node)).upper()


def _bare(name: str) -> str:
    return name.rpartition(".")[2]
