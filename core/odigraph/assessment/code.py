"""A unit's own code: its SQL with what stands between it and Databricks, and the commands that are not SQL."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from odigraph import ids
from odigraph.assessment.answer import Statement
from odigraph.assessment.jobs import Jobs
from odigraph.assessment.portability import Code, Spread, Translate, Translation
from odigraph.assessment.work import UnitWork
from odigraph.model import DATABASE_CODE_KINDS, DiagramNode, FunctionNode, Kind, StepNode, kinds_of, only
from odigraph.sql_spelling import STRING

DIAGRAM_KINDS = kinds_of(DiagramNode)
_DIAGRAM_STEPS = tuple(f"{Kind.STEP}:{kind}:" for kind in DIAGRAM_KINDS)
_EXPRESSION = re.compile(r"(\S[^=]*\.[^=]+?) = (.*)")  # AGGREGATE.TOTAL = SUM(O.AMOUNT)
_BARE_VALUE = re.compile(rf'[\w$."]+|(?!\'\'$){STRING}')  # O.AMOUNT or 'OPEN', but not '', which is null
_BARE_SEQUENCE_OR_CLOCK = re.compile(r"NEXTVAL|CURRVAL|\b(?:SYSDATE|SYSTIMESTAMP|ROWNUM|ROWID)\b", re.IGNORECASE)
_PARAMETER = re.compile(r"\$\((\w+)\)")  # The $(x) in a user function's trim($(x))
_QUERY = re.compile(r"\s*(?:select|with)\b", re.IGNORECASE)
_OS_CALL = re.compile(r"\b(?:Odi|Snps)OSCommand\b|\bos\.system\b|\bsubprocess\.|getRuntime\(\)\.exec\b", re.IGNORECASE)


class DesignExpression(NamedTuple):
    line: int
    name: str
    text: str


class _CodePiece(NamedTuple):
    job: str
    step: str
    code: Code
    offset: int = 0
    """The lines of the step before it."""
    is_copy: bool = False


def expressions_of(step: StepNode) -> list[DesignExpression]:
    """The lines of a mapping's step, which reads COMPONENT.ATTRIBUTE = EXPRESSION. Other steps have none."""
    if not step.id.startswith(_DIAGRAM_STEPS) or step.sql:
        return []
    lines = enumerate((step.code or "").split("\n"), 1)
    return [
        DesignExpression(number, match[1], match[2]) for number, line in lines if (match := _EXPRESSION.fullmatch(line))
    ]


def written_steps(work: UnitWork) -> list[StepNode]:
    """What a KM generated from a design that is at hand need not be ported, so it is left out."""
    if work.kind in DIAGRAM_KINDS:
        return [step for step in work.steps if ids.job_of(step.id) == work.id]
    return work.steps


def statements_by_unit(
    works: Iterable[UnitWork], jobs: Jobs, translate: Translate, spread: Spread
) -> dict[str, tuple[Statement, ...]]:
    """Each distinct text is translated once."""
    passages = {work.id: list(_code_pieces(work, jobs)) for work in works}
    codes = list(dict.fromkeys(passage.code for own in passages.values() for passage in own))
    translations = dict(zip(codes, spread(translate, codes), strict=True))
    return {unit: tuple(_statements(own, translations)) for unit, own in passages.items()}


def _code_pieces(work: UnitWork, jobs: Jobs) -> Iterator[_CodePiece]:
    for step in written_steps(work):
        job = ids.job_of(step.id)
        for code, offset in _codes(step, work.kind):
            yield _CodePiece(jobs.label(job), step.name, code, offset, is_copy=job != work.head.id)
    if work.kind in DIAGRAM_KINDS:  # In other jobs' SQL, user functions are already expanded.
        for function in only(FunctionNode, (jobs.nodes[used] for used in work.used(Kind.FUNCTION))):
            yield from (_CodePiece(function.name, "User function", code) for code in _implementations(function, work))


def _statements(
    passages: Iterable[_CodePiece], translations: Mapping[Code, Iterable[Translation]]
) -> Iterator[Statement]:
    """A scenario adds only the statements that its design does not have."""
    seen = set()
    for job, step, code, offset, is_copy in passages:
        for translation in translations[code]:
            words = " ".join(translation.sql.split())
            if not (is_copy and words in seen):
                seen.add(words)
                yield Statement(
                    job=job,
                    step=step,
                    line=translation.line + offset,
                    sql=translation.sql,
                    constructs=tuple(replace(each, line=each.line + offset) for each in translation.constructs),
                )


def _implementations(function: FunctionNode, work: UnitWork) -> Iterator[Code]:
    bodies = function.implementations
    for technology in dict.fromkeys(step.technology for step in written_steps(work)):
        if technology and technology in bodies:
            yield Code(_PARAMETER.sub(r"\1", bodies[technology]), technology, is_expression=True)


def _codes(step: StepNode, kind: Kind) -> Iterator[tuple[Code, int]]:
    """A step's pieces of SQL, each with the number of lines before it."""
    technology = step.technology
    if step.source_code and _QUERY.match(step.source_code):
        yield Code(step.source_code, step.source_technology), 0
    if text := step.sql or (step.code if kind in DATABASE_CODE_KINDS else None):
        yield Code(text, technology, step.dialect), 0
    for line, _, expression in expressions_of(step):
        if not _BARE_VALUE.fullmatch(expression) or _BARE_SEQUENCE_OR_CLOCK.search(expression):
            yield Code(expression, technology, is_expression=True), line - 1


def os_commands(work: UnitWork) -> list[StepNode]:
    return [
        step
        for step in written_steps(work)
        if step.technology == "OPERATING_SYSTEM" or (not step.sql and _OS_CALL.search(step.code or ""))
    ]
