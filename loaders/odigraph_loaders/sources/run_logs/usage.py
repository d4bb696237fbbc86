"""When and how often jobs and their steps ran, and when each table was last loaded."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any

from odigraph.ids import dataset_of, node_id, step_id
from odigraph.model import Edge, Kind, Node, Operation, Relation, with_attributes
from odigraph_loaders.lookups import Watched
from odigraph_loaders.reading.run_logs.records import FailedSession, RunHistory, Runs, Subject, Tally
from odigraph_loaders.repository.objects import Bundle, Repository
from odigraph_loaders.sources.fragment import Fragment, applicable
from odigraph_loaders.sources.protocol import Amendment, Source

MAX_FAILED_SESSIONS = 20
"""How many of a job's latest failures are kept."""
_DESIGN_TABLES = ("SNP_MAPPING", "SNP_POP", "SNP_TRT", "SNP_PACKAGE", "SNP_VAR")


def is_in_context(subject: Subject, context: str | None) -> bool:
    """A run in another context worked on other tables."""
    return not context or subject.context.upper() in ("", context.upper())


class RunLogSource(Source):
    def amendments(self) -> Iterator[Amendment]:
        yield Usage(self.inputs.staged.runs, self.inputs.repository, self.inputs.catalog.topology.context)


class Usage:
    """Runs in any context count as use. Only those in the graph's own context count as loads of its tables."""

    def __init__(self, history: RunHistory, repository: Repository, context: str | None) -> None:
        self._context = context
        self._runs: Watched[str, list[Runs]] = Watched()
        designs = _designs_by_name(repository) if history.runs else {}
        for runs in history.runs:
            if job := _job_of(runs.subject, designs):
                self._runs.setdefault(job, []).append(runs)
        self._failures: Watched[str, list[FailedSession]] = Watched()
        for failure in sorted(set(history.failures), key=lambda each: (each.began, each.number), reverse=True):
            if is_in_context(failure.subject, context) and (job := _job_of(failure.subject, designs)):
                self._failures.setdefault(job, []).append(failure)

    def __call__(self, fragment: Fragment, bundle: Bundle) -> None:
        job = bundle.head.id
        if job not in self._runs or job not in fragment.nodes:
            return
        for id_, tally in _by_node(job, self._runs[job]).items():
            if node := fragment.nodes.get(id_):
                failures = self._failures.get(id_, [])[:MAX_FAILED_SESSIONS]
                failed = [_session(fragment, job, failure) for failure in failures]
                ran_so = applicable(runs=_summary(tally), failed_sessions=failed)
                fragment.nodes[id_] = with_attributes(node, {**node.attributes, **ran_so})
        here = _by_node(job, (runs for runs in self._runs[job] if is_in_context(runs.subject, self._context)))
        if here.keys() == {job}:  # The step logs were purged, or never kept.
            here = dict.fromkeys(_certain_steps(fragment), here[job])
        for edge in fragment.edges:
            if edge.relation is Relation.WRITES and edge.step and _puts_rows(fragment, edge):
                steps = list(_with_holders(fragment, edge.step))
                ran = here.get(steps[-1].id)
                if ran and ran.last_success and not any(step.attributes.get("disabled") for step in steps):
                    attributes = fragment.datasets[edge.target].attributes
                    attributes["last_load"] = max(attributes.get("last_load", ""), ran.last_success)


def _designs_by_name(repository: Repository) -> dict[str, list[str]]:
    designs = defaultdict(list)
    for table in _DESIGN_TABLES:
        for head in repository.heads(table):
            designs[head.name].append(head.id)
    return dict(designs)


def _job_of(subject: Subject, designs: dict[str, list[str]]) -> str | None:
    if subject.kind == "scenario":
        return node_id(Kind.SCENARIO, subject.name, subject.version)
    if subject.kind == "load_plan":
        return node_id(Kind.LOAD_PLAN, subject.name)
    # 12c names a mapping's session MAPPING_DESIGN_SESS, and either name may hold underscores.
    stem = subject.name.removesuffix("_SESS")
    shorter = [stem[: cut.start()] for cut in re.finditer("_", stem)] if stem != subject.name else []
    found = next((designs[name] for name in (subject.name, stem, *reversed(shorter)) if name in designs), [])
    return found[0] if len(found) == 1 else None


def _by_node(job: str, records: Iterable[Runs]) -> dict[str, Tally]:
    """Only a scenario's steps are numbered as the logs number them."""
    tallies = defaultdict(list)
    for subject, step, tally in records:
        if step is None or subject.kind == "scenario":
            tallies[job if step is None else step_id(job, step)].append(tally)
    return {id_: reduce(Tally.plus, found) for id_, found in tallies.items()}


def _session(fragment: Fragment, job: str, failure: FailedSession) -> dict[str, Any]:
    """A scenario that was generated again may no longer have the task, or the step."""
    place = failure.place if failure.subject.kind == "scenario" else None
    steps = (step_id(job, key) for key in ((place, place.partition(".")[0]) if place else ()))
    step = next((step for step in steps if step in fragment.nodes), None)
    return applicable(number=failure.number, began=failure.began, step=step)


def _summary(tally: Tally) -> dict[str, Any]:
    return applicable(
        count=tally.runs,
        failures=tally.failures,
        last=tally.last,
        last_success=tally.last_success,
        seconds=round(tally.seconds / tally.timed, 1) if tally.timed else None,
        rows=round(tally.rows / tally.counted) if tally.counted else None,
        without_caller=tally.without_caller,
    )


def _puts_rows(fragment: Fragment, write: Edge) -> bool:
    """CREATE does only with a query, which shows as a flow."""
    if write.attributes["operation"] == Operation.CREATE:
        return any(flow.step == write.step and dataset_of(flow.target) == write.target for flow in fragment.flows)
    return Operation(write.attributes["operation"]).loads


def _with_holders(fragment: Fragment, step: str) -> Iterator[Node]:
    node = fragment.nodes.get(step)
    while node:
        yield node
        node = fragment.nodes.get(node.attributes.get("parent", ""))


def _certain_steps(fragment: Fragment) -> set[str]:
    """The outermost steps that any successful run has been through."""
    steps = {id_: node.attributes for id_, node in fragment.nodes.items() if node.kind is Kind.STEP}
    outermost = sorted((id_ for id_ in steps if "parent" not in steps[id_]), key=lambda id_: steps[id_].get("order", 0))
    if not any(steps[id_].get("branching") for id_ in outermost):
        return set(outermost)
    certain, step = set(), outermost[0]
    while step in steps and step not in certain and not steps[step].get("evaluates"):
        certain.add(step)
        step = steps[step].get("on_ok", "")
    return certain
