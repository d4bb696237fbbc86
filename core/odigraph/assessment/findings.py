"""Makes findings, and puts them in order."""

from collections.abc import Iterable
from dataclasses import replace

from odigraph.assessment.answer import Finding, Level, Topic
from odigraph.model import Node
from odigraph.queries.entities import entity


def finding(
    topic: Topic, severity: Level, subject: Node, unit: str | None, message: str, details: Iterable[str] = ()
) -> Finding:
    return Finding("", topic, severity, subject.id, entity(subject).label, unit, message, tuple(details))


def numbered(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The worst come first."""
    levels, topics = list(Level), list(Topic)
    ordered = sorted(
        dict.fromkeys(findings),
        key=lambda each: (levels.index(each.severity), topics.index(each.topic), each.name, each.message, each.subject),
    )
    return tuple(replace(each, id=f"F{number}") for number, each in enumerate(ordered, 1))
