"""Times `odigraph harvest` on the bank's estate beside bare parsing, and prints each ratio against its target.

    python -m benchmarks.harvest [--scales 0.1 1] [--exports FOLDER] [--scratch FOLDER] [--keep STORE]

A harvest is timed by the clock, as a whole process on two workers. Parsing alone has one core and no start-up.
Memory is the resident size summed over all processes, so pages that they share count once for each. Scale 1 needs
about 12 GB of disk. The exit code is 1 if a target is missed.
"""

import argparse
import hashlib
import logging
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil
import sqlglot
from lxml import etree

from benchmarks import estate
from odigraph.model import Edge, Node
from odigraph.stores import open_store

WORKERS = 2
EDITED_SHARE = 0.01
MAX_TIMES_XML, MAX_TIMES_XML_AND_SQL, MAX_TIMES_XML_WITH_START_UP = 3, 2, 15
MAX_GROWTH = 1.2
"""Of the time for each unit of size."""
MAX_SHARE_UNCHANGED, MAX_SHARE_AGAIN = 1 / 20, 1 / 10
MAX_GIGABYTES = 1

_ROUNDS_OF_SHORT_RUNS = 5
_SAMPLE_SECONDS = 0.2
_COMMANDS = etree.XPath(
    "//Object[contains(@class, '.SnpScenTask')]/Field[@name='DefTxt' or @name='ColTxt']/text()"
    "| //Object[contains(@class, '.SnpTxtHeader')]/Field[@name='Txt']/text()"
)
_TAG = re.compile(r"<([%?]).*?\1>", re.DOTALL)


class Run(NamedTuple):
    seconds: float
    gigabytes: float


class Row(NamedTuple):
    measure: str
    figures: str
    result: float
    target: float

    @property
    def is_met(self) -> bool:
        return self.result <= self.target

    def __str__(self) -> str:
        verdict = "met" if self.is_met else "**missed**"
        return f"| {self.measure} | {self.figures} | {self.result:.2f} | {self.target:.3g} | {verdict} |"


def compared(measure: str, seconds: float, other: float, target: float) -> Row:
    return Row(measure, f"{seconds:.4g} s against {other:.4g} s", seconds / other, target)


def harvest(store: Path, *inputs: Path) -> Run:
    command = [sys.executable, "-m", "odigraph_service", "harvest", f"--store={store}", f"--workers={WORKERS}"]
    sizes, ended = [0], threading.Event()

    def sample() -> None:
        while not ended.wait(_SAMPLE_SECONDS):
            with suppress(psutil.NoSuchProcess):
                sizes.append(sum(child.memory_info().rss for child in psutil.Process().children(recursive=True)))

    threading.Thread(target=sample, daemon=True).start()
    start = time.perf_counter()
    subprocess.run([*command, *map(str, inputs)], check=True, stdout=subprocess.DEVNULL)
    ended.set()
    return Run(time.perf_counter() - start, max(sizes) / 1e9)


def first_harvest(scratch: Path, *inputs: Path) -> Run:
    with TemporaryDirectory(dir=scratch) as folder:
        return harvest(Path(folder, "graph.db"), *inputs)


def parsing_seconds(*folders: Path, with_sql: bool = False) -> float:
    """Finding the commands, and putting a name in the place of their tags, is not counted."""
    seconds = 0.0
    for path in (path for folder in folders for path in sorted(folder.rglob("*.xml"))):
        start = time.perf_counter()
        tree = etree.parse(path)
        seconds += time.perf_counter() - start
        commands = [_TAG.sub("S.T", text) for text in _COMMANDS(tree) if text != "null"] if with_sql else []
        start = time.perf_counter()
        del tree
        for command in commands:
            with suppress(sqlglot.errors.SqlglotError):  # It gives up on PL/SQL, which only makes it quicker.
                sqlglot.parse(command, read="oracle")
        seconds += time.perf_counter() - start
    return seconds


def graph_digest(location: Path) -> bytes:
    digest = hashlib.sha256()
    with closing(open_store(str(location))) as store, store.snapshot() as graph:
        for record in chain(graph.scan_nodes(Node), graph.scan_edges(Edge), graph.scan_flows()):
            digest.update(repr(record).encode())
    return digest.digest()


