"""Scores each unit of work."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from odigraph.assessment import equivalents
from odigraph.assessment.answer import Risk, Score, Statement, Unit
from odigraph.assessment.code import os_commands
from odigraph.assessment.complexity import Complexity, sources_of
from odigraph.assessment.effort import effort_of
from odigraph.assessment.listings import Activity, Rate, Usage
from odigraph.assessment.readiness import priority, readiness
from odigraph.assessment.usage import scheduled_per_day
from odigraph.assessment.work import TableIndex, UnitWork
from odigraph.model import Kind

_DATA_QUALITY = re.compile(r"Data\s*Quality|(?<![A-Z])(?:IQS|EDQ)(?![A-Z])", re.IGNORECASE)
_QUALITY_TOOL = re.compile(r"\bOdi(?:Enterprise)?DataQuality\b", re.IGNORECASE)


def frequencies_of(works: Mapping[str, UnitWork], usage: Mapping[str, Usage]) -> dict[str, tuple[float, str]]:
    """Successful runs a day, and what says so. Schedules stand in where the logs cannot tell."""
    scheduled = {unit: (rate, "its schedules") for unit, rate in scheduled_per_day(works).items()}
    known = (each for each in usage.values() if each.status is not Activity.UNKNOWN)
    return scheduled | {each.id: (each.runs_per_day or 0, "the run logs") for each in known}


class UnitScorer:
    """`risky_tables` have a type at risk, and `drifted` are the ids of the versions in use that differ."""

    def __init__(
        self,
        tables: TableIndex,
        complexity: Complexity,
        risky_tables: Collection[str],
        drifted: Collection[str],
        rates: Sequence[Rate],
    ) -> None:
        self._tables = tables
        self._complexity = complexity
        self._risky_tables = risky_tables
        self._drifted = drifted
        self._rates = rates

    def unit(
        self,
        work: UnitWork,
        statements: tuple[Statement, ...] | None,
        *,
        usage: Usage,
        frequency: tuple[float, str] | None,
        criticality: Score,
        reason_to_keep: str | None,
    ) -> Unit:
        """Scores a unit, and leaves its wave open. `statements` is None where its SQL was not assessed."""
        tables = self._tables
        complexity = self._complexity.of(work, statements)
        technologies = {tables.technology(table) for table in sources_of(work, tables)}
        category, why_category = readiness(usage, reason_to_keep, complexity, technologies)
        rank, why_rank = priority(frequency, complexity)
        risks = tuple(self._risks(work, statements or ()))
        days, why_days = effort_of(complexity.level, risks, self._rates)
        return Unit(
            id=work.id,
            kind=work.kind,
            name=work.name,
            project=work.head.project,
            folder=work.head.folder,
            owner=work.head.owner,
            jobs=tuple(job.id for job in work.jobs),
            usage=usage,
            complexity=complexity,
            criticality=criticality,
            readiness=category,
            readiness_reason=why_category,
            priority=rank,
            priority_reason=why_rank,
            risks=risks,
            equivalent=equivalents.BY_KIND[work.kind],
            effort_days=days,
            effort_reason=why_days,
            wave=None,
            left_out=None,
            depends_on=tuple(sorted({*tables.suppliers(work), *work.runs})),
            reads=tables.names(work.reads),
            writes=tables.names(work.writes),
            statements=statements or (),
        )

    def _risks(self, work: UnitWork, statements: Sequence[Statement]) -> Iterator[Risk]:
        schedules = (schedule.node for schedule in work.schedules)
        present = {
            Risk.CUSTOM_KM: self._complexity.customised_kms(work),
            Risk.ORACLE_SQL: any(each.level > 1 for statement in statements for each in statement.constructs),
            Risk.RISKY_TYPES: any(table in self._risky_tables for table in (*work.reads, *work.writes)),
            Risk.OS_COMMAND: os_commands(work),
            Risk.DATA_QUALITY: _checks_quality(work),
            Risk.DRIFT: any(job.id in self._drifted for job in work.jobs),
            Risk.OUTSIDE_SCHEDULER: any(each.active and each.source != "odi" for each in schedules),
            Risk.GAPS: work.gaps,
        }
        return (risk for risk, found in present.items() if found)


def _checks_quality(work: UnitWork) -> bool:
    names = (*work.used(Kind.KM), *((step.technology or "") for step in work.steps))
    tools = ((step.code or "") for step in work.steps if not step.sql)
    return any(map(_DATA_QUALITY.search, names)) or any(map(_QUALITY_TOOL.search, tools))
