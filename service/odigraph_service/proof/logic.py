"""Gives each of ODI's target tables its verdict on the logic of the new code."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from odigraph.comparison.logic import Aspect, LogicComparison, LogicFinding, LogicStatus, TableLogic, UnreadCode
from odigraph.errors import InputError
from odigraph.queries.entities import entity
from odigraph.wording import some
from odigraph_loaders.sql.equivalence import Codebase, compare_table
from odigraph_service.bundle.answer import ConversionStatus
from odigraph_service.proof.code_files import MigratedCode
from odigraph_service.proof.reference import OdiReference

_REJECTION = "odi_err_mess"
"""The converted code's reason for rejecting a row. Taken as NULL, it lets every row pass."""
_NO_QUARANTINE = "ODI sets aside the rows that break a constraint, and the new code writes no {}."


def compare_logic(reference: OdiReference, code: MigratedCode) -> LogicComparison:
    """Raises InputError, rather than report that nothing was migrated, where the two sides do not meet at all."""
    judge = LogicJudge(reference, code)
    tables = [judge.table(dataset) for dataset in reference.targets if judge.counts(dataset)]
    bypassed = (
        each for each in tables if each.status is LogicStatus.NOT_MIGRATED and each.unity_table in judge.bypassed
    )
    by_id = {each.id: each for each in tables} | {
        each.id: replace(each, status=LogicStatus.BYPASSED) for each in bypassed
    }
    if not judge.unread and judge.code.written.isdisjoint(reference.code.catalog.tables):
        raise InputError(
            f"The SQL loads none of ODI's tables. It writes {some(sorted(judge.code.written)) or 'no table'}, and ODI's"
            f" are called {some(each.unity_table for each in tables)}. Map ODI's schemas, as in --map DW=main.gold."
        )
    ranked = sorted(by_id.values(), key=lambda each: (list(LogicStatus).index(each.status), each.table))
    return LogicComparison(ranked, [each._replace(text=each.text[:2_000]) for each in judge.unread], judge.other_tables)


