"""Harvests folders of real database code, and compares the CPU with what sqlglot takes to tokenise the same files.

    python benchmarks/real_code.py FOLDER[,FOLDER...] ...

Each argument is one harvest. Start-up is left out: a first small harvest loads the modules and compiles the patterns.
"""

import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from sqlglot import Dialect
from sqlglot.errors import TokenError

from odigraph.model import Kind, Node
from odigraph.stores import open_store
from odigraph.text import read_text
from odigraph_loaders.harvest.pipeline import HarvestOptions, harvest
from odigraph_loaders.reading.scripts import kind_by_name
from odigraph_loaders.sources.database_scripts.recognising import dialect_by_signs
from odigraph_loaders.sql.dialects import dialect_named

MAX_RATIO = 100
WARM_UP = {
    "oracle.sql": "create procedure p is begin insert into t (a) select x from s; end;\n/\ndelete from &s..t;",
    "tsql.sql": "create procedure dbo.q as insert into t (a) select x from s\ngo\ndelete from t",
    "postgres.sql": "do $$ begin insert into t (a) select x::text from s; end $$;\ndelete from t;",
}


def harvested(folders):
    """The CPU seconds, the graph's coverage, and its gaps by reason."""
    with tempfile.TemporaryDirectory() as scratch:
        store, start = open_store(f"{scratch}/graph.db"), time.process_time()
        result = harvest(list(map(str, folders)), store, Path(scratch, "cache"), HarvestOptions(workers=1))
        seconds = time.process_time() - start
        with store.snapshot() as snapshot:
            gaps = Counter(node.name for node in snapshot.scan_nodes(Node) if node.kind is Kind.GAP)
    return seconds, result.info.coverage, gaps


def tokenising_seconds(folders):
    """The best of three. A file that sqlglot gives up on counts only as far as it got."""
    files = [
        file for folder in folders for file in folder.rglob("*") if kind_by_name(file.name) == "sql" and file.is_file()
    ]
    texts = list(map(read_text, files))
    dialects = Counter(filter(None, (dialect_by_signs("", text) for text in texts))) or Counter(["oracle"])
    tokenizer = Dialect.get_or_raise(dialect_named(dialects.most_common(1)[0][0]).grammar).tokenizer()
    rounds = []
    for _ in range(3):
        start = time.process_time()
        for text in texts:
            with suppress(TokenError):
                tokenizer.tokenize(text)
        rounds.append(time.process_time() - start)
    return min(rounds)


def main(arguments):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in WARM_UP.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        harvested([folder])
    print("| Code | Harvest | Tokenising | Ratio | Coverage | Commonest gaps |\n|---|---|---|---|---|---|")
    holds = True
    for argument in arguments:
        folders = [Path(name) for name in argument.split(",")]
        (seconds, coverage, gaps), floor = harvested(folders), tokenising_seconds(folders)
        commonest = ", ".join(f"{count:,} `{reason}`" for reason, count in gaps.most_common(3))
        share = 1 - coverage.get("gap", 0) / max(sum(coverage.values()), 1)
        print(f"| {argument} | {seconds:.2f} s | {floor:.3f} s | {seconds / floor:.0f} | {share:.1%} | {commonest} |")
        if gaps["too_large"]:
            print(f"{argument} has {gaps['too_large']} too_large gaps", file=sys.stderr)
        holds &= seconds <= MAX_RATIO * floor and not gaps["too_large"]
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
