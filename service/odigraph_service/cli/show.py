from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import typer

import odigraph
from odigraph.impact.wording import titled
from odigraph.iterables import grouped
from odigraph.model import ColumnNode, StepNode, declared_attributes
from odigraph.names import dotted
from odigraph.queries.records import FlowRecord
from odigraph.queries.show import Details, Related
from odigraph.stores import DEFAULT_STORE
from odigraph.wording import spoken
from odigraph_service.cli.layout import heading, left_out, table, wrapped
from odigraph_service.cli.options import AllOption, ReportFormat, StoreOption
from odigraph_service.cli.output import Line, Styled, print_json, print_lines

_MOST_ROWS = 40
_LONG = ("source_code", "code", "sql", "settings")
"""Code has its own place, and only the JSON has the run settings. Every other attribute is listed."""
_STEP_FLAGS = [each.name for each in declared_attributes(StepNode) if each.type is bool and each.name != "branching"]
"""The arrows already show that a step is branching."""


def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Anything in the graph, by name or by id.")],
    code: Annotated[bool, typer.Option("--code", help="Print each step's code, with line numbers.")] = False,
    everything: AllOption = False,
    store: StoreOption = DEFAULT_STORE,
    output: ReportFormat = "text",
) -> None:
    """Show all that is known about one thing.

    \b
    Examples:
      odigraph show STG.ORDERS
      odigraph show "procedure:Merge FACT_SALES" --code
    """
    with odigraph.open(store) as graph:
        details = graph.show(name)
    if output == "json":
        print_json(details)
    else:
        print_lines(_lines(details, code, None if everything else _MOST_ROWS))


def _lines(details: Details, code: bool, most: int | None) -> Iterator[Line]:
    yield [f"{spoken(details.kind)} ", Styled(details.label, "bold")]
    facts = {"id": details.id, **{key: value for key, value in details.attributes.items() if key not in _LONG}}
    if "variants" in facts:
        facts["variants"] = len(facts["variants"])
    width = max(map(len, facts))
    for key, value in facts.items():
        records = value if isinstance(value, list) and any(isinstance(item, dict) for item in value) else [value]
        for number, record in enumerate(records):
            yield from wrapped(_plain(record), Styled(f"  {'' if number else spoken(key):<{width}}  ", "dim"))
    yield from _code(details.attributes.get("source_code"), details.attributes.get("code"), "  ")
    yield from _section("Columns", [_column(column) for column in details.columns], most)
    if details.steps:
        yield from heading("Steps")
        yield from _steps(details.steps, code)
    for relation, related in grouped(details.related, lambda other: other.relation).items():
        rows = [_neighbour(same) for same in grouped(related, lambda other: other.id).values()]
        yield from _section(spoken(relation).capitalize(), rows, most)
    yield from _section("Flows", [_flow(flow) for flow in details.flows], most)
    yield from _section("Gaps", [(gap.place, gap.detail or gap.reason) for gap in details.gaps], most)


def _plain(value: Any) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case list():
            return ", ".join(map(_plain, value))
        case {"name": name, **rest}:
            return f"{name} ({_plain(rest)})" if rest else str(name)
        case dict():
            # Field names are in lower case. Any other key is a name from ODI, and keeps its underscores.
            fields = ((spoken(key) if key.islower() else key, item) for key, item in value.items() if item is not None)
            return "; ".join(
                f"{key}: ({_plain(item)})" if isinstance(item, dict) else f"{key}: {_plain(item)}"
                for key, item in fields
            )
    return " ".join(str(value).split())


def _section(title: str, rows: Sequence[Sequence[object]], most: int | None) -> Iterator[Line]:
    if rows:
        yield from heading(title)
        yield from table((), rows[:most], "  ")
    yield from left_out(rows, most, "  ")


def _column(column: ColumnNode) -> tuple[object, ...]:
    return column.column, column.type, _plain(column.description or "")


def _neighbour(edges: Sequence[Related]) -> tuple[str, str]:
    remarks = dict.fromkeys(edge.attributes["operation"] for edge in edges if "operation" in edge.attributes)
    remarks |= dict.fromkeys(["dormant"] if all(edge.dormant for edge in edges) else [])
    return titled(edges[0]), ", ".join(remark for remark in remarks if remark != "select")


def _flow(flow: FlowRecord) -> tuple[str, ...]:
    source = dotted(flow.source_schema, flow.source_table, flow.source_column)
    target = dotted(flow.target_schema, flow.target_table, flow.target_column)
    job = f"{spoken(flow.job_kind)} {flow.job}" if flow.job_kind else flow.confidence
    return f"{source} → {target}", flow.subtype.lower(), job


def _steps(steps: Sequence[StepNode], code: bool) -> Iterator[Line]:
    names = {step.id: step.name for step in steps}
    indents: dict[str | None, str] = {None: ""}
    for step in steps:
        indent = indents[step.id] = indents[step.parent] + "  "
        remarks = [step.type, *(spoken(flag) for flag in _STEP_FLAGS if getattr(step, flag))]
        for following, words in ((step.on_ok, "OK"), (step.on_ko, "KO"), (step.on_error, "on error")):
            remarks += [f"{words} → {names[following]}"] if following in names else []
        yield [indent, step.name, Styled(f"  {', '.join(remarks)}", "dim")]
        yield from _code(step.source_code, step.code, indent) if code else ()


def _code(on_source: str | None, on_target: str | None, indent: str) -> Iterator[Line]:
    for code, title in ((on_source, "on source"), (on_target, "on target")):
        if code and on_source:
            yield [Styled(f"{indent}  {title}", "dim")]
        for number, line in enumerate(code.split("\n") if code else (), 1):
            yield [Styled(f"{indent}{number:>5}  ", "dim"), line.rstrip()]
