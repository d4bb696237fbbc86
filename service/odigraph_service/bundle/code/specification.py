"""What a person needs in order to rewrite a step: its code, and what the graph knows that it does."""

from collections.abc import Iterator, Mapping, Sequence

from odigraph.model import Flow, FlowType, Relation, StepNode, WriteEdge
from odigraph.programs import Program
from odigraph.queries.reader import Nodes
from odigraph.wording import spoken


def specification(
    flows: Mapping[str | None, list[Flow]], nodes: Nodes, program: Program, steps: Sequence[StepNode]
) -> Iterator[str]:
    """`flows` are the job's, by step."""
    for step in steps:
        own = sorted(flows.get(step.id, []), key=lambda flow: flow.target)
        nodes.load(end for flow in own for end in (flow.source, flow.target))
        links = (("on success", step.on_ok), ("on failure", step.on_ko))
        following = "".join(
            f", {word} '{program.steps[link].name}'" for word, link in links if link and link in program.steps
        )
        yield f"Step '{step.name}'{following}:"
        if step.action:
            yield "  " + " ".join(word or "" for word in (step.action, step.variable, step.operator, step.value))
        yield from dict.fromkeys(_effects(program, step, nodes))
        yield from dict.fromkeys(_flow(flow, nodes) for flow in own)
        for title, code, technology in (
            ("Its command on the source", step.source_sql or step.source_code, step.source_technology),
            ("Its code", step.sql or step.code, step.technology),
        ):
            if code:
                yield from ("", f"  {title}{f' ({technology})' if technology else ''}:")
                yield from (f"    {line}" for line in code.strip().splitlines())


def _effects(program: Program, step: StepNode, nodes: Nodes) -> Iterator[str]:
    for action in program.actions.get(step.id, ()):
        target = nodes[action.target]
        if isinstance(action, WriteEdge):
            yield f"  Writes {target.name} ({action.operation})"
        else:
            kind = "" if action.relation is Relation.READS else f"the {spoken(target.kind)} "
            yield f"  {action.relation.capitalize()} {kind}{target.name}"


def _flow(flow: Flow, nodes: Nodes) -> str:
    source, target = nodes[flow.source].name, nodes[flow.target].name
    how = f": {' '.join(flow.expression.split())}" if flow.expression else ""
    if flow.subtype.type is FlowType.DIRECT:
        return f"  {target} comes from {source}{how}"
    return f"  {target} depends on {source} ({spoken(flow.subtype.lower())}){how}"
