"""Any tangle of jobs gets an answer that hangs together."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from odigraph.queries.formats import json_lines, to_json
from odigraph_service.cli.impact_text import impact_lines
from tests.graphs import Sketch, step

JOBS = ["procedure:A", "routine:B", "package:C", "package:D", "load_plan:E", "variable:F", "reusable_mapping:G"]

tables = st.sampled_from(["S.T0", "S.T1", "S.T2", "S.T3"])
statements = st.one_of(
    st.builds("insert {}(X) < {}(X)".format, tables, tables),
    st.builds("{} {}".format, st.sampled_from(["truncate", "drop", "create", "select"]), tables),
    st.builds("run {}".format, st.sampled_from(JOBS)),
    st.builds("use {}".format, st.sampled_from(JOBS[-2:])),
)
targets = st.sampled_from([None, "1", "2", "3"])
flags = dict.fromkeys(["ignores_errors", "disabled", "evaluates", "raises"], st.just(True))
steps = st.builds(
    lambda text, children, attributes: step(text, *children, **attributes),
    statements,
    st.lists(statements, max_size=2),
    st.fixed_dictionaries(
        {}, optional=flags | {"on_ok": targets, "on_ko": targets, "type": st.sampled_from(["parallel", "case"])}
    ),
)


@settings(max_examples=30)
@given(
    st.lists(st.lists(steps, min_size=3, max_size=3), min_size=len(JOBS), max_size=len(JOBS)),
    st.sampled_from(["S.T0", "S.T0.X"]),
    st.sampled_from(["drop", "move", "rename", "retype"]),
)
def test_answers_hang_together(tmp_path_factory, programs, subject, change):
    sketch = Sketch()
    sketch.column(sketch.dataset("S.T0"), "X")
    for job, program in zip(JOBS, programs, strict=True):
        sketch.job(job, *program)
    graph = sketch.open(tmp_path_factory.mktemp("tangle"))
    answer = graph.impact(subject, change)

    naming = {edge.source for edge in sketch.edges if edge.target == sketch.dataset("S.T0") and edge.step}
    naming = {job for job in naming if job in JOBS} if subject == "S.T0" and change != "retype" else set()
    assert naming <= {item.id for item in answer.affected}
    for item in answer.affected:
        assert [link.source for link in item.via[1:]] == [link.target for link in item.via[:-1]]
        assert item.via[-1].target.id == item.id
    near = graph.impact(subject, change, depth=2)
    assert {(one.id, one.effect) for one in near.affected} == {
        (one.id, one.effect) for one in answer.affected if one.distance <= 2
    }
    assert near.truncated == (len(near.affected) < len(answer.affected))
    assert list(impact_lines(answer))
    assert json.loads("".join(json_lines(answer))) == to_json(answer)
