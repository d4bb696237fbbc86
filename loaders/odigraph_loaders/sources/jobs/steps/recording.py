"""Puts a job's steps, and what they do, into a fragment."""

from collections.abc import Sequence
from typing import Any, get_args

from odigraph.ids import step_id
from odigraph.iterables import grouped
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.jobs.outlines.outline import Outline, Step
from odigraph_loaders.sources.jobs.outlines.procedures import has_code
from odigraph_loaders.sources.jobs.steps.raising import always_raises, child_error_limit
from odigraph_loaders.sources.jobs.steps.tracing import Outcome, TracedJob
from odigraph_loaders.sources.jobs.steps.variants import mark_variants
from odigraph_loaders.trace import Access, Call, Trace
from odigraph_loaders.tracing.task import Possible, SqlDoubt
from odigraph_loaders.tracing.work_tables.private import is_error_table, tables_in


def record_steps(fragment: Fragment, job: str, outline: Outline, tracing: TracedJob, catalog: Catalog) -> None:
    paths = outline.paths()
    for key, step in outline.steps.items():
        traced = tracing.outcomes.get(key, ())
        is_outermost_dead = key not in paths and not step.disabled and (step.parent is None or step.parent in paths)
        attributes = (
            _structure(job, step) | _code(step, traced, len(tracing.variants)) | _variables(step) | step.attributes
        )
        id_ = fragment.add_step(job, key, step.name, unreachable=is_outermost_dead, **attributes)
        runs: dict[str, Any] = {"enabled": key in paths, "path": paths.get(key)}
        if step.effects:
            _record(fragment, id_, step.effects, (), catalog)
            if step.type == "task" and not step.task:
                fragment.count([step.effects])
        if step.callee:
            runs |= {"options": dict(step.callee.options), "skips": list(step.callee.skips)}
            fragment.add_trace(id_, Trace(calls=[Call(step.callee.job)]), **runs)
        if traced:
            first_edge = len(fragment.edges)
            _record(fragment, id_, _union([each.source for each in traced]), traced, catalog, on_source=True, **runs)
            _record(fragment, id_, _union([each.target for each in traced]), traced, catalog, **runs)
            if key in paths:
                mark_variants(fragment, first_edge, traced, tracing.variants)
            # Folding takes accesses away and can add gaps, so both forms count.
            forms = ((each.raw.source, each.raw.target, each.source, each.target) for each in traced)
            fragment.count(trace for traces in forms for trace in traces if trace)


def _record(
    fragment: Fragment, step: str, trace: Trace, traced: Sequence[Outcome], catalog: Catalog, **attributes: Any
) -> None:
    places = list(dict.fromkeys(place for outcome in traced for place in outcome.raw.places))
    for place in places:
        fragment.use_place(step, place)
    fragment.add_trace(step, trace, **attributes)
    for table in sorted(tables_in(trace)):
        if is_error_table(table, places, catalog):
            fragment.add_dataset(table, error_table=True)


def _structure(job: str, step: Step) -> dict[str, Any]:
    links = {"parent": step.parent, "on_ok": step.on_ok, "on_ko": step.on_ko, "on_error": step.on_error}
    return {
        "type": step.type,
        "order": step.order,
        **{name: step_id(job, key) for name, key in links.items() if key},
        "branching": step.branching,
        "evaluates": step.evaluates,
        "ignores_errors": step.ignores_errors,
        "disabled": step.disabled,
        "pinned_context": step.context,
    }


def _variables(step: Step) -> dict[str, Any]:
    """A query that a load plan gives for a variable is a step of its own."""
    given = {name: value.text for name, value in step.assignments if isinstance(value, Possible)}
    return {
        "values": {name: text for name, text in given.items() if text is not None},
        "refreshes": [name for name, value in step.assignments if value is None and step.type != "variable"],
    }


def _sql(traced: Sequence[Outcome], variants: int) -> dict[str, Any]:
    first = traced[0].raw
    attributes: dict[str, Any] = {"sql": first.sql, "dialect": first.dialect}
    attributes |= {"source_sql": first.source_sql, "source_dialect": first.source_dialect}
    by_variant = grouped(traced, lambda outcome: outcome.variant)
    doubts = {outcome.raw.sql_doubt for outcome in by_variant[traced[0].variant]}
    if any(len({(each.raw.sql, each.raw.source_sql) for each in own}) > 1 for own in by_variant.values()):
        doubts.add("alternatives")
    attributes["sql_doubt"] = next((doubt for doubt in get_args(SqlDoubt) if doubt in doubts), None)
    if len({(each.raw.sql, each.raw.source_sql, each.raw.sql_doubt) for each in traced}) > 1:
        readings = [by_variant[variant][0].raw if by_variant[variant] else None for variant in range(variants)]
        for name in ("sql", "source_sql", "sql_doubt"):
            texts = [getattr(reading, name, None) or "" for reading in readings]
            attributes[f"{name}_by_variant"] = texts if any(texts) else None
    return attributes


def _code(step: Step, traced: Sequence[Outcome], variants: int) -> dict[str, Any]:
    if step.task is None:
        return {}
    target, source, _ = step.task
    attributes = _sql(traced, variants)
    # With a source command, the target runs once for each row, and there may be none.
    attributes["raises"] = not (source and has_code(source)) and always_raises(target)
    attributes["child_error_limit"] = child_error_limit(target)
    for prefix, command in (("source_", source), ("", target)):
        if command:
            attributes[f"{prefix}technology"] = command.technology
            attributes[f"{prefix}logical_schema"] = command.logical_schema
            attributes[f"{prefix}code"] = command.text
            if command.context:
                attributes["pinned_context"] = command.context
    return attributes


def _union(traces: Sequence[Trace]) -> Trace:
    """The uses of one command, side by side: what each does first comes before what any does second."""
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
