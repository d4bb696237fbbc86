"""Checks that ten times the routines take at most 12 times the CPU, however they call each other.

    python benchmarks/stored_code.py [ROUTINES]

Each routine stores its argument and passes it on, and one script hands in a column, so a flow reaches every routine.
"""

import random
import sys
import tempfile
import time
from pathlib import Path

from odigraph.model import Kind, Node
from odigraph.stores import open_store
from odigraph_loaders.harvest.pipeline import HarvestOptions, harvest

MAX_RATIO = 12
MEMBERS = 10


def callees(shape, number, count, chance):
    following = [number + 1] if number + 1 < count else []
    if shape == "chain":
        return following
    if shape == "layers":
        return following + [chance.randrange(number, count - 1) + 1 for _ in range(2 * len(following))]
    if shape == "ring":
        return [(number + 1) % count]
    return [*following, chance.randrange(count), chance.randrange(count)]


def code(shape, count):
    """In "packages" they are grouped, and all set one variable of a common package."""
    chance, in_packages = random.Random(1), shape == "packages"

    def name(number):
        return f"k{number // MEMBERS}.p{number}" if in_packages else f"p{number}"

    def routine(number):
        calls = "".join(f"{name(callee)}(n);" for callee in callees(shape, number, count, chance))
        return (
            f"procedure p{number} (n number) is begin {'run.last_n := n;' * in_packages}\n"
            f"insert into t{number} (k, v) select n, s.v from s{number} s where s.k = n;\n"
            f"if n > 0 then null; {calls} end if; end;\n"
        )

    if not in_packages:
        return [f"create {routine(number)}/\n" for number in range(count)]
    members = (range(start, start + MEMBERS) for start in range(0, count, MEMBERS))
    bodies = (f"create package body k{own[0] // MEMBERS} is\n{''.join(map(routine, own))}end;\n/\n" for own in members)
    return ["create package run is last_n number; end;\n/\n", *bodies]


def seconds_for(shape, count):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "code")
        folder.mkdir()
        (folder / "routines.sql").write_text("".join(code(shape, count)), encoding="utf-8")
        first = "k0.p0" if shape == "packages" else "p0"
        (folder / "run.sql").write_text(f"begin for r in (select id from batches) loop {first}(r.id); end loop; end;")
        store, start = open_store(f"{scratch}/graph.db"), time.process_time()
        harvest([str(folder)], store, Path(scratch, "cache"), HarvestOptions(workers=1))
        seconds = time.process_time() - start
        with store.snapshot() as snapshot:
            gaps = [node for node in snapshot.scan_nodes(Node) if node.kind is Kind.GAP]
            reached = {
                flow.target for flow in snapshot.scan_flows() if "BATCHES" in flow.source and flow.subtype == "IDENTITY"
            }
    if gaps or len(reached) != count:
        sys.exit(f"{shape}: {len(gaps)} gaps, and the column reaches {len(reached)} of {count} tables")
    return seconds


def main(count):
    seconds_for("tangle", MEMBERS)  # Loads the modules.
    print(f"| Calls | {count // 10:,} routines | {count:,} routines | Ratio |\n|---|---|---|---|")
    ratios = []
    for shape in ("chain", "layers", "ring", "tangle", "packages"):
        few = sum(seconds_for(shape, count // 10) for _ in range(3)) / 3
        many = seconds_for(shape, count)
        ratios.append(many / few)
        print(f"| {shape} | {few:.2f} s | {many:.2f} s | {many / few:.1f} |", flush=True)
    return 0 if max(ratios) <= MAX_RATIO else 1


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 1600))
