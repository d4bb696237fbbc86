"""The values that variables have at each step of a job, path by path, so that two uses never mix."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from odigraph.walks import reached
from odigraph_loaders.sources.jobs.outlines.outline import JobOutline, Options, VariableAssignment
from odigraph_loaders.sources.shared.job_index import JobIndex
from odigraph_loaders.tracing.task import OWN_VALUES, Command, DeclaredVariable, PossibleValue, TaskSettings

MAX_USES = 20_000
"""Of one job that runs others, with different values. Further uses are merged. Those of other jobs never are."""
MAX_PATHS = 64
"""To one step with different values. Further paths are merged."""
MAX_VALUES = 1000
"""Of the one variable in which merged uses differ. Further values count as known only at run time."""
_MAX_VALUE_LENGTH = 4000

Value = PossibleValue | Command
Values = tuple[tuple[str, tuple[Value, ...]], ...]
"""Sorted by variable. One that is absent has its own values."""

_REFERENCE = re.compile(r"#((?:\w+\.)?\w+)")


class JobUse(NamedTuple):
    """One way in which a job is called."""

    values: Values = ()
    options: Options = ()
    context: str | None = None


CallingSteps = Mapping[JobUse, tuple[str, ...]]
"""A job's uses, each with the ids of the steps that are known to call it in that way."""


class JobUses:
    """Distinct uses, of which there are never many more than the limit."""

    def __init__(self, limit: int | None) -> None:
        self._limit = limit
        self._apart: dict[JobUse, None] = {}
        self._merged: dict[JobUse, Values] = {}

    def add(self, use: JobUse) -> JobUse | None:
        """Returns the use that now stands for this one, or None if it adds nothing."""
        if use in self._apart:
            return None
        if self._limit is None or len(self._apart) < self._limit:
            self._apart[use] = None
            return use
        key = use._replace(values=())
        before = self._merged.get(key)
        self._merged[key] = after = use.values if before is None else _either(before, use.values)
        return None if after == before else key._replace(values=after)

    @property
    def are_merged(self) -> bool:
        return bool(self._merged)

    def __iter__(self) -> Iterator[JobUse]:
        yield from self._apart
        yield from (key._replace(values=values) for key, values in self._merged.items())


def values_by_step(outline: JobOutline, initial: Values) -> dict[str, list[Values]]:
    """Returns the possible values at each step that can run, once the step's own assignments are made."""
    steps = outline.steps
    if not any(step.assignments for step in steps.values()):
        keys = reached(outline.first_steps(), lambda key: () if steps[key].disabled else outline.successors(key))
        return {key: [initial] for key in keys if not steps[key].disabled}
    found: dict[str, JobUses] = defaultdict(lambda: JobUses(MAX_PATHS))
    pending = deque((key, initial) for key in outline.first_steps())
    while pending:
        key, values = pending.popleft()
        step = steps[key]
        if not step.disabled and (new := found[key].add(JobUse(assigned(values, step.assignments)))):
            pending += [(following, new.values) for following in outline.successors(key)]
    return {key: [use.values for use in uses] for key, uses in found.items()}


def assigned(values: Values, assignments: Iterable[VariableAssignment]) -> Values:
    if not assignments:
        return values
    current = dict(values)
    for name, value in assignments:
        if value is None:
            current.pop(name, None)
        else:
            current[name] = (value if isinstance(value, Command) else _substituted(name, value, current),)
    return as_values(current)


def as_values(by_name: Mapping[str, Iterable[Value]]) -> Values:
    return tuple((name, tuple(dict.fromkeys(by_name[name]))) for name in sorted(by_name))


def settings_for(base: TaskSettings, use: JobUse, index: JobIndex) -> TaskSettings:
    values, refreshed = {}, {}
    for name, choices in use.values:
        values[name] = tuple(OWN_VALUES if isinstance(choice, Command) else choice for choice in choices)
        values[index.design_name(name)] = values[name]
        for query in choices:
            if isinstance(query, Command):
                refreshed[name] = DeclaredVariable(index.variable(name), name, refresh=query)
    variables = {**base.variables, **refreshed} if refreshed else base.variables
    return replace(base, options={**base.options, **dict(use.options)}, values=values, variables=variables)


def _substituted(name: str, value: PossibleValue, current: Mapping[str, tuple[Value, ...]]) -> PossibleValue:
    """Other variables count as they are now, since a later step may change them."""
    if not value.text or "#" not in value.text:
        return value
    project, is_circular = name.partition(".")[0], False

    def known_text(match: re.Match[str]) -> str:
        nonlocal is_circular
        other = (match[1] if "." in match[1] else f"{project}.{match[1]}").upper()
        match current.get(other):
            case (PossibleValue(text=str(text), confidence=value.confidence, origins=origins),) if not origins:
                return text
        is_circular |= other == name
        return match[0]

    text = _REFERENCE.sub(known_text, value.text)
    return value._replace(text=None if is_circular or len(text) > _MAX_VALUE_LENGTH else text)


def _either(one: Values, other: Values) -> Values:
    """Lists of values for two variables would pair one use's source with another's target, so both become unknown."""
    first, second = dict(one), dict(other)
    choices = {
        name: list(dict.fromkeys([*first.get(name, [OWN_VALUES]), *second.get(name, [OWN_VALUES])]))
        for name in first | second
    }
    differing = [name for name in choices if set(first.get(name, [OWN_VALUES])) != set(second.get(name, [OWN_VALUES]))]
    for name in differing:
        if len(differing) > 1 or len(choices[name]) > MAX_VALUES:
            choices[name] = _unknown(choices[name])
    return as_values(choices)


def _unknown(choices: Iterable[Value]) -> list[Value]:
    """Returns the values without their texts. The columns that the values come from still count."""
    unknown = (
        each if isinstance(each, Command) or each == OWN_VALUES else PossibleValue(None, origins=each.origins)
        for each in choices
    )
    return list(dict.fromkeys(unknown))
