"""Puts a job's steps, and what they do, into a fragment."""

from collections.abc import Sequence
from typing import get_args

from msgspec.structs import replace

from odigraph.ids import step_id
from odigraph.iterables import grouped
from odigraph.model import DatasetNode, StepNode
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.sources.fragment import CallSite, Fragment
from odigraph_loaders.sources.jobs.outlines.outline import JobOutline, OutlineStep, OutlineTask
from odigraph_loaders.sources.jobs.outlines.procedures import has_code
from odigraph_loaders.sources.jobs.steps.raising import always_raises, child_error_limit
from odigraph_loaders.sources.jobs.steps.tracing import TracedJob, TracedTask
from odigraph_loaders.sources.jobs.steps.variants import mark_variants
from odigraph_loaders.trace import Access, Call, Trace
from odigraph_loaders.tracing.task import PossibleValue, SqlDoubt
from odigraph_loaders.tracing.work_tables.private import is_error_table, tables_in

_NO_EFFECTS = Trace()


def record_steps(fragment: Fragment, job: str, outline: JobOutline, tracing: TracedJob, catalog: Catalog) -> None:
    paths = outline.paths()
    for key, step in outline.steps.items():
        traced = tracing.outcomes.get(key, ())
        is_outermost_dead = key not in paths and not step.disabled and (step.parent is None or step.parent in paths)
        node = _node(job, step, unreachable=is_outermost_dead)
        if step.task:
            node = _with_sql(_with_code(node, step.task), traced, len(tracing.variants))
        id_ = fragment.add_step(node)
        site = CallSite(enabled=key in paths, path=paths.get(key))
        if step.effects:
            _record(fragment, id_, step.effects, (), catalog, CallSite())
            if step.type == "task" and not step.task:
                fragment.count([step.effects])
        if step.callee:
            site = site._replace(options=dict(step.callee.options), skips=step.callee.skips)
            fragment.add_trace(id_, Trace(calls=[Call(step.callee.job)]), site=site)
        if traced:
            first_edge = len(fragment.edges)
            places = list(dict.fromkeys(place for outcome in traced for place in outcome.raw.places))
            for place in places:
                fragment.use_place(id_, place)
            _record(fragment, id_, _union([each.source for each in traced]), places, catalog, site, on_source=True)
            _record(fragment, id_, _union([each.target for each in traced]), places, catalog, site)
            if key in paths:
                mark_variants(fragment, first_edge, traced, tracing.variants)
            # Folding takes accesses away and can add gaps, so both forms count.
            forms = ((each.raw.source, each.raw.target, each.source, each.target) for each in traced)
            fragment.count(trace for traces in forms for trace in traces if trace)


def _record(
    fragment: Fragment,
    step: str,
    trace: Trace,
    places: Sequence[SchemaBinding],
    catalog: Catalog,
    site: CallSite,
    *,
    on_source: bool = False,
) -> None:
    if trace == _NO_EFFECTS:  # Most tasks have no source command.
        return
    fragment.add_trace(step, trace, on_source=on_source, site=site)
    for table in sorted(tables_in(trace)):
        if is_error_table(table, places, catalog):
            fragment.describe(DatasetNode(fragment.add_dataset(table), str(table), error_table=True))


def _node(job: str, step: OutlineStep, *, unreachable: bool) -> StepNode:
    """A query that a load plan gives for a variable is a step of its own, so it is not among the `values`."""
    given = {name: value.text for name, value in step.assignments if isinstance(value, PossibleValue)}
    return StepNode(
        step_id(job, step.key),
        step.name,
        type=step.type,
        order=step.order,
        parent=step.parent and step_id(job, step.parent),
        branching=step.branching,
        on_ok=step.on_ok and step_id(job, step.on_ok),
        on_ko=step.on_ko and step_id(job, step.on_ko),
        on_error=step.on_error and step_id(job, step.on_error),
        evaluates=step.evaluates,
        ignores_errors=step.ignores_errors,
        waits_for_all=step.waits_for_all,
        max_errors=step.max_errors,
        action=step.action,
        variable=step.variable,
        operator=step.operator,
        value=step.value,
        increment=step.increment,
        values={name: text for name, text in given.items() if text is not None},
        refreshes=tuple(name for name, value in step.assignments if value is None and step.type != "variable"),
        retries=step.retries,
        agent=step.agent,
        disabled=step.disabled,
        unreachable=unreachable,
        pinned_context=step.context,
    )


def _with_code(node: StepNode, task: OutlineTask) -> StepNode:
    target, source, _ = task
    return replace(
        node,
        # With a source command, the target runs once for each row, and there may be none.
        raises=not (source and has_code(source)) and always_raises(target),
        child_error_limit=child_error_limit(target),
        pinned_context=target.context or (source.context if source else None) or node.pinned_context,
        technology=target.technology,
        logical_schema=target.logical_schema,
        code=target.text,
        source_technology=source.technology if source else None,
        source_logical_schema=source.logical_schema if source else None,
        source_code=source.text if source else None,
    )


def _with_sql(node: StepNode, traced: Sequence[TracedTask], variants: int) -> StepNode:
    first = traced[0].raw
    node = replace(
        node,
        sql=first.sql,
        dialect=first.dialect,
        source_sql=first.source_sql,
        source_dialect=first.source_dialect,
        sql_doubt=first.sql_doubt,
    )
    if len(traced) == 1:
        return node
    by_variant = grouped(traced, lambda outcome: outcome.variant)
    doubts = {outcome.raw.sql_doubt for outcome in by_variant[traced[0].variant]}
    if any(len({(each.raw.sql, each.raw.source_sql) for each in own}) > 1 for own in by_variant.values()):
        doubts.add("alternatives")
    node = replace(node, sql_doubt=next((doubt for doubt in get_args(SqlDoubt) if doubt in doubts), None))
    if len({(each.raw.sql, each.raw.source_sql, each.raw.sql_doubt) for each in traced}) == 1:
        return node
    readings = [by_variant[variant][0].raw if by_variant[variant] else None for variant in range(variants)]
    return replace(
        node,
        sql_by_variant=_unless_blank([each.sql if each else None for each in readings]),
        source_sql_by_variant=_unless_blank([each.source_sql if each else None for each in readings]),
        sql_doubt_by_variant=_unless_blank([each.sql_doubt if each else None for each in readings]),
    )


def _unless_blank(texts: Sequence[str | None]) -> tuple[str, ...]:
    return tuple(text or "" for text in texts) if any(texts) else ()


def _union(traces: Sequence[Trace]) -> Trace:
    """Merges the uses of one command, so that what each does first comes before what any does second."""
    if len(traces) == 1:
        return traces[0]
    union = Trace()
    for trace in traces:
        union.extend(trace)
    placed: dict[tuple[int, Access], None] = dict.fromkeys(
        item for trace in traces for item in enumerate(trace.accesses)
    )
    union.accesses = [access for _, access in sorted(placed, key=lambda item: item[0])]
    calls = dict.fromkeys(call for trace in traces for call in trace.calls)
    union.calls = [call._replace(after_accesses=sum(at < call.after_accesses for at, _ in placed)) for call in calls]
    return union
