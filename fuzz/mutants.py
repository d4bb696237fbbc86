"""Plants one small fault at a time in the code, and says how many of them the tests notice.

    python -m fuzz.mutants impact --sample 200 --seed 1

The tests are collected once. Each mutant then gets a forked process, which swaps one function's code and runs the
tests that reach the changed line, quickest first. No file is changed. It needs fork, so it does not run on Windows.
"""

import argparse
import ast
import gc
import os
import pickle
import resource
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from random import Random
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

import pytest

from fuzz.mutations import Mutation, mutated, mutations

ROOT = Path(__file__).resolve().parents[1]
_MEMORY_BYTES = 3 << 30


class Target(NamedTuple):
    sources: Sequence[str]
    """Patterns of files."""
    tests: Sequence[str]


TARGETS = {
    "impact": Target(["core/odigraph/impact/*.py"], ["tests/impact", "tests/recovery", "tests/cli/test_queries.py"]),
    "recovery": Target(["core/odigraph/recovery/*.py"], ["tests/recovery"]),
    "diff": Target(["core/odigraph/diff/*.py"], ["tests/diff"]),
    "reuse": Target(
        [
            *(f"loaders/odigraph_loaders/harvest/{name}.py" for name in ("reuse", "receipts")),
            "loaders/odigraph_loaders/reading/cache/fingerprints.py",
            *(f"loaders/odigraph_loaders/{name}.py" for name in ("lookups", "column_lists")),
            "core/odigraph/stores/sqlite/sections.py",
        ],
        [
            *(f"tests/harvest/test_{name}.py" for name in ("lookups", "reuse", "receipts")),
            "tests/stores/test_sections.py",
        ],
    ),
}


class Reach(NamedTuple):
    """What one test costs, and which lines of the target it runs."""

    seconds: float
    lines: set[tuple[str, int]]


class Campaign:
    """A pytest plugin that takes over the running of the collected tests."""

    def __init__(self, files: Sequence[Path], chosen: Sequence[Mutation]) -> None:
        self._files, self._chosen = set(map(str, files)), chosen
        self._failed: list[str] = []
        self._lines: set[tuple[str, int]] = set()
        self._in_fixtures: defaultdict[str, set[tuple[str, int]]] = defaultdict(set)
        """By test file. A shared fixture runs for the first test that needs it, and the others rest on it too."""
        self.survivors: list[Mutation] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self._failed.append(report.nodeid)
        if report.when == "setup":
            self._in_fixtures[report.fspath] |= self._lines
            self._lines |= self._in_fixtures[report.fspath]

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed or not session.items:
            sys.exit("The tests could not be collected.")
        for file in map(Path, self._files):
            import_module(".".join(file.relative_to(ROOT).with_suffix("").parts[1:]).removesuffix(".__init__"))
        functions = [each for each in gc.get_objects() if isinstance(each, FunctionType)]
        functions = [each for each in functions if each.__code__.co_filename in self._files]
        gc.freeze()
        reaches: list[Reach] | None = _forked(partial(self._measure, session.items))
        if reaches is None:
            sys.exit("The tests must pass before any fault is planted.")
        if not _forked(partial(self._survives, None, functions, *_quickest_first(session.items, reaches))):
            sys.exit("The tests must also pass in another order, or every mutant would seem to be noticed.")
        for mutation in self._chosen:
            lines = {(str(mutation.file), line) for line in mutation.lines}
            items, seconds = _quickest_first(session.items, reaches, lines)
            if not items or _forked(partial(self._survives, mutation, functions, items, seconds)):
                self.survivors.append(mutation)
                print(f"{'survived' if items else 'not run'}: {mutation.describe(ROOT)}", flush=True)
        return True

    def _measure(self, items: Sequence[pytest.Item]) -> list[Reach] | None:
        reaches: list[Reach] = []

        def trace(frame: FrameType, _event: str, _argument: object) -> Any:
            if frame.f_code.co_filename not in self._files:
                return None
            self._lines.add((frame.f_code.co_filename, frame.f_lineno))
            return trace

        for item, following in zip(items, [*items[1:], None], strict=True):
            start, self._lines = time.process_time(), set()
            sys.settrace(trace)
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            sys.settrace(None)
            reaches.append(Reach(time.process_time() - start, self._lines))
        print(*self._failed, sep="\n", end="\n" * bool(self._failed), flush=True)
        return None if self._failed else reaches

    def _survives(
        self, mutation: Mutation | None, functions: Sequence[FunctionType], items: Sequence[pytest.Item], seconds: float
    ) -> bool:
        """A mutant that loops for ever or fills the memory is killed, and so counts as noticed."""
        resource.setrlimit(resource.RLIMIT_CPU, (int(seconds), int(seconds)))
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
        codes = (
            {(each.co_qualname, each.co_firstlineno): each for each in _codes(mutated(mutation))} if mutation else {}
        )
        for function in functions:
            old = function.__code__
            new = codes.get((old.co_qualname, old.co_firstlineno))
            if new and old.co_filename == new.co_filename and old.co_freevars == new.co_freevars:
                function.__code__ = new
        for item, following in zip(items, [*items[1:], None], strict=True):
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            if self._failed:
                return False
        return True


