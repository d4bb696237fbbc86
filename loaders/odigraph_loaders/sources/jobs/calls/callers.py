"""Passes option and variable values down from schedules, load plans and packages to the jobs that they run."""

from collections import defaultdict, deque
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from odigraph.ids import step_id
from odigraph.liveness import own_status
from odigraph.model import ScenarioStatus
from odigraph.walks import reached
from odigraph_loaders.reading.cache.results import ResultCache
from odigraph_loaders.repository.objects import Head, Repository
from odigraph_loaders.sources.jobs.calls.bindings import (
    MAX_USES,
    CallingSteps,
    JobUse,
    JobUses,
    Values,
)
from odigraph_loaders.sources.jobs.calls.finder import FoundCall, FoundCalls
from odigraph_loaders.sources.shared.job_index import JobIndex, called_id, is_rival, origin_of
from odigraph_loaders.trace import Gap

_CALLING_TABLES = ("SNP_LOAD_PLAN", "SNP_SCEN", "SNP_PACKAGE", "SNP_TRT")


class CallGraph(NamedTuple):
    uses: dict[str, CallingSteps]
    """By job. One that is absent has a single use, with its own values."""
    live_scenarios: frozenset[str]
    failures: dict[str, Gap]
    """By job, an unexpected error in working out what it calls."""


class Callers:
    def __init__(self, repository: Repository, index: JobIndex, finder: ResultCache[JobUse, FoundCalls]) -> None:
        self._index = index
        self._finder = finder
        self._failures: dict[str, Gap] = {}
        heads = [
            head
            for table in _CALLING_TABLES
            for head in repository.heads(table)
            if head.row.get("TRT_TYPE", "U") == "U"
        ]
        found = zip(heads, self._found(heads, JobUse()), strict=True)
        self._plain_calls = {head.id: each.calls for head, each in found if each.may_call}
        """The calls that each caller makes with its own values."""
        self._callers = {head.id: head for head in heads if head.id in self._plain_calls}
        self._scenarios = {head.id: head for head in repository.heads("SNP_SCEN")}
        origins = ((id_, origin_of(head, repository)[1]) for id_, head in self._scenarios.items())
        self._designs = {id_: design.id for id_, design in origins if design}
        self._uses: dict[str, JobUses] = {}
        self._steps: dict[str, dict[JobUse, set[str]]] = defaultdict(lambda: defaultdict(set))

    def call_graph(self, scheduled: Iterable[tuple[Head, Values]], ran: Container[str]) -> CallGraph:
        """Passes values down from every job that is live. `ran` has the ids of the jobs that the run logs show."""
        for head, values in scheduled:
            self._spread(head.id, JobUse(values))
        superseded = {
            job
            for job, head in self._scenarios.items()
            if own_status(has_run=job in ran, is_latest=self._index.is_latest(head)) is ScenarioStatus.SUPERSEDED
        }
        roots = [job for job in {**self._callers, **self._designs} if job not in superseded]
        # A job runs with its own values only if nothing is known to call it, so the outermost ones go first.
        called = {callee for job in reached(roots, self._callees) for callee in self._callees(job)}
        called |= {job for job, head in self._scenarios.items() if is_rival(head)}
        for job in sorted(roots, key=lambda job: job in called):
            if job not in self._uses:
                self._spread(job, JobUse())
        return CallGraph(
            {job: self._calling_steps(job) for job, uses in self._uses.items() if list(uses) != [JobUse()]},
            frozenset(job for job in self._scenarios if job not in superseded or job in self._uses),
            self._failures,
        )

    def _calling_steps(self, job: str) -> CallingSteps:
        """Once uses are merged, any step may stand behind any of them."""
        steps = {} if self._uses[job].are_merged else self._steps[self._called_id(job)]
        return {use: tuple(sorted(steps.get(use, ()))) for use in self._uses[job]}

    def _called_id(self, job: str) -> str:
        return called_id(self._scenarios[job]) if job in self._scenarios else job

    def _spread(self, job: str, use: JobUse) -> None:
        pending = deque([(job, use)])
        while pending:
            job, use = pending.popleft()
            if job not in self._uses:  # Only a job that runs others can multiply its uses.
                self._uses[job] = JobUses(MAX_USES if job in self._callers else None)
            if new := self._uses[job].add(use):
                if job in self._scenarios:
                    pending += [(rival, new) for rival, _ in self._scenarios[job].rivals if rival != job]
                if job in self._designs:
                    pending.append((self._designs[job], new))
                if job in self._callers:
                    for callee, passed, key in self._calls(job, new):
                        self._steps[callee][passed].add(step_id(job, key))
                        pending.append((callee, passed))

    def _callees(self, job: str) -> list[str]:
        """A scenario passes its values to its design, as a caller does."""
        design = [self._designs[job]] if job in self._designs else []
        return [*(callee for callee, _, _ in self._plain_calls.get(job, ())), *design]

    def _calls(self, job: str, use: JobUse) -> list[FoundCall]:
        return self._plain_calls[job] if use == JobUse() else self._found([self._callers[job]], use)[0].calls

    def _found(self, heads: Sequence[Head], use: JobUse) -> list[FoundCalls]:
        found = self._finder.results(heads, use)
        self._failures |= {head.id: each.failure for head, each in zip(heads, found, strict=True) if each.failure}
        return found
