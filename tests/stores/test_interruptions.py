"""Loads in other processes that are killed, or overtaken, at each stage."""

import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from odigraph.stores import open_store
from tests.stores.sample import SMALLER, WHOLE, sizes_in_neo4j, stored


@contextmanager
def stalled_load(location, stage):
    command = [sys.executable, "-m", "tests.stores.stalling", location, stage]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], text=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "stalled\n", process.stderr.read()
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("stage", ["nodes", "edges", "flows", "commit"])
def test_a_kill_leaves_the_old_graph_whole(store, location, stage):
    store.replace(SMALLER)
    with stalled_load(location, stage):
        assert stored(store) == tuple(SMALLER)
    assert stored(store) == tuple(SMALLER)
    store.replace(SMALLER._replace(edges=[]))
    assert stored(store) == tuple(SMALLER._replace(edges=[]))


def test_a_first_load_that_is_killed_leaves_no_graph(store, location):
    with stalled_load(location, "flows"):
        pass
    assert store.current() is None


@pytest.mark.parametrize(
    ("stage", "survivor", "leaves_remains"),
    [("begin", tuple(SMALLER), False), ("flows", tuple(SMALLER), True), ("removal", WHOLE, True)],
)
def test_the_next_harvest_clears_what_a_killed_one_left(neo4j_location, cypher, stage, survivor, leaves_remains):
    with closing(open_store(neo4j_location)) as store:
        store.replace(SMALLER)
        with stalled_load(neo4j_location, stage):
            pass
        assert stored(store) == survivor
        assert (sizes_in_neo4j(cypher)[0] > len(survivor[1])) is leaves_remains
        store.replace(SMALLER)
        assert sizes_in_neo4j(cypher) == (2, 1)


@pytest.mark.parametrize("stage", ["nodes", "edges", "flows"])
def test_a_load_that_is_overtaken_stops_and_stores_nothing(neo4j_location, cypher, stage):
    with closing(open_store(neo4j_location)) as store, stalled_load(neo4j_location, stage) as slow:
        store.replace(SMALLER)
        _, message = slow.communicate("\n")
        assert message.startswith("Another harvest began")
        assert stored(store) == tuple(SMALLER)
        assert sizes_in_neo4j(cypher) == (2, 1)
