from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from odigraph.comparison import compare
from odigraph_loaders.unity.files import read_lineage
from odigraph_service.openlineage.events import EventOptions, events
from odigraph_service.openlineage.lines import write_events
from odigraph_service.openlineage.presets import PRESETS
from odigraph_service.openlineage.tasks import read_estate
from tests.catalogs.wiring import compared, odi, statuses

tables = st.sampled_from(["S.A", "S.B", "D.A", "D.C", "D.E"])
columns = st.builds("{}.{}".format, tables, st.sampled_from("XYZ"))
pairs = st.tuples(columns, columns).filter(lambda pair: pair[0] != pair[1])
graphs = st.lists(pairs, min_size=1, max_size=25, unique=True)


def written(flows):
    return " ".join(f"{source}>{target}" for source, target in flows)


def table(column):
    return column.rpartition(".")[0]


@settings(max_examples=40)
@given(
    graphs, st.lists(st.tuples(columns, columns | tables), max_size=4), st.sampled_from(list(PRESETS)), st.booleans()
)
def test_a_graph_matches_its_own_export(flows, conditions, preset, static):
    sketch = odi(" ".join([written(flows), *(f"{source}~{target}" for source, target in conditions)]))
    with TemporaryDirectory() as folder, sketch.open(Path(folder)) as graph:
        file = Path(folder, "events.jsonl")
        write_events(events(graph.ask(read_estate), EventOptions(PRESETS[preset], static=static)), file)
        result = graph.ask(compare, read_lineage(file))
    assert statuses(result) == dict.fromkeys(written(flows).split(), "matched")


@settings(max_examples=150)
@given(graphs, st.sampled_from(["dropped", "swapped", "extra", "rerouted", "unstaged"]), st.data())
def test_each_seeded_fault_gets_its_status(flows, fault, data):
    """The graphs have cycles, diamonds and flows within a table. All else must stay matched."""
    # Each table also keeps a flow of its own, so that no fault takes a whole table out of the lineage.
    steady = [("K.K.K", f"{name}.K") for name in sorted({table(end) for flow in flows for end in flow})]
    source, target = victim = data.draw(st.sampled_from(flows))
    others = [flow for flow in flows if flow != victim]
    in_odi, in_unity, expected = flows, others, {}
    if fault == "dropped":
        expected = {victim: "not_observed"}
    elif fault == "swapped":
        wrong = (f"{table(source)}.{data.draw(st.sampled_from('XYZ'))}", target)
        assume(wrong not in flows and wrong[0] != target)
        in_unity, expected = [*others, wrong], {victim: "not_observed", wrong: "only_in_unity"}
    elif fault == "extra":
        extra = (data.draw(st.sampled_from([end for flow in flows for end in flow])), target)
        assume(extra not in flows and extra[0] != target)
        in_unity, expected = [*flows, extra], {extra: "only_in_unity"}
    else:
        way = [source, *(f"L.L{layer}.V" for layer in range(data.draw(st.integers(1, 3)))), target]
        hops = list(pairwise(way))
        if fault == "rerouted":
            in_unity, expected = others + hops, {victim: "rerouted"}
        else:
            in_odi, in_unity, expected = others + hops, flows, dict.fromkeys(hops, "rerouted")

    with TemporaryDirectory() as folder:
        result = compared(Path(folder), written(in_odi + steady), written(in_unity + steady).lower())
    wanted = dict.fromkeys(in_odi + steady, "matched") | expected
    assert {flow.upper(): status for flow, status in statuses(result).items()} == {
        written([flow]): status for flow, status in wanted.items()
    }