def parsing_rows(scale: float, files: Path, scratch: Path) -> Iterator[Row]:
    designs, code = (files / "common", files / "mappings"), (files / "common", files / "code")
    seconds, bare = first_harvest(scratch, *designs).seconds, parsing_seconds(*designs)
    yield compared(f"Mappings and models at scale {scale:g}, against lxml", seconds, bare, MAX_TIMES_XML)
    seconds, bare = first_harvest(scratch, *code).seconds, parsing_seconds(*code, with_sql=True)
    measure = f"Procedures and scenarios at scale {scale:g}, against lxml and sqlglot"
    yield compared(measure, seconds, bare, MAX_TIMES_XML_AND_SQL)


def second_harvest_row(scale: float, files: Path, store: Path, first: Run) -> Row:
    before = {path: path.stat().st_mtime_ns for path in files.rglob("*.xml")}
    estate.write(files, scale, edited=EDITED_SHARE)
    changed = sum(path.stat().st_mtime_ns != written for path, written in before.items())
    again, fresh = harvest(store, files), store.with_name("fresh.db")
    harvest(fresh, files)
    if graph_digest(store) != graph_digest(fresh):
        sys.exit(f"At scale {scale:g}, the second harvest's graph differs from that of a harvest without a cache.")
    measure = f"Again at scale {scale:g}, with {changed:,} of {len(before):,} files changed and an identical graph"
    return compared(measure, again.seconds, first.seconds, MAX_SHARE_AGAIN)


def memory_row(measure: str, run: Run) -> Row:
    return Row(f"Peak memory in GB, {measure}", f"in {run.seconds:.4g} s", run.gigabytes, MAX_GIGABYTES)


def estate_rows(scales: Sequence[float], scratch: Path, kept: Path | None) -> Iterator[Row]:
    runs = {}
    for scale in scales:
        with TemporaryDirectory(dir=scratch) as folder:
            files, store = Path(folder, "exports"), Path(folder, "graph.db")
            estate.write(files, scale)
            yield from parsing_rows(scale, files, scratch)
            runs[scale] = harvest(store, files)
            yield memory_row(f"scale {scale:g} as many files", runs[scale])
            unchanged = harvest(store, files).seconds
            measure = f"Again at scale {scale:g}, with nothing changed"
            yield compared(measure, unchanged, runs[scale].seconds, MAX_SHARE_UNCHANGED)
            yield second_harvest_row(scale, files, store, runs[scale])
            if kept:
                kept.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(store, kept)
            shutil.rmtree(files)
            estate.write(files, scale, smart=True)
            yield memory_row(f"scale {scale:g} as one Smart Export", first_harvest(scratch, files))
    for small, large in pairwise(scales):
        measure = f"Scale {large:g} against scale {small:g}"
        yield compared(measure, runs[large].seconds, runs[small].seconds, MAX_GROWTH * large / small)


def start_up_row(exports: Path, scratch: Path) -> Row:
    rounds = [(first_harvest(scratch, exports).seconds, parsing_seconds(exports)) for _ in range(_ROUNDS_OF_SHORT_RUNS)]
    seconds, bare = map(min, zip(*rounds, strict=True))
    return compared(f"{exports.name}, with start-up, against lxml", seconds, bare, MAX_TIMES_XML_WITH_START_UP)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scales", type=float, nargs="*", default=[0.1, 1], help="1 is 5,000 mappings")
    parser.add_argument("--exports", type=Path, metavar="FOLDER", help="a small set, where start-up matters")
    parser.add_argument("--scratch", type=Path, metavar="FOLDER", help="where the estates are written")
    parser.add_argument("--keep", type=Path, metavar="STORE", help="where the largest graph is left")
    arguments = parser.parse_args()
    logging.getLogger("sqlglot").setLevel(logging.CRITICAL)
    print("| Measure | Time | Result | At most | |\n|---|---|---|---|---|")
    is_met = True
    with TemporaryDirectory(dir=arguments.scratch) as scratch:
        short = [start_up_row(arguments.exports, Path(scratch))] if arguments.exports else []
        for row in chain(short, estate_rows(sorted(arguments.scales), Path(scratch), arguments.keep)):
            print(row, flush=True)
            is_met &= row.is_met
    sys.exit(0 if is_met else 1)


if __name__ == "__main__":
    main()