def _quickest_first(
    items: Sequence[pytest.Item], reaches: Sequence[Reach], lines: set[tuple[str, int]] | None = None
) -> tuple[list[pytest.Item], float]:
    """The tests that reach the lines, and a generous time for them. A file's tests stay together for its fixtures."""
    chosen = [pair for pair in zip(items, reaches, strict=True) if lines is None or pair[1].lines & lines]
    cost = {item.path: 0.0 for item, _ in chosen}
    for item, reach in chosen:
        cost[item.path] += reach.seconds
    chosen.sort(key=lambda pair: (cost[pair[0].path], pair[0].path, pair[1].seconds))
    return [item for item, _ in chosen], 30 + 2 * sum(cost.values())


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        yield from _codes(constant) if isinstance(constant, CodeType) else ()


def _forked(work: Callable[[], Any]) -> Any:
    """None if the process dies."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            with os.fdopen(writing, "wb") as pipe:
                pickle.dump(work(), pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb") as answer:
        data = answer.read()
    os.waitpid(child, 0)
    return pickle.loads(data) if data else None


def main() -> None:
    parser = argparse.ArgumentParser("python -m fuzz.mutants", description=__doc__.partition("\n")[0])
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--sample", type=int, help="how many mutants to try; the default is all")
    parser.add_argument("--seed", type=int, default=1, help="chooses the sample")
    parser.add_argument("--tests", nargs="+", metavar="PATH", help="run only these, for a quicker lower bound")
    parser.add_argument("--least", type=float, default=90, help="exit with 1 below this percentage")
    arguments = parser.parse_args()
    target = TARGETS[arguments.target]
    files = sorted(file for pattern in target.sources for file in ROOT.glob(pattern))
    every = [each for file in files for each in mutations(file, ast.parse(file.read_text("utf-8")))]
    chosen = sorted(Random(arguments.seed).sample(every, min(arguments.sample or len(every), len(every))))
    campaign = Campaign(files, chosen)
    options = ["-p", "no:terminal", "-p", "no:cacheprovider", "-o", "addopts=", "--capture=no"]
    if pytest.main([*(str(ROOT / path) for path in arguments.tests or target.tests), *options], [campaign]):
        sys.exit("pytest could not run.")
    caught = len(chosen) - len(campaign.survivors)
    print(f"The tests noticed {caught} of {len(chosen)} mutants ({caught / len(chosen):.1%}). There are {len(every)}.")
    sys.exit(100 * caught / len(chosen) < arguments.least)


if __name__ == "__main__":
    main()
