"""The seven factors of a unit's complexity."""

import re
from collections.abc import Iterable, Mapping, Sequence

from odigraph import ids
from odigraph.assessment.answer import Rating, Score, Statement, score
from odigraph.assessment.code import DIAGRAM_KINDS, written_steps
from odigraph.assessment.kms import CUSTOMISED
from odigraph.assessment.listings import KmRow, Origin
from odigraph.assessment.work import JOURNAL_TABLE, TableIndex, UnitWork
from odigraph.gap_reasons import Reason
from odigraph.model import Kind, StepNode
from odigraph.wording import counted, some

MANUAL_ABOVE = 7
COMPLEX_KM_TASKS = 20

_LOW_UP_TO = 4.5
_BUILT_AT_RUN_TIME = (Reason.DYNAMIC_SQL, Reason.UNRESOLVED_VARIABLE)
_JOURNAL_COLUMN = re.compile(r"\bJRN_(?:SUBSCRIBER|FLAG|DATE|CONSUMED)\b", re.IGNORECASE)
# FROM #DW.SOURCE_TABLE, or INTO STG.T_#DW.COUNTRY
_VARIABLE_AS_NAME = re.compile(r"\b(?:from|join|into|update|table)\s+[\w$.]*#[A-Za-z_]\w*\.", re.IGNORECASE)


def sources_of(work: UnitWork, tables: TableIndex) -> list[str]:
    return [table for table in work.reads if table not in work.writes and not tables.is_error_table(table)]


def builds_sql(work: UnitWork) -> list[StepNode]:
    """The steps whose SQL is put together as they run."""
    untraced = {gap.step for gap in work.gaps if gap.reason in _BUILT_AT_RUN_TIME}
    return [
        step
        for step in written_steps(work)
        if step.id in untraced or ("#" in (code := (step.code or "")) and _VARIABLE_AS_NAME.search(code))
    ]


class Complexity:
    def __init__(
        self,
        tables: TableIndex,
        kms: Iterable[KmRow],
        journal_kms: Mapping[str, Sequence[str]],
        weights: Mapping[str, float],
    ) -> None:
        self._tables = tables
        self._kms = {km.id: km for km in kms}
        self._journal_kms = journal_kms
        self._weights = weights

    def of(self, work: UnitWork, statements: Sequence[Statement] | None) -> Score:
        sources = self._tables.names(sources_of(work, self._tables))
        ratings = {
            "components": _components(work, statements or ()),
            "sources": (1 + (len(sources) > 1) + (len(sources) > 3), some(sources) or "None"),
            "custom_kms": self._custom_kms(work),
            "oracle_sql": (None, "Not assessed") if statements is None else _oracle_sql(statements),
            "cdc": self._cdc(work),
            "variables": _variables(work, statements or ()),
            "error_handling": self._error_handling(work),
        }
        return score(ratings, self._weights, (_LOW_UP_TO, MANUAL_ABOVE))

    def customised_kms(self, work: UnitWork) -> list[KmRow]:
        """Nobody can read an encrypted KM, so it has to be rebuilt as a custom one does."""
        return [km for km in self._used(work) if km.origin in (*CUSTOMISED, Origin.ENCRYPTED)]

    def _used(self, work: UnitWork) -> list[KmRow]:
        """A scenario names its KMs again, and may not know their project."""
        used = [self._kms[km] for km in work.used(Kind.KM) if km in self._kms]
        return list({km.name: km for km in reversed(used)}.values())[::-1]

    def _custom_kms(self, work: UnitWork) -> Rating:
        custom = self.customised_kms(work)
        unknown = some(km.name for km in self._used(work) if km.origin is Origin.UNKNOWN)
        facts = some(f"{km.name} ({km.origin}, {counted(km.tasks or 0, 'task')})" for km in custom) or "None"
        is_hard = len(custom) > 1 or any((km.tasks or 0) > COMPLEX_KM_TASKS for km in custom)
        return 3 if is_hard else 2 if custom else 1, f"{facts}. Of unknown origin: {unknown}" if unknown else facts

    def _cdc(self, work: UnitWork) -> Rating:
        nodes = self._tables.nodes
        journalized = self._tables.changes_read(work)
        journals = [table for table in work.reads if JOURNAL_TABLE.match(nodes[table].table)]
        in_code = any(_JOURNAL_COLUMN.search(step.code or "") for step in written_steps(work))
        if (journals or in_code) and work.kind not in (*DIAGRAM_KINDS, Kind.SCENARIO):
            return 3, f"Its own SQL reads journals: {some(self._tables.names(journals)) or 'JRN_ columns'}"
        kms = [self._kms[km] for table in journalized for km in self._journal_kms.get(table, ())]
        kms += [km for km in self._used(work) if km.type == "JKM"]
        if custom := [km.name for km in kms if km.origin in CUSTOMISED]:
            return 3, f"Custom JKM: {some(custom)}"
        if names := self._tables.names([*journalized, *journals]):
            return 2, f"Reads journalized data: {some(names)}"
        return (2, "Works on journals") if kms or in_code else (1, "None")

    def _error_handling(self, work: UnitWork) -> Rating:
        diagram = work.diagram
        is_generated = work.kind in (*DIAGRAM_KINDS, Kind.SCENARIO)
        errors = [table for table in (*work.reads, *work.writes) if self._tables.is_error_table(table)]
        is_checked = diagram is not None and (diagram.flow_control or diagram.static_control)
        is_checked = is_checked or any(step.action == "check" for step in work.steps)
        routed = [table for table in errors if table not in work.writes or not (is_generated or is_checked)]
        if routed:
            return 3, f"Routes the rows of {some(self._tables.names(routed))}"
        if diagram and diagram.recycles_errors:
            return 3, "Recycles its rejected rows"
        if not is_checked and not errors:
            return 1, "None"
        if custom := [km.name for km in self.customised_kms(work) if km.type == "CKM"]:
            return 3, f"Checks rows with the custom {some(custom)}"
        return 2, "Checks rows with a CKM"


def _components(work: UnitWork, statements: Sequence[Statement]) -> Rating:
    if work.diagram and (types := work.diagram.components):
        number, facts = sum(types.values()), ", ".join(f"{count} {type_.lower()}" for type_, count in types.items())
    else:
        steps = [step for step in work.steps if ids.job_of(step.id) == work.head.id]
        leaves = len(steps) - len({step.parent for step in steps if step.parent})
        number = max(leaves, len(statements))
        facts = f"{counted(leaves, 'step')}, {counted(len(statements), 'statement')}"
    return 1 + (number >= 10) + (number > 25), facts


def _oracle_sql(statements: Sequence[Statement]) -> Rating:
    found = sorted((each for one in statements for each in one.constructs if each.level > 1), key=lambda c: -c.level)
    return (found[0].level, some(each.name for each in found)) if found else (1, "None")


def _variables(work: UnitWork, statements: Sequence[Statement]) -> Rating:
    executing = [one.step for one in statements if any(each.name == "EXECUTE IMMEDIATE" for each in one.constructs)]
    variables = some(ids.parts(variable)[-1] for variable in work.used(Kind.VARIABLE))
    if steps := [*(step.name for step in builds_sql(work)), *(executing if variables else ())]:
        return 3, f"Builds SQL at run time in {some(steps)}"
    return (2, variables) if variables else (1, "None")
