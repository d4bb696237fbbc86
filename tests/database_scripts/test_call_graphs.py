"""Random routines that call each other, against a plain fixpoint over sets that shares no code with the tracer."""

import random

import pytest

from odigraph_loaders.sql.plsql import summaries

ROUTINES = 6
SHARED = ["g.v", "g.w"]
WRITABLE = ["b", "l", *SHARED]
READABLE = ["a", *WRITABLE]
CODE = {
    "set": "{0} := {1} + {2};",
    "select": "SELECT {2} INTO {0} FROM {1};",
    "insert": "INSERT INTO {1} ({2}) VALUES ({0});",
    "call": "IF SYSDATE > 1 THEN p{0}({1}, {2}); END IF;",
}


def random_statement(chance, routine):
    pick, column = chance.choice, f"C{chance.randrange(3)}"
    return pick(
        [
            ("set", pick(WRITABLE), pick(READABLE), pick(READABLE)),
            ("select", pick(WRITABLE), f"S{routine}", column),
            ("insert", pick(READABLE), f"T{routine}", column),
            *[("call", chance.randrange(ROUTINES), pick(READABLE), pick(WRITABLE))] * 2,
        ]
    )


def summary_of(body, known):
    """What each variable ends up holding, and the flows, in terms of columns and of the variables' first values."""
    held, flows = {name: {name} for name in READABLE} | {"l": set()}, set()
    for kind, first, second, third in body:
        if kind == "set":
            held[first] = held[second] | held[third]
        elif kind == "select":
            held[first] = {f"{second}.{third}"}
        elif kind == "insert":
            flows |= {(origin, f"{second}.{third}") for origin in held[first]}
        elif first in known:
            given = held | {"a": held[second], "b": held[third]}
            left, inner = known[first]
            flows |= {(origin, target) for source, target in inner for origin in given.get(source, [source])}
            after = {name: left[name] for name in SHARED} | {third: left["b"]}
            for name, sources in after.items():
                held[name] = held[name].union(*(given.get(source, [source]) for source in sources))
    return held, flows


@pytest.mark.parametrize("seed", range(12))
def test_the_flows_are_those_of_the_least_fixpoint(harvest_files, monkeypatch, seed):
    if seed % 2:  # Every callee then waits in the queue, as those deep in a long chain do.
        monkeypatch.setattr(summaries, "_MAX_NESTED_CALLS", 1)
    chance = random.Random(seed)
    bodies = [[random_statement(chance, routine) for _ in range(7)] for routine in range(ROUTINES)]
    known = {}
    while known != (grown := {routine: summary_of(body, known) for routine, body in enumerate(bodies)}):
        known = grown
    expected = {flow for _, flows in known.values() for flow in flows if flow[0] not in READABLE}

    texts = (" ".join(CODE[kind].format(*parts) for kind, *parts in body) for body in bodies)
    code = (f"CREATE PROCEDURE p{n} (a INT, b IN OUT INT) IS l INT; BEGIN {text} END;" for n, text in enumerate(texts))
    graph = harvest_files({"a.sql": "\n/\n".join(["CREATE PACKAGE g IS v INT; w INT; END;", *code])})
    assert (graph.direct(), graph.gaps()) == (expected, [])
