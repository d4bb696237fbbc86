"""`python -m tests.stores.stalling LOCATION STAGE` loads the sample graph, stops at a stage, and waits for a line."""

import sys
from contextlib import closing

from odigraph.errors import StoreError
from odigraph.stores import open_store
from odigraph.stores.neo4j import pointer, removal, writer
from odigraph.stores.sqlite import writer as sqlite_writer
from tests.stores.sample import sample_graph


def stall():
    print("stalled", flush=True)
    sys.stdin.readline()


def stalling(items):
    *most, last = items
    yield from most
    stall()
    yield last


def stall_after(owner, name, call=1):
    function, calls = getattr(owner, name), []

    def then_stall(*arguments):
        result = function(*arguments)
        calls.append(name)
        if len(calls) == call:
            stall()
        return result

    setattr(owner, name, then_stall)


def main(location, stage):
    # So that parts of even this small graph are committed by the time it stalls.
    writer.BATCH_ROWS, removal._BATCH = 1, 1
    graph = sample_graph()
    if stage in graph._fields:
        graph = graph._replace(**{stage: stalling(getattr(graph, stage))})
    elif stage == "begin":
        stall_after(pointer, "begin_load")
    elif stage == "commit":
        stall_after(pointer, "switch")
        stall_after(sqlite_writer, "write_graph")
    elif stage == "removal":
        stall_after(removal, "_remove_batch", call=2)
    with closing(open_store(location)) as store:
        try:
            store.replace(graph)
        except StoreError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
