from collections import deque
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

import typer

import odigraph
from odigraph import ids
from odigraph.impact.wording import titled
from odigraph.iterables import grouped
from odigraph.model import JOB_KINDS, Confidence, FlowType, Kind
from odigraph.queries.diagrams import dot, mermaid
from odigraph.queries.formats import field_names
from odigraph.queries.lineage import Level, Lineage, LineageEdge, Way
from odigraph.queries.records import LineageRow, lineage_rows
from odigraph.queries.versions import left_out_in_words
from odigraph.register import Holder, Register
from odigraph.stores import DEFAULT_STORE
from odigraph.wording import counted, listed
from odigraph_service.cli.layout import TreeNode, and_more, heading, provenance, tree
from odigraph_service.cli.options import FORMAT, AllOption, DepthOption, StoreOption
from odigraph_service.cli.output import Line, Styled, print_csv, print_json, print_lines, print_message, print_raw
from odigraph_service.cli.register_text import register_lines

_MOST_IN_TREE = 100
_MOST_JOBS = 3
_LONGEST_EXPRESSION = 60
_CUT_SHORT = "Cut short by --depth or --limit: the lineage goes on."


def command(
    names: Annotated[
        list[str], typer.Argument(metavar="NAME...", help="Datasets, columns, schemas, jobs, consumers or tag:NAME.")
    ],
    upstream: Annotated[bool, typer.Option("--upstream", help="Only where the data comes from.")] = False,
    downstream: Annotated[bool, typer.Option("--downstream", help="Only where it goes.")] = False,
    level: Annotated[
        Level | None, typer.Option(case_sensitive=False, help="The default is column for a column, else table.")
    ] = None,
    depth: DepthOption = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Stop at N nodes in each direction.")] = None,
    indirect: Annotated[bool, typer.Option(help="Follow filters, joins, grouping and sorting too.")] = True,
    dormant: Annotated[
        bool, typer.Option("--dormant", help="Include old scenario versions and disabled steps.")
    ] = False,
    everything: AllOption = False,
    store: StoreOption = DEFAULT_STORE,
    output: Annotated[Literal["text", "json", "csv", "mermaid", "dot"], FORMAT] = "text",
) -> None:
    """Show where data comes from, and where it goes.

    \b
    Examples:
      odigraph lineage STG.ORDERS
      odigraph lineage STG.ORDERS.DISCOUNT --downstream --no-indirect
      odigraph lineage STG.ORDERS --level column --depth 1 --format mermaid
      odigraph lineage tag:personal --downstream --format csv
    """
    way = Way.BOTH if upstream == downstream else Way.UPSTREAM if upstream else Way.DOWNSTREAM
    with odigraph.open(store) as graph:
        answer = graph.lineage(names, way, level=level, depth=depth, limit=limit, indirect=indirect, dormant=dormant)
    most = None if everything else _MOST_IN_TREE
    if isinstance(answer, Register) and output == "csv":
        print_csv(answer.holders, field_names(Holder))
        if answer.gaps:
            print_message(f"{counted(len(answer.gaps), 'gap')} could carry the data further: --format text lists them.")
    elif output == "text":
        print_lines(register_lines(answer, most) if isinstance(answer, Register) else _lines(answer, most))
    elif output == "json":
        print_json(answer)
    elif output == "csv":
        print_csv(lineage_rows(answer), LineageRow._fields)
    else:
        print_raw(mermaid(answer) if output == "mermaid" else dot(answer))
    for line in left_out_in_words(answer.left_out_versions):
        print_message(f"{line} --dormant includes what never runs.")
    if answer.truncated:
        print_message(_CUT_SHORT)


def _lines(answer: Lineage, most: int | None) -> Iterator[Line]:
    widened = all(subject.kind is Kind.COLUMN for subject in answer.subjects) and answer.level is Level.TABLE
    yield [Styled(f"Lineage of {'the table of ' if widened else ''}{', '.join(map(titled, answer.subjects))}", "bold")]
    for way in (Way.UPSTREAM, Way.DOWNSTREAM):
        if answer.direction in (way, Way.BOTH):
            yield from heading(way.capitalize())
            yield from _trees(answer, way, most)
    yield ""
    yield provenance(answer.context, answer.harvested_at)


def _trees(answer: Lineage, way: Way, most: int | None) -> Iterator[Line]:
    """Each node opens once, where it is nearest to the subject."""
    names = {node.id: titled(node) for node in answer.nodes}
    upstream = way is Way.UPSTREAM
    leaving = grouped(answer.edges, lambda edge: edge.target if upstream else edge.source)
    starts, only_read = _starts(answer, upstream)
    roots = {start: TreeNode([Styled(names[start], "bold")]) for start in (*starts, *only_read)}
    opened = set(roots)
    pending = deque(roots.items())
    shown = hidden = 0
    while pending:
        node, branch = pending.popleft()
        edges = leaving[node]
        if upstream and (dataset := ids.dataset_of(node)) not in opened:
            opened.add(dataset)
            edges = [*edges, *leaving[dataset]]
        for far, parallel in grouped(edges, lambda edge: edge.source if upstream else edge.target).items():
            again = " (continued elsewhere)" if far in opened and leaving[far] else ""
            child = TreeNode([names[far], Styled(f"  {_evidence(parallel)}{again}", "dim")])
            if most is None or shown < most:
                shown += 1
                branch.children.append(child)
            else:
                hidden += 1
            if far not in opened:
                opened.add(far)
                pending.append((far, child))
    for root in roots.values():
        yield from tree(root) if root.children else ()
    sources = [roots[start] for start in only_read if not roots[start].children]
    yield from (source.label for source in sources[:most])
    hidden += len(sources) - len(sources[:most])
    if not shown and not sources:
        yield "Nothing that was traced."
    if hidden:
        yield [Styled(and_more(hidden), "dim")]


def _starts(answer: Lineage, upstream: bool) -> tuple[list[str], list[str]]:
    """The roots of the trees, and upstream, what a job or consumer reads without loading anything from it."""
    kinds, starts = {subject.kind for subject in answer.subjects}, [n.id for n in answer.nodes if not n.distance]
    if kinds == {Kind.CONSUMER}:
        return [], starts if upstream else []
    if kinds <= {Kind.COLUMN, Kind.TAG} and answer.level is Level.COLUMN:
        return list(filter(ids.is_column, starts)), []
    if not kinds <= JOB_KINDS:
        return starts, []
    nearest = set(starts)
    own = [edge for edge in answer.edges if edge.source in nearest and edge.target in nearest]
    sources, targets = {edge.source for edge in own}, {edge.target for edge in own}
    if not upstream:
        return [start for start in starts if start in sources], []
    return [start for start in starts if start in targets], [
        start for start in starts if start not in sources and start not in targets
    ]


def _evidence(edges: Sequence[LineageEdge]) -> str:
    first = min(edges, key=lambda edge: edge.type is FlowType.INDIRECT)
    how = [first.subtype.lower()] if first.subtype else ["filter or join"] * (first.type is FlowType.INDIRECT)
    expression = " ".join((first.expression or "").split())
    if expression and how != ["identity"]:
        how.append(expression if len(expression) <= _LONGEST_EXPRESSION else f"{expression[:_LONGEST_EXPRESSION]}…")
    jobs = listed(list(dict.fromkeys(titled(edge.job) for edge in edges if edge.job)), _MOST_JOBS)
    doubt = first.confidence if all(edge.confidence is not Confidence.EXACT for edge in edges) else ""
    return "; ".join(filter(None, [": ".join(how), jobs, doubt]))