class LogicJudge:
    def __init__(self, reference: OdiReference, code: MigratedCode) -> None:
        self._reference, known = reference, reference.code.catalog
        self.code = Codebase(code.scripts, known)
        reason = "It is not SQL that can be read, or only a run tells which table it writes."
        self.unread = [*code.unread, *(UnreadCode(each.place, reason, each.text) for each in self.code.unread)]
        self._unread_words = [set(re.findall(r"\w+", each.text.lower())) for each in self.unread]
        layers = {layer for table in self.code.written & known.tables.keys() for layer in self.code.layers(table)}
        self.other_tables = sorted(self.code.written - layers - reference.code.written)
        self.bypassed: set[str] = set()
        self._datasets = {name: dataset for dataset, name in reference.names.items()}
        self._quarantines: defaultdict[str, set[str]] = defaultdict(set)
        for name, dataset in self._datasets.items():
            if reference.catalog.datasets[dataset].error_table and name not in self.code.written:
                for statement in reference.code.statements.get(name, ()):
                    self._quarantines[statement.path].update([dataset] if _REJECTION in statement.text else [])

    def counts(self, dataset: str) -> bool:
        """An error table only counts if the new code has it. Otherwise its loss is a finding on its target."""
        catalog = self._reference.catalog
        is_errors = catalog.datasets[dataset].error_table
        is_dropped = is_errors and self._reference.names.get(dataset) not in self.code.written
        return not (is_dropped or catalog.naming.is_ignored(dataset, ""))

    def table(self, dataset: str) -> TableLogic:
        reference = self._reference
        name, units = reference.names.get(dataset) or reference.catalog.path(dataset), reference.units[dataset]
        findings, assumptions = list(self._in_unread_code(name)), list[str]()
        if name in self.code.written:
            findings, assumptions = self._compared(dataset, name, findings)
        else:
            findings += self._namesakes(dataset, name)
        statuses = [each.status for each in findings] or [
            LogicStatus.MATCH if name in self.code.written else LogicStatus.NOT_MIGRATED
        ]
        return TableLogic(
            dataset,
            entity(reference.catalog.datasets[dataset]).label,
            name,
            min(statuses, key=list(LogicStatus).index),
            tuple(unit.name for unit in units),
            tuple(sorted(findings, key=lambda each: each.status is not LogicStatus.DIFFERENT)),
            tuple(dict.fromkeys(assumptions)),
        )

    def _compared(self, dataset: str, name: str, unread: list[LogicFinding]) -> tuple[list[LogicFinding], list[str]]:
        reference, naming = self._reference, self._reference.catalog.naming
        units, odi = reference.units[dataset], reference.code
        doubts = [why for unit in units if unit.status is not ConversionStatus.CONVERTED for why in unit.reasons]
        assumptions = [why for unit in units if unit.status is ConversionStatus.CONVERTED for why in unit.reasons]
        if name not in odi.written:
            reasons = doubts or ["No job that runs loads it with SQL."]
            text = ";\n".join(each.text for each in self.code.statements[name])
            place = self.code.statements[name][0].place
            return [_review(f"ODI's logic is not known. {why}", text, place) for why in reasons], assumptions
        quarantines = self._lost_quarantines(name)
        for errors in quarantines:
            is_accepted = naming.is_ignored(errors, "")
            (assumptions if is_accepted else doubts).append(_NO_QUARANTINE.format(reference.names[errors]))
        columns = {each.delta_name.lower(): each.name for each in reference.tables[dataset].table.columns}

        def is_ignored(column: str) -> bool:
            return naming.is_ignored(dataset, columns.get(column, column))

        result = compare_table(odi, self.code, name, is_ignored, [_REJECTION] if quarantines else [])
        self.bypassed |= set() if result.findings else result.bypassed
        skipped = (self._datasets[each] for each in sorted(result.bypassed) if each in self._datasets)
        doubts += [why for own in skipped for unit in reference.units[own] for why in unit.reasons]
        # Code that is not known, on either side, may do what seems to be missing.
        is_partial = any(path in odi.failing for unit in units for path in unit.files)
        findings = [
            each._replace(status=LogicStatus.REVIEW) if is_partial or (unread and _may_be_elsewhere(each)) else each
            for each in result.findings
        ]
        return [*findings, *unread, *map(_review, dict.fromkeys(doubts))], [*sorted(result.assumptions), *assumptions]

    def _lost_quarantines(self, table: str) -> list[str]:
        """The error tables that ODI's scripts for the table write, and the new code does not."""
        loads = (
            each for each in self._reference.code.statements[table] if not each.words.startswith("CREATE TABLE IF")
        )
        return sorted({dataset for each in loads for dataset in self._quarantines.get(each.path, ())})

    def _in_unread_code(self, table: str) -> Iterator[LogicFinding]:
        names = {name.rpartition(".")[2] for name in (table, *self.code.layers(table))}
        for code, words in zip(self.unread, self._unread_words, strict=True):
            if names & words:
                yield _review(f"Code that was not read names it. {code.reason}", code.text, code.place)

    def _namesakes(self, dataset: str, table: str) -> Iterator[LogicFinding]:
        """A mistaken rule must not make a table pass for one that is not migrated yet."""
        for other in self.other_tables:
            if other.rpartition(".")[2] == table.rpartition(".")[2] and other not in self.code.catalog.tables:
                rule = f"{self._reference.catalog.datasets[dataset].name}={other}"
                place = self.code.statements[other][0].place
                yield _review(f"The code loads {other}, and not {table}. If that is it, add --map {rule}.", "", place)


def _review(reason: str, text: str = "", place: str = "") -> LogicFinding:
    return LogicFinding(LogicStatus.REVIEW, Aspect.CODE, reason, databricks=text, place=place)


def _may_be_elsewhere(finding: LogicFinding) -> bool:
    return finding.aspect is Aspect.LOAD_MODE or not finding.databricks
