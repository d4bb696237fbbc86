"""The columns that differ between two right runs of a load: load dates, generated keys, and copies of those."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from odigraph import ids
from odigraph.assessment.work import UnitWork
from odigraph.logic.form import Formula, Load, TargetColumn
from odigraph.logic.storage import loads_of
from odigraph.model import Flow, FlowType, History, Subtype
from odigraph.walks import reached
from odigraph_loaders.tracing.variables.syntax import SQL

LOAD_DATE, GENERATED_KEY, RUN_NUMBER = "a load date", "a generated key", "the number of a session"

_CLOCK = re.compile(r"\b(SYSDATE|SYSTIMESTAMP|CURRENT_DATE|CURRENT_TIMESTAMP|LOCALTIMESTAMP|(GETDATE|NOW)\s*\()", re.I)
_GENERATOR = re.compile(r"[._]\s*(NEXTVAL|CURRVAL)\b|\bSYS_GUID\b", re.IGNORECASE)
_SESSION = re.compile(r"""getSession\(\s*["']SESS_(NO|GUID|BEG)""")
_HISTORY = {History.SURROGATE_KEY: GENERATED_KEY, History.START: LOAD_DATE, History.END: LOAD_DATE}


class Omissions:
    """Columns go by their dataset's id and their name in upper case."""

    def __init__(self, works: Iterable[UnitWork], flows: Iterable[Flow], names: Mapping[str, str]) -> None:
        """`names` are the datasets' names, by id."""
        self.reasons: dict[tuple[str, str], str] = {}
        self.doubts: set[tuple[str, str]] = set()
        """These are compared, though the time of the load or a generated key plays a part in them."""
        sources: defaultdict[tuple[str, str], set[tuple[str, str]]] = defaultdict(set)
        users = defaultdict(list)
        for flow in flows:
            if flow.subtype.type is FlowType.DIRECT and flow.source != flow.target and flow.target not in names:
                sources[_column(flow.target)].add(_column(flow.source))
                users[_column(flow.source)].append((_column(flow.target), flow.subtype))
        for load in (load for work in works for step in work.steps for load in loads_of(step)):
            for column in load.columns:
                key, reason = (load.target, column.name.upper()), _reason(load, column)
                # An age or CASE WHEN DUE < SYSDATE holds data too, and leaving it out would hide its faults.
                is_tested = not column.history and any(each.sources for each in _formulas(load, column))
                holds_data = sources[key] or (reason == LOAD_DATE and is_tested)
                if reason and (not holds_data or (reason == GENERATED_KEY and column.history is History.SURROGATE_KEY)):
                    self.reasons[key] = reason
                elif reason and (column.history is None or reason != LOAD_DATE):
                    self.doubts.add(key)
        queue = list(self.reasons)
        for key in queue:
            for user, subtype in users.get(key, ()):
                if user in self.reasons:
                    continue
                # A count of keys is the same whatever the keys are.
                if subtype is not Subtype.AGGREGATION and all(each in self.reasons for each in sources[user]):
                    self.reasons[user] = f"from {names.get(key[0], '')}.{key[1]}, which is left out"
                    queue.append(user)
                else:
                    self.doubts.add(user)
        self.doubts -= self.reasons.keys()


def _column(column_id: str) -> tuple[str, str]:
    return ids.dataset_of(column_id), ids.parts(column_id)[-1].upper()


def _formulas(load: Load, column: TargetColumn) -> list[Formula]:
    positions = reached(map(str, column.formulas), lambda each: map(str, load.formulas[int(each)].inputs))
    return [load.formulas[int(each)] for each in positions]


def _reason(load: Load, column: TargetColumn) -> str | None:
    text = "\n".join(each.text for each in _formulas(load, column))
    code = SQL.code_only(text)
    if _GENERATOR.search(code):
        return GENERATED_KEY
    if _CLOCK.search(code):
        return LOAD_DATE
    return RUN_NUMBER if _SESSION.search(text) else _HISTORY.get(column.history) if column.history else None
